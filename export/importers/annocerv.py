"""AnnoCerv: Swede scores and drawn outlines, but no histology."""

import csv
import re
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from colpo.device.analysis.pictures import opened, picture_bytes, write_picture
from colpo.export.importers.folders import Rows, pictures

_SAME_WOMAN = {23: 1, 26: 16, 28: 21, 87: 55, 100: 98}
_ACETOWHITE = (255, 0, 255)
_GAP = 0.01  # of the longer side: the widest gap in an outline that is closed


def rows(source: Path, masks: Path) -> Rows:
    scores = next(source.rglob("swede_scores.csv"), None)
    lines = list(csv.reader(scores.read_text("utf-8-sig").splitlines())) if scores else []
    cases: dict[int, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path, found in pictures(source, r"Case (\d+)"):
        if view := re.search("aceto|iod|green", path.stem.lower()):
            cases[int(found[1])][view[0]].append(path)
    for case, views in sorted(cases.items()):
        for white in views["aceto"]:
            yield {
                "patient": f"annocerv-{_SAME_WOMAN.get(case, case)}",
                "white": white,
                "visit": case,
                "green": next(iter(views["green"]), None),
                "iodine": next(iter(views["iod"]), None),
                "mask": _filled(white.with_suffix(".png"), masks),
                "swede": " ".join(lines[case - 1]) if case <= len(lines) else None,
                "site": "annocerv",
            }


def _filled(outlines: Path, masks: Path) -> Path | None:
    if not outlines.exists():
        return None
    with opened(picture_bytes(outlines), str(outlines)) as image:
        rgba = np.asarray(image.convert("RGBA"))
    drawn = (rgba[..., :3] == _ACETOWHITE).all(2) & (rgba[..., 3] > 0)
    brush = np.ones((2 * round(_GAP / 2 * max(drawn.shape)) + 1,) * 2, np.uint8)
    closed = ndimage.binary_fill_holes(cv2.dilate(drawn.view(np.uint8), brush))
    lesion = cv2.erode(closed.view(np.uint8), brush)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(lesion)
    ink = np.bincount(parts[drawn], minlength=len(stats))
    long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1) > 5 * _GAP * max(drawn.shape)
    if (long & (stats[:, cv2.CC_STAT_AREA] < 1.5 * ink))[1:].any():
        print(f"{outlines}: an outline is open, so this picture gets no mask.", file=sys.stderr)
        return None
    masks.mkdir(parents=True, exist_ok=True)
    write_picture(path := masks / outlines.name, np.asarray(lesion * np.uint8(255)))
    return path

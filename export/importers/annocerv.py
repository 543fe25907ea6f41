"""AnnoCerv: Swede scores and drawn outlines, but no histology."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from colpo.device.analysis.pictures import write_picture
from colpo.export.importers.folders import Rows, pictures

_SAME_WOMAN = {23: 1, 26: 16, 28: 21, 87: 55, 100: 98}
_ACETOWHITE = (255, 0, 255)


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
    rgba = np.asarray(Image.open(outlines).convert("RGBA"))
    drawn = (rgba[..., :3] == _ACETOWHITE).all(2) & (rgba[..., 3] > 0)
    masks.mkdir(parents=True, exist_ok=True)
    write_picture(path := masks / outlines.name, ndimage.binary_fill_holes(drawn) * np.uint8(255))
    return path

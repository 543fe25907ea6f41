"""The manifest: one row per visit, with paths relative to the file."""

import re
from dataclasses import dataclass
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.tables import Row, read_table
from colpo.kernels.arrays import Box

# Whether each diagnosis is CIN2 or worse, keyed without case, spaces or hyphens.
_POSITIVE = {
    **dict.fromkeys(["normal", "negative", "benign", "cin1", "cini", "lsil"], False),
    **dict.fromkeys(["cin2", "cinii", "cin3", "ciniii", "hsil", "ais", "cancer"], True),
}


@dataclass(frozen=True)
class Visit:
    patient: str
    positive: bool  # CIN2 or worse
    white: Path
    green: Path | None
    box: Box | None  # in the upright white picture
    mask: Path | None  # of the lesion, likewise
    camera: str | None


def read_manifest(path: Path) -> list[Visit]:
    """Raises BadInput with every faulty row."""
    visits, problems = [], []
    for row in read_table(path, ("patient", "histology", "white")):
        try:
            visits.append(_visit(row, path.parent))
        except ValueError as error:
            problems.append(f"{path}, row {row.number}: {error}")
    if problems or not visits:
        raise BadInput("\n".join(problems) or f"{path}: no visits below the header")
    return visits


def _visit(row: Row, folder: Path) -> Visit:
    cells = row.cells
    if empty := [name for name in ("patient", "histology", "white") if name not in cells]:
        raise ValueError(f"no {' and no '.join(empty)}")
    diagnosis = re.sub(r"[\s_-]", "", cells["histology"].casefold())
    if diagnosis not in _POSITIVE:
        raise ValueError(
            f"unknown histology {cells['histology']!r}; use normal, CIN1, CIN2, CIN3 or cancer"
        )
    return Visit(
        patient=cells["patient"],
        positive=_POSITIVE[diagnosis],
        white=_picture(folder, cells["white"]),
        green=_picture(folder, cells["green"]) if "green" in cells else None,
        box=_box(cells["box"]) if "box" in cells else None,
        mask=_picture(folder, cells["mask"]) if "mask" in cells else None,
        camera=cells.get("camera"),
    )


def _picture(folder: Path, name: str) -> Path:
    path = folder / name.replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"no such picture: {path}")
    return path


def _box(text: str) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(part)) for part in re.findall(r"[^\s,;()\[\]]+", text))
    except (ValueError, OverflowError):
        raise ValueError(f"the box {text!r} is not four numbers: x0 y0 x1 y1") from None
    if not (0 <= x0 < x1 and 0 <= y0 < y1):
        raise ValueError(f"the box {text!r} does not run from top left to bottom right")
    return x0, y0, x1, y1

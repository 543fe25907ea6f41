"""A COCO file's parts, and the shapes in it."""

import json
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from colpo.device.analysis.pictures import MAX_PIXELS
from colpo.device.errors import BadInput, blaming
from colpo.kernels.arrays import Mask

MAX_BYTES = 500_000_000
_MAX_OUTLINE = 2_000_000  # pixels of length; pycocotools keeps five points for each

Id = int | str
_Side = Annotated[int, msgspec.Meta(ge=0, le=16_000)]
_Number = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class Image(msgspec.Struct):
    id: Id
    file_name: str
    width: _Side | None = None
    height: _Side | None = None


class Runs(msgspec.Struct):
    counts: list[Annotated[int, msgspec.Meta(ge=0, le=2**31)]] | str
    size: tuple[int, int] | None = None  # height, width


class Attributes(msgspec.Struct):
    rotation: _Number = 0  # CVAT's: degrees clockwise, about the box's centre


class Annotation(msgspec.Struct):
    image_id: Id
    category_id: Id
    bbox: list[_Number] | None = None
    segmentation: list[list[_Number] | _Number] | Runs | None = None
    attributes: Attributes | list[Any] | None = None

    @property
    def polygons(self) -> list[list[float]]:
        parts = self.segmentation if isinstance(self.segmentation, list) else []
        bare = [part for part in parts if not isinstance(part, list)]  # some tools do not nest one
        return [part for part in (*parts, bare) if isinstance(part, list) and part]

    @property
    def degrees(self) -> float:
        return self.attributes.rotation if isinstance(self.attributes, Attributes) else 0

    @property
    def outlined(self) -> bool:
        return isinstance(self.segmentation, Runs) or bool(self.polygons)


class Category(msgspec.Struct):
    id: Id
    name: str


class Coco(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]


def read_coco(path: Path) -> Coco:
    """Raises BadInput unless every id names one thing, and every annotation a known one."""
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path}: the file is over the limit of {MAX_BYTES // 10**6} MB")
    with blaming(path, ValueError, RecursionError, fault="not readable as COCO JSON"):
        coco = msgspec.convert(json.loads(path.read_bytes()), Coco, strict=False)
    files = _by_id(path, "pictures", [(one.id, one.file_name) for one in coco.images])
    names = _by_id(path, "classes", [(one.id, one.name) for one in coco.categories])
    for one in coco.annotations:
        for kind, wanted, known in (
            ("picture", one.image_id, files),
            ("class", one.category_id, names),
        ):
            if str(wanted) not in known:
                raise BadInput(f"{path}: an annotation's {kind}, {wanted}, is not listed")
    return coco


def _by_id(path: Path, kind: str, listed: list[tuple[Id, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, name in listed:
        if (first := names.setdefault(str(number), name)) != name:
            raise BadInput(f"{path}: the id {number} names two {kind}, {first} and {name}")
    return names


def corners(mark: Annotation, *, turned: bool = True) -> NDArray[np.float64]:
    """Points, as rows of x and y, whose extent is the mark's. Raises ValueError."""
    if mark.bbox and any(mark.bbox) and not (turned and mark.degrees and mark.outlined):
        return _rectangle(mark.bbox, mark.degrees if turned else 0)
    if isinstance(runs := mark.segmentation, Runs) and runs.size:
        x, y, width, height = cv2.boundingRect(drawn(mark, *runs.size[::-1]).view(np.uint8))
        return _rectangle([x, y, width, height], 0)
    if not mark.polygons:
        raise ValueError("it has neither a box nor an outline")
    return np.concatenate(_outlines(mark))


def drawn(mark: Annotation, width: int, height: int) -> Mask:
    """An outlined mark, crowd or not: CVAT calls all that is painted a crowd. Raises ValueError."""
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise ValueError(f"its size is not from 1 pixel to {MAX_PIXELS // 10**6} megapixels")
    if isinstance(runs := mark.segmentation, Runs):
        return _from_runs(runs, width, height)
    polygons = _outlines(mark)
    if sum(np.abs(p - np.roll(p, 1, 0)).sum() for p in polygons) > _MAX_OUTLINE:
        raise ValueError("its outline is too long")
    # A stray click has no area, and pycocotools would take its four numbers for a box.
    if not (areas := [polygon.ravel().tolist() for polygon in polygons if len(polygon) > 2]):
        return np.zeros((height, width), bool)
    return _decoded(coco_mask.merge(coco_mask.frPyObjects(areas, height, width)))


def _outlines(mark: Annotation) -> list[NDArray[np.float64]]:
    polygons = [_points(polygon) for polygon in mark.polygons]
    if mark.degrees and mark.bbox and len(polygons) == 1:
        gaps = np.abs(polygons[0][:, None] - _rectangle(mark.bbox, 0)).max(2)
        if (gaps.min(1) <= 1).all():  # the outline only repeats the box, before its turn
            return [_rectangle(mark.bbox, mark.degrees)]
    return polygons


def _rectangle(box: Sequence[float], degrees: float) -> NDArray[np.float64]:
    if len(box) != 4:
        raise ValueError("its box is not four numbers")
    (x, y, width, height), angle = box, np.radians(degrees)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    halves = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
    return np.asarray(halves @ turn + (x + width / 2, y + height / 2))


def _points(polygon: list[float]) -> NDArray[np.float64]:
    if len(polygon) % 2:
        raise ValueError("its outline has an x with no y")
    return np.reshape(np.array(polygon, float), (-1, 2))


def _from_runs(runs: Runs, width: int, height: int) -> Mask:
    if runs.size not in (None, (height, width)):
        raise ValueError(f"its mask is not of the stated size, {width}×{height}")
    encoded: Any = {"size": [height, width], "counts": runs.counts}
    if isinstance(runs.counts, list):
        if sum(runs.counts) != width * height:
            raise ValueError("its runs do not add up to the picture")
        return _decoded(coco_mask.frPyObjects(encoded, height, width))
    # pycocotools trusts the text: it reads on past an open number, and leaves unset whatever
    # the runs do not reach. Runs that fill the picture are those that leave no more room.
    if not re.fullmatch("([P-o]{0,5}[0-O])+", runs.counts):
        raise ValueError("its runs are damaged")
    mask = _decoded(encoded)
    try:
        _decoded({"size": [width * height - 1, 1], "counts": runs.counts})
    except ValueError:
        return mask
    raise ValueError("its runs do not add up to the picture")


def _decoded(encoded: Any) -> Mask:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of its own use of NumPy
        return np.ascontiguousarray(coco_mask.decode(encoded) > 0)

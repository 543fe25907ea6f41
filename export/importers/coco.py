"""COCO boxes and masks. A category named like a cervix gives the box; the others give the mask.

Where no category is so named, the box is around all that is marked. Like the tools that write
COCO, it takes coordinates to be those of the upright picture.
"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np

from colpo.device.analysis.pictures import write_picture
from colpo.device.errors import BadInput
from colpo.device.qa.parcel import decode
from colpo.export.importers.folders import Rows
from colpo.kernels.arrays import Picture

_Side = Annotated[int, msgspec.Meta(ge=1, le=16_000)]


class _Image(msgspec.Struct):
    id: int
    file_name: str
    width: _Side
    height: _Side


class _Runs(msgspec.Struct):
    counts: list[int] | str


class _Annotation(msgspec.Struct):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    segmentation: list[list[float]] | _Runs | None = None


class _Category(msgspec.Struct):
    id: int
    name: str


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def rows(source: Path, masks: Path) -> Rows:
    coco, marks = decode(source.read_bytes(), _Coco, source), defaultdict(list)
    cervix = {category.id for category in coco.categories if "cervix" in category.name.lower()}
    for annotation in coco.annotations:
        marks[annotation.image_id].append(annotation)
    outlined = any(a.segmentation and a.category_id not in cervix for a in coco.annotations)
    for image in coco.images:
        places = (
            source.parent / folder / image.file_name for folder in ("", "images", "../images")
        )
        if not (white := next(filter(Path.is_file, places), None)):
            raise BadInput(f"{source}: no such picture: {image.file_name}")
        row: dict[str, object] = {"patient": Path(image.file_name).stem, "white": white.resolve()}
        if boxes := [a.bbox for a in marks[image.id] if not cervix or a.category_id in cervix]:
            corners, sizes = np.split(np.array(boxes), 2, axis=1)
            edges = (*corners.min(0).clip(0), *(corners + sizes).max(0))
            row["box"] = " ".join(str(round(edge)) for edge in edges)
        if outlined:
            mask = np.zeros((image.height, image.width), np.uint8)
            for annotation in (a for a in marks[image.id] if a.category_id not in cervix):
                try:
                    _draw(mask, annotation.segmentation or [])
                except (ValueError, cv2.error) as error:
                    raise BadInput(f"{source}: a mask of {image.file_name} is damaged") from error
            masks.mkdir(parents=True, exist_ok=True)
            write_picture(path := masks / f"{image.id}.png", mask)
            row["mask"] = path
        yield row


def _draw(mask: Picture, shape: list[list[float]] | _Runs) -> None:
    if isinstance(shape, list):
        for polygon in shape:
            cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32).reshape(-1, 2)], (255,))
        return
    counts = _unpacked(shape.counts) if isinstance(shape.counts, str) else shape.counts
    if sum(counts) != mask.size:
        raise ValueError
    mask[np.repeat(np.arange(len(counts)) % 2 > 0, counts).reshape(mask.T.shape).T] = 255


def _unpacked(text: str) -> list[int]:
    """Five signed bits to a character. From the fourth, a count adds to the last but one."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (code >> 4 & 1) << shift
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts

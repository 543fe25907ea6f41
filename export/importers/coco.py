"""COCO. The cervix gives the box, and lesions give the mask, both on the upright picture."""

import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from colpo.device.analysis.pictures import Layout, read_layout, write_picture
from colpo.device.errors import BadInput, blaming
from colpo.export.importers.coco_classes import classes
from colpo.export.importers.coco_format import Annotation, Image, Runs, corners, drawn, read_coco
from colpo.export.importers.folders import Rows
from colpo.export.masks import same_shape

_SLACK = (0.02, 0.25)  # of a side: a shape that fits, and one that is only drawn past the edge


@dataclass(frozen=True)
class Choices:
    cervix: list[str] = field(default_factory=list)  # names of classes
    lesion: list[str] = field(default_factory=list)
    drawn_on: str | None = None  # "upright", or "stored" by a tool that ignores EXIF


@dataclass(frozen=True)
class _Entry:
    image: Image
    white: Path
    layout: Layout
    marks: list[Annotation]
    canvases: dict[str, tuple[int, int]]  # how it may have been drawn on, and at what size


def rows(source: Path, masks: Path, choices: Choices | None = None) -> Rows:
    coco, choices, marks = read_coco(source), choices or Choices(), defaultdict(list)
    cervix, lesion = classes(coco, source, choices.cervix, choices.lesion)
    for mark in coco.annotations:
        if str(mark.category_id) in cervix | lesion:
            marks[str(mark.image_id)].append(mark)
    images = {str(image.id): image for image in coco.images}
    entries = [_entry(source, image, marks[number]) for number, image in images.items()]
    _require_apart(source, entries)
    outlined = any(one.outlined and str(one.category_id) in lesion for one in coco.annotations)
    # One tool wrote the file, so the pictures that show how it turns them speak for the rest.
    shown = {next(iter(e.canvases)) for e in entries if e.layout.sideways and len(e.canvases) == 1}
    notes = Counter[str]()
    for number, entry in enumerate(entries, 1):
        way = _way(source, entry, choices.drawn_on, shown, notes)
        turn = entry.layout if way == "stored" else Layout(entry.layout.width, entry.layout.height)
        size = entry.canvases[way]
        # Roboflow names each altered copy of a picture so, and they are all one patient's.
        patient = re.sub(r"_[a-zA-Z]{3,4}\.rf\.\w+$", "", _parts(entry.image).stem)
        row: dict[str, object] = {"patient": patient, "white": entry.white}
        lesions = [mark for mark in entry.marks if str(mark.category_id) in lesion]
        with blaming(_damaged(source, entry.image), ValueError):
            if boxes := [mark for mark in entry.marks if str(mark.category_id) in cervix]:
                row["box"] = _box(boxes, size, turn)
            if not all(mark.outlined for mark in lesions):
                notes["have a lesion with a box but no outline, and so get no mask"] += 1
            elif outlined:
                row["mask"] = _mask(lesions, size, turn, masks / f"{number}.png")
        yield row
    for note, count in notes.items():
        print(f"{count} of {len(entries)} pictures {note}.", file=sys.stderr)


def _entry(source: Path, image: Image, marks: list[Annotation]) -> _Entry:
    layout = read_layout(white := _find(source, image))
    canvases = _canvases(image, layout)
    if not canvases:
        raise BadInput(
            f"{source}: {image.file_name} is {layout.width}×{layout.height}, but was marked at "
            f"{image.width}×{image.height}, another shape; use the pictures that were marked"
        )
    with blaming(_damaged(source, image), ValueError):
        points = np.concatenate([np.zeros((1, 2)), *(corners(m, turned=False) for m in marks)])
    sizes = {m.segmentation.size for m in marks if isinstance(m.segmentation, Runs)}
    canvases = {way: one for way, one in canvases.items() if one[::-1] in sizes} or canvases
    for slack in _SLACK:
        if fit := {
            w: c for w, c in canvases.items() if (abs(points / c - 0.5) <= 0.5 + slack).all()
        }:
            return _Entry(image, white, layout, marks, fit)
    raise BadInput(
        f"{source}: the shapes of {image.file_name} lie outside its stated size, "
        f"{image.width}×{image.height}"
    )


def _canvases(image: Image, layout: Layout) -> dict[str, tuple[int, int]]:
    """Some tools state the stored size but show the picture upright, so size is no proof."""
    upright = layout.width, layout.height
    if image.width and image.height:
        if same_shape(image.width, image.height, layout):
            upright = image.width, image.height
            if layout.sideways and not same_shape(image.height, image.width, layout):
                return {"upright": upright}
        elif layout.sideways and same_shape(image.height, image.width, layout):
            upright = image.height, image.width
        else:
            return {}
    if layout.orientation == 1:
        return {"upright": upright}
    return {"upright": upright, "stored": upright[::-1] if layout.sideways else upright}


def _way(
    source: Path, entry: _Entry, chosen: str | None, shown: set[str], notes: Counter[str]
) -> str:
    name, layout = entry.image.file_name, entry.layout
    if layout.orientation == 1 or not entry.marks:
        return next(iter(entry.canvases))
    if chosen and chosen not in entry.canvases:
        raise BadInput(f"{source}: the shapes of {name} do not fit the {chosen} picture")
    for ways in ({chosen} if chosen else set(), set(entry.canvases), shown):
        if len(ways) == 1:
            return next(iter(ways))
    if shown or (layout.sideways and not same_shape(layout.height, layout.width, layout)):
        raise BadInput(
            f"{source}: EXIF turns {name}, and its shapes fit it both before and after turning. "
            "Give --drawn-on upright or --drawn-on stored, and look at the contact sheet"
        )
    notes["are turned by EXIF, and taken as drawn on upright; if not, give --drawn-on stored"] += 1
    return "upright"


def _box(marks: list[Annotation], size: tuple[int, int], turn: Layout) -> str:
    shares = turn.upright_points(np.concatenate([corners(mark) for mark in marks]) / size)
    points = np.rint(shares.clip(0, 1) * (turn.width, turn.height)).astype(int)
    if not np.ptp(points, axis=0).all():
        raise ValueError("its box is empty")
    return " ".join(map(str, (*points.min(0), *points.max(0))))


def _mask(marks: list[Annotation], size: tuple[int, int], turn: Layout, path: Path) -> Path:
    lesion = np.zeros(size[::-1], bool)
    for mark in marks:
        lesion |= drawn(mark, *size)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_picture(path, turn.upright(lesion) * np.uint8(255))
    return path


def _damaged(source: Path, image: Image) -> str:
    return f"{source}: an annotation of {image.file_name} is damaged"


def _parts(image: Image) -> PurePosixPath:
    return PurePosixPath(image.file_name.replace("\\", "/"))


def _find(source: Path, image: Image) -> Path:
    """Tools keep folders of the machine that they ran on, so the first ones may be dropped."""
    here, subset, parts = source.parent, source.stem.removeprefix("instances_"), _parts(image).parts
    near = [f"../images/{subset}", f"images/{subset}", "", "images", "../images", f"../{subset}"]
    for start in range(len(parts)):
        name = Path(*parts[start:])
        for folder in (*near, "data", ".."):
            if (path := here / folder / name).is_file():
                return path.resolve()
    subsets = [*here.glob("images/*/"), *here.glob("../images/*/")]
    found = sorted(path for folder in subsets if (path := folder.joinpath(*parts)).is_file())
    if len(found) > 1:
        raise BadInput(f"{source}: {image.file_name} may be {found[0]} or {found[1]}")
    if not found:
        raise BadInput(f"{source}: no such picture: {image.file_name}")
    return found[0].resolve()


def _require_apart(source: Path, entries: list[_Entry]) -> None:
    names: dict[Path, PurePosixPath] = {}
    for entry in entries:
        if (first := names.setdefault(entry.white, name := _parts(entry.image))) != name:
            raise BadInput(f"{source}: only one picture, {entry.white}, for {first} and {name}")

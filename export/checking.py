"""`colpo-export check`: everything that is wrong with a manifest and its pictures, at once."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import numpy as np
from tqdm import tqdm

from colpo.device.analysis import quality
from colpo.device.analysis.boxes import move_box
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.pictures import read_picture
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.errors import BadInput
from colpo.export import cameras, fingerprints, marks
from colpo.export.manifest import PICTURES, Visit, read_rows
from colpo.export.masks import read_mask
from colpo.kernels.arrays import Picture

LABELS: dict[Diagnosis | None, str] = {grade: grade.name for grade in Diagnosis}
LABELS |= {None: "none", Diagnosis.NORMAL: "normal", Diagnosis.CANCER: "cancer"}


@dataclass(frozen=True)
class Print:
    visit: Visit
    path: Path
    fingerprint: bytes


@dataclass
class Checked:
    path: Path
    visits: list[Visit]
    problems: list[tuple[int, str]]  # by row; these stop training
    warnings: list[tuple[int, str]] = field(default_factory=list)
    prints: list[Print] = field(default_factory=list)
    duplicates: list[tuple[Print, Print]] = field(default_factory=list)  # under two patients
    lesion_shares: dict[str, float] = field(default_factory=dict)  # by the cell `white`

    @property
    def copies(self) -> set[Visit]:
        """Those that repeat the picture of another with histology: one woman is evidence once."""
        return {b.visit for a, b in self.duplicates if a.visit.histology is not None}

    def lines(self, findings: list[tuple[int, str]]) -> list[str]:
        return [f"{self.path}, row {row}: {words}" for row, words in sorted(findings)]

    def label_sources(self) -> dict[str, int]:
        """For the detector and the outline."""
        boxes = sum(visit.box is not None for visit in self.visits)
        return ({marks.BOX: boxes} if boxes else {}) | marks.by_source(self.visits)

    def summary(self) -> dict[str, object]:
        return {
            "patients": len({visit.patient for visit in self.visits}),
            "visits": len(self.visits),
            "labels": dict(Counter(LABELS[visit.histology] for visit in self.visits)),
            "label_sources": self.label_sources(),
            "duplicates": [[str(one.path) for one in pair] for pair in self.duplicates],
            "lesion_shares": self.lesion_shares,
            "problems": self.lines(self.problems),
            "warnings": self.lines(self.warnings),
        }


def check(path: Path) -> Checked:
    checked = Checked(path, *read_rows(path))
    for visit in tqdm(checked.visits, "checking", mininterval=1):
        _check_pictures(visit, checked)
    _check_films(checked)
    _check_spellings(checked)
    prints = [one.fingerprint for one in checked.prints]
    for here, there in fingerprints.alike(prints, prints):
        first, second = checked.prints[here], checked.prints[there]
        if here < there and first.visit.patient != second.visit.patient:
            checked.duplicates.append((first, second))
            words = f"{second.path.name} is the same picture as {first.path.name}, of row"
            checked.warnings.append((second.visit.row.number, f"{words} {first.visit.row.number}"))
    return checked


def read_manifest(path: Path) -> Checked:
    """One that is fit to train on. Raises BadInput with every problem."""
    if (checked := check(path)).problems:
        raise BadInput("\n".join(checked.lines(checked.problems)))
    return checked


def _check_films(checked: Checked) -> None:
    filmed, first = {v: v.film for v in checked.visits if v.film}, dict[str, Visit]()
    for visit, path in tqdm(filmed.items(), "films", mininterval=1, disable=not filmed):
        row = visit.row.number
        try:
            course = visit.course
        except BadInput as error:
            checked.problems.append((row, str(error)))
            continue
        assert course
        if not course.features:
            checked.warnings.append((row, " ".join([f"{path.name}:", *course.reasons])))
        elif (other := first.setdefault(course.basis, visit)).patient != visit.patient:
            checked.warnings.append(
                (row, f"{path.name} is also the film of row {other.row.number}")
            )


def _check_spellings(checked: Checked) -> None:
    """One patient or site under two spellings could lie on both sides of a split."""
    for column in ("patient", "site", "camera"):
        first: dict[str, str] = {}
        for visit in checked.visits:
            name = getattr(visit, column) or ""
            key = "".join(normalize("NFKC", name).casefold().split()).rstrip(".")
            if (other := first.setdefault(key, name)) != name:
                merged = column == "camera" and cameras.same(name, other)
                fate = "is taken for" if merged else "counts apart from"
                words = f"the {column} {name!r} {fate} {other!r}"
                checked.warnings.append((visit.row.number, words))


def _check_pictures(visit: Visit, checked: Checked) -> None:
    row = visit.row.number
    for view in PICTURES:
        if view == "mask" or not (path := getattr(visit, view)):
            continue
        try:
            rgb = read_picture(path)
        except BadInput as error:
            checked.problems.append((row, str(error)))
            continue
        height, width = rgb.shape[:2]
        if view == "white":
            _check_mask(visit, rgb, checked)
            checked.problems += [(row, words) for words in marks.faults(visit)]
            if visit.box and (visit.box[2] > 1.01 * width or visit.box[3] > 1.01 * height):
                checked.problems.append((row, f"the box leaves {path.name}, of {width}×{height}"))
        checked.prints.append(Print(visit, path, fingerprints.fingerprint(rgb)))
        _check_light(view, path, rgb, row, checked)


def _check_mask(visit: Visit, white: Picture, checked: Checked) -> None:
    if not visit.mask:
        return
    row, name = visit.row.number, visit.mask.name
    try:
        lesion = read_mask(visit.mask, visit.white)
    except BadInput as error:
        checked.problems.append((row, str(error)))
        return
    area, cell = np.count_nonzero(lesion), visit.row.cells["white"]
    share = area / lesion.size
    if checked.lesion_shares.setdefault(cell, share) != share:
        checked.warnings.append((row, f"{cell} has another mask in an earlier row"))
    if share > 0.9:
        checked.warnings.append((row, f"{name} calls {share:.0%} of the picture lesion"))
    elif not area and visit.positive:
        checked.warnings.append((row, f"{name} marks no lesion, though histology is CIN2 or worse"))
    elif visit.box:
        x0, y0, x1, y1 = move_box(visit.box, white, lesion.view(np.uint8))
        if 2 * np.count_nonzero(lesion[y0:y1, x0:x1]) < area:
            checked.warnings.append((row, f"most of the lesion in {name} lies outside the box"))


def _check_light(view: str, path: Path, rgb: Picture, row: int, checked: Checked) -> None:
    fault = quality.check_region(
        quality.region(rgb), green=view == "green", iodine=view == "iodine"
    )
    if fault in (Reason.NOT_WHITE, Reason.NOT_GREEN):
        checked.problems.append((row, f"{path.name} is the wrong light for the column {view}"))
    elif fault is Reason.IODINE:
        checked.warnings.append(
            (row, f"{path.name}, in the column {view}, looks stained with iodine")
        )

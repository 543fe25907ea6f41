"""Joining histology and review grades to exams. A row that is in doubt is listed, never guessed."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Generic, TypeVar

from colpo.device.clinic.diagnosis import Diagnosis, diagnosis
from colpo.device.clinic.entries import HistologyResult
from colpo.device.clinic.terms import Impression
from colpo.device.clinic.woman import folded
from colpo.device.errors import blaming
from colpo.device.files.tables import Row, read_table
from colpo.office.census import Visit, at_site, sites_of
from colpo.office.dates import Order, read_dates
from colpo.office.women import Women

WITHIN_DAYS = 365  # from the exam to the date on the row
_USUAL_DAYS = 90  # of two exams, one this recent is taken over an older one

_Value = TypeVar("_Value")
_ALIASES = {
    **dict.fromkeys(["patient number", "patient no", "patient id", "number", "id"], "patient"),
    **dict.fromkeys(["exam date", "visit date", "biopsy date", "date of biopsy"], "date"),
    **dict.fromkeys(["histopathology", "diagnosis", "result", "histology result"], "histology"),
    **dict.fromkeys(["clinic", "facility", "health facility", "centre", "center"], "site"),
}
_GRADES = {  # in order of gravity
    "unreadable": Impression.UNJUDGED,
    "negative": Impression.NEGATIVE,
    "positive": Impression.POSITIVE,
    "suspected cancer": Impression.CANCER,
}


@dataclass
class Joined(Generic[_Value]):
    values: dict[str, _Value] = field(default_factory=dict)  # by exam
    left_out: list[str] = field(default_factory=list)


def join_histology(
    paths: Sequence[Path], visits: Sequence[Visit], order: Order | None = None
) -> Joined[Diagnosis]:
    """Of several biopsies from one exam, the worst."""
    return _join(paths, "histology", diagnosis, int, visits, order)


def all_histology(
    paths: Sequence[Path], women: Women, order: Order | None = None
) -> Joined[Diagnosis]:
    """From spreadsheets, and as typed on the devices. Where the two differ, neither counts."""
    joined, typed = join_histology(paths, women.under_every_number(), order), _typed(women)
    joined.left_out += typed.left_out
    exams = {v.exam.id: v.exam for v in women.visits if v.exam.id in typed.values}
    for identity, grade in typed.values.items():
        grades = {grade, (theirs := joined.values.pop(identity, grade))}
        if grades & {Diagnosis.CIN2, Diagnosis.CIN3}:
            grades.discard(Diagnosis.HSIL)  # which is either of them
        if len(grades) == 1:
            joined.values[identity] = grades.pop()
        else:
            joined.left_out.append(
                f"patient {exams[identity].patient}, exam of {exams[identity].day}: the device "
                f"says {grade.name} and the spreadsheet {theirs.name}; correct one of them"
            )
    return joined


def _typed(women: Women) -> Joined[Diagnosis]:
    """A result goes with the exam that it names; or else it is matched as a row would be."""
    joined, exams = Joined[Diagnosis](), {v.exam.id for v in women.visits if v.identified}
    for filed in women.entries:
        if not isinstance(entry := filed.entry, HistologyResult):
            continue
        if (grade := diagnosis(entry.histology.value)) is None:
            continue
        try:
            hers = [visit for visit in women.visits_of(filed.women[0]) if visit.identified]
            identity = entry.of if entry.of in exams else _likeliest(entry.day, hers).exam.id
        except ValueError as error:
            joined.left_out.append(f"typed on {filed.device}, patient {entry.patient}: {error}")
        else:
            joined.values[identity] = max(grade, joined.values.get(identity, grade))
    return joined


def join_grades(
    paths: Sequence[Path], visits: Sequence[Visit], order: Order | None = None
) -> Joined[Impression]:
    """Of several grades for one exam, the gravest, so that no reviewer's alarm is lost."""
    return _join(paths, "grade", _grade, list(_GRADES.values()).index, visits, order)


def _grade(text: str) -> Impression | None:
    words = " ".join(text.casefold().split())
    if words and words not in _GRADES:
        raise ValueError(f"unknown grade {text!r}; use {', '.join(_GRADES)}")
    return _GRADES.get(words)


def _join(
    paths: Sequence[Path],
    column: str,
    parse: Callable[[str], _Value | None],
    gravity: Callable[[_Value], int],
    visits: Sequence[Visit],
    order: Order | None,
) -> Joined[_Value]:
    alike, by_id, joined = defaultdict(list), {}, Joined[_Value]()
    for visit in visits if paths else ():
        if visit.identified:
            alike[folded(visit.exam.patient).lstrip("0")].append(visit)
            by_id[visit.exam.id] = visit
    for path in paths:
        rows = read_table(path, ("patient", "date", column), _ALIASES)
        with blaming(path, ValueError):
            days = read_dates((row.cells.get("date", "") for row in rows), order)
        for row in rows:
            patient = folded(row.cells.get("patient", "").removeprefix("'"))
            texts = (t for name, t in row.cells.items() if re.fullmatch(rf"{column} ?\d*", name))
            try:
                if not re.fullmatch("[0-9a-f]{32}", identity := row.cells.get("exam", "")):
                    hers = _at_site(row, alike.get(patient.lstrip("0"), []))
                    identity = _match(row, patient, days[row.cells.get("date", "")], hers).exam.id
                elif identity not in by_id:
                    raise ValueError("its exam is not on these sticks, or she has withdrawn")
                if not (values := [value for value in map(parse, texts) if value is not None]):
                    raise ValueError(f"it gives no {column}")
            except ValueError as error:
                joined.left_out.append(f"{path.name}, row {row.number}, patient {patient}: {error}")
            else:
                earlier = joined.values.get(identity, values[0])
                joined.values[identity] = max(earlier, *values, key=gravity)
    return joined


def _at_site(row: Row, visits: list[Visit]) -> list[Visit]:
    if not (site := row.cells.get("site", "").removeprefix("'")):
        return visits
    if not (there := at_site(visits, site)) and visits:
        where = ", ".join(sorted({visit.heading.site for visit in visits}))
        raise ValueError(
            f"no exam at the site {site!r}; that number is at {where}. If the column does not "
            "name the clinic, rename it"
        )
    return there


def _match(row: Row, patient: str, day: date | None, alike: Sequence[Visit]) -> Visit:
    if not day:
        raise ValueError(f"cannot read the date {row.cells.get('date', '')!r}")
    near = _before(day, alike)
    near = [visit for visit in near if folded(visit.exam.patient) == patient or patient[:1] != "0"]
    near = [visit for visit in near if not visit.exam.simulated] or near
    if len(sites := sites_of([v for v in near if folded(v.exam.patient) == patient])) > 1:
        raise ValueError(f"ambiguous: {' and '.join(sites)} each have one; add a column named site")
    near = _closest(day, near)
    if others := {v.exam.patient for v in near if folded(v.exam.patient) != patient}:
        raise ValueError(f"ambiguous: a spreadsheet may have dropped the zeros of {min(others)}")
    return _likeliest(day, near)


def _before(day: date, visits: Sequence[Visit]) -> list[Visit]:
    return [visit for visit in visits if 0 <= (day - visit.exam.day).days <= WITHIN_DAYS]


def _closest(day: date, near: list[Visit]) -> list[Visit]:
    near = [visit for visit in near if visit.calls_for_care or not visit.exam.stopped] or near
    return [visit for visit in near if visit.exam.day == day] or near


def _likeliest(day: date, hers: Sequence[Visit]) -> Visit:
    """Of one woman's visits, the one that a sample of that day belongs to."""
    near = _closest(day, _before(day, hers))
    near = [visit for visit in near if visit.calls_for_care] or near
    near = [visit for visit in near if (day - visit.exam.day).days <= _USUAL_DAYS] or near
    if len(near) > 1:
        raise ValueError(
            f"ambiguous: it fits the exams of {near[0].exam.day} and {near[1].exam.day}"
        )
    if not near:
        raise ValueError(f"she has no exam on {day}, or in the {WITHIN_DAYS} days before")
    return near[0]

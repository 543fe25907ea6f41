"""Joining histology and review grades to exams. A row that is in doubt is listed, never guessed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Generic, TypeVar
from unicodedata import normalize

from colpo.device.diagnosis import Diagnosis, diagnosis
from colpo.device.errors import BadInput
from colpo.device.exam.terms import Impression
from colpo.device.qa.dates import Order, read_dates
from colpo.device.qa.facts import Facts
from colpo.device.tables import Row, read_table

WITHIN_DAYS = 90  # from the exam to the date on the row

_Value = TypeVar("_Value")
_ALIASES = {
    **dict.fromkeys(["patient number", "patient no", "patient id", "number", "id"], "patient"),
    **dict.fromkeys(["exam date", "visit date", "biopsy date", "date of biopsy"], "date"),
    **dict.fromkeys(["histopathology", "diagnosis", "result", "histology result"], "histology"),
}


@dataclass
class Joined(Generic[_Value]):
    values: dict[str, _Value] = field(default_factory=dict)  # by exam
    left_out: list[str] = field(default_factory=list)


def join_histology(
    paths: Sequence[Path], exams: Sequence[Facts], order: Order | None = None
) -> Joined[Diagnosis]:
    """Of several biopsies from one exam, the worst."""
    found = _join(paths, "histology", diagnosis, exams, order)
    return Joined({exam: max(values) for exam, values in found.values.items()}, found.left_out)


def join_grades(
    paths: Sequence[Path], exams: Sequence[Facts], order: Order | None = None
) -> Joined[Impression]:
    found = _join(paths, "grade", _grade, exams, order)
    split = {exam for exam, values in found.values.items() if len(set(values)) > 1}
    found.left_out += [f"{e.patient}, {e.day}: its grades differ" for e in exams if e.id in split]
    return Joined({e: v[0] for e, v in found.values.items() if e not in split}, found.left_out)


def _grade(text: str) -> Impression | None:
    words = " ".join(text.casefold().split())
    if words in ("", "unreadable"):
        return None
    try:
        return Impression(words)
    except ValueError:
        raise ValueError(
            f"unknown grade {text!r}; use negative, positive or suspected cancer"
        ) from None


def _join(
    paths: Sequence[Path],
    column: str,
    parse: Callable[[str], _Value | None],
    exams: Sequence[Facts],
    order: Order | None,
) -> Joined[list[_Value]]:
    alike, joined = defaultdict(list), Joined[list[_Value]]()
    for exam in exams if paths else ():
        if exam.completed:
            alike[exam.patient.upper().lstrip("0")].append(exam)
    for path in paths:
        rows = read_table(path, ("patient", "date", column), _ALIASES)
        try:
            days = read_dates((row.cells.get("date", "") for row in rows), order)
        except ValueError as error:
            raise BadInput(f"{path}: {error}") from error
        for row in rows:
            patient = normalize("NFC", row.cells.get("patient", "")).removeprefix("'").upper()
            try:
                day = days[row.cells.get("date", "")]
                exam = _match(row, patient, day, alike.get(patient.lstrip("0"), []))
                if (value := parse(row.cells.get(column, ""))) is None:
                    raise ValueError(f"it gives no {column}")
            except ValueError as error:
                joined.left_out.append(f"{path.name}, row {row.number}, patient {patient}: {error}")
            else:
                joined.values.setdefault(exam.id, []).append(value)
    return joined


def _match(row: Row, patient: str, day: date | None, alike: Sequence[Facts]) -> Facts:
    if named := [exam for exam in alike if exam.id == row.cells.get("exam")]:
        return named[0]
    if not day:
        raise ValueError(f"cannot read the date {row.cells.get('date', '')!r}")
    near = [exam for exam in alike if 0 <= (day - exam.day).days <= WITHIN_DAYS]
    near = [exam for exam in near if exam.patient.upper() == patient or patient[:1] != "0"]
    near = [exam for exam in near if exam.day == day] or near
    if others := {exam.patient for exam in near if exam.patient.upper() != patient}:
        raise ValueError(f"ambiguous: a spreadsheet may have dropped the zeros of {min(others)}")
    if len(near) > 1:
        raise ValueError(f"ambiguous: it fits the exams of {near[0].day} and {near[1].day}")
    if not near:
        raise ValueError(f"she has no exam on {day}, or in the {WITHIN_DAYS} days before")
    return near[0]

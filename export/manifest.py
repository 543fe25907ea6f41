"""The manifest: one row per visit, with paths relative to the file."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from colpo.device.analysis.assessment import Context
from colpo.device.analysis.pictures import read_picture
from colpo.device.analysis.preprocessing import Pair
from colpo.device.clinic import history
from colpo.device.clinic.diagnosis import Diagnosis, diagnosis
from colpo.device.clinic.terms import Cytology, Hiv, Hpv, Impression
from colpo.device.errors import BadInput
from colpo.device.files.tables import Row, as_csv, read_table
from colpo.export import cells, laboratory
from colpo.export.films import Course, course_of
from colpo.kernels.arrays import Box

REQUIRED = ("patient", "histology", "white")
PICTURES = ("white", "green", "before", "iodine", "mask")
FILES = (*PICTURES, "film")
MAX_VISITS = 100_000
NURSE = "the nurse"

_POINTS = ("lesion_points", "biopsy_point", "os_point")
_READERS_POINTS = "lesion points reader"  # as a table spells a name that has no alias
_ALIASES = {
    **{"patient id": "patient", "patient number": "patient", "histopathology": "histology"},
    **dict.fromkeys(("hiv status", "hiv result", "vih", "statut vih", "estado vih"), "hiv"),
    **{name.replace("_", " "): name for name in (*_POINTS, "lesion_hours", "marked_by")},
}


@dataclass(frozen=True, eq=False)
class Visit:
    row: Row
    patient: str
    white: Path
    histology: Diagnosis | None = None  # none serves the detector and the outline only
    last: Diagnosis | None = None  # under LAST, where p16 has moved a CIN2 up or down
    green: Path | None = None
    before: Path | None = None
    iodine: Path | None = None
    mask: Path | None = None  # of the lesion, over the upright white picture
    film: Path | None = None  # as a device stored it, or a video clip
    box: Box | None = None  # likewise
    lesion_points: tuple[tuple[int, int], ...] = ()  # likewise; touched, and no outline
    biopsy_point: tuple[tuple[int, int], ...] = ()
    os_point: tuple[tuple[int, int], ...] = ()
    lesion_hours: tuple[int, ...] = ()
    readers_points: Mapping[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    marked_by: str | None = None
    site: str | None = None
    camera: str | None = None
    age: int | None = None
    hiv: Hiv | None = None
    hpv: Hpv | None = None
    cytology: Cytology | None = None
    impression: Impression | None = None

    @property
    def positive(self) -> bool:
        return self.histology is not None and self.histology.positive

    @property
    def impressions(self) -> dict[str, Impression]:
        """The nurse's, and that of each column named `reader …`."""
        columns = (name for name in self.row.cells if name.startswith("reader"))
        theirs = {name: cells.term(Impression, self.row.cells[name]) for name in columns}
        return {who: said for who, said in ({NURSE: self.impression} | theirs).items() if said}

    @property
    def calls(self) -> dict[str, bool]:
        """Whether each of those who could judge it calls it positive."""
        judged = {who: said.positive for who, said in self.impressions.items()}
        return {who: positive for who, positive in judged.items() if positive is not None}

    @property
    def readers(self) -> dict[str, bool]:
        return {who: positive for who, positive in self.calls.items() if who != NURSE}

    @property
    def suspected(self) -> bool:
        """Someone called it positive, and no biopsy has settled it."""
        return self.histology is None and any(self.calls.values())

    @property
    def may_have_disease(self) -> bool:
        return self.positive or self.suspected

    @cached_property
    def course(self) -> Course | None:
        return course_of(self.film) if self.film else None

    def pair(self) -> Pair:
        return Pair(read_picture(self.white), read_picture(self.green) if self.green else None)

    def context(self) -> Context:
        before, iodine = (read_picture(p) if p else None for p in (self.before, self.iodine))
        known = history.features(self.age, self.hpv, self.cytology)
        return Context(before, iodine, known | (self.course.features if self.course else {}))


class Biopsied(NamedTuple):
    positive: int  # women with CIN2 or worse
    negative: int  # women with histology who never had it

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> "Biopsied":
        women = {visit.patient for visit in visits if visit.histology is not None}
        positive = len({visit.patient for visit in visits if visit.positive})
        return cls(positive, len(women) - positive)

    def __str__(self) -> str:
        women = "woman" if self.positive == 1 else "women"
        return f"{self.positive} {women} with CIN2+ and {self.negative} without"


def read_rows(path: Path) -> tuple[list[Visit], list[tuple[int, str]]]:
    """The visits that can be read, and every problem with its row's number."""
    rows, visits, problems = read_table(path, REQUIRED, _ALIASES), [], []
    if not 0 < len(rows) <= MAX_VISITS:
        raise BadInput(f"{path}: it has {len(rows)} visits; the limit is 1 to {MAX_VISITS:,}")
    parsers: dict[str, Callable[[str], Any]] = {
        **dict.fromkeys(("patient", "site", "camera", "marked_by"), partial(normalize, "NFC")),
        **dict.fromkeys(("histology", "last"), diagnosis),
        **dict.fromkeys(PICTURES, partial(cells.file, "picture", path.parent)),
        "film": partial(cells.file, "film", path.parent),
        **dict.fromkeys(_POINTS, cells.points),
        "lesion_hours": cells.hours,
        "box": cells.box,
        "age": cells.age,
        "hiv": laboratory.hiv,
        "hpv": laboratory.hpv,
        "cytology": laboratory.cytology,
        "impression": partial(cells.term, Impression),
    }
    for row in rows:
        fields: dict[str, Any] = {}
        problems += [(row.number, f"no {n}") for n in ("patient", "white") if n not in row.cells]
        for name, text in row.cells.items():
            try:
                if name in parsers:
                    fields[name] = parsers[name](re.sub(r"^'(?=[=+@-])", "", text))
                elif name.startswith("reader"):
                    cells.term(Impression, text)
                elif name.startswith(_READERS_POINTS):
                    fields.setdefault("readers_points", {})[name] = cells.points(text)
            except (ValueError, OSError) as error:
                problems.append((row.number, str(error)))
        if "patient" in fields and "white" in fields:
            visits.append(Visit(row, **fields))
    return visits, problems


def write_manifest(path: Path, rows: Iterable[Mapping[str, object]]) -> int:
    """Paths are made relative to it. Returns the number of rows."""

    def cell(value: object) -> object:
        if isinstance(value, Path):
            return Path(os.path.relpath(value, path.parent)).as_posix()
        return value

    listed = list(rows)
    columns = list(dict.fromkeys([*REQUIRED, *(name for row in listed for name in row)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    table = as_csv([columns, *([cell(row.get(name)) for name in columns] for row in listed)])
    path.write_bytes(table.removeprefix(codecs.BOM_UTF8) if table[3:].isascii() else table)
    return len(listed)


def as_row(visit: Visit) -> dict[str, object]:
    return {**visit.row.cells, **{n: getattr(visit, n) for n in FILES if getattr(visit, n)}}

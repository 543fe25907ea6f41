"""The manifest: one row per visit, with paths relative to the file."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

from colpo.device.analysis import clinical
from colpo.device.analysis.assessment import Context, Pair
from colpo.device.analysis.pictures import read_picture
from colpo.device.diagnosis import Diagnosis, diagnosis
from colpo.device.errors import BadInput
from colpo.device.exam.terms import Cytology, Hpv, Impression
from colpo.device.tables import Row, as_csv, read_table
from colpo.kernels.arrays import Box

REQUIRED = ("patient", "histology", "white")
PICTURES = ("white", "green", "before", "iodine", "mask")
MAX_VISITS = 100_000

_Term = TypeVar("_Term", bound=Enum)
_ALIASES = {"patient id": "patient", "patient number": "patient", "histopathology": "histology"}
_UNKNOWN = ("", "unknown", "na", "n/a", "notdone", "none")
_SYNONYMS = {
    "positive": Hpv.HIGH_RISK,
    "18": Hpv.TYPE_18_45,
    "16/18": Hpv.TYPE_16,
    "45": Hpv.TYPE_18_45,
}
_SYNONYMS |= dict.fromkeys(Hpv.TYPE_31_GROUP.value.split("/"), Hpv.TYPE_31_GROUP)
_SYNONYMS |= dict.fromkeys(Hpv.TYPE_39_GROUP.value.split("/"), Hpv.TYPE_39_GROUP)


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
    box: Box | None = None  # likewise
    site: str | None = None
    camera: str | None = None
    age: int | None = None
    hpv: Hpv | None = None
    cytology: Cytology | None = None
    impression: Impression | None = None

    @property
    def positive(self) -> bool:
        return self.histology is not None and self.histology.positive

    @property
    def readers(self) -> dict[str, bool]:
        """Whether each column named `reader …` calls it positive."""
        calls = {
            n: _term(Impression, c) for n, c in self.row.cells.items() if n.startswith("reader")
        }
        return {name: call is not Impression.NEGATIVE for name, call in calls.items() if call}

    def pair(self) -> Pair:
        return Pair(read_picture(self.white), read_picture(self.green) if self.green else None)

    def context(self) -> Context:
        before, iodine = (
            read_picture(path) if path else None for path in (self.before, self.iodine)
        )
        hpv, cytology = (term.value if term else None for term in (self.hpv, self.cytology))
        return Context(before, iodine, clinical.facts(self.age, hpv, cytology))


def read_rows(path: Path) -> tuple[list[Visit], list[tuple[int, str]]]:
    """The visits that can be read, and every problem with its row's number."""
    rows, visits, problems = read_table(path, REQUIRED, _ALIASES), [], []
    if not 0 < len(rows) <= MAX_VISITS:
        raise BadInput(f"{path}: it has {len(rows)} visits; the limit is 1 to {MAX_VISITS:,}")
    parsers: dict[str, Callable[[str], Any]] = {
        **dict.fromkeys(("patient", "site", "camera"), partial(normalize, "NFC")),
        **dict.fromkeys(("histology", "last"), diagnosis),
        **dict.fromkeys(PICTURES, lambda name: _picture(path.parent, name)),
        "box": _box,
        "age": _age,
        "hpv": _hpv,
        "cytology": lambda text: _term(Cytology, re.sub("(?i)^(normal|negative)$", "NILM", text)),
        "impression": lambda text: _term(Impression, text),
    }
    for row in rows:
        fields = {}
        problems += [(row.number, f"no {n}") for n in ("patient", "white") if n not in row.cells]
        for name, text in row.cells.items():
            try:
                if name in parsers:
                    fields[name] = parsers[name](re.sub(r"^'(?=[=+@-])", "", text))
                elif name.startswith("reader"):
                    _term(Impression, text)
            except (ValueError, OSError) as error:
                problems.append((row.number, str(error)))
        if "patient" in fields and "white" in fields:
            visits.append(Visit(row, **fields))
    return visits, problems


def write_manifest(path: Path, rows: Iterable[Mapping[str, object]]) -> int:
    """Paths are made relative to it. Returns the number of rows."""

    def cell(value: object) -> object:
        return (
            Path(os.path.relpath(value, path.parent)).as_posix()
            if isinstance(value, Path)
            else value
        )

    listed = list(rows)
    columns = list(dict.fromkeys([*REQUIRED, *(name for row in listed for name in row)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    table = as_csv([columns, *([cell(row.get(name)) for name in columns] for row in listed)])
    path.write_bytes(table.removeprefix(codecs.BOM_UTF8) if table[3:].isascii() else table)
    return len(listed)


def as_row(visit: Visit) -> dict[str, object]:
    return {**visit.row.cells, **{n: getattr(visit, n) for n in PICTURES if getattr(visit, n)}}


def _term(kind: type[_Term], text: str) -> _Term | None:
    def key(words: str) -> str:
        return re.sub(r"[\s_-]", "", words.casefold())

    if key(text) in _UNKNOWN:
        return None
    for term in kind:
        if key(term.value) == key(text):
            return term
    known = ", ".join(term.value for term in kind)
    raise ValueError(f"unknown {kind.__name__.lower()} {text!r}; use {known}")


def _picture(folder: Path, name: str) -> Path:
    path = folder / name.replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"no such picture: {path}")
    return path


def _hpv(text: str) -> Hpv | None:
    kind = re.sub(r"^hpv[\s-]*", "", text.casefold())
    return _SYNONYMS.get(kind) or _term(Hpv, kind)


def _age(text: str) -> int | None:
    if text.casefold() in _UNKNOWN:
        return None
    with suppress(ValueError):
        if 10 <= (years := float(text.replace(",", "."))) <= 110:
            return int(years)
    raise ValueError(f"the age {text!r} is not a number of years from 10 to 110")


def _box(text: str) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(part)) for part in re.findall(r"[^\s,;()\[\]]+", text))
    except (ValueError, OverflowError):
        raise ValueError(f"the box {text!r} is not four numbers: x0 y0 x1 y1") from None
    if not (0 <= x0 < x1 and 0 <= y0 < y1):
        raise ValueError(f"the box {text!r} does not run from top left to bottom right")
    return x0, y0, x1, y1

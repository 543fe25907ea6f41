"""All that can still be read of the records, from the logs and from damaged databases together."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime, time
from itertools import count
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from colpo.device.clinic.entries import day_of
from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput
from colpo.device.records import logs
from colpo.device.records.carving import Carving, Place, Value
from colpo.device.records.decoding import decode
from colpo.device.records.folders import private
from colpo.device.records.packing import inflate, leans
from colpo.device.records.schema import MIGRATIONS
from colpo.device.records.store import DATABASE, Note, Records, Revision

DAMAGED, SALVAGED = "damaged", "salvaged"
_Places = dict[str, list[tuple[int, Place]]]  # of each record's rows, with their numbers


def set_aside(data: Path) -> list[Path]:
    """Damaged databases that no finished rebuild has read, the oldest first."""
    paths = private(data).glob(f"{DAMAGED}/*/{DATABASE}")
    unread = (path for path in paths if not path.with_name(SALVAGED).exists())
    return sorted(unread, key=lambda path: path.stat().st_mtime)


def union(doubted: Sequence[Revision], trusted: Sequence[Revision]) -> list[Revision]:
    """One record's history from two copies. A row's checksum covers only its exam, and a line's
    covers its number, time and operator too: so a log is trusted over a database."""
    by_number, numbers = {r.number: r for r in trusted}, {r.number for r in doubted}
    moved = [(r.at, r.change, r.record) for r in trusted if r.number not in numbers]
    extra = [
        r
        for r in doubted
        if not (r.number in by_number and by_number[r.number].record == r.record)
        and (r.at, r.change, r.record) not in moved
    ]
    # Where a number was used twice, the trusted copy went on after the other was set aside.
    fork = min((r.number for r in extra if r.number in by_number), default=float("inf"))
    return sorted([*extra, *trusted], key=lambda revision: min(revision.number, fork))


class Salvage:
    """It changes no record, and holds one record's history in memory at a time."""

    def __init__(self, data: Path) -> None:
        self._data, self._files = data, ExitStack()
        self._databases: list[tuple[Carving, _Places, _Places]] = []  # alone, and leaning
        self._notes: list[Note] = []
        self._spoilt: dict[str, int] = {}  # the last row of each exam that failed its checksum
        self.losses: list[str] = []  # in words that name no patient; complete after `fill`
        for path in [*set_aside(data), private(data) / DATABASE]:
            self._carve(path)
        if not self._databases:
            self.losses.append("The database is gone, and with it the health log.")

    def close(self) -> None:
        self._files.close()

    def history(self, exam: str) -> list[Revision]:
        return self._history(exam, logs.read_log(self._data, exam))

    def fill(self, records: Records, *, latest_only: bool = False) -> None:
        """Into an empty database, in the order in which the records were first saved."""
        firsts, last = self._survey()
        taken, spare = set[int](), count(last + 1)
        with records.database:
            for _, exam in sorted(firsts):
                history, before = self.history(exam), 0
                for revision in history:
                    number = revision.number
                    if number in taken or number <= before:  # used again after an earlier loss
                        number = next(spare)
                    taken.add(before := number)
                    if not latest_only or revision is history[-1]:
                        records.append(replace(revision, number=number))
            records.note_all(self._notes)
        if gone := last - sum(number <= last for number in taken):
            self.losses.append(f"{gone} saved changes are in neither copy.")

    def _survey(self) -> tuple[list[tuple[int, str]], int]:
        """Each exam with its first revision's number, and the last number of all."""
        firsts, last = [], 0
        known = (alone for _, alone, _ in self._databases)
        for exam in sorted(logs.exams_with_files(self._data).union(*known)):
            log = logs.read_log(self._data, exam)
            if not (history := self._history(exam, log)):
                self.losses.append(f"Record {exam} is lost. Any pictures are still in its folder.")
                continue
            latest = max(revision.number for revision in history)
            unseen = log.ends_badly and log.revisions[-1:] == history[-1:]
            if self._spoilt.get(exam, 0) > latest or (unseen and log.damaged):
                self.losses.append(f"Record {exam} may lack its last changes. Check its answers.")
            firsts.append((history[0].number, exam))
            last = max(last, latest)
        return firsts, last

    def _history(self, exam: str, log: logs.Log) -> list[Revision]:
        """A row whose base is damaged takes it from the log."""
        history = log.revisions
        for carving, alone, leaning in reversed(self._databases):
            found, bases = {}, []
            for number, place in alone.get(exam, ()):
                if revision := _revision(number, row := carving.row(place)):
                    found[number] = revision
                    bases.append(inflate(cast(bytes, row[5])))
            bases += log.texts
            for number, place in leaning.get(exam, ()):
                if revision := _revision(number, carving.row(place), bases):
                    found[number] = revision
                else:
                    self._spoil(exam, number)
            history = union([found[number] for number in sorted(found)], history)
        return history

    def _spoil(self, exam: str, number: int) -> None:
        self._spoilt[exam] = max(number, self._spoilt.get(exam, 0))

    def _carve(self, path: Path) -> None:
        _settle(path)
        try:
            carving = self._files.enter_context(closing(Carving(path)))
        except OSError:
            return
        alone: _Places = defaultdict(list)
        leaning: _Places = defaultdict(list)
        notes: dict[int, Note] = {}
        for place, number, row in carving.rows():
            match row:
                case [None, str(exam), _, _, _, bytes(stored), _] if leans(stored):
                    leaning[exam].append((number, place))
                case _ if revision := _revision(number, row):
                    alone[revision.record.id].append((number, place))
                case [None, str(exam), _, _, _, bytes(), _]:
                    self._spoil(exam, number)
                case [None, str(at), 0 | 1 as simulated, str(kind), str(detail)]:
                    with suppress(ValueError):
                        notes[number] = datetime.fromisoformat(at), bool(simulated), kind, detail
        self._databases.append((carving, alone, leaning))
        known = Counter(self._notes)  # a rebuild that was cut short has copied them already
        for _, note in sorted(notes.items()):
            known[note] -= 1
            self._notes += [note] * (known[note] < 0)
        if gone := max(notes, default=0) - len(notes):
            self.losses.append(f"{gone} entries of the health log are lost.")


def _settle(path: Path) -> None:
    """Let SQLite undo a write that was cut short, if it still can."""
    with (
        suppress(sqlite3.Error, ValueError),
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)) as database,
    ):
        if database.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS):
            raise BadInput(f"{path}: written by a newer colpo; upgrade to open it")


def _revision(number: int, row: list[Value], bases: Iterable[bytes] = ()) -> Revision | None:
    match row:
        case [_, _, str(at), str(operator), str(change), bytes(record), int(checksum)]:
            try:
                saved = decode(record, checksum, bases)
            except sqlite3.DatabaseError:
                return None
            except ValueError as error:
                raise BadInput(f"{DATABASE}: written by a newer colpo; upgrade") from error
            try:
                return Revision(number, datetime.fromisoformat(at), operator, change, saved)
            except ValueError:  # her answers matter more than the minute of a change
                midnight = datetime.combine(day_of(saved), time()).astimezone()
                began = saved.started if isinstance(saved, Exam) else midnight
                return Revision(number, began, operator, change, saved)
    return None

"""Exams, entries and the health log, in SQLite. Only the thread that opened it may use it."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from itertools import chain
from pathlib import Path

import msgspec

from colpo.device.clinic.entries import Entry, Need, Record
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.plan import Listed
from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput, blaming
from colpo.device.files.durable import append_to_file, make_folder
from colpo.device.records.decoding import decode, decode_entry, decode_exam, parse
from colpo.device.records.filing import Filing, file
from colpo.device.records.folders import private
from colpo.device.records.packing import LEANING, leans, pack, unpack
from colpo.device.records.photos import exam_folder
from colpo.device.records.plans import Plans
from colpo.device.records.policy import Policy, keep_policy, last_policy
from colpo.device.records.schema import connect

DATABASE, MIRROR = "records.sqlite", "revisions.log"
EXPORTED = "exported.json"
CORRECTED = "corrected"  # begins the change of each revision that is a correction
_PAGE = 200  # rows per query, so that a long read never holds up a write

Note = tuple[datetime, bool, str, str]  # a health entry, without its number


class Revision(msgspec.Struct, frozen=True):
    number: int
    at: datetime
    operator: str
    change: str
    record: Record = msgspec.field(name="exam")  # as released logs spell it

    @property
    def exam(self) -> Exam:
        if not isinstance(self.record, Exam):
            raise TypeError("this is a revision of an entry")
        return self.record


class Line(msgspec.Struct, frozen=True):
    """A revision in a log."""

    number: int
    at: datetime
    operator: str
    change: str
    exam: msgspec.Raw  # or an entry; a string if it is packed


class HealthEntry(msgspec.Struct, frozen=True):
    number: int
    at: datetime
    simulated: bool
    kind: str
    detail: str


class Records:
    """Look-ups see either real records or simulated ones, never both."""

    def __init__(self, folder: Path, *, simulated: bool = False, create: bool = False) -> None:
        if create:
            make_folder(folder)
        elif not (private(folder) / DATABASE).is_file():
            raise BadInput(f"{folder}: holds no colpo records")
        self._open(folder, private(folder) / DATABASE, simulated=simulated)

    def _open(self, folder: Path, database: Path, *, simulated: bool) -> None:
        self.folder, self.simulated, self.database = folder, simulated, connect(database)
        self.plans = Plans(self.filing(simulated=simulated))

    def filing(self, *, simulated: bool) -> Filing:
        """Under the settings that the device last used."""
        return Filing(self.database, simulated, last_policy(self.folder, simulated=simulated))

    def close(self) -> None:
        self.database.close()

    def govern(self, intervals: Intervals, site: str, shared_numbers: bool) -> None:
        """Take the device's settings, and make the plans again if they rest on others."""
        policy = Policy(intervals, site, shared_numbers)
        keep_policy(self.folder, policy, simulated=self.simulated)
        self.plans.filing = replace(self.plans.filing, policy=policy)
        try:
            self.plans.store()
        except sqlite3.DatabaseError:  # a full card, or a damaged one, still has a worklist
            self.plans.hold_in_memory()
            self.plans.store()

    def enter(self, entry: Entry, at: datetime) -> None:
        """Save a new entry, or a revision of one."""
        with blaming("The entry", ValueError):  # once stored, it could never be read
            parse(msgspec.json.encode(entry))
        self.save(entry, at, entry.operator, "struck" if entry.struck else "entered")

    def save(self, record: Record, at: datetime, operator: str, change: str) -> None:
        """Append a revision, with the plans that it changes. Then it is on the disk twice."""
        row = self._row_of(record)  # first, for a transaction that meets damage cannot write
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            (last,) = self.database.execute("SELECT max(number) FROM revisions").fetchone()
            revision = Revision((last or 0) + 1, at, operator, change, record)
            planning, women = self.plans.current, self.plans.filing.named_by(record.id)
            self._insert(revision, row)
            if planning and (women := women + self.plans.filing.named_by(record.id)):
                self.plans.follow(women)
        append_to_file(exam_folder(self.folder, record.id) / MIRROR, mirror_line(revision))

    def append(self, revision: Revision) -> None:
        """To the database alone, within the caller's transaction. The plans go stale."""
        self._insert(revision, self._row_of(revision.record))

    def _row_of(self, record: Record) -> tuple[bytes, int]:
        """Packed, and its checksum. Entries and closed exams stand alone."""
        encoded, base = msgspec.json.encode(record), b""
        if _under_way(record):
            with suppress(sqlite3.DatabaseError):
                base = next(self.bases(record.id), b"")
        return pack(encoded, base), zlib.crc32(encoded)

    def _insert(self, revision: Revision, row: tuple[bytes, int]) -> None:
        record = revision.record
        who = revision.at.isoformat(), revision.operator, revision.change
        self.database.execute(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (revision.number, record.id, *who, *row),
        )
        file(self.database, record, revision.number)
        if isinstance(record, Exam):
            self._index(record, revision.number)

    def _index(self, exam: Exam, revision: int) -> None:
        standing = exam.closed, revision, exam.misnumbered
        self.database.execute(
            "INSERT INTO exams VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "patient = excluded.patient, closed = excluded.closed, "
            "revision = excluded.revision, misnumbered = excluded.misnumbered",
            (exam.id, exam.patient, exam.simulated, *standing),
        )

    def exam(self, identity: str) -> Exam:
        return self._exams("id = ?", identity)[0]

    def under_way(self) -> Exam | None:
        exams = self._exams("NOT closed AND simulated = ? ORDER BY exams.number", self.simulated)
        return exams[-1] if exams else None

    def visits(self, patient: str) -> list[Exam]:
        """The closed exams of that number, the latest first."""
        where = "patient = ? AND simulated = ? AND closed AND NOT misnumbered"
        return self._exams(f"{where} ORDER BY exams.number DESC", patient, self.simulated)

    def history(self, site: str, patient: str) -> list[Record]:
        """Her closed exams and her entries, struck ones too, under all her numbers.

        Raises DatabaseError if one is damaged: a part must not pass for the whole.
        """
        filing = self.plans.filing
        return [decode(*stored) for stored in filing.gather(filing.policy.woman(site, patient))[1]]

    def worklist(self, on: date, limit: int | None = None, offset: int = 0) -> list[Listed]:
        """By need, then due date, then number."""
        return self.plans.worklist(on, limit, offset)

    def count_listed(self, on: date) -> dict[Need, int]:
        return self.plans.count_listed(on)

    def seen_on(self, day: date) -> list[Listed]:
        """The women with a closed exam of that day, the latest first."""
        return self.plans.seen_on(day)

    def search(self, text: str, limit: int) -> list[Listed]:
        """By part of a number, a name or a phone. Whole numbers come first, then this site's."""
        return self.plans.search(text, limit)

    def misnumbered(self) -> list[Exam]:
        """Those that were stopped for a wrong number, the latest first."""
        where = "misnumbered AND simulated = ? ORDER BY exams.number DESC"
        return self._exams(where, self.simulated)

    def all_exams(self) -> Iterator[tuple[int, int, Exam]]:
        """Real and simulated, in the order in which they began: number, revision and exam."""
        number = 0
        while rows := self._rows("exams.number > ? ORDER BY exams.number LIMIT ?", number, _PAGE):
            for number, revision, stored in rows:
                yield number, revision, self._exam(*stored)

    def all_entries(self) -> Iterator[tuple[int, int, Entry]]:
        """Real, simulated and struck, as they were first saved: number, revision and entry."""
        number, query = (
            0,
            (
                "SELECT filing.number, revision, record, checksum "
                "FROM filing JOIN revisions ON revisions.number = revision "
                "WHERE NOT is_exam AND filing.number > ? ORDER BY filing.number LIMIT ?"
            ),
        )
        while rows := self.database.execute(query, (number, _PAGE)).fetchall():
            for number, revision, record, checksum in rows:
                yield number, revision, decode_entry(record, checksum)

    def identities(self) -> set[str]:
        """Of exams and of entries."""
        return {identity for (identity,) in self.database.execute("SELECT id FROM filing")}

    def corrections(self) -> dict[str, tuple[str, ...]]:
        """When each exam was corrected, and by which revision."""
        made: dict[str, tuple[str, ...]] = {}
        for exam, *when in self.database.execute(
            "SELECT exam, at, number FROM revisions WHERE change LIKE ? ORDER BY number",
            (f"{CORRECTED} %",),
        ):
            made[exam] = (*made.get(exam, ()), "{} {}".format(*when))
        return made

    def closed_since(self, revision: int, count: int) -> list[tuple[int, int, Exam]]:
        """Those closed or corrected after this revision, in that order."""
        rows = self._rows("revision > ? AND closed ORDER BY revision LIMIT ?", revision, count)
        return [(number, latest, self._exam(*stored)) for number, latest, stored in rows]

    def count_closed_since(self, revision: int) -> int:
        query = "SELECT count(*) FROM exams WHERE revision > ? AND closed"
        return int(self.database.execute(query, (revision,)).fetchone()[0])

    def revisions(self, identity: str) -> list[Revision]:
        return self._revisions("WHERE exam = ? ORDER BY number", identity)

    def last_revision(self, identity: str | None = None) -> Revision | None:
        """Of one record, or of them all."""
        which, values = ("WHERE exam = ?", [identity]) if identity else ("", [])
        return next(iter(self._revisions(f"{which} ORDER BY number DESC LIMIT 1", *values)), None)

    def bases(self, identity: str) -> Iterator[bytes]:
        """The JSON of each of its sound rows that stands alone, the latest first."""
        query = (
            "SELECT record, checksum FROM revisions WHERE exam = ? AND substr(record, 1, 1) != ?"
        )
        rows = self.database.execute(f"{query} ORDER BY number DESC", (identity, LEANING))
        for stored in rows.fetchall():
            try:
                yield unpack(*stored)
            except sqlite3.DatabaseError:
                continue

    def last_time(self) -> datetime | None:
        row = self.database.execute("SELECT at FROM revisions ORDER BY number DESC").fetchone()
        return datetime.fromisoformat(row[0]) if row else None

    def note(self, at: datetime, kind: str, detail: str) -> None:
        """Add to the health log, which leaves the device in the clear."""
        self.note_all([(at, self.simulated, kind, detail)])

    def note_all(self, notes: Iterable[Note]) -> None:
        with self.database:
            self.database.executemany(
                "INSERT INTO health VALUES (NULL, ?, ?, ?, ?)",
                ((note[0].isoformat(timespec="seconds"), *note[1:]) for note in notes),
            )

    def health(self) -> list[HealthEntry]:
        rows = self.database.execute("SELECT * FROM health ORDER BY number").fetchall()
        return [
            HealthEntry(number, datetime.fromisoformat(at), bool(simulated), kind, detail)
            for number, at, simulated, kind, detail in rows
        ]

    def _exams(self, where: str, *values: object) -> list[Exam]:
        return [self._exam(*stored) for *_, stored in self._rows(where, *values)]

    def _exam(self, identity: str, record: bytes, checksum: int) -> Exam:
        return decode_exam(record, checksum, self.bases(identity))

    def _rows(self, where: str, *values: object) -> list[tuple[int, int, tuple[str, bytes, int]]]:
        """Each exam's number and its latest revision's; then its identity, row and checksum."""
        latest = "exams JOIN revisions ON revisions.number = revision"
        query = f"SELECT exams.number, revision, id, record, checksum FROM {latest} WHERE {where}"
        return [(*row[:2], row[2:]) for row in self.database.execute(query, values).fetchall()]

    def _revisions(self, which: str, *values: object) -> list[Revision]:
        query = (
            f"SELECT number, at, operator, change, exam, record, checksum FROM revisions {which}"
        )
        rows, found, base = self.database.execute(query, values).fetchall(), [], b""
        for number, at, operator, change, identity, stored, checksum in rows:
            encoded = unpack(stored, checksum, chain([base], self.bases(identity)))
            base = base if leans(stored) else encoded
            found.append(
                Revision(number, datetime.fromisoformat(at), operator, change, parse(encoded))
            )
        return found


def mirror_line(revision: Revision) -> bytes:
    """No line needs another. Only the steps of an exam are packed, so a person can read its end."""
    encoded = msgspec.json.encode(revision.record)
    if _under_way(revision.record) and (packed := pack(encoded)) != encoded:
        encoded = msgspec.json.encode(packed)
    who = revision.at, revision.operator, revision.change
    line = msgspec.json.encode(Line(revision.number, *who, msgspec.Raw(encoded)))
    return b"\n%d %s" % (zlib.crc32(line), line)


def _under_way(record: Record) -> bool:
    return isinstance(record, Exam) and not record.closed

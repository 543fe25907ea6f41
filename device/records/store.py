"""Exams and the health log, in SQLite. A connection belongs to the thread that opened it."""

import sqlite3
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput
from colpo.device.files.durable import append_to_file, make_folder
from colpo.device.records.photos import exam_folder
from colpo.device.records.schema import connect

DATABASE, MIRROR = "records.sqlite", "revisions.log"
EXPORTED = "exported.json"
CORRECTED = "corrected"  # begins the change of each revision that is a correction
_PAGE = 200  # rows per query, so that a long read never holds up a write


class Revision(msgspec.Struct, frozen=True):
    number: int
    at: datetime
    operator: str
    change: str
    exam: Exam


class HealthEntry(msgspec.Struct, frozen=True):
    number: int
    at: datetime
    simulated: bool
    kind: str
    detail: str


class Records:
    """Look-ups see either real exams or simulated ones, never both."""

    def __init__(self, folder: Path, *, simulated: bool = False, create: bool = False) -> None:
        self.folder, self.simulated = folder, simulated
        if create:
            make_folder(folder)
        elif not (folder / DATABASE).is_file():
            raise BadInput(f"{folder}: holds no colpo records")
        self.database = connect(folder / DATABASE)

    def close(self) -> None:
        self.database.close()

    def save(self, exam: Exam, at: datetime, operator: str, change: str) -> None:
        """Append a revision. When this returns, it is on the disk twice."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            (last,) = self.database.execute("SELECT max(number) FROM revisions").fetchone()
            revision = Revision((last or 0) + 1, at, operator, change, exam)
            self.append(revision)
        append_to_file(exam_folder(self.folder, exam.id) / MIRROR, mirror_line(revision))

    def append(self, revision: Revision) -> None:
        """To the database alone, within the caller's transaction."""
        exam, record = revision.exam, msgspec.json.encode(revision.exam)
        who = revision.at.isoformat(), revision.operator, revision.change
        self.database.execute(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (revision.number, exam.id, *who, record, zlib.crc32(record)),
        )
        standing = exam.closed, exam.referral_open, revision.number, exam.misnumbered
        self.database.execute(
            "INSERT INTO exams VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "patient = excluded.patient, closed = excluded.closed, "
            "referral_open = excluded.referral_open, revision = excluded.revision, "
            "misnumbered = excluded.misnumbered",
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

    def misnumbered(self) -> list[Exam]:
        """Those that were stopped for a wrong number, the latest first."""
        where = "misnumbered AND simulated = ? ORDER BY exams.number DESC"
        return self._exams(where, self.simulated)

    def open_referrals(self) -> list[Exam]:
        """The oldest first."""
        where = "referral_open AND simulated = ? ORDER BY exams.number"
        return self._exams(where, self.simulated)

    def all_exams(self) -> Iterator[tuple[int, int, Exam]]:
        """Real and simulated, in the order in which they began: number, revision and exam."""
        number = 0
        while rows := self._rows("exams.number > ? ORDER BY exams.number LIMIT ?", number, _PAGE):
            for number, revision, record, checksum in rows:
                yield number, revision, decode(record, checksum)

    def identities(self) -> set[str]:
        return {identity for (identity,) in self.database.execute("SELECT id FROM exams")}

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
        return [
            (number, latest, decode(record, checksum)) for number, latest, record, checksum in rows
        ]

    def count_closed_since(self, revision: int) -> int:
        query = "SELECT count(*) FROM exams WHERE revision > ? AND closed"
        return int(self.database.execute(query, (revision,)).fetchone()[0])

    def revisions(self, identity: str) -> list[Revision]:
        return self._revisions("WHERE exam = ? ORDER BY number", identity)

    def last_time(self) -> datetime | None:
        row = self.database.execute("SELECT at FROM revisions ORDER BY number DESC").fetchone()
        return datetime.fromisoformat(row[0]) if row else None

    def note(self, at: datetime, kind: str, detail: str) -> None:
        """Add to the health log, which leaves the device in the clear."""
        with self.database:
            self.database.execute(
                "INSERT INTO health VALUES (NULL, ?, ?, ?, ?)",
                (at.isoformat(timespec="seconds"), self.simulated, kind, detail),
            )

    def health(self) -> list[HealthEntry]:
        rows = self.database.execute("SELECT * FROM health ORDER BY number").fetchall()
        return [
            HealthEntry(number, datetime.fromisoformat(at), bool(simulated), kind, detail)
            for number, at, simulated, kind, detail in rows
        ]

    def _exams(self, where: str, *values: object) -> list[Exam]:
        return [decode(*row[2:]) for row in self._rows(where, *values)]

    def _rows(self, where: str, *values: object) -> list[tuple[int, int, bytes, int]]:
        """Each exam's number, and its latest revision's number, record and checksum."""
        latest = "exams JOIN revisions ON revisions.number = revision"
        query = f"SELECT exams.number, revision, record, checksum FROM {latest} WHERE {where}"
        return self.database.execute(query, values).fetchall()

    def _revisions(self, which: str, *values: object) -> list[Revision]:
        query = f"SELECT number, at, operator, change, record, checksum FROM revisions {which}"
        rows = self.database.execute(query, values).fetchall()
        return [
            Revision(number, datetime.fromisoformat(at), operator, change, decode(*stored))
            for number, at, operator, change, *stored in rows
        ]


def mirror_line(revision: Revision) -> bytes:
    line = msgspec.json.encode(revision)
    return b"\n%d %s" % (zlib.crc32(line), line)


_decoder = msgspec.json.Decoder(Exam)


def decode(record: bytes, checksum: int) -> Exam:
    """SQLite checks its own structure, but not what its rows hold."""
    if not isinstance(record, bytes) or zlib.crc32(record) != checksum:
        raise sqlite3.DatabaseError("a record does not match its checksum")
    return _decoder.decode(record)

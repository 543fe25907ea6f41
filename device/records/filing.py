"""Whose each exam and entry is: by site and number, and through merges."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from colpo.device.clinic.entries import Merge, Record, day_of, filed_under
from colpo.device.clinic.record import Exam
from colpo.device.clinic.woman import Woman, folded
from colpo.device.records.policy import Policy


def file(database: sqlite3.Connection, record: Record, revision: int) -> None:
    is_exam, closed = (True, record.closed) if isinstance(record, Exam) else (False, True)
    into = folded(record.into) if isinstance(record, Merge) and not record.struck else None
    whose = record.site, folded(filed_under(record)), into
    database.execute(
        "INSERT INTO filing VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
        "SET (revision, closed, day, site, patient, merged_into) = (excluded.revision, "
        "excluded.closed, excluded.day, excluded.site, excluded.patient, excluded.merged_into)",
        (record.id, is_exam, record.simulated, revision, closed, str(day_of(record)), *whose),
    )


@dataclass(frozen=True)
class Filing:
    """Entries and closed exams, real or simulated, up to a day."""

    database: sqlite3.Connection
    simulated: bool
    policy: Policy
    until: date = date.max

    def last_revision(self) -> int:
        query = "SELECT max(revision) FROM filing WHERE simulated = ? AND closed"
        return self.database.execute(query, (self.simulated,)).fetchone()[0] or 0

    def has_any_after(self, day: date) -> bool:
        return bool(self._rows("1", "day > :day LIMIT 1", day=str(day)))

    def women(self) -> list[Woman]:
        """Under each of their numbers."""
        return list(self._women("1"))

    def named_by(self, identity: str) -> list[Woman]:
        """The woman of that record; or, of a merge, both."""
        return list(self._women("id = :id", id=identity))

    def examined_on(self, day: date) -> list[Woman]:
        """The latest first."""
        return list(self._women("day = :day AND is_exam ORDER BY number DESC", day=str(day)))

    def gather(self, woman: Woman) -> tuple[list[str], list[tuple[bytes, int]]]:
        """All her numbers; and her records with their checksums, as they were first saved."""
        site, numbers, stored = woman[0], [woman[1]], {}
        for patient in numbers:  # which grows with each merge that is met
            for place, at, *joined, record, checksum in self.database.execute(
                "SELECT filing.number, site, patient, merged_into, record, checksum "
                "FROM filing LEFT JOIN revisions ON revisions.number = revision "
                "WHERE (patient = ? OR merged_into = ?) AND +simulated = ? AND closed "
                "AND +day <= ?",  # a plus keeps SQLite from the wrong index
                (patient, patient, self.simulated, str(self.until)),
            ).fetchall():
                if self._site(at) == site:
                    stored[place] = record, checksum
                    numbers += {number for number in joined if number is not None} - {*numbers}
        return numbers, [stored[place] for place in sorted(stored)]

    def _women(self, where: str, **values: str) -> Iterator[Woman]:
        for site, *numbers in self._rows("site, patient, merged_into", where, **values):
            yield from ((self._site(site), number) for number in numbers if number is not None)

    def _rows(self, columns: str, where: str, **values: str) -> list[tuple[str, ...]]:
        ours = "+simulated = :simulated AND closed AND +day <= :until"
        return self.database.execute(
            f"SELECT {columns} FROM filing WHERE {ours} AND {where}",
            {"simulated": self.simulated, "until": str(self.until), **values},
        ).fetchall()

    def _site(self, site: str) -> str:
        return self.policy.woman(site, "")[0]

"""Each woman's plan, kept ready so that the worklist reads no history.

The table says what it was made from. If that no longer holds, it is made again: on the card by
the device, and in memory by a reader, or where the card will not take it.
"""

import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from unicodedata import combining, normalize

import msgspec

from colpo.device.clinic import plan as care
from colpo.device.clinic.entries import Need, Record, counts, main_number, person
from colpo.device.clinic.plan import Listed, Plan
from colpo.device.clinic.record import EARLIEST, Exam
from colpo.device.clinic.woman import Woman, folded
from colpo.device.records.decoding import decode
from colpo.device.records.filing import Filing
from colpo.device.records.schema import PLAN_TABLES

_NEEDS = list(Need)
_LEAST_PHONE_DIGITS = 4  # fewer would match most phones
_UNKNOWN = Plan(Need.REPEAT_EXAM, EARLIEST, EARLIEST, ())  # for a history that cannot be read
_decoder = msgspec.json.Decoder(Listed)


class _Row(NamedTuple):
    simulated: bool
    site: str
    patient: str
    listed_from: str | None
    urgency: int | None
    due: str | None
    numbers: str
    name: str
    phone: str
    listed: bytes
    checksum: int


class Plans:
    def __init__(self, filing: Filing) -> None:
        self.filing, self._database = filing, filing.database
        self.met_damage = False
        self._in_memory = False

    @property
    def current(self) -> bool:
        query = "SELECT basis FROM planned WHERE simulated = ?"
        return (self._basis(),) in self._database.execute(query, (self.filing.simulated,))

    def store(self) -> None:
        """Bring them up to date, all or none."""
        if self.current:
            return
        basis = self._basis()  # first, so that a save meanwhile leaves them stale and not wrong
        rows = [row for _, row in self._made(self.filing.women()) if row]
        with self._database:
            self._database.execute(
                "DELETE FROM plans WHERE simulated = ?", (self.filing.simulated,)
            )
            self._write(rows, basis)

    def hold_in_memory(self) -> None:
        """From now on. SQLite looks among temporary tables first."""
        if not self._in_memory:
            self._database.executescript(
                f"PRAGMA temp_store = MEMORY; {PLAN_TABLES.format(schema='temp')}"
            )
            self._in_memory = True

    def follow(self, women: Iterable[Woman]) -> None:
        """After a change to their records, within its transaction."""
        made = list(self._made(women))
        self._database.executemany(
            "DELETE FROM plans WHERE simulated = ? AND site = ? AND patient = ?",
            ((self.filing.simulated, *woman) for numbers, _ in made for woman in numbers),
        )
        self._write([row for _, row in made if row], self._basis())

    def worklist(self, on: date, limit: int | None, offset: int) -> list[Listed]:
        return self._listed(
            "INDEXED BY plans_by_day WHERE simulated = :simulated AND listed_from <= :on "
            "ORDER BY urgency, due, patient, site LIMIT :limit OFFSET :offset",
            on=str(on),
            limit=-1 if limit is None else limit,
            offset=offset,
        )

    def count_listed(self, on: date) -> dict[Need, int]:
        self._make_ready()
        query = "SELECT urgency, count(*) FROM plans WHERE simulated = ? AND listed_from <= ?"
        rows = self._database.execute(f"{query} GROUP BY 1", (self.filing.simulated, str(on)))
        found = dict(rows.fetchall())
        return {need: found.get(urgency, 0) for urgency, need in enumerate(_NEEDS)}

    def seen_on(self, day: date) -> list[Listed]:
        return [_decoder.decode(r.listed) for _, r in self._made(self.filing.examined_on(day)) if r]

    def search(self, text: str, limit: int) -> list[Listed]:
        if not (words := _plain(text).split()):
            return []
        digits = "" if re.search(r"[^\d\s+().-]", text) else _digits(text)
        named = " AND ".join(f"instr(name, :word{place})" for place in range(len(words)))
        return self._listed(
            "WHERE simulated = :simulated AND "
            f"(instr(numbers, :number) OR {named} OR instr(phone, :phone)) "
            "ORDER BY NOT instr(numbers, :whole), site != :site, patient LIMIT :limit",
            number=folded(text),
            whole=f"\n{folded(text)}\n",
            phone=digits if len(digits) >= _LEAST_PHONE_DIGITS else None,
            site=self.filing.policy.woman("", "")[0],
            limit=limit,
            **{f"word{place}": word for place, word in enumerate(words)},
        )

    def count_wrong(self) -> int:
        """How many women's stored plans differ from those made afresh. Stale ones are not used."""
        basis = self._basis()
        if not self.current:
            return 0
        query = "SELECT * FROM plans WHERE simulated = ?"
        stored = set(self._database.execute(query, (self.filing.simulated,)))
        afresh = {row for _, row in self._made(self.filing.women()) if row}
        wrong = {row[1:3] for row in stored ^ afresh}
        return len(wrong) if basis == self._basis() else 0  # the device may be running

    def _basis(self) -> bytes:
        filing = self.filing
        return msgspec.json.encode(
            (care.RULES, filing.policy, filing.until, filing.last_revision())
        )

    def _make_ready(self) -> None:
        if not self.current:
            self.hold_in_memory()
            self.store()

    def _write(self, rows: list[_Row], basis: bytes) -> None:
        self._database.executemany(f"INSERT INTO plans VALUES ({', '.join('?' * 11)})", rows)
        self._database.execute("REPLACE INTO planned VALUES (?, ?)", (self.filing.simulated, basis))

    def _listed(self, which: str, **values: object) -> list[Listed]:
        self._make_ready()
        found = []
        for site, patient, listed, checksum in self._database.execute(
            f"SELECT site, patient, listed, checksum FROM plans {which}",
            {"simulated": self.filing.simulated, **values},
        ).fetchall():
            if whole := _read(listed, checksum):
                found.append(whole)
            else:
                found += (_decoder.decode(r.listed) for _, r in self._made([(site, patient)]) if r)
        return found

    def _made(self, women: Iterable[Woman]) -> Iterator[tuple[list[Woman], _Row | None]]:
        """Once for each woman: all her numbers, and her row if she has one."""
        done = set[Woman]()
        for woman in women:
            if woman not in done:
                numbers, stored = self.filing.gather(woman)
                done.update(hers := [(woman[0], number) for number in numbers])
                listed = self._afresh(hers, stored)
                yield hers, self._row(hers, listed) if listed else None

    def _afresh(self, hers: list[Woman], stored: list[tuple[bytes, int]]) -> Listed | None:
        history: list[Record] = []
        for record in stored:
            with suppress(sqlite3.DatabaseError, ValueError):
                history.append(decode(*record))
        policy, unreadable = self.filing.policy, len(history) < len(stored)
        self.met_damage |= unreadable
        try:
            plan = care.plan(history, policy.intervals)
        except (OverflowError, ValueError):  # a date at the very end of the calendar
            plan, unreadable = None, True
        if unreadable:  # she stays in sight, and no less urgently than before
            plans = filter(None, [plan, *map(self._stored_plan, hers), _UNKNOWN])
            plan = min(plans, key=lambda one: _NEEDS.index(one.need))
        elif not plan and all(not counts(r) or _misnumbered(r) for r in history):
            return None
        site, patient = min(hers)
        if history:
            site, patient = history[-1].site, main_number(history)
        return Listed(patient, site or policy.site, person(history), plan, unreadable=unreadable)

    def _stored_plan(self, woman: Woman) -> Plan | None:
        query = "SELECT listed, checksum FROM plans WHERE (simulated, site, patient) = (?, ?, ?)"
        row = self._database.execute(query, (self.filing.simulated, *woman)).fetchone()
        return listed.plan if row and (listed := _read(*row)) else None

    def _row(self, hers: list[Woman], listed: Listed) -> _Row:
        plan, who, encoded = listed.plan, listed.person, msgspec.json.encode(listed)
        return _Row(
            self.filing.simulated,
            site=hers[0][0],
            patient=folded(listed.patient),
            listed_from=str(date.min if plan.listed(date.min) else plan.due) if plan else None,
            urgency=_NEEDS.index(plan.need) if plan else None,
            due=str(plan.due) if plan else None,
            numbers="".join(f"\n{number}\n" for _, number in sorted(hers)),
            name=_plain(who.name) if who else "",
            phone=_digits(who.phone) if who else "",
            listed=encoded,
            checksum=zlib.crc32(encoded),
        )


def _read(listed: bytes, checksum: int) -> Listed | None:
    whole = isinstance(listed, bytes) and zlib.crc32(listed) == checksum
    return _decoder.decode(listed) if whole else None


def _misnumbered(record: Record) -> bool:
    return isinstance(record, Exam) and record.misnumbered


def _plain(name: str) -> str:
    """With no accents and no case."""
    return "".join(c for c in normalize("NFKD", name.casefold()) if not combining(c))


def _digits(phone: str) -> str:
    return re.sub(r"\D", "", phone)

"""Opening the records, whatever a cut, damage or a full card has left of them."""

import logging
import re
import sqlite3
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from colpo.device.clinic.entries import Record
from colpo.device.clinic.intervals import Intervals
from colpo.device.records import logs
from colpo.device.records.folders import private
from colpo.device.records.rebuilding import WANTED, ask_for_rebuild, rebuild
from colpo.device.records.room import is_full
from colpo.device.records.salvage import Salvage, union
from colpo.device.records.store import DATABASE, Records, Revision

# How SQLite reports damage to a header, to the schema's text or to a text column.
_GARBLED = re.compile("file format|no such (table|column)|already exists|duplicate col|decode to")

log = logging.getLogger(__name__)


class Mending(Records):
    """Completes the last save's log before the next, so that logs lack one revision at most."""

    def save(self, record: Record, at: datetime, operator: str, change: str) -> None:
        try:
            self.mend()
        except OSError as error:
            if is_full(error):  # any other fault of one log must not stop every later exam
                raise
        except (sqlite3.DatabaseError, ValueError) as error:
            if not is_unreadable(error):
                raise
            ask_for_rebuild(self.folder)
        try:
            super().save(record, at, operator, change)
        except (sqlite3.DatabaseError, ValueError) as error:
            if not is_unreadable(error):
                raise
            self.plans.met_damage = True  # if it lies in the stored plans, it must not stop a save
            self.plans.hold_in_memory()
            super().save(record, at, operator, change)
        finally:
            self._heed_damage()

    def govern(self, intervals: Intervals, site: str, shared_numbers: bool) -> None:
        super().govern(intervals, site, shared_numbers)
        self._heed_damage()

    def _heed_damage(self) -> None:
        if self.plans.met_damage:
            with suppress(OSError):
                ask_for_rebuild(self.folder)

    def mend(self) -> None:
        """Raises DatabaseError if it is the database that has fallen behind."""
        last = self.last_revision()
        if not last or logs.ends_with(self.folder, last):
            return
        found = logs.read_log(self.folder, last.record.id)
        if any(revision.number > last.number for revision in found.revisions):
            raise sqlite3.DatabaseError("a log holds changes that the database lacks")
        logs.heal(self.folder, found, union(self.revisions(last.record.id), found.revisions))


class Stopgap(Mending):
    """For a card with no room for a new database. Memory holds each record as it last stood, and
    a save goes to its log alone, from which the next rebuild takes it."""

    def __init__(self, folder: Path, *, simulated: bool = False) -> None:
        self._salvage = Salvage(folder)
        self._open(folder, Path(":memory:"), simulated=simulated)
        self._salvage.fill(self, latest_only=True)
        self.losses = self._salvage.losses

    def close(self) -> None:
        self._salvage.close()
        super().close()

    def save(self, record: Record, at: datetime, operator: str, change: str) -> None:
        ask_for_rebuild(self.folder)
        super().save(record, at, operator, change)

    def revisions(self, identity: str) -> list[Revision]:
        return union(super().revisions(identity), self._salvage.history(identity))


def is_damage(error: BaseException) -> bool:
    """As opposed to a full disk or a busy file, which SQLite reports with subclasses."""
    return type(error) is sqlite3.DatabaseError


def is_unreadable(error: BaseException) -> bool:
    """Wider, for an error that came from reading the database and nothing else."""
    garbled = isinstance(error, sqlite3.OperationalError) and _GARBLED.search(str(error))
    return is_damage(error) or bool(garbled) or isinstance(error, ValueError)


def awaits_rebuild(data: Path) -> bool:
    path = private(data) / DATABASE
    gone = (private(data) / "exams").exists() and not (path.exists() and path.stat().st_size)
    return gone or (private(data) / WANTED).exists()


def open_records(data: Path, *, simulated: bool) -> Records:
    """For the device. A damaged database is rebuilt first, and the damaged file is kept."""
    try:
        if awaits_rebuild(data) or not _starts(data, simulated):
            log.warning("the database is damaged; rebuilding it")
            ask_for_rebuild(data)  # if there is no room, an export must know of the damage too
            rebuild(data)
        return Mending(data, simulated=simulated, create=True)
    except (OSError, sqlite3.OperationalError) as error:
        if not is_full(error):
            raise
    log.warning("the card has no room for the database; working from the logs")
    return Stopgap(data, simulated=simulated)


def read_records(data: Path) -> Records:
    """For whatever only reads them, which must not wait for a rebuild, or for room."""
    if not awaits_rebuild(data):
        try:
            return Records(data)
        except (sqlite3.DatabaseError, ValueError) as error:
            read_only = "readonly database" in str(error)  # and it is of an earlier format
            if not (is_unreadable(error) or is_full(error) or read_only):
                raise
    return Stopgap(data)


def _starts(data: Path, simulated: bool) -> bool:
    try:
        with closing(Mending(data, simulated=simulated, create=True)) as trial:
            trial.under_way()
            trial.history("", "")
            try:
                trial.mend()
            except OSError as error:
                log.warning("the last log was not completed: %s", error.strerror)
    except (sqlite3.DatabaseError, ValueError) as error:
        if not is_unreadable(error):
            raise
        return False
    return True

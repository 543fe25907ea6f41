"""What is wrong with the device now, and the log of what has been."""

import logging
import sqlite3
from contextlib import suppress

from colpo.device.records.recovery import ask_for_rebuild, is_damage
from colpo.device.records.store import Records
from colpo.device.station.calendar import Calendar
from colpo.hw.parts import HardwareError, Part

log = logging.getLogger(__name__)


class Health:
    """Its notes reach the journal and the stick in the clear, so they hold nothing of a patient."""

    def __init__(self, records: Records, calendar: Calendar) -> None:
        self.faults: dict[Part, str] = {}
        self.rebuild_wanted = False  # of the database, which a restart does
        self._records, self._calendar = records, calendar

    def note(self, kind: str, detail: str) -> None:
        log.log(logging.WARNING if kind == "fault" else logging.INFO, "%s: %s", kind, detail)
        with suppress(sqlite3.Error):  # the fault may be that nothing can be written
            self._records.note(self._calendar.now(), kind, detail)

    def fail(self, error: Exception, part: Part) -> None:
        """`part` takes the blame, unless the error names another."""
        if is_damage(error):
            with suppress(OSError):
                ask_for_rebuild(self._records.folder)
                self.rebuild_wanted = True
        if not isinstance(error, HardwareError):
            error = HardwareError(part, str(error) or type(error).__name__)
        if error.part not in self.faults:
            self.note("fault", str(error))
        self.faults[error.part] = str(error)

    def clear(self, part: Part) -> None:
        if self.faults.pop(part, None):
            self.note("recovered", part.value)

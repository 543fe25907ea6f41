"""What is wrong with the device now, and the log of what has been."""

import logging
import sqlite3
from collections import deque
from contextlib import suppress
from datetime import datetime

from colpo.device.language import N_
from colpo.device.records.rebuilding import ask_for_rebuild, file_losses, untold_losses
from colpo.device.records.recovery import Stopgap, is_damage
from colpo.device.records.room import FULL_CARD, is_full
from colpo.device.records.store import Records
from colpo.device.station.calendar import Calendar
from colpo.hw.parts import HardwareError, Part

ADVICE = {
    Part.SETTINGS: N_("The settings file has an error. Call the technician."),
    Part.CAMERA: N_("The camera is not working. Check its cable."),
    Part.RING: N_("A light is dim or dead. Check the ring and its cable."),
    Part.BUTTONS: N_("The buttons are not working. Use the touch screen."),
    Part.BUZZER: N_("The beeper is not working. Watch the timer."),
    Part.DISPLAY: N_("The display is not working. Call the technician."),
    Part.STORAGE: N_("The storage is full or faulty. Tell your supervisor."),
    Part.BUNDLE: N_("The model did not load. Exams work without it."),
    Part.POWER: N_("The power is weak. Check the supply and its cable."),
    Part.COOLING: N_("The device is hot. Give it air and shade."),
}
RECORDS_LOST = N_(
    "Damaged records were rebuilt, but not all could be recovered. "
    "The health log of the next export says what is lost."
)
_MOST_WAITING = 1000

log = logging.getLogger(__name__)


class Health:
    """Its notes reach the journal and the stick in the clear, so they hold nothing of a patient."""

    def __init__(self, calendar: Calendar) -> None:
        self.faults: dict[Part, str] = {}
        self.rebuild_wanted = False  # of the database, which a restart does
        self._calendar = calendar
        self._records: Records | None = None
        self._waiting = deque[tuple[datetime, str, str]](maxlen=_MOST_WAITING)  # for the records
        self._lasting: dict[Part, str] = {}  # until a restart, whatever succeeds meanwhile

    def keep_in(self, records: Records | None) -> None:
        """With none, notes wait in memory."""
        self._records = records
        self._write()
        if isinstance(records, Stopgap):
            self._last(FULL_CARD, records.losses)
        elif records and (losses := untold_losses(records.folder)):
            self._last(RECORDS_LOST, losses)
            with suppress(OSError):
                file_losses(records.folder)

    def note(self, kind: str, detail: str) -> None:
        log.log(logging.WARNING if kind == "fault" else logging.INFO, "%s: %s", kind, detail)
        self._waiting.append((self._calendar.now(), kind, detail))
        self._write()

    def fail(self, error: Exception, part: Part) -> None:
        """`part` takes the blame, unless the error names another."""
        if self._records and is_damage(error):
            with suppress(OSError):
                ask_for_rebuild(self._records.folder)
                self.rebuild_wanted = True
        if is_full(error):
            self._show(Part.STORAGE, FULL_CARD)
        elif isinstance(error, HardwareError):
            self._show(error.part, str(error))
        else:
            self._show(part, str(HardwareError(part, str(error) or type(error).__name__)))

    def clear(self, part: Part) -> None:
        if part in self._lasting:
            self.faults[part] = self._lasting[part]
        elif self.faults.pop(part, None):
            self.note("recovered", part.value)

    def has_room(self) -> None:
        """Again, after the card was freed. Records that wait in their logs get their database."""
        self.rebuild_wanted |= isinstance(self._records, Stopgap)
        if self.faults.get(Part.STORAGE) == FULL_CARD:
            self.clear(Part.STORAGE)

    def _write(self) -> None:
        while self._records and self._waiting:
            with suppress(sqlite3.Error):  # the fault may be that nothing can be written
                self._records.note(*self._waiting.popleft())

    def _show(self, part: Part, words: str) -> None:
        if part not in self.faults:
            self.note("fault", words)
        self.faults[part] = words

    def _last(self, words: str, losses: list[str]) -> None:
        for loss in losses:
            self.note("lost", loss)
        self._show(Part.STORAGE, words)
        self._lasting[Part.STORAGE] = words

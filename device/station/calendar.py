"""The date, on a board that may have lost it."""

from datetime import date, datetime, timedelta

from colpo.device.clinic.record import EARLIEST
from colpo.hw.clock import Clock

_LONGEST_REST = timedelta(days=180)


class Calendar:
    """Reads the wall clock once and counts on from there, so a later jump changes nothing."""

    def __init__(self, clock: Clock, *, has_battery: bool) -> None:
        self._clock, self._trusted = clock, has_battery
        self._zero = clock.now() - timedelta(seconds=clock.monotonic())
        self._confirmed = False
        self.judge(None)

    def judge(self, last_record: datetime | None) -> None:
        """Again once the records are open."""
        rest = self.now() - last_record if last_record else timedelta()
        plausible = self.now().date() >= EARLIEST and timedelta() <= rest <= _LONGEST_REST
        # With no battery a Pi resumes from when it was last on: plausible, and wrong.
        self.doubtful = not (self._confirmed or (plausible and self._trusted))
        self._floor = last_record.date() if last_record else EARLIEST

    def now(self) -> datetime:
        return (self._zero + timedelta(seconds=self._clock.monotonic())).replace(microsecond=0)

    @property
    def guess(self) -> date:
        return max(self.now().date(), self._floor)

    def confirm(self, today: date) -> int:
        """Returns the days by which the clock was out."""
        error = today - self.now().date()
        self._zero += error
        self.doubtful, self._confirmed = False, True
        return error.days

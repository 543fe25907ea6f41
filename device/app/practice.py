"""Practice on the real device: a second station, on the phantom and a folder that is thrown away.

Only she can start it, and no fault ever does (safety rule 4). The clinic's own station ticks on
beneath it, so the lock, the watchdog and a restart work as ever. It is told only that she is there.
"""

import secrets
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from colpo.device import language
from colpo.device.app.feedback import feedback
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.station.commands import Begin, Command, Do, FitPictures, PrintSheets, UseStick
from colpo.device.station.device import Device
from colpo.device.station.station import Station
from colpo.device.station.view import Feedback, Press, View
from colpo.device.usb.installed import load_installed
from colpo.hw.clock import Clock
from colpo.hw.parts import Buzzer, Part
from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedButtons, SimulatedRing
from colpo.hw.sim.phantom import CAMERA
from colpo.hw.sim.phantom_camera import PhantomCamera

_SPEED = 8  # she still sees the whitening come, but a minute takes under ten seconds
_STILL_S = 1.5  # after a touch time runs true, since the screen times presses by it
_LONGEST_LOCK_S = 3600
_OF_THE_BOARD = Part.POWER.value, Part.COOLING.value  # faults that matter in practice too


class WithPractice:
    """The controls of a station, or of a practice while there is one."""

    def __init__(
        self,
        station: Station,
        *,
        threaded: bool,
        seeds: Callable[[], int] = lambda: secrets.randbits(32),
    ) -> None:
        self._station, self._threaded, self._seeds = station, threaded, seeds
        self._practice: _Practice | None = None
        self._fit: FitPictures | None = None

    @property
    def view(self) -> View:
        return self._practice.view if self._practice else self._station.view

    def send(self, command: Command) -> None:
        if isinstance(command, FitPictures):
            self._fit = command
        if command is Do.PRACTISE:
            self._begin()
        elif command is Do.END_PRACTICE:
            self.close()
        elif not self._practice or command is Do.LOCK:
            self._station.send(command)
        elif isinstance(command, Begin | UseStick | PrintSheets):
            raise BadInput(N_("End the practice first."))
        else:
            if command is Do.TOUCH or command is self._fit:
                self._station.send(command)
            self._practice.send(command)
        self._end_if_locked()

    def tick(self) -> None:
        self._station.tick()
        if self._practice:
            self._practice.tick(self._station.view.presses)
        self._end_if_locked()

    def close(self) -> None:
        """Ends the practice. The station is its owner's to close."""
        if practice := self._practice:
            self._practice = None
            practice.close()
            self._station.send(Do.LOOK)

    def _begin(self) -> None:
        view = self._station.view
        if not view.operator:
            raise BadInput(N_("Sign in first."))
        if view.state or view.unsaved or view.working:
            raise BadInput(N_("Finish the exam first."))
        if view.stick.busy or view.date_doubtful or not view.condition.started:
            raise BadInput(N_("The device is busy. Try again in a moment."))
        self.close()
        try:
            self._practice = _Practice(self._station, self._seeds(), threaded=self._threaded)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(N_("There is no room for a practice exam.")) from error
        if self._fit:
            self._practice.send(self._fit)

    def _end_if_locked(self) -> None:
        if not (self._station.view.operator and self.view.operator):
            self.close()


class _Practice:
    """One exam, on one phantom."""

    def __init__(self, clinics: Station, seed: int, *, threaded: bool) -> None:
        real, spoken = clinics.device, language.spoken()
        self._clinics, self._real_clock, self._clock = clinics, real.rig.clock, _Skipping(real)
        ring = SimulatedRing(self._clock)
        self._camera = PhantomCamera(ring, self._clock, seed)
        rig = Rig(self._camera, ring, SimulatedButtons(), _Borrowed(real.rig.buzzer), self._clock)
        # The clinic's station does the locking, by a clock that never skips.
        clinic = msgspec.structs.replace(real.settings.clinic, lock_after_s=_LONGEST_LOCK_S)
        settings = msgspec.structs.replace(real.settings, clinic=clinic)
        bundle = real.bundle if real.bundle and real.bundle.valid_for(CAMERA) else None
        with ExitStack() as stack:
            data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="colpo-practice-")))
            self._device = Device(rig, data, settings, bundle, threaded=threaded)
            language.speak(spoken)  # a new device speaks the clinic's, and she may have changed it
            self._device.access.operator = real.access.operator
            self._station = Station(self._device, lambda: load_installed(data))
            stack.enter_context(closing(self._station))
            self._station.send(Begin(_("PRACTICE")))
            self._stack = stack.pop_all()
        assert self._station.view.state
        self._exam = self._station.view.state.exam
        self._feedback: Feedback | None = None
        self._ticked_s = self._touched_s = self._real_clock.monotonic()
        self._look()

    def send(self, command: Command) -> None:
        self._touched_s = self._real_clock.monotonic()
        try:
            self._station.send(command)
        finally:
            self._look()

    def tick(self, presses: tuple[Press, ...]) -> None:
        if not presses:
            self._hurry()
        self._ticked_s = self._real_clock.monotonic()
        self._station.tick()
        self._look(tuple(replace(p, at_s=p.at_s + self._clock.skipped_s) for p in presses))

    def close(self) -> None:
        self._stack.close()

    def _hurry(self) -> None:
        """Only while she waits for the next timed picture, and never past it."""
        state, now_s = self.view.state, self._real_clock.monotonic()
        if not (state and state.live and state.next_pair_s) or state.capturing:
            return
        seconds = state.seconds_since_acid(self._clock.monotonic())
        if seconds is not None and seconds < state.next_pair_s:
            waited_s = max(now_s - max(self._ticked_s, self._touched_s + _STILL_S), 0)
            self._clock.skipped_s += min(waited_s * (_SPEED - 1), state.next_pair_s - seconds)
            for worker in self._device.workers:  # or skipped time would pass for a hung job
                worker.progressed()

    def _look(self, presses: tuple[Press, ...] = ()) -> None:
        view, real = self._station.view, self._clinics.view
        if view.state:
            self._exam = view.state.exam
        elif not self._feedback:
            self._feedback = feedback(self._device.data, self._exam, self._camera.phantom)
        board = {part: f for part, f in real.condition.faults.items() if part in _OF_THE_BOARD}
        self.view = replace(
            view,
            practising=True,
            feedback=self._feedback,
            presses=presses,
            operators=real.operators,
            condition=replace(view.condition, faults={**board, **view.condition.faults}),
        )


class _Skipping(Clock):
    """The device's own time, and what the practice has skipped."""

    def __init__(self, real: Device) -> None:
        self.skipped_s = 0.0
        self._clock, self._calendar = real.rig.clock, real.calendar

    def monotonic(self) -> float:
        return self._clock.monotonic() + self.skipped_s

    def now(self) -> datetime:
        return self._calendar.now() + timedelta(seconds=self.skipped_s)

    def sleep(self, seconds: float) -> None:
        self._clock.sleep(seconds)


class _Borrowed:
    """The real buzzer, which must outlive the practice."""

    def __init__(self, buzzer: Buzzer) -> None:
        self._buzzer = buzzer

    def beep(self, times: int) -> None:
        self._buzzer.beep(times)

    def close(self) -> None:
        pass

"""Carries events to the exam, its commands to the parts, and each change to the records."""

import sqlite3
import uuid
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from msgspec.structs import replace

from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.preprocessing import Pair
from colpo.device.clinic import corrections, machine, rules
from colpo.device.clinic.events import (
    Analysed,
    Applied,
    Beep,
    Capture,
    Captured,
    CaptureFailed,
    Command,
    Event,
    Renumber,
    Studied,
    StudyFailed,
    Tick,
)
from colpo.device.clinic.machine import State
from colpo.device.clinic.record import Exam, Shot
from colpo.device.clinic.woman import patient_number, woman
from colpo.device.errors import BadInput
from colpo.device.language import N_, speak
from colpo.device.records.operators import Operators
from colpo.device.records.recovery import open_records
from colpo.device.records.store import CORRECTED
from colpo.device.station.access import Access
from colpo.device.station.calendar import Calendar
from colpo.device.station.health import Health
from colpo.device.station.lighting import Calibration, read_calibrations
from colpo.device.station.settings import StationSettings
from colpo.device.station.shooting import assess, shoot
from colpo.device.station.study import study
from colpo.device.station.viewfinder import Viewfinder
from colpo.device.station.worker import Worker
from colpo.device.usb.installed import with_installed
from colpo.hw.parts import Button, Part, Reagent, Staged
from colpo.hw.rig import Rig

_RETRY_S = 2
_RENUMBERED = f"{CORRECTED} patient"
_CHANGES = {
    Captured: "picture",
    Analysed: "analysis",
    Studied: "study",
    StudyFailed: "study",
    Renumber: _RENUMBERED,
}


class Station:
    """Use it from one thread, and call `tick` often."""

    def __init__(
        self,
        rig: Rig,
        data: Path,
        settings: StationSettings,
        bundle: Bundle | None,
        *,
        threaded: bool,
    ) -> None:
        self.rig, self.data = rig, data
        self.base_settings = self.settings = settings
        self.simulated = rig.camera.simulated
        self.records = open_records(data, simulated=self.simulated)
        trusty = settings.board.clock_has_battery or self.simulated
        self.calendar = Calendar(rig.clock, self.records.last_time(), has_battery=trusty)
        self.health = Health(self.records, self.calendar)
        operators = Operators(data, simulated=self.simulated)
        self.access = Access(operators, rig.clock, settings.clinic.lock_after_s)
        self.camera_worker = Worker(rig.clock, threaded=threaded)
        self.model_worker = Worker(rig.clock, threaded=threaded)
        self.stick_worker = Worker(rig.clock, threaded=threaded)
        self.workers = self.camera_worker, self.model_worker, self.stick_worker
        self.viewfinder = Viewfinder(
            rig, self.camera_worker, self.health, settings.board.longest_light_s
        )
        self.bundle = bundle
        self.calibrations = read_calibrations(data)
        self.reload_settings()
        self.presses: SimpleQueue[tuple[Button, float]] = SimpleQueue()
        rig.buttons.listen(lambda button: self.presses.put((button, rig.clock.monotonic())))

        self.state: State | None = None
        self.just_saved = False  # an exam has closed, and is on the disk
        self._saved = self.records.under_way()
        self._last_operator, self._retry_s = "", 0.0
        if self._saved:
            self._last_operator = self._saved.operator
            self.state = machine.resume(self._saved, self.settings.protocol)
            self._save("resumed")
            self._stage(self.state.exam.reagent)
        else:
            self._stage(None)

    @property
    def exam(self) -> Exam | None:
        """The exam that may be on the screen."""
        shown = self.state and not self.state.exam.closed and self.access.operator
        return self.state.exam if self.state and shown else None

    @property
    def calibration(self) -> Calibration:
        return self.calibrations.get(self.rig.camera.name, {})

    @property
    def unsaved(self) -> bool:
        return self.state is not None and self.state.exam != self._saved

    def reload_settings(self) -> None:
        """Lay what was installed from a stick over the builder's settings."""
        try:
            self.settings = with_installed(self.base_settings, self.data)
        except BadInput as error:
            self.health.fail(error, Part.SETTINGS)
        self.access.lock_after_s = self.settings.clinic.lock_after_s
        speak(self.settings.clinic.language)

    def earlier_visits(self, exam: Exam) -> list[Exam]:
        """Hers, and not those of a woman who had her number where the device stood before.

        Records that cannot be read must not stop today's exam.
        """
        try:
            visits = self.records.visits(exam.patient)
        except (sqlite3.Error, OSError) as error:
            self.health.fail(error, Part.STORAGE)
            return []
        who = partial(woman, patient=exam.patient, shared_numbers=self.settings.qa.shared_numbers)
        return [visit for visit in visits if who(visit.site or exam.site) == who(exam.site)]

    def confirm_date(self, today: date) -> None:
        if days := self.calendar.confirm(today):
            self.health.note("clock", f"moved by {days} days")

    def begin(self, patient: str) -> None:
        patient = patient_number(patient)
        if self.state or not self.access.operator:
            raise BadInput(N_("The last exam is not saved yet."))
        exam = Exam(
            id=uuid.uuid4().hex,
            patient=patient,
            operator=self.access.name,
            site=self.settings.clinic.site,
            camera=self.rig.camera.name,
            simulated=self.simulated,
            started=self.calendar.now(),
        )
        exam = machine.with_history(exam, self._awaits_cancer_care(exam))
        self.state, self.just_saved = State(exam, self.settings.protocol), False
        self._save("began")
        if isinstance(self.rig.camera, Staged):
            self.rig.camera.next_patient()

    def send(self, event: Event) -> None:
        if not self.state:
            return
        before = self.state.exam
        self.state, commands = machine.advance(self.state, event, self.rig.clock.monotonic())
        if self.state.exam != before:
            self._save(_CHANGES.get(type(event), before.step.value))
        for command in commands:
            self._obey(command)

    def correct(self, identity: str, correction: corrections.Correction) -> None:
        """Change answers of a closed exam. What it said before stays in the records."""
        change = f"{CORRECTED} " + ", ".join(step.value for step in correction)
        self._revise(identity, partial(corrections.corrected, correction=correction), change)

    def renumber(self, identity: str, typed: str) -> None:
        """Of the exam under way, or of a closed one."""
        patient = patient_number(typed)
        if self.exam and self.exam.id == identity:
            self.send(
                Renumber(patient, self._awaits_cancer_care(replace(self.exam, patient=patient)))
            )
        else:
            self._revise(identity, partial(corrections.renumbered, patient=patient), _RENUMBERED)

    def touch(self) -> None:
        """Someone is at the device."""
        self.access.touch()
        self.viewfinder.wake()

    def tick(self) -> None:
        for worker in self.workers:
            worker.poll()
        self.send(Tick())
        if self.unsaved and self.rig.clock.monotonic() >= self._retry_s:
            self._save("saved late")
        state = self.state
        if state and state.exam.awaits_study and not self.model_worker.busy:
            self._study(state.exam)
        if state and state.exam.closed and not state.exam.analysing and not self.unsaved:
            self.state, self.just_saved = None, True
            self._stage(None)
        seconds = state.seconds_since_acid(self.rig.clock.monotonic()) if state else None
        if seconds is None or seconds > self.settings.protocol.window_s[1]:
            self.access.lock_if_idle()
        valid = self.bundle and self.bundle.valid_for(self.rig.camera.name)
        self.viewfinder.bundle = self.bundle if valid else None
        live = bool(state and state.live and self.exam and not self.calendar.doubtful)
        self.viewfinder.tick(live, iodine=bool(state and state.exam.reagent is Reagent.IODINE))

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
        self.rig.close()
        self.records.close()

    def _awaits_cancer_care(self, exam: Exam) -> bool:
        visits = self.earlier_visits(exam)
        return any(v.referral_open and rules.cancer_suspected(v.answers) for v in visits)

    def _revise(self, identity: str, revise: Callable[[Exam], Exam], change: str) -> None:
        if not self.access.operator or (self.state and self.state.exam.id == identity):
            raise BadInput(N_("The last exam is not saved yet."))
        exam = self.records.exam(identity)
        if (revised := revise(exam)) != exam:
            self.records.save(revised, self.calendar.now(), self.access.name, change)

    def _save(self, change: str) -> None:
        """If the disk refuses, the exam goes on in memory, is marked unsaved, and is retried."""
        if not (self.state and self.unsaved):
            return
        self._last_operator = self.access.name or self._last_operator
        try:
            self.records.save(self.state.exam, self.calendar.now(), self._last_operator, change)
        except (sqlite3.Error, OSError) as error:
            self._retry_s = self.rig.clock.monotonic() + _RETRY_S
            self.health.fail(error, Part.STORAGE)
        else:
            self._saved = self.state.exam
            self.health.clear(Part.STORAGE)

    def _obey(self, command: Command) -> None:
        match command:
            case Beep(times):
                self.rig.buzzer.beep(times)
            case Applied(reagent):
                self._stage(reagent)
            case Capture():
                burst = self.settings.protocol.burst
                exposures = {light: s.exposure for light, s in self.calibration.items()}
                self.camera_worker.submit(
                    partial(shoot, self.rig, self.data, command, burst, exposures),
                    lambda taken: self._captured(command, *taken),
                    partial(self._capture_failed, command),
                )

    def _stage(self, reagent: Reagent | None) -> None:
        if isinstance(self.rig.camera, Staged):
            self.rig.camera.apply(reagent) if reagent else self.rig.camera.dock()

    def _captured(self, ticket: Capture, shot: Shot, pairs: list[Pair]) -> None:
        if len(shot.photos) > 1:
            self.health.clear(Part.RING)
        if not self.state or self.state.capturing != ticket:
            return
        self.send(Captured(ticket, shot))
        if shot.reagent is Reagent.ACID:
            self.model_worker.submit(
                partial(
                    assess, self.data, self.state.exam, pairs, self.bundle, self.rig.camera.name
                ),
                lambda result: self.send(Analysed(ticket, result)),
                lambda _: self.send(Analysed(ticket, machine.FAILED)),
            )

    def _study(self, exam: Exam) -> None:
        def failed(error: Exception) -> None:
            self.health.fail(error, Part.STORAGE)
            self.send(StudyFailed(exam.id, exam.study_inputs))

        job = partial(study, self.data, exam, self.bundle, self.rig.camera.name)
        self.model_worker.submit(job, lambda made: self.send(Studied(exam.id, *made)), failed)

    def _capture_failed(self, ticket: Capture, error: Exception) -> None:
        self.health.fail(error, Part.CAMERA)
        self.send(CaptureFailed(ticket))

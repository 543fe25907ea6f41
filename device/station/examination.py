"""The exam under way: events to its machine, commands to the parts, changes to the records."""

import sqlite3
import uuid
from functools import partial

import msgspec

from colpo.device.analysis.outcome import Advice
from colpo.device.clinic import carried, events, machine
from colpo.device.clinic.events import Capture, Command, Event
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, Shot
from colpo.device.errors import BadInput
from colpo.device.files.durable import read_json, sync_folder, write_file
from colpo.device.language import N_
from colpo.device.records.folders import private
from colpo.device.records.store import CORRECTED
from colpo.device.station.device import Device
from colpo.device.station.filmer import Filmer
from colpo.device.station.shooting import Press, assess, picture_before, shoot
from colpo.device.station.study import study
from colpo.device.station.viewfinder import Glimpse
from colpo.hw.parts import LIGHTS, Part, Reagent, Staged

NOT_SAVED_YET = N_("The last exam is not saved yet.")
_UNSAVED = "unsaved-exam.json"  # one that the records would not take, across a restart
_RETRY_S = 2
_CHANGES = {
    events.Captured: "picture",
    events.Analysed: "analysis",
    events.Studied: "study",
    events.StudyFailed: "study",
    events.Filmed: "film",
    events.Renumber: f"{CORRECTED} patient",
}


class Examination:
    def __init__(self, device: Device) -> None:
        self.state: State | None = None
        self.just_saved = False  # an exam has closed, and is on the disk
        self._device, self._rig = device, device.rig
        self._saved: Exam | None = None
        self._last_operator, self._retry_s = "", 0.0
        self._filmer = Filmer(device, self.send)
        if device.has_records:
            self.resume()

    def suspend(self) -> None:
        """Before the records close. All of the exam must be in them."""
        self.state = self._saved = None

    def resume(self) -> None:
        """Once the records are open."""
        device = self._device
        self._saved = device.records.under_way()
        self._aside = private(device.data) / ("simulated-" * device.simulated + _UNSAVED)
        if exam := read_json(self._aside, Exam, self._saved):
            self._last_operator = exam.operator
            self.state = machine.resume(exam, device.settings.protocol)
            self._save("resumed")
        self._stage(exam.reagent if exam else None)

    @property
    def shown(self) -> State | None:
        """What may be on the screen."""
        under_way = self.state and not self.state.exam.closed
        return self.state if under_way and self._device.access.operator else None

    @property
    def in_hand(self) -> Exam | None:
        """Under way, or closed and not yet saved."""
        return self.state.exam if self.state else None

    @property
    def unsaved(self) -> bool:
        return self.state is not None and self.state.exam != self._saved

    @property
    def working(self) -> bool:
        return bool(self.state and (self.state.capturing or self.state.exam.analysing))

    @property
    def timing(self) -> bool:
        """Whether the acid's time window is still to close."""
        seconds = self.state.seconds_since_acid(self._rig.clock.monotonic()) if self.state else None
        return seconds is not None and seconds <= self._device.settings.protocol.window_s[1]

    def has(self, exam: str) -> bool:
        return self.state is not None and self.state.exam.id == exam

    def begin(self, patient: str) -> None:
        device, site = self._device, self._device.settings.clinic.site
        if self.state or not device.access.operator:
            raise BadInput(NOT_SAVED_YET)
        exam = Exam(
            id=uuid.uuid4().hex,
            patient=patient,
            operator=device.access.name,
            site=site,
            camera=self._rig.camera.name,
            simulated=device.simulated,
            started=device.calendar.now(),
        )
        exam = machine.with_history(exam, self._known(patient, site))
        self.state, self.just_saved = State(exam, device.settings.protocol), False
        self._save("began")
        if isinstance(self._rig.camera, Staged):
            self._rig.camera.next_patient()

    def renumber(self, patient: str) -> None:
        assert self.state
        self.send(events.Renumber(patient, self._known(patient, self.state.exam.site)))

    def send(self, event: Event) -> None:
        if not self.state:
            return
        before = self.state.exam
        self.state, commands = machine.advance(self.state, event, self._rig.clock.monotonic())
        if self.state.exam != before:
            step = event.step if isinstance(event, events.Answer) else before.step
            self._save(_CHANGES.get(type(event), step.value))
        for command in commands:
            self._obey(command)

    def see(self, glimpse: Glimpse, *, watched: bool) -> None:
        """`watched`, unless another page lies over the live view."""
        self._filmer.see(glimpse, self.state)
        if glimpse.advice:
            good = watched and bool(self.shown) and glimpse.plain and glimpse.advice is Advice.GOOD
            self.send(events.Viewed(good, glimpse.frame.began_s))

    def tick(self) -> None:
        self.send(events.Tick())
        self._filmer.tick(self.state)
        if self.unsaved and self._rig.clock.monotonic() >= self._retry_s:
            self._save("saved late")
        state = self.state
        ready = not (self._device.model_worker.busy or self._filmer.busy)
        if state and state.exam.awaits_study and ready:
            self._study(state.exam)
        if state and state.exam.closed and not state.exam.analysing and not self.unsaved:
            self.state, self.just_saved = None, True
            self._stage(None)

    def put_aside(self) -> bool:
        """Whether a restart now would lose nothing: no timer, picture, analysis or answer."""
        return not (self.timing or self.working) and self.keep_unsaved()

    def keep_unsaved(self) -> bool:
        """In a file of its own, for the next start. False if even that fails."""
        try:
            if self.state and self.unsaved:
                write_file(self._aside, msgspec.json.encode(self.state.exam))
        except OSError:
            return False
        return True

    def _known(self, patient: str, site: str) -> dict[Step, object]:
        """If her history cannot be read, the exam asks everything, and the fault is shown."""
        device = self._device
        try:
            history = device.records.history(site, patient)
        except (sqlite3.Error, OSError) as error:
            device.health.fail(error, Part.STORAGE)
            return {}
        return carried.known(history, device.settings.care, device.calendar.now().date())

    def _save(self, change: str) -> None:
        """If the disk refuses, the exam goes on in memory, is marked unsaved, and is retried."""
        if not self.state:
            return
        device, exam = self._device, self.state.exam
        self._last_operator = device.access.name or self._last_operator
        try:
            if self.unsaved:
                device.records.save(exam, device.calendar.now(), self._last_operator, change)
                device.health.clear(Part.STORAGE)
            self._saved = exam
            if self._aside.exists():
                self._aside.unlink()
                sync_folder(device.data)
        except (sqlite3.Error, OSError) as error:
            self._retry_s = self._rig.clock.monotonic() + _RETRY_S
            device.health.fail(error, Part.STORAGE)

    def _obey(self, command: Command) -> None:
        match command:
            case events.Beep(times):
                self._rig.buzzer.beep(times)
            case events.Applied(reagent):
                self._stage(reagent)
            case Capture():
                device, burst = self._device, self._device.settings.protocol.burst
                exposures = {light: s.exposure for light, s in device.calibration.items()}
                device.camera_worker.submit(
                    partial(
                        shoot, self._rig, device.data, command, burst, exposures, device.bundle
                    ),
                    lambda taken: self._captured(command, *taken),
                    partial(self._capture_failed, command),
                )

    def _stage(self, reagent: Reagent | None) -> None:
        if isinstance(self._rig.camera, Staged):
            self._rig.camera.apply(reagent) if reagent else self._rig.camera.dock()

    def _captured(self, ticket: Capture, shot: Shot, press: Press) -> None:
        if len(shot.photos) == len(LIGHTS):
            self._device.health.clear(Part.RING)
        if not self.state or self.state.capturing != ticket:
            return
        shot = msgspec.structs.replace(shot, taken=self._device.calendar.now())
        self.send(events.Captured(ticket, shot))
        device, exam = self._device, self.state.exam
        if shot.reagent is Reagent.SALINE and device.validated_bundle:
            # Decoded now, while she reaches for the acid. Any fault will be met again at the press.
            device.model_worker.submit(partial(picture_before, device.data, exam), id, id)
        if shot.reagent is Reagent.ACID:
            guess = self._filmer.before_guess(exam, ticket)
            device.model_worker.submit(
                partial(assess, device.data, exam, press, guess),
                lambda result: self.send(events.Analysed(ticket, result)),
                lambda _: self.send(events.Analysed(ticket, machine.FAILED)),
            )

    def _study(self, exam: Exam) -> None:
        def failed(error: Exception) -> None:
            self._device.health.fail(error, Part.STORAGE)
            self.send(events.StudyFailed(exam.id, exam.study_inputs))

        job = partial(study, self._device.data, exam, self._device.bundle, self._rig.camera.name)
        self._device.model_worker.submit(
            job, lambda made: self.send(events.Studied(exam.id, *made)), failed
        )

    def _capture_failed(self, ticket: Capture, error: Exception) -> None:
        self._device.health.fail(error, Part.CAMERA)
        self.send(events.CaptureFailed(ticket))

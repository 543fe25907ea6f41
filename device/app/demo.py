"""`colpo demo`: the real program on simulated parts."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from colpo.device.analysis.bundle import BUILT_IN
from colpo.device.analysis.pictures import read_picture
from colpo.device.app import scripted_nurse
from colpo.device.app.demo_women import add_women
from colpo.device.app.practice import WithPractice
from colpo.device.app.scripted_nurse import OPERATOR, PIN
from colpo.device.app.settings import Settings
from colpo.device.errors import BadInput
from colpo.device.files.durable import make_folder
from colpo.device.screen import require_qt
from colpo.device.station.commands import Do, Enrol, EnterPin
from colpo.device.station.device import Device
from colpo.device.station.station import Station
from colpo.device.usb.installed import load_installed
from colpo.device.usb.settings import Clinic, Language
from colpo.hw.clock import Clock
from colpo.hw.parts import Camera, HardwareError
from colpo.hw.rig import Rig
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from colpo.hw.sim.phantom_camera import PhantomCamera
from colpo.hw.sim.replay_camera import ReplayCamera


@dataclass(frozen=True)
class Demo:
    headless: bool = False
    data: Path | None = None
    screenshots: Path | None = None
    replay: Path | None = None
    bundle: Path = BUILT_IN
    language: Language = "en"
    size: tuple[int, int] = (800, 480)

    def run(self) -> None:
        scripted = self.headless or bool(self.screenshots)
        if self.screenshots or not scripted:
            require_qt(offscreen=scripted)
        clock = SimulatedClock() if scripted else Clock()
        rig = simulated_rig(clock, self.replay, grade=Grade.CIN3 if scripted else None)
        settings = Settings(clinic=Clinic(site="Simulator", language=self.language))
        with self._folder() as data:
            make_folder(stick := data / "simulated-stick")
            rig = replace(rig, sticks=lambda: [stick])
            load = partial(load_installed, data, self.bundle)
            device = Device(rig, data, settings, load(), threaded=not scripted)
            with closing(station := Station(device, load)):
                sign_in(station)
                self._play(station, clock) if scripted else self._show(station)

    def _play(self, station: Station, clock: Clock) -> None:
        if self.screenshots:
            from colpo.device.app.screenshots import take_screenshots

            exam = take_screenshots(station, clock, self.screenshots, self.size)
        else:
            exam = scripted_nurse.play(station, clock, filming=True)
        print(scripted_nurse.summary(exam))

    def _show(self, station: Station) -> None:
        from colpo.device.screen.event_loop import show

        print(f"Space is the button, and the arrows move between keys. The PIN is {PIN}.")
        add_women(station)
        station.send(Do.SELF_TEST)
        with closing(WithPractice(station, threaded=True)) as controls:
            show(controls, self.size)

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="colpo-demo-") as scratch:
            yield self.data or Path(scratch)


def simulated_rig(
    clock: Clock, replay: Path | None = None, *, grade: Grade | None = None, seed: int = 0
) -> Rig:
    ring = SimulatedRing(clock)
    try:
        camera: Camera = (
            ReplayCamera(ring, clock, replay, read_picture)
            if replay
            else PhantomCamera(ring, clock, seed, grade)
        )
    except HardwareError as error:
        raise BadInput(str(error)) from error
    return Rig(camera, ring, SimulatedButtons(), SimulatedBuzzer(), clock)


def sign_in(station: Station) -> None:
    """As the demonstration's supervisor, whose PIN is put back if someone has changed it."""
    station.send(Enrol(OPERATOR, PIN, supervisor=True))
    station.send(EnterPin(OPERATOR, PIN))

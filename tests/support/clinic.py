"""A simulated device, and a nurse who works its real screen."""

from datetime import datetime, timezone

from colpo.device.app import scripted_nurse
from colpo.device.app.scripted_nurse import OPERATOR, PIN
from colpo.device.app.settings import Settings
from colpo.device.station.commands import Enrol, EnterPin
from colpo.device.station.device import Device
from colpo.device.station.station import Station
from colpo.device.usb.installed import load_installed
from colpo.hw.rig import Rig
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from colpo.hw.sim.phantom_camera import PhantomCamera

MORNING = datetime(2027, 3, 1, 9, tzinfo=timezone.utc)


def make_rig(grade=Grade.CIN3, date=MORNING, seed=0, size=(480, 360), real=False, sticks=()):
    """With `real`, the camera passes for real hardware, as only a test may make it."""
    clock = SimulatedClock(date)
    ring = SimulatedRing(clock)
    camera = PhantomCamera(ring, clock, seed, grade, size)
    if real:
        camera.simulated, camera.name = False, "imx708/standard"
    return Rig(camera, ring, SimulatedButtons(), SimulatedBuzzer(), clock, lambda: list(sticks))


class StationUnderTest(Station):
    """A station, with the parts that it was built from kept in reach."""

    def __init__(
        self, rig, data, settings=None, bundle=None, *, load=None, threaded=False, **board
    ):
        device = Device(rig, data, settings or Settings(), bundle, threaded=threaded, **board)
        self.rig, self.data = rig, data
        super().__init__(device, load or (lambda: load_installed(data)))

    @property
    def records(self):
        return self.device.records

    @property
    def exam(self):
        return self.view.state and self.view.state.exam

    def play(self, *arguments, **options):
        return scripted_nurse.play(self, self.rig.clock, *arguments, **options)

    def settle(self):
        scripted_nurse.settle(self, self.rig.clock)


def signed_in(station):
    if OPERATOR not in station.view.operators:
        station.send(Enrol(OPERATOR, PIN, supervisor=True))
    station.send(EnterPin(OPERATOR, PIN))
    return station


def make_station(data, bundle=None, settings=None, load=None, **rig):
    return signed_in(StationUnderTest(make_rig(**rig), data, settings, bundle, load=load))


def photos_of(exam):
    return [photo for shot in exam.shots for photo in shot.photos]

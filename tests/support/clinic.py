"""A simulated device, and a nurse who works its real screen."""

from datetime import datetime, timezone

from colpo.device.app.demo import simulated_station
from colpo.device.app.settings import Settings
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


def make_station(data, bundle=None, settings=None, **rig):
    return simulated_station(make_rig(**rig), data, settings or Settings(), bundle)


def photos_of(exam):
    return [photo for shot in exam.shots for photo in shot.photos]

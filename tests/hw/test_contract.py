"""One contract for every camera. A board runs it in test_hardware.py, and `vivid` in tests/vm."""

from contextlib import closing, contextmanager, nullcontext

import pytest

from colpo.device.station import lighting
from colpo.hw.picamera import PiCamera
from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from colpo.hw.sim.phantom_camera import PhantomCamera
from colpo.hw.v4l2 import V4l2Camera
from support import pi_camera, usb_camera
from support.contract import IN_THE_LIGHT, LOCKED, MANNERS

SIZE = (320, 240)
SENSORS = ("imx708", "imx477", "imx219")


@contextmanager
def rig_with(kind):
    ring = SimulatedRing(clock := SimulatedClock())
    model = pi_camera if kind in SENSORS else usb_camera if kind in usb_camera.KINDS else None
    with model.attach(kind, ring, clock) if model else nullcontext():
        if kind in SENSORS:
            camera = PiCamera("standard", *SIZE)
        elif model:
            camera = V4l2Camera("", "standard", *SIZE, clock)
        else:
            (camera := PhantomCamera(ring, clock, size=SIZE)).dock()
        with closing(Rig(camera, ring, SimulatedButtons(), SimulatedBuzzer(), clock)) as rig:
            yield rig


@pytest.mark.parametrize("check", MANNERS + IN_THE_LIGHT)
@pytest.mark.parametrize("kind", ["simulator", *SENSORS, *usb_camera.KINDS])
def test_the_contract(kind, check):
    with rig_with(kind) as rig:
        check(rig)


@pytest.mark.parametrize("check", LOCKED)
@pytest.mark.parametrize("kind", ["simulator", *SENSORS, "reporting", "silent"])
def test_the_contract_of_a_camera_that_locks(kind, check):
    with rig_with(kind) as rig:
        check(rig)


def test_a_camera_that_cannot_lock_claims_no_light_level():
    with rig_with("bare") as rig:
        assert lighting.check_lights(rig, lighting.calibrate(rig)) == {}

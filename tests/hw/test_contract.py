"""One contract for every camera. A board runs it in test_hardware.py, and `vivid` in tests/vm."""

from contextlib import ExitStack, closing

import pytest

from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from colpo.hw.sim.phantom_camera import PhantomCamera
from support.contract import IN_THE_LIGHT, MANNERS


@pytest.fixture(params=["simulator"])
def rig(request):
    ring = SimulatedRing(clock := SimulatedClock())
    with ExitStack() as stack:
        camera = PhantomCamera(ring, clock, size=(320, 240))
        camera.dock()
        yield stack.enter_context(
            closing(Rig(camera, ring, SimulatedButtons(), SimulatedBuzzer(), clock))
        )


@pytest.mark.parametrize("check", MANNERS + IN_THE_LIGHT)
def test_the_contract(rig, check):
    check(rig)

import numpy as np
import pytest

from colpo.device.analysis.boxes import overlap
from colpo.device.analysis.framing import find_cervix
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.phantom import Phantom


@pytest.mark.parametrize("seed", range(12))
def test_it_frames_the_cervix_and_cuts_none_off(seed):
    phantom = Phantom(seed, size=(320, 240))
    found = np.array(find_cervix(phantom.scene(Light.WHITE, Reagent.ACID, 60)))
    truth = np.array(phantom.box)
    assert overlap(found, truth) > 0.8
    assert ((found - truth) * (1, 1, -1, -1)).max() <= 3


@pytest.mark.parametrize("level", [0, 150, 255])
def test_with_no_outline_it_takes_the_middle_at_its_whole_height(level):
    assert find_cervix(np.full((300, 400, 3), level, np.uint8)) == (50, 0, 350, 300)

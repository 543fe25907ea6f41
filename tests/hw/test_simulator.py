import numpy as np

from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support.clinic import make_rig

PHANTOM = Phantom(1, Grade.CIN2)


def lesion_colour(light, reagent, seconds=0):
    return PHANTOM.scene(light, reagent, seconds)[PHANTOM.lesion_mask].mean(0)


def test_a_seed_gives_one_phantom():
    first, again, other = (Phantom(seed).scene(Light.WHITE, Reagent.ACID, 60) for seed in (5, 5, 6))
    assert (first == again).all()
    assert (first != other).any()


def test_a_lesion_whitens_after_acid_and_fades():
    start, peak, late = (lesion_colour(Light.WHITE, Reagent.ACID, s)[1] for s in (0, 80, 900))
    assert peak > start + 25
    assert late < start + 3


def test_a_healthy_cervix_pales_at_the_os_as_far_as_the_acid_is_strong():
    healthy = Phantom(1, Grade.NORMAL)
    before = healthy.scene(Light.WHITE, Reagent.SALINE)
    x, y = healthy.opening
    none, half, full = (
        (healthy.scene(Light.WHITE, Reagent.ACID, 90, strength).astype(int) - before)[..., 1]
        for strength in (0, 0.5, 1)
    )
    around = np.s_[y - 25 : y + 25, x - 25 : x + 25]
    assert not none.any()
    assert full[around].mean() > 10 > 2 * np.median(full)
    assert 0.4 < half[around].mean() / full[around].mean() < 0.6


def test_a_lesion_does_not_take_up_iodine():
    scene = PHANTOM.scene(Light.WHITE, Reagent.IODINE)
    red, green, blue = lesion_colour(Light.WHITE, Reagent.IODINE)
    assert red > green > 2 * blue
    assert green > 3 * np.median(scene[..., 1])


def test_vessels_darken_under_green_light():
    lights = Light.WHITE, Light.GREEN
    white, green = (PHANTOM.scene(light, Reagent.SALINE)[..., 1] for light in lights)
    assert (green[PHANTOM.lesion_mask] / white[PHANTOM.lesion_mask]).min() < 0.8


def test_frames_lag_behind_the_light():
    rig = make_rig()
    rig.ring.show(Light.WHITE)
    rig.clock.sleep(1)
    rig.ring.show(Light.GREEN)
    reds = [rig.camera.read().rgb[..., 0].mean() > 50 for _ in range(4)]
    assert reds[0]
    assert not reds[-1]

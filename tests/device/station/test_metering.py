"""Calibration and a press, on a camera that takes its time."""

import random

import numpy as np
import pytest

from colpo.device.errors import BadInput
from colpo.device.station import lighting
from colpo.device.station.capture import capture
from colpo.device.station.frames import colour
from colpo.hw.parts import LIGHTS, Exposure, Light
from colpo.hw.sim.sensor import NOMINAL
from support.clinic import make_rig


def test_from_any_state_calibration_reaches_grey_with_the_least_gain():
    for seed in range(40):
        rng, rig = random.Random(seed), make_rig(seed=seed)
        rig.camera.dock()
        rig.ring.strength = {light: 10 ** rng.uniform(-1.2, 1) for light in LIGHTS}
        rig.ring.show(rng.choice(list(Light)))
        rig.clock.sleep(rng.uniform(0, 3))
        for light, setting in lighting.calibrate(rig).items():
            needed_us = NOMINAL.microseconds / rig.ring.strength[light] * 118 / 111
            assert setting.level == pytest.approx(118, rel=0.04)
            assert setting.exposure.gain == pytest.approx(max(needed_us / 33_000, 1), rel=0.06)


@pytest.mark.parametrize("before", Light)
def test_a_press_waits_for_exposure_balance_and_focus(before):
    rig = make_rig()
    rig.ring.show(before)
    rig.clock.sleep(5)
    (frame,) = capture(rig.camera, rig.ring, rig.clock)[Light.WHITE]
    assert frame.exposure.lens_position == pytest.approx(NOMINAL.lens_position, abs=0.1)
    rig.ring.show(Light.WHITE)
    rig.clock.sleep(5)
    assert np.allclose(colour(frame), colour(rig.camera.read()), rtol=0.025)


def test_a_calibrated_press_from_a_steady_view_waits_only_for_focus():
    rig = make_rig()
    rig.ring.show(Light.WHITE)
    rig.clock.sleep(5)
    capture(rig.camera, rig.ring, rig.clock, calibration=dict.fromkeys(LIGHTS, NOMINAL))
    assert rig.clock.monotonic() - 5 < 0.5  # of simulated time


def test_a_dead_light_is_not_calibrated():
    rig = make_rig()
    rig.camera.dock()
    rig.ring.dead = {Light.GREEN}
    with pytest.raises(BadInput, match="Not calibrated"):
        lighting.calibrate(rig)


def test_a_stored_calibration_that_kept_the_darks_gain_is_asked_for_again(tmp_path):
    sound, noisy = Exposure(33_000, 4, 2, 1.5), Exposure(700, 16, 2, 1.5)
    stored = {
        name: dict.fromkeys(LIGHTS, lighting.Setting(exposure, 118))
        for name, exposure in (("sound", sound), ("noisy", noisy))
    }
    lighting.write_calibrations(tmp_path, stored)
    assert list(lighting.read_calibrations(tmp_path)) == ["sound"]

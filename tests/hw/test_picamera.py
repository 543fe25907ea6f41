import random
import sys

import numpy as np
import pytest

from colpo.device.station.capture import capture
from colpo.hw.parts import LIGHTS, Exposure, HardwareError, Light
from colpo.hw.picamera import PiCamera
from colpo.hw.sim.parts import SimulatedClock, SimulatedRing
from support import fake_picamera2
from support.fake_picamera2 import COLOURS

CALIBRATION = {
    light: Exposure(8000 + 7000 * n, 1 + n / 2, 2, 1.4) for n, light in enumerate(LIGHTS)
}


@pytest.fixture
def fake(monkeypatch):
    clock = SimulatedClock()
    parts = {"clock": clock, "ring": SimulatedRing(clock)}
    fake = type("Picamera2", (fake_picamera2.Picamera2,), parts)
    monkeypatch.setitem(sys.modules, "picamera2", type("module", (), {"Picamera2": fake}))
    return fake


def test_no_frame_of_the_wrong_light_or_settings_is_accepted(fake):
    for fake.seed in range(1000):
        rng, camera = random.Random(fake.seed), PiCamera("standard", 64, 16)
        fake.ring.show(rng.choice(list(Light)))
        fake.clock.sleep(rng.random())
        bursts = capture(camera, fake.ring, fake.clock, burst=2, calibration=CALIBRATION)
        for light, frames in bursts.items():
            for frame in frames:
                assert (frame.rgb == COLOURS[light]).all()
                assert abs(frame.exposure.microseconds - CALIBRATION[light].microseconds) < 13
                assert frame.exposure.lens_position == (6.5 if fake.seed % 2 else None)
        assert (fake.latest.held, fake.ring.light) == (0, Light.OFF)


def test_colour_catches_a_stale_frame_whose_timestamp_lies(fake):
    fake.stamp_error_ns = 10**9
    for fake.seed in range(50):
        camera = PiCamera("standard", 64, 16)
        fake.clock.sleep(1)
        for light, (frame,) in capture(camera, fake.ring, fake.clock).items():
            assert tuple(np.median(frame.rgb, (0, 1))) == COLOURS[light]


@pytest.mark.parametrize("preview", [False, True])
def test_a_red_scene_arrives_red(fake, preview):
    fake.ring.show(Light.WHITE)
    camera = PiCamera("pocket", 128, 96)
    assert np.abs(camera.read(preview=preview).rgb - np.array(COLOURS[Light.WHITE])).max() <= 2
    assert camera.name == "imx708/pocket"


def test_a_dead_led_is_named(fake):
    fake.ring.dead = {Light.GREEN}
    with pytest.raises(HardwareError, match="ring: no green light"):
        capture(PiCamera("standard", 64, 16), fake.ring, fake.clock)
    assert fake.ring.light is Light.OFF


def test_a_loose_cable_is_an_error_within_seconds(fake):
    camera = PiCamera("standard", 64, 16)
    fake.present = False
    with pytest.raises(HardwareError, match="ribbon cable"):
        capture(camera, fake.ring, fake.clock)
    assert fake.clock.monotonic() < 3
    assert (fake.latest.jobs, fake.ring.light) == (0, Light.OFF)

"""Calibration and a press on the modelled cameras, where the light is against them."""

from contextlib import closing

import numpy as np
import pytest

from colpo.device.errors import BadInput
from colpo.device.station import lighting
from colpo.device.station.capture import capture
from colpo.device.station.frames import colour
from colpo.hw.parts import LIGHTS, Exposure, Light
from colpo.hw.picamera import PiCamera
from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from colpo.hw.v4l2 import V4l2Camera
from support import pi_camera, usb_camera

SIZE = (320, 240)


def test_a_calibrated_press_waits_for_a_camera_that_cannot_be_locked():
    ring = SimulatedRing(clock := SimulatedClock())
    calibration, colours = dict.fromkeys(LIGHTS, Exposure()), []
    with (
        usb_camera.attach("bare", ring, clock, 1) as sensor,
        closing(V4l2Camera("", "standard", *SIZE, clock)) as camera,
    ):
        sensor.next_patient()
        for before in (Light.WHITE, Light.OFF):
            ring.show(before)
            camera.read()
            clock.sleep(3)
            (frame,) = capture(camera, ring, clock, [Light.WHITE], 1, calibration)[Light.WHITE]
            colours.append(colour(frame))
    assert np.allclose(*colours, rtol=0.05)


def test_a_card_that_the_room_lights_more_than_the_ring_is_not_calibrated():
    ring = SimulatedRing(clock := SimulatedClock())
    with (
        pi_camera.attach("imx219", ring, clock, ambient=3, detail=SIZE) as sensor,
        closing(PiCamera("standard", *SIZE)) as camera,
    ):
        rig = Rig(camera, ring, SimulatedButtons(), SimulatedBuzzer(), clock)
        with pytest.raises(BadInput, match="Not calibrated"):
            lighting.calibrate(rig)
        sensor.ambient = 0.1
        assert set(lighting.calibrate(rig)) == set(LIGHTS)

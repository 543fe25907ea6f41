"""The acceptance test for a builder's own board: `pytest -m hardware -s`. See docs/builder.md."""

import queue
import time
from contextlib import closing

import numpy as np
import pytest

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.hardware import open_rig
from colpo.device.app.settings import read_settings
from colpo.device.station import lighting
from colpo.device.station.capture import capture
from colpo.hw import board
from colpo.hw.parts import LIGHTS, Button, Light

pytestmark = pytest.mark.hardware


@pytest.fixture(scope="module")
def rig():
    with closing(open_rig(read_settings(None))) as rig:
        assert not rig.missing
        yield rig


def test_the_models_answer_on_this_processor():
    assert load_bundle().valid_for("phantom")


def test_a_display_is_attached_and_the_board_is_well():
    assert board.display()
    assert list(board.troubles()) == []


def test_the_camera_gives_the_size_asked_for(rig):
    camera = read_settings(None).camera
    assert rig.camera.read().rgb.shape[:2] == pytest.approx((camera.height, camera.width), abs=32)


def test_the_lights_calibrate_and_hold_steady(rig):
    levels = lighting.check_lights(rig, lighting.calibrate(rig))
    assert levels == pytest.approx({light.value: 1 for light in LIGHTS}, abs=0.05)


def test_twenty_pairs_show_their_light_in_every_row(rig):
    exposures = {light: setting.exposure for light, setting in lighting.calibrate(rig).items()}
    for _ in range(20):
        bursts = capture(rig.camera, rig.ring, rig.clock, calibration=exposures)
        for light, (frame,) in bursts.items():
            red, *others = rows = frame.rgb.mean(1).T
            if light is Light.WHITE:
                assert (np.max(others, 0) <= 1.3 * red).all()
            else:
                assert (rows[light.channel] > 1.3 * red).all()


@pytest.mark.parametrize("name", ["press", "next", "previous", "pedal"])
def test_each_switch_gives_one_press(rig, name, presses):
    rig.buzzer.beep(1)
    print(f"\nYou should hear a beep. Now press the switch wired to `{name}`, once.")
    assert presses.get(timeout=30) is Button("press" if name == "pedal" else name)
    time.sleep(0.5)
    assert presses.empty()


@pytest.fixture(scope="module")
def presses(rig):
    rig.buttons.listen((seen := queue.SimpleQueue()).put)
    return seen

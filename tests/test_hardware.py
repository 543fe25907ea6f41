"""The acceptance test for a builder's own board: `pytest -m hardware -s`. See docs/builder.md."""

import queue
import time
from contextlib import closing

import pytest

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.hardware import open_rig
from colpo.device.app.settings import read_settings
from colpo.hw import board
from colpo.hw.parts import Button, Light
from support.contract import IN_THE_LIGHT, LOCKED, MANNERS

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


@pytest.mark.parametrize("check", MANNERS + IN_THE_LIGHT + LOCKED)
def test_the_camera_keeps_the_contract(rig, check):
    """With the probe in its holder."""
    check(rig)
    rig.camera.lock(None)
    rig.ring.show(Light.OFF)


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

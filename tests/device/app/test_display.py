"""Real Qt on a panel in memory. The appliance test has the kernel's own display and inputs."""

import errno
import random
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from colpo.device.app import display as displays
from colpo.device.app.display import Display
from colpo.device.app.settings import Settings, read_settings
from colpo.device.errors import BadInput
from colpo.device.screen.direct import Direct
from colpo.hw import board
from colpo.hw.inputs import Touch
from colpo.hw.panel import open_panel
from colpo.hw.parts import HardwareError

RED = (0, 0, 255)


class Board:
    """Both a panel and its inputs."""

    def __init__(self, size):
        self.size, self.shown, self.events, self.refusals = size, [], [], []

    def ready(self):
        return True

    def show(self, pixels):
        if self.refusals:
            raise OSError(self.refusals.pop(), "refused")
        self.shown.append(pixels[..., :3].copy())

    def take(self):
        events, self.events = self.events, []
        return events

    def red(self):
        """The places of the red pixels, as a touch screen would give them."""
        return np.argwhere((self.shown[-1] == RED).all(-1))[:, ::-1] / np.subtract(self.size, 1)


def lit(qtbot, size, rotation, key_at=(10, 10)):
    hardware, window = Board(size), QWidget()
    display = Display(Path(), hardware, hardware, rotation)
    key = QPushButton(window, styleSheet="background: red; border: none")
    key.setGeometry(*key_at, 20, 20)
    qtbot.addWidget(window)
    Direct(window, display)
    qtbot.waitUntil(lambda: bool(hardware.shown))
    return hardware, display, key


@pytest.mark.parametrize(
    ("size", "rotation", "upright", "corner"),
    [
        ((200, 120), "auto", (200, 120), [0, 0]),
        ((120, 200), "auto", (200, 120), [1, 0]),
        ((200, 120), 180, (200, 120), [1, 1]),
        ((120, 200), 270, (200, 120), [0, 1]),
        ((120, 200), 0, (120, 200), [0, 0]),
    ],
)
def test_the_top_left_corner_turns_clockwise(qtbot, size, rotation, upright, corner):
    hardware, display, _key = lit(qtbot, size, rotation)
    assert display.size == upright
    assert hardware.shown[-1].shape[:2] == size[::-1]
    assert hardware.red().mean(0).round().tolist() == corner


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_touch_where_a_key_is_seen_presses_it(qtbot, rotation):
    rng = random.Random(rotation)
    for _ in range(3):
        hardware, _display, key = lit(qtbot, (121, 203), rotation, rng.sample(range(100), 2))
        place = tuple(hardware.red().mean(0))
        with qtbot.waitSignal(key.clicked):
            hardware.events = [Touch(place, True), Touch(place, False)]


@pytest.mark.parametrize("end", [Touch(None, False), Touch((0.9, 0.9), False)])
def test_a_touch_that_is_lost_or_slides_off_presses_nothing(qtbot, end):
    hardware, _display, key = lit(qtbot, (200, 120), 0)
    with qtbot.assertNotEmitted(key.clicked), qtbot.waitSignal(key.released):
        hardware.events = [Touch(tuple(hardware.red().mean(0)), True), end]


def test_keys_reach_the_widget_with_the_focus(qtbot):
    hardware, _display, key = lit(qtbot, (120, 200), "auto")
    (entry := QLineEdit(key.window())).show()
    entry.activateWindow()
    entry.setFocus()
    qtbot.waitUntil(entry.hasFocus)
    with qtbot.waitSignal(entry.returnPressed):
        hardware.events = [*"Ab 7x", "backspace", "enter"]
    assert entry.text() == "Ab 7"


def test_only_a_change_is_sent_and_it_is_sent_again_if_refused(qtbot):
    hardware, display, key = lit(qtbot, (120, 200), "auto")
    qtbot.wait(50)
    hardware.shown.clear()
    qtbot.wait(50)
    assert not hardware.shown
    hardware.refusals = [errno.EBUSY]
    key.hide()
    qtbot.waitUntil(lambda: bool(hardware.shown))
    assert not len(hardware.red())
    assert not display.trouble


def test_a_display_is_lost_when_another_takes_its_name(tmp_path):
    (node := tmp_path / "card0").touch()
    display = Display(node, hardware := Board((2, 1)), hardware, 0)
    assert not display.lost
    node.rename(tmp_path / "gone")
    assert display.lost
    node.touch()
    assert display.lost


@pytest.mark.parametrize("name", ["card1", "fb0"])
def test_a_node_that_cannot_be_lit_is_named_and_is_no_reason_to_restart(
    tmp_path, monkeypatch, name
):
    (node := tmp_path / name).touch()
    with pytest.raises(HardwareError, match=f"cannot draw on {node}"):
        open_panel(node)
    monkeypatch.setattr(board, "display", lambda: node)
    assert not displays.can_draw()


@pytest.mark.skipif(board.display() is not None, reason="this machine has a display")
def test_the_probe_gives_the_fix_for_no_display():
    with pytest.raises(BadInput, match=r"^none found\. Check its cable"):
        displays.probe(Settings())


def test_a_rotation_must_be_a_quarter_turn(tmp_path):
    (path := tmp_path / "colpo.toml").write_text("[display]\nrotation = 270")
    assert read_settings(path).display.rotation == 270
    path.write_text("[display]\nrotation = 45")
    with pytest.raises(BadInput, match=r"display\.rotation"):
        read_settings(path)


def test_a_widget_shown_before_it_has_a_parent_does_not_keep_the_focus(qtbot):
    """As a stacked layout shows its first. No window manager is there to give the focus back."""
    _hardware, _display, key = lit(qtbot, (120, 200), "auto")
    key.setFocus()
    qtbot.waitUntil(key.hasFocus)
    (stray := QWidget()).show()
    qtbot.wait(20)
    stray.setParent(key.window())
    qtbot.wait(20)
    qtbot.waitUntil(key.hasFocus)

"""Events as the kernel's Documentation/input lays them out, by the names of its own header."""

import re
from pathlib import Path

import pytest

from colpo.hw.inputs import Touch, Touching, Typing

HEADER = Path("/usr/include/linux/input-event-codes.h")
pytestmark = pytest.mark.skipif(not HEADER.exists(), reason="needs the kernel's headers")


def play(decoder, script):
    """Each word is CODE or CODE=value."""
    codes = dict(re.findall(r"#define (\w+)\s+(0x\w+|\d+)", HEADER.read_text()))
    results = []
    for word in script.split():
        name, _, value = word.partition("=")
        kind = codes["EV_" + name[:3].replace("BTN", "KEY")]
        results += decoder.feed(int(kind, 0), int(codes[name], 0), int(value or 0))
    return results


def strokes(*names):
    return "".join(f" KEY_{name}=1 SYN_REPORT KEY_{name}=0 SYN_REPORT " for name in names)


def test_every_letter_and_digit_is_its_own_key():
    characters = "abcdefghijklmnopqrstuvwxyz0123456789"
    assert play(Typing(), strokes(*characters.upper())) == list(characters)
    assert play(Typing(), strokes(*(f"KP{digit}" for digit in range(10)))) == list("0123456789")


def test_a_barcode_with_capitals_and_signs():
    script = "KEY_LEFTSHIFT=1" + strokes("K", "MINUS") + "KEY_LEFTSHIFT=0"
    script += strokes("MINUS", "SLASH", "DOT", "SPACE", "CAPSLOCK", "B", "7", "KPENTER")
    assert play(Typing(), script) == [*"K_-/. B7", "enter"]


def test_a_pedal_held_down_presses_once():
    assert play(Typing(), "KEY_SPACE=1 KEY_SPACE=2 KEY_SPACE=2 KEY_SPACE=0") == [" "]


def test_a_barcode_that_lost_events_does_not_enter_itself():
    script = strokes("1") + "SYN_DROPPED" + strokes("3", "ENTER", "4", "ENTER")
    assert play(Typing(), script) == ["1", "3", "4", "enter"]


def test_the_first_finger_is_followed_while_a_second_rests():
    screen = Touching([(0, 100), (0, 200)], [[0, 0], [0, 0]], slot=0)
    script = """ABS_MT_TRACKING_ID=0 ABS_MT_POSITION_X=10 ABS_MT_POSITION_Y=100 SYN_REPORT
        ABS_MT_SLOT=1 ABS_MT_TRACKING_ID=1 ABS_MT_POSITION_X=90 ABS_MT_POSITION_Y=20 SYN_REPORT
        ABS_MT_SLOT=0 ABS_MT_TRACKING_ID=-1 ABS_X=90 ABS_Y=20 SYN_REPORT
        ABS_MT_SLOT=1 ABS_MT_POSITION_X=80 SYN_REPORT
        ABS_MT_SLOT=0 ABS_MT_TRACKING_ID=2 ABS_MT_POSITION_X=30 SYN_REPORT SYN_DROPPED"""
    assert play(screen, script) == [
        Touch((0.1, 0.5), True),
        Touch((0.1, 0.5), True),
        Touch((0.1, 0.5), False),
        Touch((0.3, 0.5), True),
        Touch(None, False),
    ]


def test_a_screen_that_feels_one_finger():
    screen = Touching([(100, 300), (0, 10)], [[100, 5]], slot=None)
    script = "BTN_TOUCH=1 ABS_X=150 SYN_REPORT BTN_TOUCH=0 SYN_REPORT ABS_X=200 SYN_REPORT"
    assert play(screen, script) == [Touch((0.25, 0.5), True), Touch((0.25, 0.5), False)]

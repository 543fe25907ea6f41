"""The doctor finds each fault that is put into a simulated rig, and none in a sound one."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from colpo.device.app.doctor.examination import examine_controls, examine_optics
from colpo.device.app.settings import Settings
from colpo.device.station import lighting
from colpo.hw.parts import Button, Light
from colpo.hw.picamera import PiCamera
from support.clinic import make_rig
from support.pi_camera import attach

SWAPPED = {Light.WHITE: Light.GREEN, Light.GREEN: Light.WHITE}


@pytest.fixture
def rig():
    rig = make_rig()
    rig.camera.dock()
    return rig


def calibrate(rig, data, **changes):
    calibration = {
        light: replace_exposure(setting, **changes)
        for light, setting in lighting.calibrate(rig).items()
    }
    lighting.write_calibrations(data, {rig.camera.name: calibration})


def replace_exposure(setting, **changes):
    return lighting.Setting(replace(setting.exposure, **changes), setting.level)


def optics(rig, data):
    found = list(examine_optics(rig, Settings(), data))
    assert rig.ring.light is Light.OFF
    return found


def warnings(finding):
    return " ".join(finding.notes.warnings)


def spoil(rig, change):
    read = rig.camera.read
    rig.camera.read = lambda **options: change(read(**options))


def shade(rig, factor):
    """Multiply each row by `factor` of the time at which the shutter reaches it."""

    def change(frame):
        rows = factor(frame.began_s + np.linspace(0, 0.02, len(frame.rgb)))[:, None, None]
        return replace(frame, rgb=(frame.rgb * rows).clip(0, 255).astype(np.uint8))

    spoil(rig, change)


def test_a_sound_rig_draws_no_warning(rig, tmp_path):
    calibrate(rig, tmp_path)
    spoil(rig, lambda frame: replace(frame, focused=True))
    camera, ring = optics(rig, tmp_path)
    assert (camera.ok, ring.ok, warnings(camera), warnings(ring)) == (True, True, "", "")
    assert "previews at 30 fps" in camera.detail
    assert "green is at 100%" in ring.detail


def test_the_rates_are_measured(rig, tmp_path):
    read = rig.camera.read

    def slowly(*, preview=False):
        rig.clock.sleep(0.1 if preview else 0.25)
        return read(preview=preview)

    rig.camera.read = slowly
    camera, _ = optics(rig, tmp_path)
    assert "previews at 10 fps, 160×120 stills at 4 fps" in camera.detail
    assert "live view has only 10" in warnings(camera)


@pytest.mark.parametrize("light", [Light.WHITE, Light.GREEN])
def test_a_dead_string_is_the_rings_fault(rig, tmp_path, light):
    rig.ring.dead.add(light)
    camera, ring = optics(rig, tmp_path)
    assert (camera.ok, ring.ok) == (True, False)
    assert f"no {light.value} light is seen" in ring.detail
    assert "no press was completed" in camera.detail


@pytest.mark.parametrize(
    ("wiring", "words"), [(SWAPPED, "swapped"), ({Light.GREEN: Light.WHITE}, "colour of the white")]
)
def test_wrong_wiring_is_named(rig, tmp_path, wiring, words):
    show = rig.ring.show
    rig.ring.show = lambda light: show(wiring.get(light, light))
    _, ring = optics(rig, tmp_path)
    assert (ring.ok, words in ring.detail) == (False, True)


def test_a_dim_string_is_held_against_its_calibration(rig, tmp_path):
    calibrate(rig, tmp_path)
    rig.ring.strength[Light.GREEN] = 0.6
    _, ring = optics(rig, tmp_path)
    assert (ring.ok, "green light is at 60%" in ring.detail) == (False, True)


def test_a_calibration_with_a_high_gain_is_warned_of(rig, tmp_path):
    calibrate(rig, tmp_path, gain=16, microseconds=600)
    assert "calibrated at gain 16" in warnings(optics(rig, tmp_path)[1])


@pytest.mark.parametrize("hertz", [7, 100, 300])  # at 300 the bands stand still
def test_a_pulsing_light_is_warned_of(rig, tmp_path, hertz):
    shade(rig, lambda seconds: 1 + 0.1 * np.sin(2 * math.pi * hertz * seconds))
    assert "white light flickers or bands" in warnings(optics(rig, tmp_path)[1])


def test_a_locked_picture_that_drifts_is_warned_of(rig, tmp_path):
    lock, locked_s = rig.camera.lock, [math.inf]

    def noting(exposure):
        locked_s.append(rig.clock.monotonic() if exposure else math.inf)
        return lock(exposure)

    rig.camera.lock = noting
    shade(rig, lambda seconds: 1 - 0.08 * (seconds - locked_s[-1]).clip(0, 2))
    assert "a locked picture moved" in warnings(optics(rig, tmp_path)[0])


def test_a_camera_that_hunts_is_warned_of(rig, tmp_path):
    spoil(rig, lambda frame: replace(frame, settling=True))
    assert "did not settle" in warnings(optics(rig, tmp_path)[0])


def test_a_pi_camera_on_a_plain_card_lacks_only_its_focus(rig, tmp_path):
    with attach("imx708", rig.ring, rig.clock), closing(PiCamera("standard", 320, 240)) as pi:
        camera, ring = optics(replace(rig, camera=pi), tmp_path)
    assert (camera.ok, ring.ok, "flickers" in warnings(ring)) == (True, True, False)
    assert [words.split(",")[0] for words in camera.notes.warnings] == ["focus was not found"]
    assert any("4608x2592" in line for line in camera.notes.lines)


def test_a_camera_that_ignores_its_lock_is_at_fault(rig, tmp_path):
    spoil(rig, lambda frame: replace(frame, exposure=replace(frame.exposure, gain=None)))
    camera, ring = optics(rig, tmp_path)
    assert (camera.ok, "does not hold" in camera.detail) == (False, True)
    assert any("previews" in line for line in camera.notes.lines)
    assert "its light was not checked" in ring.detail


def test_an_unplugged_camera_is_at_fault(rig, tmp_path):
    rig.camera.unplugged = True
    camera, _ = optics(rig, tmp_path)
    assert (camera.ok, "Plug it in" in camera.detail) == (False, True)


def test_with_no_terminal_it_beeps_and_does_not_wait(rig):
    _, buttons = examine_controls(rig, Settings(), None)
    assert (buttons.ok, "not pressed" in buttons.detail) == (True, True)
    assert (list(rig.buzzer.history), rig.clock.monotonic() < 1) == ([2], True)


@pytest.mark.parametrize(
    ("wiring", "ok", "words"),
    [
        ({}, True, "one clean press from: press, next, previous, pedal"),
        ({"`pedal`": []}, True, "warn  buttons   `pedal` (pin 25) gave no press"),
        ({"`next`": [Button.NEXT] * 3}, True, "`next` (pin 23) gave 3 presses"),
        ({"`next`": []}, False, "`next` (pin 23) gave no press: it is loose, or stuck"),
        ({"`next`": [Button.PREVIOUS]}, False, "`next` (pin 23) acted as `previous`"),
        ({"Touch none": [Button.NEXT]}, False, "`next` fired untouched"),
    ],
)
def test_each_switch_is_asked_for(rig, wiring, ok, words):
    sound = {f"`{button.value}`": [button] for button in Button} | {"`pedal`": [Button.PRESS]}

    def builder(prompt):
        for cue, presses in (sound | wiring).items():
            for button in presses if cue in prompt else ():
                rig.buttons.press(button)

    _, buttons = examine_controls(rig, Settings(), builder)
    assert (buttons.ok, words in "\n".join(buttons.lines(private=True))) == (ok, True)

"""What is particular to UVC. test_contract.py holds what every camera must do."""

import errno
import shutil
import subprocess
import tracemalloc
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from colpo.hw.absent import Reconnecting
from colpo.hw.parts import STANDARD_SIZE, Exposure, HardwareError, Light
from colpo.hw.sim.parts import SimulatedClock, SimulatedRing
from colpo.hw.v4l2 import V4l2Camera
from colpo.hw.v4l2_controls import Control
from support import usb_camera
from support.usb_camera import KINDS, attach

MANUAL = Exposure(microseconds=10_000, gain=0, lens_position=100, temperature_k=5200)


@pytest.fixture
def plug():
    with ExitStack() as stack:

        def plug(kind, size=(320, 240), seed=0, **manners):
            ring = SimulatedRing(clock := SimulatedClock())
            sensor = stack.enter_context(attach(kind, ring, clock, seed))
            vars(sensor).update(manners)
            camera = stack.enter_context(closing(V4l2Camera("", "standard", *size, clock)))
            ring.show(Light.WHITE)
            return SimpleNamespace(camera=camera, sensor=sensor, ring=ring, clock=clock)

        yield plug


def fresh(usb, after_s=0):
    usb.camera.read()
    usb.clock.sleep(after_s)
    now_s = usb.clock.monotonic()
    while (frame := usb.camera.read()).began_s < now_s:
        pass
    return frame


def warmth(usb):
    red, _, blue = usb.sensor.delivered.gains
    return red / blue


def descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


@pytest.mark.skipif(
    not (shutil.which("cc") and Path("/usr/include/linux/videodev2.h").exists()),
    reason="the kernel's headers are not installed",
)
def test_the_numbers_are_those_of_the_kernels_header():
    numbers = {
        "V4L2_CID_EXPOSURE_ABSOLUTE": Control.EXPOSURE,
        "V4L2_CID_GAIN": Control.GAIN,
        "V4L2_CID_WHITE_BALANCE_TEMPERATURE": Control.TEMPERATURE,
        "V4L2_CID_FOCUS_ABSOLUTE": Control.FOCUS,
        "V4L2_CID_EXPOSURE_AUTO": Control.EXPOSURE_MODE,
        "V4L2_CID_AUTOGAIN": Control.AUTO_GAIN,
        "V4L2_CID_AUTO_WHITE_BALANCE": Control.AUTO_WHITE_BALANCE,
        "V4L2_CID_FOCUS_AUTO": Control.AUTO_FOCUS,
        "V4L2_CID_HUE_AUTO": Control.AUTO_HUE,
        "V4L2_CID_EXPOSURE_AUTO_PRIORITY": Control.AUTO_FRAME_RATE,
        "V4L2_CID_BACKLIGHT_COMPENSATION": Control.BACKLIGHT_COMPENSATION,
        "VIDIOC_QUERYCTRL": usb_camera.QUERYCTRL,
        "VIDIOC_G_CTRL": usb_camera.G_CTRL,
        "VIDIOC_S_CTRL": usb_camera.S_CTRL,
        "V4L2_CTRL_FLAG_INACTIVE": 0x10,
        "__builtin_offsetof(struct v4l2_queryctrl, minimum)": 40,
        "__builtin_offsetof(struct v4l2_queryctrl, flags)": 56,
    }
    source = "#include <linux/videodev2.h>\n" + "".join(
        f'_Static_assert({name} == {number:d}, "");\n' for name, number in numbers.items()
    )
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("asked", "name", "delivered"),
    [
        (STANDARD_SIZE, "usb-1d6b-0102/standard", (1944, 2592, 3)),
        ((820, 616), "usb-1d6b-0102/standard@800x600", (600, 800, 3)),
    ],
)
def test_the_name_gives_the_size_delivered_unless_the_standard_is_asked(
    plug, asked, name, delivered
):
    camera = plug("silent", asked).camera
    assert (camera.name, camera.read().rgb.shape) == (name, delivered)


def test_it_describes_its_mode_and_its_controls(plug):
    described = plug("silent", STANDARD_SIZE).camera.describe()
    assert [described[key] for key in ("format", "size", "rate")] == ["MJPG", "2592x1944", "15 fps"]
    assert described["temperature"] == "2800 to 6500 in steps of 100"
    assert described["auto gain"] == "none"


@pytest.mark.parametrize("kind", KINDS)
def test_no_stale_value_is_reported_while_the_camera_chooses(plug, kind):
    usb = plug(kind)
    assert fresh(usb).exposure == Exposure()
    usb.camera.lock(MANUAL)
    assert usb.camera.lock(None) == fresh(usb).exposure == Exposure()


def test_lock_returns_what_the_camera_took_and_the_next_frame_has_it(plug):
    usb, rng = plug("silent"), np.random.default_rng(0)
    for _ in range(30):
        time_us, gain, kelvin = 10 ** rng.uniform(1, 6), rng.uniform(-20, 120), rng.uniform(0, 9e3)
        took = usb.camera.lock(Exposure(time_us, gain, 1.5, 1.5, 102, kelvin))
        assert took.microseconds == pytest.approx(np.clip(time_us, 300, 204_700), abs=200)
        assert took.gain == pytest.approx(np.clip(gain, 0, 96), abs=4)
        assert took.temperature_k == pytest.approx(np.clip(kelvin, 2800, 6500), abs=50)
        assert (took.red_gain, took.lens_position, took.gain % 8) == (None, 100, 0)
        usb.clock.sleep(rng.choice([0, 0.1, 60]))  # while older frames wait in the queue
        assert usb.camera.read().exposure == took
        assert usb.sensor.delivered.seconds == pytest.approx(took.microseconds / 1e6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "freezes"), [("reporting", False), ("silent", False), ("silent", True)]
)
def test_holding_keeps_the_colour_and_focus_that_the_camera_chose(plug, kind, freezes, seed):
    usb = plug(kind, (640, 480), seed, freezes=freezes)
    usb.sensor.next_patient()
    fresh(usb, 4)
    chosen, began_s = warmth(usb), usb.clock.monotonic()
    held = usb.camera.lock(Exposure())
    assert usb.clock.monotonic() - began_s < (1.5 if kind == "reporting" else 8)
    for exposure in (Exposure(), held):  # giving back what it returned changes nothing
        assert usb.camera.lock(exposure) == usb.camera.read().exposure == held
        assert warmth(usb) == pytest.approx(chosen, rel=0.04)
        assert usb.sensor.delivered.defocus < 0.05
    assert (held.lens_position is None) == freezes


def test_holding_waits_for_the_camera_to_choose_and_is_quick_the_next_time(plug):
    usb = plug("silent", seed=1)
    held = usb.camera.lock(Exposure())  # the ring has only just come on, over the grey card
    assert held.temperature_k == pytest.approx(usb_camera.LED_K, abs=300)
    usb.camera.lock(None)
    began_s = usb.clock.monotonic()
    assert usb.camera.lock(Exposure()).temperature_k == held.temperature_k
    assert usb.clock.monotonic() - began_s < 1.5


def test_nothing_adapts_while_it_is_locked(plug):
    usb = plug("reporting")
    usb.camera.lock(MANUAL)
    bright = fresh(usb).rgb.mean()
    usb.ring.strength[Light.WHITE] = 0.5
    assert fresh(usb, 3).rgb.mean() == pytest.approx(bright / 2, rel=0.02)
    assert usb.sensor.values[usb_camera.PRIORITY] == 0


@pytest.mark.parametrize(
    ("kind", "time_us"), [("reporting", 500), ("reporting", 400_000), ("bare", None)]
)
def test_no_frame_began_before_it_says_however_long_its_exposure(plug, kind, time_us):
    usb, rng, longest_s = plug(kind), np.random.default_rng(0), 0
    usb.camera.lock(replace(MANUAL, microseconds=time_us))
    for _ in range(80):
        if rng.random() < 0.1:
            usb.ring.show(Light.OFF if usb.ring.light is Light.WHITE else Light.WHITE)
            usb.clock.sleep(rng.uniform(0, 2))
        frame, truth = usb.camera.read(), usb.sensor.delivered
        assert truth.began_s - 0.6 < frame.began_s <= truth.began_s
        longest_s = max(longest_s, truth.seconds)
    assert longest_s > 0.1 or time_us == 500


def test_what_cannot_be_locked_is_not_said_to_be(plug):
    assert plug("bare").camera.lock(MANUAL) == Exposure()
    camera = plug("reporting", modes={3}).camera
    held = camera.lock(Exposure())
    assert (held.microseconds, held.gain) == (None, None)
    with pytest.raises(HardwareError, match="refuses to have its exposure set"):
        camera.lock(MANUAL)


def test_a_camera_with_no_aperture_priority_still_chooses_again(plug):
    usb = plug("silent", modes={0, 1})
    usb.camera.lock(replace(MANUAL, microseconds=300))
    usb.camera.lock(None)
    assert fresh(usb, 3).rgb.mean() == pytest.approx(usb_camera.CARD, abs=5)


def test_a_control_that_fails_matters_only_if_the_picture_depends_on_it(plug):
    usb = plug("reporting", failing={usb_camera.BACKLIGHT: errno.EIO})
    assert usb.camera.lock(MANUAL) == MANUAL
    usb.sensor.failing[usb_camera.GAIN] = errno.EPIPE
    with pytest.raises(HardwareError, match="refuses to have its gain set"):
        usb.camera.lock(MANUAL)


def test_a_damaged_frame_is_skipped_but_not_for_ever(plug):
    usb = plug("bare", damaged=2)
    assert usb.camera.read().rgb.shape == (240, 320, 3)
    usb.sensor.damaged = 10**6
    with pytest.raises(HardwareError, match="damaged"):
        usb.camera.read()


def test_a_failed_opening_closes_what_it_opened(plug):
    usb, before = plug("silent"), descriptors()
    with pytest.raises(HardwareError, match="another program"):
        V4l2Camera("", "standard", 320, 240, usb.clock)
    assert descriptors() == before
    usb.camera.close()
    usb.sensor.failing[usb_camera.MODE] = errno.ETIMEDOUT
    with pytest.raises(HardwareError, match="does not answer"):
        V4l2Camera("", "standard", 320, 240, usb.clock)
    assert descriptors() == before - 2


def test_a_day_without_the_camera_leaks_nothing():
    ring = SimulatedRing(clock := SimulatedClock())
    with attach("silent", ring, clock) as sensor:
        before = descriptors()
        camera = Reconnecting(lambda: V4l2Camera("", "standard", 320, 240, clock))
        camera.read()
        sensor.unplugged = True
        with pytest.raises(HardwareError, match="USB cable"):
            camera.lock(MANUAL)

        def retry_until(seconds):
            while clock.monotonic() < seconds:
                with suppress(HardwareError):
                    camera.read()
                    pytest.fail("a picture came from no camera")
                clock.sleep(2)

        retry_until(23 * 3600)
        tracemalloc.start()  # it is slow, so only for the last hour
        retry_until(24 * 3600)
        kept = tracemalloc.take_snapshot().traces
        tracemalloc.stop()
        assert len(kept) < 900  # of 1,800 retries
        assert descriptors() == before
        sensor.unplugged = False
        assert camera.read().rgb.shape == (240, 320, 3)
        camera.close()
        assert descriptors() == before

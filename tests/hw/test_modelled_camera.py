"""The model of a Pi's camera shows, through the real picamera2, what real ones are known to do."""

import os
from concurrent.futures import TimeoutError
from contextlib import ExitStack
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from colpo.hw.parts import Light, Staged
from colpo.hw.sim.parts import SimulatedClock, SimulatedRing
from support.pi_camera import SENSORS, Hung, attach

LOCKED = {"ExposureTime": 8000, "AnalogueGain": 1.2, "ColourGains": (2.0, 1.7)}
SMALL = {"size": (320, 240), "format": "BGR888"}


@pytest.fixture
def plug():
    with ExitStack() as stack:

        def plug(name="imx708", seed=0, **options):
            stack.close()
            clock = SimulatedClock()
            ring = SimulatedRing(clock)
            options = {"detail": (320, 240), "full_scale_us": 20_000} | options
            sensor = stack.enter_context(attach(name, ring, clock, seed, **options))
            from picamera2 import Picamera2

            return SimpleNamespace(clock=clock, ring=ring, sensor=sensor, Picamera2=Picamera2)

        yield plug


def started(pi, controls=(), tuning=None, main=SMALL, **configuration):
    camera = pi.Picamera2(tuning=tuning)
    controls = {"FrameDurationLimits": (33333, 100_000)} | dict(controls)
    camera.start(camera.create_preview_configuration(main, controls=controls, **configuration))
    return camera


def told(camera, key, frames):
    return [camera.capture_metadata()[key] for _ in range(frames)]


def steady_tuning(pi):
    tuning = pi.Picamera2.load_tuning_file("imx708.json")
    pi.Picamera2.find_tuning_algo(tuning, "rpi.alsc")["n_iter"] = 0
    pi.Picamera2.find_tuning_algo(tuning, "rpi.contrast")["ce_enable"] = 0
    return tuning


@pytest.mark.parametrize(
    ("name", "rates"),
    [
        ("imx708", {(1536, 864): 120.13, (2304, 1296): 56.03, (4608, 2592): 14.35}),
        ("imx477", {(1332, 990): 120.05, (2028, 1520): 40.01, (4056, 3040): 10.0}),
        ("imx219", {(1640, 1232): 41.85, (1920, 1080): 47.57, (3280, 2464): 21.19}),
    ],
)
def test_modes_have_the_rates_that_raspberry_pi_lists(plug, name, rates):
    modes = plug(name).Picamera2().sensor_modes
    found = {mode["size"]: mode["fps"] for mode in modes if mode["bit_depth"] > 8}
    assert {size: found[size] for size in rates} == pytest.approx(rates, abs=0.011)


def test_an_unpinned_mode_changes_the_view_with_the_kernel(plug):
    views = []
    for newer in (False, True):
        pi = plug("imx477", newer_kernel=newer)
        started(pi, main={"size": (2592, 1944)})
        views.append(pi.sensor.field_of_view[2:])
    assert views == [(4053, 3040), (2880, 2160)]


@pytest.mark.parametrize("generation", ["modes", "zeros"])
def test_exposure_rests_in_the_dark_and_takes_many_frames_to_follow_the_light(plug, generation):
    pi = plug(generation=generation, ambient=1e-4)
    camera = started(pi)
    pi.clock.sleep(3)
    dark = camera.capture_metadata()
    assert (dark["ExposureTime"], dark["AnalogueGain"]) == pytest.approx((66666, 16), rel=0.01)
    pi.ring.show(Light.WHITE)
    assert min(told(camera, "AnalogueGain", 8)) > 8
    pi.clock.sleep(6)
    lit = camera.capture_metadata()
    assert lit["AnalogueGain"] < 1.2
    assert lit["AeLocked"] if generation == "zeros" else lit["AeState"] == 2
    assert camera.capture_array().mean() == pytest.approx(128, abs=12)


def test_white_balance_moves_a_twentieth_of_the_way_in_a_frame(plug):
    pi = plug()
    pi.ring.show(Light.WHITE)
    camera = started(pi)
    pi.clock.sleep(3)
    right = camera.capture_metadata()["ColourGains"][0]
    camera.set_controls({"ColourGains": (1.0, 1.0)})
    pi.clock.sleep(1)
    camera.set_controls({"AwbEnable": True})
    errors = right - np.array(told(camera, "ColourGains", 30))[-5:, 0]
    assert errors[1:] / errors[:-1] == pytest.approx(0.95, abs=0.005)


@pytest.mark.parametrize("generation", ["modes", "zeros"])
def test_controls_land_late_in_whole_steps_and_zero_gives_them_back(plug, generation):
    pi = plug("imx219", generation=generation)
    pi.ring.show(Light.WHITE)
    camera = started(pi, LOCKED, sensor={"output_size": (1640, 1232), "bit_depth": 10})
    camera.set_controls({"ExposureTime": 5000, "AnalogueGain": 10.0})
    times = told(camera, "ExposureTime", 12)
    assert 6 <= times.index(times[-1]) <= 9
    last = camera.capture_metadata()
    assert (last["ExposureTime"], last["AnalogueGain"]) == pytest.approx((4990, 256 / 26))
    assert last["DigitalGain"] == pytest.approx(50_000 / (4990.5 * 256 / 26), rel=1e-3)
    camera.set_controls({"ExposureTime": 0, "AnalogueGain": 0})
    pi.clock.sleep(3)
    assert camera.capture_metadata()["AnalogueGain"] < 4


def test_a_lock_outlasts_a_change_of_mode_where_it_is_half_as_bright(plug):
    pi = plug()
    pi.ring.show(Light.WHITE)
    camera = started(pi, LOCKED, sensor={"output_size": (2304, 1296)})
    binned = camera.capture_array().mean()
    full = camera.create_still_configuration(SMALL, sensor={"output_size": (4608, 2592)})
    before_s = pi.clock.monotonic()
    camera.switch_mode(full)
    assert pi.clock.monotonic() - before_s > 0.1
    assert camera.capture_metadata()["ExposureTime"] == pytest.approx(8000, abs=27)
    assert 0.55 < camera.capture_array().mean() / binned < 0.7  # a half, through the gamma curve


def test_a_light_that_changes_in_mid_frame_splits_it_and_flush_waits_for_a_whole_one(plug):
    pi = plug("imx477")
    camera = started(pi, LOCKED | {"ExposureTime": 20_000}, sensor={"output_size": (4056, 3040)})
    camera.capture_metadata()
    pi.ring.show(Light.WHITE)
    split = camera.capture_array()
    assert split[:10].mean() < 20 < 100 < split[-10:].mean()
    assert pi.sensor.seen[-1].lights == {Light.OFF, Light.WHITE}
    pi.ring.show(Light.GREEN)
    with camera.captured_request(flush=True) as request:
        assert pi.sensor.requests_held == 1
        red, green, _ = request.make_array("main").mean(axis=1).T
    assert (green > 4 * red).all()
    assert pi.sensor.requests_held == 0


def test_focus_is_manual_until_asked_and_fails_on_a_plain_card(plug):
    pi = plug(focus=7)
    pi.ring.show(Light.WHITE)
    camera = started(pi, LOCKED)
    assert told(camera, "LensPosition", 20)[-1] == 1
    assert not camera.autofocus_cycle()
    assert isinstance(pi.sensor, Staged)
    pi.sensor.next_patient()
    assert camera.autofocus_cycle()
    assert pi.sensor.lens_position == pytest.approx(7, abs=0.1)
    sharp = cv2.Laplacian(camera.capture_array(), cv2.CV_32F).var()
    camera.set_controls({"AfMode": 0, "LensPosition": 0})
    assert len(set(told(camera, "LensPosition", 12))) >= 5
    assert cv2.Laplacian(camera.capture_array(), cv2.CV_32F).var() < sharp / 2


@pytest.mark.parametrize("steady", [False, True])
def test_locked_pictures_drift_unless_the_tuning_forbids_it(plug, steady):
    pi = plug(focus=1)
    pi.ring.show(Light.WHITE)
    pi.sensor.next_patient()
    camera = started(pi, LOCKED, steady_tuning(pi) if steady else None)
    pi.clock.sleep(2)
    pi.sensor.dock()
    pi.clock.sleep(0.1)
    first = cv2.blur(camera.capture_array().astype(np.float32), (40, 40))
    pi.clock.sleep(4)
    drift = np.abs(cv2.blur(camera.capture_array().astype(np.float32), (40, 40)) - first).max()
    assert drift < 0.5 if steady else drift > 2


def test_a_tuning_is_ignored_once_libcamera_has_listed_the_cameras(plug):
    pi = plug()
    assert pi.Picamera2.global_camera_info()[0]["Model"] == "imx708"
    pi.Picamera2(tuning=steady_tuning(pi)).close()
    assert pi.sensor.adapting
    pi.Picamera2(tuning=steady_tuning(pi))
    assert not pi.sensor.adapting


def test_only_a_pi_5_gives_a_small_stream_in_rgb(plug):
    small = {"size": (160, 120), "format": "BGR888"}
    with pytest.raises(RuntimeError, match="must be YUV"):
        started(plug(platform="vc4"), lores=small)
    pi = plug(platform="pisp")
    pi.ring.show(Light.WHITE)
    pi.sensor.next_patient()
    (main, lores), _ = started(pi, lores=small).capture_arrays(["main", "lores"])
    assert np.abs(cv2.resize(main, (160, 120)) - lores.astype(float)).mean() < 3


def test_a_loose_cable_gives_no_frames_until_a_restart(plug):
    pi = plug()
    camera = started(pi)
    pi.sensor.unplugged = True
    with pytest.raises(TimeoutError):
        camera.capture_request(wait=2.0)
    pi.sensor.unplugged = False
    with pytest.raises(Hung):
        camera.stop()  # it queues behind the job that timed out
    camera.cancel_all_and_flush()
    camera.stop()
    camera.start()
    assert camera.capture_array(wait=2.0).shape == (240, 320, 3)


def test_opening_with_no_camera_leaks_a_descriptor(plug):
    pi = plug(None)
    assert pi.Picamera2.global_camera_info() == []
    with pytest.raises(RuntimeError, match="No camera") as failure:
        pi.Picamera2()
    leaked = failure.traceback[-1].locals["self"].notifyme_w
    os.close(leaked)  # would fail, had picamera2 closed it


@pytest.mark.parametrize("name", SENSORS)
def test_a_seed_gives_the_same_pictures_at_the_same_times(plug, name):
    def run(seed):
        pi = plug(name, seed)
        pi.ring.show(Light.WHITE)
        pi.sensor.next_patient()
        return started(pi).capture_array().tobytes(), pi.clock.monotonic()

    assert run(1) == run(1) != run(2)

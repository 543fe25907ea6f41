"""What is particular to the Pi's driver, through the real picamera2 over a modelled libcamera."""

import gc
import json
import os
import random
import sys
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from colpo.hw.absent import Reconnecting
from colpo.hw.parts import STANDARD_SIZE, Exposure, HardwareError, Light
from colpo.hw.picamera import PiCamera, connection
from colpo.hw.picamera.tuning import steady_tuning
from colpo.hw.sim.parts import SimulatedClock, SimulatedRing
from support.pi_camera import SENSORS, attach, sensors
from support.pi_camera import tuning as stock_tuning
from support.pi_camera.pipeline import Pipeline

GREY = Exposure(9000, 1.5, 2.0, 1.7, 6.0)
FULL = {"imx708": (4608, 2592), "imx477": (4056, 3040), "imx219": (3280, 2464)}
BOARDS = [
    {"platform": "vc4", "generation": "zeros"},
    {"platform": "pisp", "generation": "modes"},
]
each_sensor = pytest.mark.parametrize("name", SENSORS)
each_board = pytest.mark.parametrize("board", BOARDS, ids=["old Pi 4", "new Pi 5"])


class Bench(ExitStack):
    def __init__(self):
        super().__init__()
        self.clock = SimulatedClock()
        self.ring = SimulatedRing(self.clock)
        self.ring.show(Light.WHITE)

    def plug(self, name, **options):
        options = {"detail": (320, 240), "marked_card": True} | options
        self.sensor = self.enter_context(attach(name, self.ring, self.clock, **options))
        return self.sensor

    def open(self, size=STANDARD_SIZE):
        return self.enter_context(closing(PiCamera("standard", *size)))

    def settled(self, camera, preview=True):
        self.clock.sleep(4)
        return camera.read(preview=preview)

    def released_view(self, size):
        """The mode and crop that release 7731173's configuration gets."""
        with sys.modules["picamera2"].Picamera2() as camera:
            camera.configure(
                camera.create_still_configuration(
                    main={"size": size, "format": "BGR888"},
                    lores={"size": (832, round(832 * size[1] / size[0] / 2) * 2)},
                    raw=None,
                    buffer_count=3,
                )
            )
            camera.start()
            return self.sensor.mode, self.sensor.field_of_view


@pytest.fixture
def bench():
    gc.freeze()  # so that collecting need not go through every library
    with Bench() as bench:
        yield bench
    gc.unfreeze()


def level(frame):
    return np.array(cv2.mean(frame.rgb)[:3])


def held():
    gc.collect()
    return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()


def fails(camera, words, times=1):
    for _ in range(times):
        with pytest.raises(HardwareError, match=words):
            camera.read(preview=True)


def reconnecting():
    return Reconnecting(lambda: PiCamera("standard", 160, 120))


def add_chip(monkeypatch, name, like, modes=slice(None)):
    chip = sensors.CHIPS[like]
    monkeypatch.setitem(sensors.CHIPS, name, replace(chip, name=name, modes=chip.modes[modes]))
    stock = stock_tuning.stock
    monkeypatch.setattr(
        stock_tuning, "stock", lambda it, board: stock(chip if it.name == name else it, board)
    )


@each_sensor
@pytest.mark.parametrize(
    ("size", "board"),
    [(STANDARD_SIZE, BOARDS[0]), (STANDARD_SIZE, BOARDS[1]), ((1280, 720), BOARDS[1])],
)
def test_stills_keep_the_released_view_and_previews_share_it(bench, name, board, size):
    sensor = bench.plug(name, **board)
    mode, crop = bench.released_view(size)
    camera = bench.open(size)
    assert camera.read().rgb.shape == (size[1], size[0], 3)
    assert (sensor.mode, sensor.field_of_view) == (mode, crop)
    if size == STANDARD_SIZE:
        assert (camera.name, mode.size) == (f"{name}/standard", FULL[name])
    else:
        assert camera.name == "{}/standard@{}x{}@{}x{}".format(name, *size, *mode.size)

    frames = [camera.read(preview=True) for _ in range(3)]
    assert sensor.field_of_view == pytest.approx(crop, abs=2)
    assert frames[-1].rgb.shape[1] == 832
    assert sensor.seen[-1].read_s - sensor.seen[-2].read_s <= 1 / 25
    assert sensor.requests_held == 0


def test_a_kernel_that_adds_a_mode_does_not_change_the_standard_view(bench):
    sensor = bench.plug("imx477", newer_kernel=True)
    assert bench.released_view(STANDARD_SIZE)[0].size == (4056, 2160)
    camera = bench.open()
    camera.read()
    assert (camera.name, sensor.mode.size, sensor.mode.bits) == (
        "imx477/standard",
        (4056, 3040),
        12,
    )


@pytest.mark.parametrize(
    ("name", "like", "modes", "called"),
    [
        ("imx708_wide", "imx708", slice(None), "imx708_wide/standard"),
        ("imx708_noir", "imx708", slice(1, 2), "imx708_noir/standard@2592x1944@2304x1296"),
        ("imx378", "imx477", slice(None), "imx378/standard"),
    ],
)
def test_variants_and_strangers_are_named_by_what_they_see(
    bench, monkeypatch, name, like, modes, called
):
    add_chip(monkeypatch, name, like, modes)
    bench.plug(name)
    assert bench.open().name == called


def test_a_stranger_that_is_cropped_says_so(bench, monkeypatch):
    add_chip(monkeypatch, "imx378", "imx477")
    wider = sensors.with_newer_kernel(sensors.CHIPS["imx477"]).modes
    monkeypatch.setitem(sensors.CHIPS, "imx378", replace(sensors.CHIPS["imx378"], modes=wider))
    bench.plug("imx378")
    assert bench.open().name == "imx378/standard@2592x1944@4056x2160"


@each_sensor
@each_board
def test_a_lock_is_what_the_sensor_does_from_the_first_still(bench, name, board):
    sensor, rng = bench.plug(name, **board), random.Random(name)
    camera = bench.open((160, 120))
    asked = [Exposure(0, 0, 0, 0, -1), Exposure(1e7, 99, 99, 99, 99)] + [
        Exposure(10 ** rng.uniform(2, 4.8), rng.uniform(1, 10), 2, 1.5, rng.uniform(0, 15))
        for _ in range(8)
    ]
    for exposure in asked:
        wanted = camera.lock(exposure)
        for _ in range(2):
            frame = camera.read()
            truth = sensor.seen[-1]
            assert frame.exposure == wanted
            assert wanted.microseconds == pytest.approx(truth.exposed.microseconds, abs=1)
            assert wanted.gain == pytest.approx(truth.exposed.gain)
            assert wanted.lens_position == (sensor.lens_position if name == "imx708" else None)
            assert truth.exposed.digital_gain < 1.01 + 1 / wanted.microseconds
            assert 0 <= truth.read_s - truth.exposed.microseconds / 1e6 - frame.began_s < 0.002
        assert camera.lock(wanted) == wanted


@each_sensor
def test_a_metered_exposure_is_as_bright_in_a_still_and_a_locked_preview(bench, name):
    bench.plug(name).next_patient()
    camera = bench.open()
    live = bench.settled(camera)
    camera.lock(live.exposure)
    still, preview = camera.read(), camera.read(preview=True)
    assert level(still) == pytest.approx(level(live), abs=2)
    assert level(preview) == pytest.approx(level(still), abs=0.5)
    assert (preview.exposure, preview.rgb.shape) == (still.exposure, live.rgb.shape)


@pytest.mark.parametrize("preview", [False, True])
def test_red_comes_first(bench, preview):
    bench.plug("imx219").led_colour = np.array([1, 0.3, 0.1])
    red, green, blue = level(bench.open((640, 480)).read(preview=preview))
    assert red > green > blue


@each_sensor
def test_both_lights_are_taken_within_a_second_and_in_the_same_buffers(bench, name):
    sensor = bench.plug(name)
    camera = bench.open()
    metered = bench.settled(camera).exposure
    buffers, began_s = set(sensor.opened[0].allocator.open_fds), bench.clock.monotonic()
    for light in (Light.WHITE, Light.GREEN):
        bench.ring.show(light)
        lit_s = bench.clock.monotonic()
        metered = camera.lock(metered)
        assert camera.read().began_s > lit_s
        assert sensor.seen[-1].lights == {light}
    assert bench.clock.monotonic() - began_s < 1
    camera.lock(None)
    assert set(sensor.opened[0].allocator.open_fds) == buffers


@each_sensor
@pytest.mark.parametrize("preview", [True, False])
def test_auto_exposure_is_short_enough_for_a_hand_and_a_still_can_match_it(bench, name, preview):
    bench.plug(name)
    bench.ring.show(Light.OFF)
    camera = bench.open()
    camera.read(preview=preview)
    chosen = bench.settled(camera, preview).exposure
    assert 30_000 < chosen.microseconds < 33_400
    assert camera.lock(chosen).gain == pytest.approx(chosen.gain, rel=0.04)


@each_board
def test_unlocking_carries_on_from_the_last_choice_and_follows_the_scene(bench, board):
    sensor = bench.plug("imx708", **board)
    camera = bench.open()
    before = bench.settled(camera)
    camera.lock(Exposure(200_000, 16, 8, 0.5, 0))
    camera.lock(None)
    first = camera.read(preview=True)
    assert level(first) == pytest.approx(level(before), abs=3)
    assert first.settling

    sensor.full_scale_us *= 2
    sensor.led_colour *= [1.1, 1, 0.9]
    after = bench.settled(camera)
    assert (after.settling, after.focused) == (False, True)
    assert level(after) == pytest.approx(level(before), abs=4)
    assert after.exposure.red_gain < 0.95 * before.exposure.red_gain


def test_a_setting_left_out_is_held_where_the_camera_has_it(bench):
    sensor = bench.plug("imx708")
    camera = bench.open()
    chosen = bench.settled(camera).exposure
    wanted = camera.lock(Exposure(gain=4))
    sensor.focus, sensor.full_scale_us = 13, 1000
    assert bench.settled(camera).exposure == wanted
    assert wanted.microseconds == pytest.approx(chosen.microseconds, abs=27)
    assert (wanted.red_gain, wanted.lens_position) == pytest.approx(
        (chosen.red_gain, chosen.lens_position), abs=0.01
    )


def test_focus_reaches_close_up_after_a_reopen_and_in_the_zoomed_view(bench):
    sensor = bench.plug("imx708")
    first = bench.open()
    first.lock(GREY)
    first.close()
    camera = bench.open()
    for preview, sensor.focus in ((True, 14.0), (False, 3.3)):
        camera.read(preview=preview)
        bench.clock.sleep(6)
        frame = bench.settled(camera, preview)
        assert frame.focused
        assert frame.exposure.lens_position == pytest.approx(sensor.focus, abs=0.3)
    camera.lock(GREY)
    assert camera.read().focused is None


def test_a_search_for_focus_and_its_failure_are_reported(bench):
    bench.plug("imx708", marked_card=False)
    camera = bench.open((640, 480))
    assert [camera.read(preview=True).focused for _ in range(5)] == [False] * 5
    bench.clock.sleep(6)
    frame = bench.settled(camera)
    assert (frame.settling, frame.focused) == (False, False)


@each_board
def test_libcamera_runs_on_the_edited_tuning_at_every_opening(bench, board):
    sensor = bench.plug("imx708", **board)
    assert sys.modules["picamera2"].Picamera2.global_camera_info()
    assert sensor.adapting
    for _ in range(2):
        camera = bench.open((640, 480))
        assert not sensor.adapting
        assert sensor.pipeline.ipa.alsc.strength > 0
        camera.close()
    assert "LIBCAMERA_RPI_TUNING_FILE" not in os.environ


@pytest.mark.parametrize("nested", [False, True])
def test_the_tuning_keeps_its_calibration_and_loses_its_memory(nested):
    tables = [{"ct": kelvin, "table": [kelvin / 1000]} for kelvin in (3000, 4800, 7000)]
    denoise = {"sdn": {"strength": 0.9}, "tdn": {"threshold": 0.05}}
    agc = {"exposure_modes": {"normal": {"shutter": [100, 66666], "gain": [1, 16]}}}
    stages = {
        "rpi.alsc": {"calibrations_Cr": tables, "calibrations_Cb": tables, "luminance_lut": [2]},
        "rpi.denoise": {"normal": denoise} if nested else denoise,
        "rpi.agc": {"channels": [agc]} if nested else agc,
        "rpi.ccm": {"ccms": [1], "saturation": [0, 0.5, 100, 1]},
    }
    text = json.dumps({"algorithms": [{name: stage} for name, stage in stages.items()]})
    with_comma = text.removesuffix("]}") + ",\n]}"  # as in libcamera's ov64a40.json
    shading, denoise, _, colour = steady_tuning(lambda _: json.loads(with_comma), "x")["algorithms"]
    kept = {"calibrations_Cr": tables[1:2], "calibrations_Cb": tables[1:2], "luminance_lut": [2]}
    assert shading["rpi.alsc"] == kept | {"n_iter": 0}
    assert "sdn" in str(denoise) and "tdn" not in str(denoise)
    assert colour["rpi.ccm"] == {"ccms": [1]}


def test_it_describes_its_modes_with_their_real_rates(bench):
    bench.plug("imx708")
    said = bench.open().describe()
    assert said["stills"] == "2592x1944 from 4608x2592, 10 bits, up to 14.35 fps"
    assert said["live view"] == "832x624 from 2304x1296, 10 bits, up to 56.03 fps"
    assert (said["gain"], said["focus (dioptres)"]) == ("1.12281 to 16", "0 to 15")
    assert said["libcamera"].startswith("v0.") and said["picamera2"].startswith("0.")


def test_a_camera_absent_for_a_day_leaks_nothing(bench):
    bench.plug(None)
    camera = reconnecting()
    fails(camera, "none found", 100)
    gc.collect()
    before, blocks = held(), sys.getallocatedblocks()
    for _ in range(24 * 3600 // 2):
        fails(camera, "none found")
        bench.clock.sleep(2)
    assert held() == before
    gc.collect()
    assert sys.getallocatedblocks() - blocks < 500


def test_a_usb_camera_is_not_taken_for_one(bench):
    sensor = bench.plug("imx219")
    assert sys.modules["picamera2"].Picamera2.global_camera_info()
    sensor.pipeline.id = "/base/axi/pcie@120000/rp1/usb@200000-1:1.0-046d:0825"
    fails(reconnecting(), "none found")


@pytest.mark.parametrize("step", ["acquire", "configure", "start", "queue_request", "stop"])
def test_a_failing_libcamera_is_named_and_leaks_nothing(bench, monkeypatch, step):
    def refuse(*_):
        raise RuntimeError("Device or resource busy")

    def attempts(times):
        for _ in range(times):
            with pytest.raises(HardwareError, match=r"resource busy|Failed to init"):
                camera.lock(GREY)
        return held()

    bench.plug("imx219")
    camera = reconnecting()
    with monkeypatch.context() as broken:
        broken.setattr(Pipeline, step, refuse)
        assert attempts(1) == attempts(3)
    with closing(camera):
        assert camera.read().rgb.any()


def test_running_out_of_buffers_leaks_nothing(bench, monkeypatch):
    bench.plug("imx219")
    heap = sys.modules["picamera2.allocators.dmaallocator"].DmaHeap
    alloc = heap.alloc

    def scarce(self, name, size):
        if name.endswith("2"):
            raise OSError(12, "Cannot allocate memory")
        return alloc(self, name, size)

    monkeypatch.setattr(heap, "alloc", scarce)
    camera = reconnecting()
    fails(camera, "Cannot allocate memory")
    before = held()
    fails(camera, "Cannot allocate memory", 3)
    assert held() == before


def test_a_loose_cable_is_an_error_within_seconds_and_leaks_nothing(bench):
    sensor, camera = bench.plug("imx708"), reconnecting()
    sensor.unplugged = True
    fails(camera, "no picture is coming.*ribbon cable")
    assert bench.clock.monotonic() < 4
    before = held()
    fails(camera, "no picture", 3)
    assert held() == before
    sensor.unplugged = False
    with closing(camera):
        assert camera.read().rgb.any()


@pytest.mark.parametrize("doing", ["lock", "close"])
def test_a_stop_that_hangs_holds_up_nobody_and_is_not_piled_upon(bench, monkeypatch, doing):
    bench.plug("imx219")
    camera, freed, stop = reconnecting(), threading.Event(), Pipeline.stop
    camera.read(preview=True)
    others = set(threading.enumerate())
    with monkeypatch.context() as hung:
        hung.setattr(connection, "_CALL_WAIT_S", 0.05)
        hung.setattr(Pipeline, "stop", lambda self: (freed.wait(), stop(self)))
        try:
            if doing == "lock":
                with pytest.raises(HardwareError, match="stopped answering"):
                    camera.lock(GREY)
            camera.close()
            before = held()
            fails(camera, "stopped answering", 50)
            assert held() == before
        finally:
            freed.set()
            for thread in set(threading.enumerate()) - others:
                thread.join()
    with closing(camera):
        assert camera.read().rgb.any()


def test_a_missing_library_or_tuning_says_what_to_do(bench, monkeypatch):
    bench.plug("imx219")
    library = sys.modules["picamera2"].Picamera2
    load = library.load_tuning_file
    with monkeypatch.context() as broken:
        broken.setattr(library, "load_tuning_file", lambda name: load(f"no-{name}"))
        fails(reconnecting(), "no usable tuning for imx219.*installer")
        broken.setitem(sys.modules, "picamera2", None)
        fails(reconnecting(), "picamera2 does not load.*installer")

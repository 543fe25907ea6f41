"""A modelled UVC camera, behind models of the kernel's driver and of OpenCV's VideoCapture.

The controls follow uvc_ctrl.c, the stamps uvc_video.c, and the queue and the properties
cap_v4l.cpp. The firmware's manners, which no source gives, are those that UVC allows.
"""

import errno
import fcntl
import os
import struct
import tempfile
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from colpo.hw.parts import Reagent
from colpo.hw.sim.optics import Pose, photograph, relight
from colpo.hw.sim.phantom import Phantom

# "reporting" keeps its controls at what it chose. "silent" has coarse steps, and goes back to
# its stale values when it stops choosing. "bare" has no controls, and never stops choosing.
KINDS = ("reporting", "silent", "bare")

QUERYCTRL, G_CTRL, S_CTRL = 0xC0445624, 0xC008561B, 0xC008561C
USER, CAMERA = 0x980900, 0x9A0900
AUTO_WHITE, GAIN, TEMPERATURE, BACKLIGHT = (USER + n for n in (12, 19, 26, 28))
MODE, EXPOSURE, PRIORITY, FOCUS, AUTO_FOCUS = (CAMERA + n for n in (1, 2, 3, 10, 12))
MASTERS = {EXPOSURE: (MODE, 1), TEMPERATURE: (AUTO_WHITE, 0), FOCUS: (AUTO_FOCUS, 0)}

# Minimum, maximum, step and default.
SWITCHES = {
    MODE: (0, 3, 1, 3),
    AUTO_WHITE: (0, 1, 1, 1),
    AUTO_FOCUS: (0, 1, 1, 1),
    PRIORITY: (0, 1, 1, 1),
    BACKLIGHT: (0, 2, 1, 1),
}
FINE = {
    EXPOSURE: (1, 5000, 1, 156),
    GAIN: (0, 255, 1, 0),
    TEMPERATURE: (2800, 6500, 1, 4000),
    FOCUS: (0, 255, 1, 0),
}
COARSE = {
    EXPOSURE: (3, 2047, 4, 251),
    GAIN: (0, 96, 8, 0),
    TEMPERATURE: (2800, 6500, 100, 3000),
    FOCUS: (0, 250, 5, 0),
}
MJPG, YUYV = (cv2.VideoWriter.fourcc(*code) for code in ("MJPG", "YUYV"))
RATES = {(320, 240): 30, (640, 480): 30, (800, 600): 30, (1600, 1200): 30, (2592, 1944): 15}
BUFFERS, LAG_FRAMES, GAMMA, CARD, LED_K = 4, 2, 2.2, 118, 5200


@dataclass(frozen=True)
class Exposed:
    began_s: float
    seconds: float
    stamp_s: float  # when its first packet reached the host
    gains: np.ndarray  # on R, G and B, after gamma
    defocus: float


def refusal(code):
    return OSError(code, os.strerror(code))


class Sensor:
    def __init__(self, kind, ring, clock, seed, root):
        assert kind in KINDS
        self.kind, self.ring, self.clock = kind, ring, clock
        self.ranges = SWITCHES | (COARSE if kind == "silent" else FINE)
        self.listed = set() if kind == "bare" else set(self.ranges)
        self.freezes = False  # whether a silent one stays as it was, and still does not say so
        self.modes = {1, 3}  # of exposure: manual, and aperture priority
        self.failing = {}  # the error that setting a control gives
        self.damaged = 0  # frames to come that cannot be decoded
        self.delivered = None  # the truth about the last frame that was decoded
        self.rng = np.random.default_rng(seed)
        self.in_focus = self.rng.uniform(60, 200)
        self.node, self._link = root / "dev/video2", root / "dev/v4l/by-id/usb-Scope-video-index0"
        self._link.parent.mkdir(parents=True)
        (usb := root / "sys/devices/1-1/1-1:1.0").mkdir(parents=True)
        (usb.parent / "idVendor").write_text("1d6b\n")
        (usb.parent / "idProduct").write_text("0102\n")
        (entry := root / "sys/class/video4linux/video2").mkdir(parents=True)
        (entry / "device").symlink_to(usb)
        self._patient, self._docked, self._reagent, self._acid_s = 0, True, Reagent.SALINE, 0
        self._phantom = lru_cache(1)(lambda patient: Phantom([seed, patient]))
        self._scene = lru_cache(6)(self._paint)
        self.unplugged = False

    def next_patient(self):
        self._patient, self._docked, self._reagent = self._patient + 1, False, Reagent.SALINE

    def apply(self, reagent):
        self._reagent, self._acid_s = reagent, self.clock.monotonic()

    def dock(self):
        self._docked = True

    @property
    def phantom(self):
        return self._phantom(self._patient)

    @property
    def unplugged(self):
        return not self.node.exists()

    @unplugged.setter
    def unplugged(self, unplugged):
        if unplugged:
            self.node.unlink(missing_ok=True)
            self._link.unlink(missing_ok=True)
        elif self.unplugged:  # it powers up afresh
            self.node.touch()
            self._link.symlink_to("../../video2")
            self.values = {key: default for key, (*_, default) in self.ranges.items()}
            self._acting = dict(self.values)
            for key in FINE:
                self._acting[key] = self.rng.uniform(*self.ranges[key][:2])
            self._acting[EXPOSURE] = self.rng.uniform(10, 330)
            self._writes, self._queue, self._next = deque(), deque(), None
            self.holder, self.period_s, self._held = None, 1 / 30, 0

    # The kernel's driver

    def ioctl(self, descriptor, request, argument):
        if not os.fstat(descriptor).st_nlink:
            raise refusal(errno.ENODEV)
        if len(argument) != request >> 16 & 0x3FFF:
            raise refusal(errno.EFAULT)
        key, value = struct.unpack_from("=Ii", argument)
        if key not in self.listed:
            raise refusal(errno.EINVAL)
        self._run()
        low, high, step, default = self.ranges[key]
        inactive = not self._is_manual(key, self.values)
        if request == QUERYCTRL:
            numbers = low, high, step, default, 0x10 * inactive
            return struct.pack("=II32siiiiIII", key, 1, b"", *numbers, 0, 0)
        if request == G_CTRL:
            return struct.pack("=Ii", key, self.values[key])
        if request != S_CTRL:
            raise refusal(errno.ENOTTY)
        if key in self.failing or inactive:  # the firmware stalls, being in the wrong state
            raise refusal(self.failing.get(key, errno.EILSEQ))
        if key == MODE and value not in self.modes:
            raise refusal(errno.EINVAL)
        # The arithmetic is unsigned, so a negative value becomes the maximum.
        rounded = (low + ((value - low) % 2**32 + step // 2) // step * step) % 2**32
        self.values[key] = value = min(max(rounded, low), high)
        self._writes.append((self.clock.monotonic(), key, value))
        return struct.pack("=Ii", key, value)

    def dequeue(self):
        self._run()
        self._held = 0
        self._next = self._next or self._expose(self.clock.monotonic() + 0.1)
        while not self._queue:
            self.clock.sleep(self._next.stamp_s - self.clock.monotonic() + 1e-6)
            self._run()
        frame, self._held = self._queue.popleft(), 1
        self.clock.sleep(frame.stamp_s + self.period_s / 2 - self.clock.monotonic())
        return frame

    def requeue(self):
        self._run()
        self._held = 0

    def stop(self):
        self._queue.clear()
        self._next, self.holder, self._held = None, None, 0

    def _run(self):
        """Up to now. With no buffer free, a frame is lost: the old ones are those that stay."""
        now_s = self.clock.monotonic()
        while (frame := self._next) and frame.stamp_s <= now_s:
            began_s = frame.began_s + max(frame.seconds, self.period_s)
            if len(self._queue) + self._held < BUFFERS:
                self._queue.append(frame)
            else:
                began_s = max(began_s, now_s - 4)  # what it chose long ago leaves no trace
            self._choose(frame)
            self._next = self._expose(began_s)

    # The firmware

    @staticmethod
    def _is_manual(key, values):
        return key not in MASTERS or values[MASTERS[key][0]] == MASTERS[key][1]

    def _expose(self, began_s):
        acting = self._acting
        lag_s = LAG_FRAMES * max(self.period_s, acting[EXPOSURE] / 1e4)
        while self._writes and self._writes[0][0] <= began_s - lag_s:
            _, key, value = self._writes.popleft()
            changed, acting[key] = acting[key] != value, value
            for slave, master in MASTERS.items():
                if changed and master == (key, value) and not self.freezes:
                    for stale in (slave, GAIN) if slave == EXPOSURE else (slave,):
                        acting[stale] = self.values[stale]
        seconds, warmth = acting[EXPOSURE] / 1e4, (acting[TEMPERATURE] / LED_K) ** 0.9
        gains = np.array([warmth, 1, 1 / warmth]) * seconds / 0.01 * (1 + acting[GAIN] / 32)
        if acting[BACKLIGHT] and acting[MODE] == 1:  # it lifts dark scenes, even when manual
            gains *= np.clip(CARD / max(self._mean(began_s).mean(), 1), 1, 1.5)
        stamp_s = began_s + seconds + 1.2 * self.period_s  # read out, and then compressed
        defocus = abs(acting[FOCUS] - self.in_focus) / 255
        return Exposed(began_s, seconds, stamp_s, gains ** (1 / GAMMA), defocus)

    def _choose(self, frame):
        acting, scene = self._acting, self._mean(frame.began_s)
        seen, chosen = (scene * frame.gains).clip(1, 255), {}
        if acting[MODE] != 1:
            total = acting[EXPOSURE] * (1 + acting[GAIN] / 32)
            total *= (CARD / (seen @ (0.3, 0.6, 0.1))) ** (0.2 * GAMMA)
            longest = 1e4 * self.period_s * (4 if acting[PRIORITY] else 1)
            chosen[EXPOSURE] = min(total, longest)
            chosen[GAIN] = 32 * (total / chosen[EXPOSURE] - 1)
        if scene.max() > 12:
            if acting[AUTO_WHITE]:  # it only half believes that the world is grey
                target = LED_K * (scene[2] / scene[0]) ** 0.3
                chosen[TEMPERATURE] = 0.9 * acting[TEMPERATURE] + 0.1 * target
            if acting[AUTO_FOCUS]:
                chosen[FOCUS] = 0.75 * acting[FOCUS] + 0.25 * self.in_focus
        for key, value in chosen.items():
            acting[key] = min(max(value, self.ranges[key][0]), self.ranges[key][1])
            master = EXPOSURE if key == GAIN else key
            if self.kind == "reporting" and not self._is_manual(master, self.values):
                self.values[key] = round(acting[key])

    # The lens and the sensor

    def _paint(self, light, patient, reagent, seconds):
        if patient is None:
            rgb = relight(np.full((600, 800, 3), CARD, np.uint8), light)
        else:
            rgb = self._phantom(patient).scene(light, reagent, seconds)
        return rgb, np.array(cv2.mean(rgb)[:3])

    def _view(self, light, moment_s):
        if self._docked:
            return self._scene(light, None, None, 0)
        seconds = max(moment_s - self._acid_s, 0) // 4 * 4 * (self._reagent is Reagent.ACID)
        return self._scene(light, self._patient, self._reagent, seconds)

    def _mean(self, moment_s):
        light = self.ring.shining_at(moment_s)
        return self._view(light, moment_s)[1] * self.ring.strength.get(light, 1)

    def picture(self, frame, size):
        """The shutter rolls, so a light that changes meanwhile leaves bands."""
        self.delivered, bands = frame, []
        for band in range(8):
            opened_s = frame.began_s + self.period_s * band / 8
            lights = [self.ring.shining_at(opened_s + frame.seconds * t) for t in (0, 1)]
            rows = slice(75 * band, 75 * (band + 1))
            first, last = (self._view(light, frame.began_s)[0][rows] for light in lights)
            shares = [self.ring.strength.get(light, 1) / 2 for light in lights]
            bands.append(cv2.addWeighted(first, shares[0], last, shares[1], 0))
        rgb = cv2.transform(np.vstack(bands), np.diag(frame.gains))
        rgb = cv2.resize(rgb, min(size, (800, 600)))
        rgb = photograph(rgb, Pose(blur=0.0005 + 0.015 * frame.defocus), self.rng)
        return cv2.resize(rgb, size)


class Capture:
    """What the driver uses of cv2.VideoCapture. It holds a real descriptor, as that does."""

    def __init__(self, sensor, path, backend):
        assert backend == cv2.CAP_V4L2
        self._sensor, self._descriptor, self._frame = sensor, None, None
        self._format, self._size, self._asked, self._stamp_s = YUYV, (640, 480), {}, 0
        if Path(path) == sensor.node.resolve() and not sensor.unplugged and not sensor.holder:
            self._descriptor, sensor.holder = os.open(path, os.O_RDWR), self

    def isOpened(self):
        return self._descriptor is not None  # even once the camera has gone

    def set(self, key, value):
        if key == cv2.CAP_PROP_FOURCC and value in (MJPG, YUYV):
            self._format = value
        elif key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT):
            self._asked[key] = value
            if len(self._asked) == 2:  # the kernel takes the size that overlaps best
                width, height = (self._asked.pop(key) for key in sorted(self._asked))
                self._size = min(
                    RATES, key=lambda s: s[0] * s[1] - 2 * min(s[0], width) * min(s[1], height)
                )
        else:
            return key == cv2.CAP_PROP_FPS
        self._sensor.period_s = 1 / (RATES[self._size] if self._format == MJPG else 5)
        return True

    def get(self, key):
        if not self.isOpened():
            return 0.0
        return float(
            {
                cv2.CAP_PROP_FOURCC: self._format,
                cv2.CAP_PROP_FRAME_WIDTH: self._size[0],
                cv2.CAP_PROP_FRAME_HEIGHT: self._size[1],
                cv2.CAP_PROP_FPS: 1 / self._sensor.period_s,
                cv2.CAP_PROP_POS_MSEC: 1000 * self._stamp_s,
            }[key]
        )

    def grab(self):
        if not self.isOpened() or not os.fstat(self._descriptor).st_nlink:
            return False
        if not self._stamp_s:
            self._sensor.dequeue()  # OpenCV skips the first
        self._frame = self._sensor.dequeue()
        self._stamp_s = self._frame.stamp_s
        return True

    def retrieve(self):
        self._sensor.requeue()
        if self._sensor.damaged:
            self._sensor.damaged -= 1
            return False, None
        return True, cv2.cvtColor(self._sensor.picture(self._frame, self._size), cv2.COLOR_RGB2BGR)

    def release(self):
        if self.isOpened():
            os.close(self._descriptor)
            self._descriptor = None
        if self._sensor.holder is self:
            self._sensor.stop()


@contextmanager
def attach(kind, ring, clock, seed=0):
    """While this lasts, the sensor is the machine's only USB camera. It starts docked."""
    real_ioctl = fcntl.ioctl

    def ioctl(descriptor, request, *arguments):
        for_video = request >> 8 & 0xFF == ord("V")
        return (sensor.ioctl if for_video else real_ioctl)(descriptor, request, *arguments)

    with tempfile.TemporaryDirectory() as root:
        sensor = Sensor(kind, ring, clock, seed, Path(root))
        with (
            patch("colpo.hw.v4l2.ROOT", Path(root)),
            patch("cv2.VideoCapture", lambda *arguments: Capture(sensor, *arguments)),
            patch("fcntl.ioctl", ioctl),
        ):
            yield sensor

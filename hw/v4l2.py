"""A USB colposcope, or any other V4L2 camera, through OpenCV."""

import math
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import cv2
import numpy as np

from colpo.hw.clock import Clock
from colpo.hw.parts import STANDARD_SIZE, Exposure, Frame, HardwareError, Part, camera_name
from colpo.hw.v4l2_controls import Control, Controls
from colpo.hw.v4l2_matching import Look, search

ROOT = Path("/")  # of dev and sys

_AUTOMATIC, _MANUAL, _APERTURE_PRIORITY = 0, 1, 3  # V4L2's modes of exposure
_SWITCHES = Control.AUTO_GAIN, Control.AUTO_WHITE_BALANCE, Control.AUTO_FOCUS
_ADAPTING = Control.AUTO_HUE, Control.AUTO_FRAME_RATE, Control.BACKLIGHT_COMPENSATION
_EXPOSURE_UNIT_US = 100
_LONGEST_S = 0.5  # of an exposure, so that frames come well within OpenCV's time-out
_CONTROL_LAG_FRAMES = 3
_STEADY_FRAMES = 6
_PATIENCE_S = 3.0  # for a frame, for the camera to make up its mind, and for each search
_FIX = "Check its USB cable."


class V4l2Camera:
    """UVC frames carry no settings. While the camera chooses, its controls may keep stale values,
    and nothing says whether they do, so none is reported. Once it is locked, frames are given the
    values that it reads back, and only when a few frames have passed since they were set."""

    simulated = False

    def __init__(
        self, device: str, profile: str, width: int, height: int, clock: Clock | None = None
    ) -> None:
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = "2"  # seconds, in place of ten
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._clock = clock or Clock()
        self._locked: Exposure | None = None
        self._stale_focus: int | None = None
        self._settled_s, self._stamp_s = -math.inf, math.inf
        # A camera that is plugged in again may get another number, but keeps its link.
        usb = sorted((ROOT / "dev/v4l/by-id").glob("*-video-index0"))
        path = Path(device or next(iter(usb), ROOT / "dev/video0")).resolve()
        with ExitStack() as opened:
            try:
                self._controls = Controls(path)
                opened.callback(self._controls.close)
                sensor = _sensor(path)
            except OSError as error:
                detail = f"none found at {path} ({error.strerror}). {_FIX}"
                raise HardwareError(Part.CAMERA, detail) from error
            self._video = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
            opened.callback(self._video.release)
            if not self._video.isOpened():
                detail = f"{path} gives no pictures, or another program is using it."
                raise HardwareError(Part.CAMERA, detail)
            self._video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._video.set(cv2.CAP_PROP_FRAME_WIDTH, width)
            self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
            self._video.set(cv2.CAP_PROP_FPS, 30)
            self._size = (
                round(self._video.get(cv2.CAP_PROP_FRAME_WIDTH)),
                round(self._video.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            )
            view = [] if (width, height) == STANDARD_SIZE else [self._size]
            self.name = camera_name(sensor, profile, *view)
            self._period_s = self._gap_s = 1 / max(self._video.get(cv2.CAP_PROP_FPS), 1)
            self._unlock()
            self._opened = opened.pop_all()

    def read(self, *, preview: bool = False) -> Frame:
        deadline_s = max(self._clock.monotonic(), self._settled_s) + _PATIENCE_S
        while self._clock.monotonic() < deadline_s:
            if (began_s := self._grab()) < self._settled_s:
                continue
            with suppress(cv2.error):  # a JPEG that lost a packet on its way
                whole, bgr = self._video.retrieve()
                if whole:
                    rgb = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr), np.uint8)
                    return Frame(rgb, began_s, self._locked or Exposure())
        raise HardwareError(Part.CAMERA, f"its frames are damaged or late. {_FIX}")

    def lock(self, exposure: Exposure | None) -> Exposure:
        if exposure is None:
            self._unlock()
            return Exposure()
        if not self._locked:
            self._take_over(exposure)
        time_us = exposure.microseconds
        units = time_us and min(time_us, _LONGEST_S * 1e6) / _EXPOSURE_UNIT_US
        for control, value in (
            (Control.EXPOSURE, units),
            (Control.GAIN, exposure.gain),
            (Control.TEMPERATURE, exposure.temperature_k),
            (Control.FOCUS, exposure.lens_position),
        ):
            if value is not None:
                self._give(control, value)
        if (settings := self._settings()) != self._locked:
            self._let_land()
        self._locked = settings
        return settings

    def describe(self) -> dict[str, str]:
        code = max(round(self._video.get(cv2.CAP_PROP_FOURCC)), 0)
        described = {
            "driver": f"OpenCV {cv2.__version__}",
            "format": code.to_bytes(4, "little").decode("ascii", "replace"),
            "size": "{}x{}".format(*self._size),
            "rate": f"{1 / self._period_s:.3g} fps",
        }
        for control in Control:
            span = self._controls.range(control)
            words = f"{span.low} to {span.high} in steps of {span.step}" if span else "none"
            unit = f", of {_EXPOSURE_UNIT_US} µs" if span and control is Control.EXPOSURE else ""
            described[_words(control)] = words + unit
        return described

    def close(self) -> None:
        self._opened.close()

    def _grab(self) -> float:
        """Take the next frame from the queue. Returns the earliest that it can have begun."""
        if not self._video.grab():
            raise HardwareError(Part.CAMERA, f"no picture is coming. {_FIX}")
        stamp_s = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if not 0 < stamp_s <= self._clock.monotonic() + 0.1:
            raise HardwareError(Part.CAMERA, "its frames carry no time. Use another camera.")
        self._gap_s = max(min(stamp_s - self._stamp_s, _LONGEST_S), self._period_s)
        self._stamp_s = stamp_s
        # The kernel stamps a frame's first packet, which the camera may send only once it has
        # read the whole sensor out, and compressed the picture. Allow a frame for each.
        return stamp_s - 2 * self._period_s - self._exposure_s

    @property
    def _exposure_s(self) -> float:
        """If it is not known, it can be no longer than the time between frames."""
        known_us = self._locked and self._locked.microseconds
        return known_us / 1e6 if known_us else self._gap_s

    def _let_land(self) -> None:
        frame_s = max(self._exposure_s, self._period_s)
        landed_s = self._clock.monotonic() + _CONTROL_LAG_FRAMES * frame_s
        self._settled_s = max(self._settled_s, landed_s)

    def _unlock(self) -> None:
        self._locked, self._stale_focus = None, self._controls.get(Control.FOCUS)
        if not self._controls.set(Control.EXPOSURE_MODE, _APERTURE_PRIORITY):
            self._controls.set(Control.EXPOSURE_MODE, _AUTOMATIC)
        for switch in _SWITCHES:
            self._controls.set(switch, 1)
        for control in _ADAPTING:  # off even now, so that locking does not change the picture
            self._controls.set(control, 0)

    def _take_over(self, wanted: Exposure) -> None:
        """Some cameras go back to a stale value when they stop choosing. Colour and focus are put
        right first, while the camera still sees to it that the picture is well exposed."""
        balance = wanted.temperature_k is None and self._controls.range(Control.TEMPERATURE)
        focus = wanted.lens_position is None and self._controls.range(Control.FOCUS)
        chosen = self._steady_look() if balance or focus else None
        self._controls.set(Control.AUTO_WHITE_BALANCE, 0)
        if balance:
            # Always given, because a calibration will store the value and give it again.
            self._match(Control.TEMPERATURE, chosen, Look.tinted)
        self._controls.set(Control.AUTO_FOCUS, 0)
        # A lens that has stayed where it was is best left alone, wherever it says that it is.
        if focus and chosen and self._look().blurred(chosen) > 1:
            self._match(Control.FOCUS, chosen, Look.blurred)
        self._controls.set(Control.EXPOSURE_MODE, _MANUAL)
        self._controls.set(Control.AUTO_GAIN, 0)

    def _steady_look(self) -> Look | None:
        """The picture once its colour and focus have stopped moving. None in the dark."""
        self._settled_s = max(self._settled_s, self._clock.monotonic())
        deadline_s, looks = self._settled_s + _PATIENCE_S, []
        while True:
            looks.append(last := Look.of(self.read().rgb))
            recent = looks[-_STEADY_FRAMES:]
            moved = max(max(last.tinted(look), abs(last.blurred(look))) for look in recent)
            if (len(recent) == _STEADY_FRAMES and moved < 0.5) or (
                self._clock.monotonic() > deadline_s
            ):
                return last if last.lit else None

    def _look(self) -> Look:
        self._let_land()
        return Look.of(self.read().rgb)

    def _match(
        self, control: Control, chosen: Look | None, miss: Callable[[Look, Look], float]
    ) -> None:
        span, start = self._controls.range(control), self._controls.get(control)
        if not span or span.inactive or start is None:
            return
        if chosen:
            deadline_s = self._clock.monotonic() + _PATIENCE_S

            def tried(value: int) -> float:
                self._give(control, value)
                return miss(self._look(), chosen)

            start = search(span, start, tried, lambda: self._clock.monotonic() < deadline_s)
        self._give(control, start)

    def _give(self, control: Control, value: float) -> None:
        if not (span := self._controls.range(control)):
            return
        if span.inactive or not self._controls.set(control, span.nearest(value)):
            detail = f"it refuses to have its {_words(control)} set. Plug it in again."
            raise HardwareError(Part.CAMERA, detail)
        if control is Control.FOCUS:
            self._stale_focus = None

    def _settings(self) -> Exposure:
        def held(control: Control) -> int | None:
            span = self._controls.range(control)
            return self._controls.get(control) if span and not span.inactive else None

        units, focus = held(Control.EXPOSURE), held(Control.FOCUS)
        # UVC never flags gain as inactive, though automatic exposure moves it.
        manual = self._controls.get(Control.EXPOSURE_MODE) in (None, _MANUAL)
        return Exposure(
            microseconds=units and units * _EXPOSURE_UNIT_US,
            gain=held(Control.GAIN) if manual else None,
            lens_position=None if focus == self._stale_focus else focus,
            temperature_k=held(Control.TEMPERATURE),
        )


def _words(control: Control) -> str:
    return control.name.lower().replace("_", " ")


def _sensor(device: Path) -> str:
    """The USB vendor and product, or else the driver's name for the camera."""
    node = ROOT / "sys/class/video4linux" / device.name
    usb = (node / "device").resolve().parent
    if (usb / "idVendor").exists():
        return "usb-" + "-".join(
            (usb / key).read_text().strip() for key in ("idVendor", "idProduct")
        )
    return "-".join((node / "name").read_text().split())

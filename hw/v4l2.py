"""A USB colposcope, or any other V4L2 camera, through OpenCV."""

import fcntl
import os
import struct
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from colpo.hw.parts import Exposure, Frame, HardwareError, Part

_MANUAL, _AUTOMATIC = 1, 3  # V4L2's modes of exposure
_SET_CONTROL, _AUTOMATIC_GAIN = 0xC008561C, 0x980912
_EXPOSURE_UNIT_US = 100
_CONTROL_LAG_FRAMES = 3
_FIX = "Check its USB cable."


class V4l2Camera:
    """UVC frames carry no settings. Each is given those that the camera reports back, and only
    once a few frames have passed since they were set."""

    simulated = False

    def __init__(self, device: str, profile: str, width: int, height: int) -> None:
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = "2"  # seconds, in place of ten
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        # A camera that is plugged in again may get another number, but keeps its link.
        usb = sorted(Path("/dev/v4l/by-id").glob("*-video-index0"))
        self._path = path = Path(device or next(iter(usb), "/dev/video0")).resolve()
        self._video = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
        if not self._video.isOpened():
            raise HardwareError(Part.CAMERA, f"none found at {path}. {_FIX}")
        self.name = f"{_sensor(path)}/{profile}"
        self._video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._video.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        self._video.set(cv2.CAP_PROP_FPS, 30)
        self._period_s = 1 / max(self._video.get(cv2.CAP_PROP_FPS), 1)
        self._locked: Exposure | None = None
        self._settled_s = 0.0
        self.lock(None)

    def read(self, *, preview: bool = False) -> Frame:
        while True:
            if not self._video.grab():
                raise HardwareError(Part.CAMERA, f"no picture is coming. {_FIX}")
            stamp_s, now_s = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.monotonic()
            if not 0 < stamp_s <= now_s + 0.1:
                raise HardwareError(Part.CAMERA, "its frames carry no time. Use another camera.")
            # A stamp may be that of the transfer's end, so allow a frame for that, and one more.
            began_s = stamp_s - 2 * self._period_s
            if began_s >= self._settled_s or now_s > self._settled_s + 2:
                break
        whole, bgr = self._video.retrieve()
        if not whole or began_s < self._settled_s:
            raise HardwareError(Part.CAMERA, f"its frames are damaged or late. {_FIX}")
        rgb = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr), np.uint8)
        return Frame(rgb, began_s, self._locked or self._settings())

    def lock(self, exposure: Exposure | None) -> Exposure:
        self._video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL if exposure else _AUTOMATIC)
        self._video.set(cv2.CAP_PROP_AUTO_WB, float(not exposure))
        self._video.set(cv2.CAP_PROP_AUTOFOCUS, float(not exposure))
        self._set_automatic_gain(not exposure)
        self._locked = None
        if not exposure:
            return Exposure()
        units = exposure.microseconds and max(round(exposure.microseconds / _EXPOSURE_UNIT_US), 1)
        for control, value in (
            (cv2.CAP_PROP_EXPOSURE, units),
            (cv2.CAP_PROP_GAIN, exposure.gain),
            (cv2.CAP_PROP_WB_TEMPERATURE, exposure.temperature_k),
            (cv2.CAP_PROP_FOCUS, exposure.lens_position),
        ):
            if value is not None:
                self._video.set(control, round(value))
        self._settled_s = time.monotonic() + _CONTROL_LAG_FRAMES * self._period_s
        self._locked = self._settings()
        return exposure

    def describe(self) -> dict[str, str]:
        return {"driver": f"OpenCV {cv2.__version__}"}

    def close(self) -> None:
        self._video.release()

    def _set_automatic_gain(self, on: bool) -> None:
        # OpenCV has no name for this control, and most cameras do not have it.
        with suppress(OSError), self._path.open("rb") as device:
            fcntl.ioctl(device, _SET_CONTROL, struct.pack("Ii", _AUTOMATIC_GAIN, on))

    def _settings(self) -> Exposure:
        def control(key: int, unit: float = 1) -> float | None:
            value = self._video.get(key)
            return value * unit if value >= 0 else None  # negative: there is no such control

        return Exposure(
            microseconds=control(cv2.CAP_PROP_EXPOSURE, _EXPOSURE_UNIT_US),
            gain=control(cv2.CAP_PROP_GAIN),
            lens_position=control(cv2.CAP_PROP_FOCUS),
            temperature_k=control(cv2.CAP_PROP_WB_TEMPERATURE),
        )


def _sensor(device: Path) -> str:
    """The USB vendor and product, or else the driver's name for the camera."""
    node = Path("/sys/class/video4linux", device.name)
    usb = (node / "device").resolve().parent
    if (usb / "idVendor").exists():
        return "usb-" + "-".join(
            (usb / key).read_text().strip() for key in ("idVendor", "idProduct")
        )
    return "-".join((node / "name").read_text().split())

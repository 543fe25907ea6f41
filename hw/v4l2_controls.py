"""A V4L2 camera's controls. OpenCV has no name for some, and hides their ranges and errors."""

import errno
import fcntl
import os
import struct
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from colpo.hw.parts import HardwareError, Part

# From linux/videodev2.h
_QUERY, _GET, _SET = 0xC0445624, 0xC008561B, 0xC008561C
_QUERIED, _VALUE = struct.Struct("I36x4iI8x"), struct.Struct("Ii")
_DISABLED, _READ_ONLY, _INACTIVE = 0x1, 0x4, 0x10


class Control(IntEnum):
    EXPOSURE = 0x9A0902  # in tenths of a millisecond
    GAIN = 0x980913
    TEMPERATURE = 0x98091A
    FOCUS = 0x9A090A
    EXPOSURE_MODE = 0x9A0901
    AUTO_GAIN = 0x980912
    AUTO_WHITE_BALANCE = 0x98090C
    AUTO_FOCUS = 0x9A090C
    AUTO_HUE = 0x980919
    AUTO_FRAME_RATE = 0x9A0903
    BACKLIGHT_COMPENSATION = 0x98091C


@dataclass(frozen=True)
class Range:
    low: int
    high: int
    step: int
    inactive: bool  # the camera is choosing, and the control's value may be stale

    def nearest(self, value: float) -> int:
        steps = round((min(max(value, self.low), self.high) - self.low) / self.step)
        return min(self.low + steps * self.step, self.high)


class Controls:
    """Most cameras lack some controls, and some list one that they then refuse."""

    def __init__(self, device: Path) -> None:
        self._device = os.open(device, os.O_RDWR | os.O_NONBLOCK)

    def range(self, control: Control) -> Range | None:
        """None if the camera has no such control to set."""
        if answer := self._ask(_QUERY, _QUERIED.pack(control, 0, 0, 0, 0, 0)):
            _, low, high, step, _, flags = _QUERIED.unpack(answer)
            if not flags & (_DISABLED | _READ_ONLY):
                return Range(low, high, max(step, 1), bool(flags & _INACTIVE))
        return None

    def get(self, control: Control) -> int | None:
        answer = self._ask(_GET, _VALUE.pack(control, 0))
        return int(_VALUE.unpack(answer)[1]) if answer else None

    def set(self, control: Control, value: int) -> bool:
        return bool(self._ask(_SET, _VALUE.pack(control, value)))

    def close(self) -> None:
        device, self._device = self._device, -1
        if device >= 0:
            os.close(device)

    def _ask(self, request: int, question: bytes) -> bytes | None:
        if self._device < 0:
            raise HardwareError(Part.CAMERA, "it has been closed.")
        try:
            return fcntl.ioctl(self._device, request, question)
        except OSError as error:
            # Each time-out takes five seconds, so the first must be the last.
            if error.errno in (errno.ENODEV, errno.ETIMEDOUT):
                detail = f"it does not answer ({error.strerror}). Check its USB cable."
                raise HardwareError(Part.CAMERA, detail) from error
            return None

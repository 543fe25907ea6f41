"""The display itself: a DRM card through libdrm, or else a framebuffer device.

Qt's own linuxfb cannot serve. In Qt 6.8 it opens card0 whatever it is told, it does not rotate,
and it aborts the process when it fails.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import select
import struct
from contextlib import ExitStack, suppress
from ctypes import POINTER, byref, c_int, c_uint16, c_uint32
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.hw.parts import HardwareError, Part

Pixels = NDArray[np.uint8]  # rows of blue, green, red and a spare byte

_CREATE_DUMB, _MAP_DUMB = 0xC02064B2, 0xC01064B3  # drm.h
_CONNECTED, _PREFERRED, _FLIP_EVENT = 1, 1 << 3, 1  # xf86drmMode.h, as are the structures
_GET_SCREEN_INFO, _BLANK = 0x4600, 0x4611  # linux/fb.h
_FIRST_FLIP_S = 3
# By a framebuffer's bits to a pixel, and the place of red among them.
_CONVERSIONS = {(32, 16): None, (32, 0): cv2.COLOR_BGRA2RGBA, (16, 11): cv2.COLOR_BGRA2BGR565}


class Panel(Protocol):
    size: tuple[int, int]

    def ready(self) -> bool:
        """False while the last picture is still on its way to the glass."""

    def show(self, pixels: Pixels) -> None:
        """Only when it is ready. Raises OSError."""

    def close(self) -> None: ...


def open_panel(node: Path) -> Panel:
    """Lit, and black. Raises HardwareError with the fix."""
    if node.exists() and not os.access(node, os.R_OK | os.W_OK):
        raise HardwareError(Part.DISPLAY, f"may not use {node}. Add the user to the group video.")
    try:
        return _Card(node) if node.name.startswith("card") else _Framebuffer(node)
    except PermissionError as error:  # only the first to open a card may draw on it
        advice = "Stop it: `sudo systemctl stop colpo`, or the desktop."
        raise HardwareError(Part.DISPLAY, f"another program holds {node}. {advice}") from error
    except OSError as error:
        cause = f"cannot draw on {node} ({error.strerror or error})"
        raise HardwareError(Part.DISPLAY, f"{cause}. Check that KMS is on.") from error


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class _Resources(ctypes.Structure):
    _fields_ = tuple(
        field
        for name in ("fbs", "crtcs", "connectors", "encoders")
        for field in ((f"count_{name}", c_int), (name, POINTER(c_uint32)))
    )


class _Mode(ctypes.Structure):
    _fields_ = (
        ("clock", c_uint32),
        *_fields(c_uint16, "hdisplay hsync_start hsync_end htotal hskew"),
        *_fields(c_uint16, "vdisplay vsync_start vsync_end vtotal vscan"),
        *_fields(c_uint32, "vrefresh flags type"),
        ("name", ctypes.c_char * 32),
    )


class _Connector(ctypes.Structure):
    _fields_ = (
        *_fields(c_uint32, "id encoder_id type type_id connection mm_width mm_height subpixel"),
        ("count_modes", c_int),
        ("modes", POINTER(_Mode)),
        ("count_props", c_int),
        *_fields(ctypes.c_void_p, "props prop_values"),
        ("count_encoders", c_int),
        ("encoders", POINTER(c_uint32)),
    )


class _Encoder(ctypes.Structure):
    _fields_ = tuple(_fields(c_uint32, "id type crtc_id possible_crtcs"))


class _Card:
    """Two buffers take turns, so that the live view does not tear."""

    def __init__(self, node: Path) -> None:
        self._drm = ctypes.CDLL("libdrm.so.2", use_errno=True)
        self._fd = os.open(node, os.O_RDWR | os.O_NONBLOCK)
        self._buffers: list[tuple[c_uint32, Pixels]] = []
        self._flipping = False
        try:
            self._light()
        except OSError:
            self.close()
            raise

    def ready(self) -> bool:
        with suppress(BlockingIOError):
            if self._flipping:
                os.read(self._fd, 1024)  # the one event that we ask for
                self._flipping = False
        return not self._flipping

    def show(self, pixels: Pixels) -> None:
        name, memory = self._buffers[1]
        memory[:] = pixels
        self._call("PageFlip", self._crtc, name, _FLIP_EVENT, None)
        self._buffers.reverse()
        self._flipping = True

    def close(self) -> None:
        self._buffers.clear()  # a mapping would keep the card open
        os.close(self._fd)

    def _light(self) -> None:
        connector, self._crtc, mode = self._output()
        self.size = mode.hdisplay, mode.vdisplay
        self._buffers += [self._buffer(), self._buffer()]
        connectors = byref(c_uint32(connector))
        self._call("SetCrtc", self._crtc, self._buffers[0][0], 0, 0, connectors, 1, byref(mode))
        self.show(np.zeros(4, np.uint8))
        if not select.select([self._fd], [], [], _FIRST_FLIP_S)[0]:
            raise OSError(errno.ETIMEDOUT, "it takes no pictures")

    def _output(self) -> tuple[int, int, _Mode]:
        """The first connector with a screen, a controller that can feed it, and its own mode."""
        with ExitStack() as stack:

            def get(name: str, kind: type[ctypes.Structure], *number: int) -> Any:
                function = getattr(self._drm, f"drmModeGet{name}")
                function.restype = POINTER(kind)
                if not (found := function(self._fd, *number)):
                    raise _last_error()
                stack.callback(getattr(self._drm, f"drmModeFree{name}"), found)
                return found.contents

            card = get("Resources", _Resources)
            for number in card.connectors[: card.count_connectors]:
                connector = get("Connector", _Connector, number)
                if connector.connection != _CONNECTED or not connector.count_modes:
                    continue
                modes = connector.modes[: connector.count_modes]
                mode = _Mode.from_buffer_copy(max(modes, key=lambda mode: mode.type & _PREFERRED))
                if connector.encoder_id and (
                    crtc := get("Encoder", _Encoder, connector.encoder_id).crtc_id
                ):
                    return number, crtc, mode
                for encoder in connector.encoders[: connector.count_encoders]:
                    possible = get("Encoder", _Encoder, encoder).possible_crtcs
                    for index, crtc in enumerate(card.crtcs[: card.count_crtcs]):
                        if possible >> index & 1:
                            return number, crtc, mode
        raise OSError(errno.ENXIO, "no screen on it offers a mode")

    def _buffer(self) -> tuple[c_uint32, Pixels]:
        (width, height), name = self.size, c_uint32()
        made = fcntl.ioctl(self._fd, _CREATE_DUMB, struct.pack("4I16x", height, width, 32, 0))
        handle, pitch, length = struct.unpack("16x2IQ", made)
        self._call("AddFB", width, height, 24, 32, pitch, handle, byref(name))
        place = fcntl.ioctl(self._fd, _MAP_DUMB, struct.pack("I12x", handle))
        memory = mmap.mmap(self._fd, length, offset=struct.unpack("8xQ", place)[0])
        return name, np.ndarray((height, width, 4), np.uint8, memory, strides=(pitch, 4, 1))

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._drm, f"drmMode{name}")(self._fd, *arguments):
            raise _last_error()


def _last_error() -> OSError:
    return OSError(number := ctypes.get_errno(), os.strerror(number))


class _Framebuffer:
    """For a board with no DRM driver, as a Jetson is until nvidia-drm is loaded."""

    def __init__(self, node: Path) -> None:
        with node.open("r+b", buffering=0) as device:
            info = struct.unpack("40I", fcntl.ioctl(device, _GET_SCREEN_INFO, bytes(160)))
            width, height, _, _, left, top, bits, _, red_offset = info[:9]
            if (bits, red_offset) not in _CONVERSIONS:
                raise OSError(errno.EINVAL, f"its {bits}-bit colour is not supported")
            pitch = int(Path("/sys/class/graphics", node.name, "stride").read_text())
            memory = mmap.mmap(device.fileno(), pitch * (top + height))
            with suppress(OSError):  # not all of them can be blanked
                fcntl.ioctl(device, _BLANK, 0)
        self.size, depth = (width, height), bits // 8
        self._conversion = _CONVERSIONS[bits, red_offset]
        start, strides = top * pitch + left * depth, (pitch, depth, 1)
        self._memory: Pixels = np.ndarray((height, width, depth), np.uint8, memory, start, strides)
        self._memory[:] = 0

    def ready(self) -> bool:
        return True

    def show(self, pixels: Pixels) -> None:
        code = self._conversion
        self._memory[:] = pixels if code is None else cv2.cvtColor(pixels, code)

    def close(self) -> None:
        del self._memory

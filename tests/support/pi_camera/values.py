"""The plain classes of libcamera's Python bindings (src/py/libcamera)."""

import os
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace

StreamRole = Enum("StreamRole", "Raw StillCapture VideoRecording Viewfinder")
Orientation = Enum(
    "Orientation",
    "Rotate0 Rotate0Mirror Rotate180 Rotate180Mirror "
    "Rotate90Mirror Rotate270 Rotate270Mirror Rotate90",
)
PixelFormat = str


@dataclass
class Size:
    width: int = 0
    height: int = 0


@dataclass
class Rectangle:
    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0


class Transform:
    def __init__(self, other=None, *, hflip=False, vflip=False, transpose=False):
        if other:
            hflip, vflip, transpose = other.hflip, other.vflip, other.transpose
        self.hflip, self.vflip, self.transpose = bool(hflip), bool(vflip), bool(transpose)

    def __str__(self):
        return f"<libcamera.Transform {vars(self)}>"


class ColorSpace:
    YcbcrEncoding = Enum("YcbcrEncoding", "Null Rec601 Rec709")
    Range = Enum("Range", "Full Limited")

    def __init__(self, first, *rest):
        fields = (first, *rest) if rest else vars(first).values()
        self.primaries, self.transferFunction, self.ycbcrEncoding, self.range = fields

    def __str__(self):
        return f"<libcamera.ColorSpace {vars(self)}>"

    @classmethod
    def Raw(cls):
        return cls("Raw", "Linear", cls.YcbcrEncoding.Null, cls.Range.Full)

    @classmethod
    def Sycc(cls):
        return cls("Rec709", "Srgb", cls.YcbcrEncoding.Rec601, cls.Range.Full)

    @classmethod
    def Smpte170m(cls):
        return cls("Smpte170m", "Rec709", cls.YcbcrEncoding.Rec601, cls.Range.Limited)

    @classmethod
    def Rec709(cls):
        return cls("Rec709", "Rec709", cls.YcbcrEncoding.Rec709, cls.Range.Limited)


class SensorConfiguration:
    bit_depth = 0
    output_size = None


class FrameMetadata:
    Status = Enum("Status", "Success Error Cancelled Startup")


class FrameBuffer:
    class Plane:
        """It keeps a descriptor of its own, as libcamera's SharedFD does."""

        _fd = None

        @property
        def fd(self):
            return self._fd

        @fd.setter
        def fd(self, fd):
            self._fd = os.dup(fd)

        def __del__(self, close=os.close):
            if self._fd is not None:
                close(self._fd)

    def __init__(self, planes):
        self.planes = planes
        self.metadata = SimpleNamespace(status=FrameMetadata.Status.Success)


class Request:
    Status = Enum("Status", "Pending Complete Cancelled")

    def __init__(self, cookie):
        self.cookie, self.buffers = cookie, {}
        self.reuse()

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def set_control(self, control, value):
        self.controls[control.name] = control.cast(value)

    def reuse(self):
        self.status, self.controls, self.metadata = Request.Status.Pending, {}, {}

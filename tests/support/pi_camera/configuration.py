"""Choosing a sensor mode, a crop and strides, as libcamera's pipeline/rpi does."""

import re
from enum import Enum
from types import SimpleNamespace

from support.pi_camera.values import Orientation, Size, StreamRole

_BYTES = {"BGR888": 3, "RGB888": 3, "XBGR8888": 4, "XRGB8888": 4, "YUV420": 1}
_ALIGNMENT = {"vc4": 32, "pisp": 64}


class Stream:
    """A stream's configuration, which serves as the stream too. libcamera hands out the same
    streams at each configure, so they are equal by their place."""

    def __init__(self, place, role, modes):
        self._place = place, role is StreamRole.Raw
        self.raw = role is StreamRole.Raw
        self.size, self.pixel_format = Size(800, 600), "XRGB8888"
        self.buffer_count, self.stride, self.frame_size, self.color_space = 4, 0, 0, None
        self.formats = SimpleNamespace(
            pixel_formats=list(dict.fromkeys(map(_packed, modes))),
            sizes=lambda name: [Size(*mode.size) for mode in modes if _packed(mode) == name],
        )

    def __eq__(self, other):
        return isinstance(other, Stream) and self._place == other._place

    def __hash__(self):
        return hash(self._place)

    @property
    def stream(self):
        return self

    @property
    def shape(self):
        return self.size.width, self.size.height


class CameraConfiguration(list):
    Status = Enum("Status", "Valid Adjusted Invalid")
    at = list.__getitem__

    def __init__(self, roles, chip, platform):
        super().__init__(Stream(place, role, chip.modes) for place, role in enumerate(roles))
        self.orientation, self.sensor_config, self.mode = Orientation.Rotate0, None, None
        self._chip, self._platform = chip, platform

    @property
    def outputs(self):
        return [stream for stream in self if not stream.raw]

    def validate(self):
        if self.orientation is not Orientation.Rotate0:
            raise NotImplementedError("flips are not modelled")
        # picamera2 always names a mode: without `sensor=`, the one that its own scoring picks.
        wanted = self.sensor_config
        key = wanted.bit_depth, (wanted.output_size.width, wanted.output_size.height)
        self.mode = next((m for m in self._chip.modes if (m.bits, m.size) == key), None)
        if not self.mode:
            return self.Status.Invalid
        for stream in self:
            if stream.raw:
                self._adjust_raw(stream)
            else:
                self._align(stream)
        return self.Status.Adjusted

    def default_crop(self, stream):
        """The middle of the mode, in the stream's shape. A Pi 4 has one crop, the largest's."""
        if self._platform == "vc4":
            stream = max(self.outputs, key=lambda output: output.shape)
        (width, height), (across, down) = self.mode.size, stream.shape
        w, h = min(width, height * across // down), min(height, width * down // across)
        x, y, span, _ = self.mode.crop
        binning = span // width
        left, top = (width - w) // 2, (height - h) // 2
        return x + left * binning, y + top * binning, w * binning, h * binning

    def fitted(self, crop):
        """A ScalerCrop, shrunk and moved to lie inside the mode."""
        left, top, width, height = self.mode.crop
        w, h = min(max(crop.width, 64), width), min(max(crop.height, 64), height)
        x, y = min(max(crop.x, left), left + width - w), min(max(crop.y, top), top + height - h)
        return x, y, w, h

    def _adjust_raw(self, stream):
        packed = re.search("CSI2P|COMP", stream.pixel_format)
        if self._platform == "pisp":
            stream.pixel_format, bits = ("RGGB_PISP_COMP1", 8) if packed else ("SRGGB16", 16)
        elif packed:
            stream.pixel_format, bits = _packed(self.mode), self.mode.bits
        else:
            stream.pixel_format, bits = f"SRGGB{self.mode.bits}", 16
        stream.size = Size(*self.mode.size)
        stream.stride = _rounded_up(stream.size.width * bits // 8, _ALIGNMENT[self._platform])
        stream.frame_size = stream.stride * stream.size.height

    def _align(self, stream):
        if stream.pixel_format not in _BYTES:
            raise NotImplementedError(f"{stream.pixel_format} is not modelled")
        planar = stream.pixel_format == "YUV420"
        row = max(stream.stride, stream.size.width * _BYTES[stream.pixel_format])
        stream.stride = _rounded_up(row, _ALIGNMENT[self._platform] * (2 if planar else 1))
        stream.frame_size = stream.stride * stream.size.height * (3 if planar else 2) // 2


def _packed(mode):
    return "SRGGB8" if mode.bits == 8 else f"SRGGB{mode.bits}_CSI2P"


def _rounded_up(value, step):
    return -(-value // step) * step

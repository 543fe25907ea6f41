"""From light to a buffer: the lens, the rolling shutter, the sensor and the image processor."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from support.pi_camera.agc import Registers
from support.pi_camera.scene import Scene, View
from support.pi_camera.sensors import Chip, Mode

_SHARPEST = 0.0005  # the blur's σ, in picture heights
_BLUR_PER_DIOPTRE = 0.00086  # for 4.74 mm at f/1.8, as on a Camera Module 3
_CORNER_LOSS = 0.3  # of the light, before lens shading correction
_POWER = 0.6  # the gamma curve's slope in the mid-tones, for shading a finished picture
_NOISE_MARGIN = 32


@dataclass
class Capture:
    """One frame as it was exposed. Its pixels are only worked out if someone looks at them."""

    scene: Scene
    chip: Chip
    mode: Mode
    read_s: float  # when its first row was read, which ended that row's exposure
    exposed: Registers
    view: View
    spells: list
    defocus: float  # in dioptres
    shift: tuple[float, float]  # the hand's, in picture heights
    number: int
    colour_gains: np.ndarray = None
    curves: tuple = ()
    shading: tuple = ()

    @property
    def lights(self):
        """Every light that any row saw."""
        return {light for light, *_ in self.spells}

    def statistics(self):
        """Raw linear colour, zone by zone."""
        return np.minimum(self._raw(lambda light: self.scene.zones(self.view, light), 0, 1), 1)

    def develop(self, crop, size):
        if len(self.spells) == 1:
            light, strength, *_ = self.spells[0]
            table = self._finished(self._response(light, strength)[None])
            picture = cv2.LUT(self._framed(light, crop, size), table)
        else:
            _, top, _, height = self.mode.crop
            rows = (crop[1] - top) / height, (crop[1] + crop[3] - top) / height
            picture = self._finished(self._raw(lambda lit: self._framed(lit, crop, size), *rows))
        shape = picture.shape[1::-1]
        strength, tints = self.shading
        shade = _vignette(self.chip.array, crop, shape, strength)
        if tints is not None:
            shade = shade * cv2.resize(tints**_POWER, shape)
        picture = cv2.multiply(picture, shade, dtype=cv2.CV_8U)
        if shape != size:
            picture = cv2.resize(picture, size)
        x, y = np.random.default_rng(self.number).integers(_NOISE_MARGIN, size=2)
        level = round(np.sqrt(self.exposed.gain) * self.exposed.digital_gain)
        noise = _noise(size, level)[y : y + size[1], x : x + size[0]]
        return cv2.add(picture, noise, dst=picture, dtype=cv2.CV_8U)

    def _response(self, light, strength):
        red, blue = self.chip.daylight
        exposure = self.exposed.microseconds * self.exposed.gain * self.mode.sensitivity
        return self.scene.radiance(light, strength) * np.float32([red, 1, blue]) * exposure

    def _raw(self, picture_in, top, bottom):
        """Each row takes each light for as long as it shone during that row's exposure."""
        total, exposure_s = 0, self.exposed.microseconds / 1e6
        readout_s = self.mode.size[1] * self.mode.line_us / 1e6
        for light, strength, since_s, until_s in self.spells:
            raw = cv2.LUT(picture_in(light), self._response(light, strength)[None])
            if len(self.spells) > 1:
                ends = self.read_s + readout_s * np.linspace(top, bottom, len(raw))
                lit_s = np.minimum(ends, until_s) - np.maximum(ends - exposure_s, since_s)
                raw *= np.maximum(lit_s / exposure_s, 0)[:, None, None]
            total = total + raw
        return total

    def _finished(self, raw):
        linear = np.minimum(raw, 1) * self.colour_gains * self.exposed.digital_gain
        for curve in self.curves:
            linear = np.interp(linear, *curve)
        return np.rint(255 * linear).astype(np.uint8)

    def _framed(self, light, crop, size):
        """The crop, no larger than is wanted. The phantom fills the height of the array."""
        picture = self.scene.picture(self.view, light)
        (height, width), (across, down) = picture.shape[:2], self.chip.array
        x, y, w, h = (value * height / down for value in crop)
        x += (width - across * height / down) / 2 + self.shift[0] * height
        x, y, w, h = map(round, (x, y + self.shift[1] * height, w, h))
        margin = max(-x, -y, x + w - width, y + h - height, 0)
        picture = cv2.copyMakeBorder(picture, *[margin] * 4, cv2.BORDER_REFLECT)
        picture = picture[y + margin : y + margin + h, x + margin : x + margin + w]
        blur = np.hypot(_SHARPEST, _BLUR_PER_DIOPTRE * self.defocus) * height
        if w > size[0]:
            picture, blur = cv2.resize(picture, size), blur * size[1] / h
        return cv2.GaussianBlur(picture, (0, 0), blur) if blur > 0.3 else picture


def pack(rgb, stream, memory):
    """Into a buffer, by the stream's format and stride."""
    height, width = rgb.shape[:2]
    buffer, stride = np.frombuffer(memory, np.uint8), stream.stride
    if stream.pixel_format != "YUV420":
        order = {
            "RGB888": cv2.COLOR_RGB2BGR,
            "XBGR8888": cv2.COLOR_RGB2RGBA,
            "XRGB8888": cv2.COLOR_RGB2BGRA,
        }.get(stream.pixel_format)
        rows = (rgb if order is None else cv2.cvtColor(rgb, order)).reshape(height, -1)
        buffer.reshape(height, stride)[:, : rows.shape[1]] = rows
        return
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)  # full range, as sYCC is
    if stream.color_space.range.name == "Limited":
        planes = np.rint(planes * np.divide([219, 224, 224], 255) + [16, 15.6, 15.6])
    halved = cv2.resize(planes, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    buffer[: height * stride].reshape(height, stride)[:, :width] = planes[..., 0]
    chroma = buffer[height * stride :].reshape(2, height // 2, stride // 2)
    chroma[0, :, : width // 2], chroma[1, :, : width // 2] = halved[..., 2], halved[..., 1]


@lru_cache(4)
def _vignette(array, crop, shape, corrected):
    x = np.linspace(crop[0], crop[0] + crop[2], shape[0]) - array[0] / 2
    y = np.linspace(crop[1], crop[1] + crop[3], shape[1])[:, None] - array[1] / 2
    falloff = 1 - _CORNER_LOSS * (x**2 + y**2) / (np.hypot(*array) / 2) ** 2
    left = (falloff + corrected * (1 - falloff)) ** _POWER
    return cv2.merge([left.astype(np.float32)] * 3)


@lru_cache(6)
def _noise(size, level):
    """Drawn once; each frame takes its own window of it."""
    tile = np.random.default_rng(0).standard_normal((257, 263, 3), np.float32)
    spare = [(0, max(side + _NOISE_MARGIN - 257, 0)) for side in reversed(size)]
    return np.pad(np.rint(level * tile).astype(np.int8), [*spare, (0, 0)], mode="wrap")

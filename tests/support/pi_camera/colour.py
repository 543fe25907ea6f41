"""White balance, lens shading and contrast, after libcamera's awb, alsc and contrast.cpp.

Their timing, their bounds and their switches are libcamera's. What the first two aim at is simpler.
"""

import cv2
import numpy as np

from support.pi_camera.agc import LUMA

_STARTUP_FRAMES = 10
_TOO_DARK = 0.002


class _Filtered:
    """Takes a new aim every few frames, and moves a part of the way to it in each."""

    def __init__(self, tuning, value, period, phase):
        self.value = self._aim = value
        self._speed, self._period = tuning.get("speed", 0.05), tuning.get("frame_period", period)
        self._frames, self._phase = 0, phase

    def _step(self, aim):
        self._frames += 1
        starting = self._frames < _STARTUP_FRAMES
        self.value = self.value + (1 if starting else self._speed) * (self._aim - self.value)
        if starting or (self._frames + self._phase) % self._period == 0:
            self._aim = aim()


class Awb(_Filtered):
    def __init__(self, chip, tuning, phase):
        self._daylight = 1 / np.array([chip.daylight[0], 1, chip.daylight[1]], np.float32)
        super().__init__(tuning, self._daylight, 10, phase)
        self.automatic = True

    def hold(self, red=None, blue=None):
        if red:
            self.value = np.array([red, 1, blue], np.float32)
        self._aim, self.automatic = self.value, False

    def process(self, statistics):
        if self.automatic:
            self._step(lambda: self._estimate(statistics()))

    def _estimate(self, zones):
        """The greyest that the view can be made, for a lamp between warm and cool."""
        red, green, blue = zones.mean(axis=(0, 1)) * self._daylight
        if green < _TOO_DARK:
            return self._daylight
        warmth = np.clip(np.log((red + 1e-6) / (blue + 1e-6)) / 2, -0.3, 0.45)
        return self._daylight * np.exp([-warmth, 0, warmth], dtype=np.float32)


class Alsc(_Filtered):
    """It takes a gradual change of colour across the view for the lens's, and evens it out."""

    def __init__(self, tuning, phase):
        self.adaptive = tuning is not None and tuning.get("n_iter", 1) > 0
        self.strength = 0 if tuning is None else tuning.get("luminance_strength", 1)
        self._bound = (tuning or {}).get("lambda_bound", 0.05)
        super().__init__(tuning or {}, np.ones((12, 16, 3), np.float32), 12, phase)

    def process(self, statistics):
        if self.adaptive:
            self._step(lambda: self._estimate(statistics()))

    def _estimate(self, zones):
        if zones[..., 1].mean() < _TOO_DARK:
            return np.ones_like(self.value)
        cells = cv2.resize(zones, (16, 12), interpolation=cv2.INTER_AREA) + 1e-4
        hue = cv2.blur(cells / cells[..., 1:2], (3, 3))
        return np.clip(hue.mean(axis=(0, 1)) / hue, 1 - self._bound, 1 + self._bound)


class Contrast:
    def __init__(self, tuning):
        self._tuning = tuning or {"ce_enable": 0, "gamma_curve": [0, 0, 65535, 65535]}
        self.gamma = np.reshape(self._tuning["gamma_curve"], (-1, 2)).T / 65535
        limits = self._tuning.get("lo_max", 500), self._tuning.get("hi_max", 2000)
        self._limits = np.divide(limits, 65536)
        self.adaptive = bool(self._tuning.get("ce_enable", 1) and any(limits))
        self.stretch = (0, 1), (0, 1)

    def process(self, statistics, colour_gains):
        """Pulls the histogram's ends outwards, and pins its median."""
        if self.adaptive:
            luma = np.sort(np.minimum(statistics() * colour_gains, 1) @ LUMA, axis=None)
            low, middle, high = (float(luma[int(q * luma.size)]) for q in (0.01, 0.5, 0.95))
            low = min(max(low, 0.015), 0.015 + self._limits[0])
            high = min(max(high, 0.95 - self._limits[1]), 0.95)
            pinned = [middle] if low < middle < high else []
            self.stretch = (0, low, *pinned, high, 1), (0, 0.015, *pinned, 0.95, 1)

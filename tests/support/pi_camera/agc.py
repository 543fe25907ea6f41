"""Auto exposure, after libcamera's agc_channel.cpp and IpaBase::applyAGC. Times are in µs."""

import math
from typing import NamedTuple

import numpy as np

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_MOST_DIGITAL_GAIN = 4
_LOCKED_FRAMES = 5


class Registers(NamedTuple):
    """What a frame is exposed with, and the digital gain that goes with it."""

    microseconds: float
    gain: float
    frame_us: float
    digital_gain: float


class Agc:
    def __init__(self, chip, tuning):
        self._chip, self._tuning = chip, tuning.get("channels", [tuning])[0]
        self.fixed_us = self.fixed_gain = 0  # zero is automatic
        self.frame_limits, self.ev = (33_333, 250e6), 0
        self.microseconds, self.gain = 1000, 1.0  # its last choice
        self._mode, self._total, self._target = None, 0, 0
        self._frames = self._steady = 0
        self._last = (0, 0, 0)

    @property
    def manual(self):
        return bool(self.fixed_us and self.fixed_gain)

    @property
    def locked(self):
        return self._steady >= _LOCKED_FRAMES

    @property
    def convergence_frames(self):
        return 0 if self.manual else self._tuning.get("convergence_frames", 6)

    def switch(self, mode):
        """Only an automatic exposure is scaled for the new mode's sensitivity."""
        before, self._mode = self._mode, mode
        if before and not self.manual:
            self._total *= before.sensitivity / mode.sensitivity
        else:
            self._total = self._limited_us(self.fixed_us or 1000) * (self.fixed_gain or 1)
        self._target = self._total
        return self._divided()

    def process(self, exposed, statistics, colour_gains):
        self._frames += 1
        if self.manual:
            self._total = self._target = self._limited_us(self.fixed_us) * self.fixed_gain
        else:
            stages = self._tuning["exposure_modes"]["normal"]
            most = self._limited_us(self.fixed_us or stages["shutter"][-1])
            most *= self.fixed_gain or stages["gain"][-1]
            wanted = self._shortfall(statistics() * colour_gains)
            self._target = min(exposed.microseconds * exposed.gain * wanted, most)
            self._filter()
        now = exposed.microseconds, exposed.gain, self._target
        slack = (200, 0, 0)
        error = max(
            abs(new - old) / (0.1 * old + extra + 1e-9)
            for new, old, extra in zip(now, self._last, slack, strict=True)
        )
        self._steady = 0 if error > 1.5 else self._steady + (error < 1)
        self._last = now
        return self._divided()

    def _shortfall(self, zones):
        bias = 2**self.ev
        target, gain = min(self._tuning["y_target"][1] * bias, 0.9), 1.0
        for _ in range(8):
            extra = min(10, target / (float((np.minimum(zones * gain, 1) @ LUMA).mean()) + 0.001))
            gain *= extra
            if extra < 1.01:
                break
        luma = np.sort(np.minimum(zones, 1) @ LUMA, axis=None)
        for rule in self._tuning["constraint_modes"]["normal"]:
            band = luma[int(rule["q_lo"] * luma.size) : math.ceil(rule["q_hi"] * luma.size)]
            bound = min(rule["y_target"][1] * bias, 0.9) / max(float(band.mean()), 1 / 256)
            gain = (max if rule["bound"] == "LOWER" else min)(gain, bound)
        return gain

    def _filter(self):
        speed, ratio = self._tuning.get("speed", 0.2), self._total / self._target
        if self._frames <= self._tuning.get("startup_frames", 10):
            speed = 1
        elif abs(1 / ratio - 1) < self._tuning.get("stable_region", 0.02):
            speed = 0
        elif 0.8 < ratio < 1.2:
            speed = math.sqrt(speed)
        self._total += speed * (self._target - self._total)

    def _divided(self):
        """Time and gain rise in turns. Digital gain makes up what the sensor's steps lose."""
        chip, mode, stages = self._chip, self._mode, self._tuning["exposure_modes"]["normal"]
        least, most = chip.gain_limits
        time = self._limited_us(self.fixed_us or stages["shutter"][0])
        gain = max(self.fixed_gain or stages["gain"][0], least)
        for stage_us, stage_gain in zip(stages["shutter"], stages["gain"], strict=True):
            if not self.fixed_us:
                time = max(time, min(self._limited_us(stage_us), self._total / gain))
            if not self.fixed_gain:
                gain = max(gain, min(stage_gain, self._total / time))
        total = max(self._total, time * least) if self.manual else self._total
        self.microseconds, self.gain = time, min(gain, most)
        lines, gain = int(time / mode.line_us + 1e-9), chip.gain(chip.code(self.gain))
        digital = min(max(total / (lines * mode.line_us * gain), 1), _MOST_DIGITAL_GAIN)
        frame_lines = max(lines + chip.margin_lines, self._frame_lines(min))
        lines = max(lines - lines % mode.line_step, mode.fewest_lines)  # the kernel's own rounding
        return Registers(lines * mode.line_us, gain, frame_lines * mode.line_us, digital)

    def _frame_lines(self, which):
        return max(int(which(self.frame_limits) / self._mode.line_us), self._mode.frame_lines)

    def _limited_us(self, microseconds):
        line_us, most = self._mode.line_us, self._frame_lines(max) - self._chip.margin_lines
        return min(max(microseconds, self._chip.advertised_lines * line_us), most * line_us)

"""Finding, by its pictures, the white balance or focus that a camera chose and does not tell."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.hw.v4l2_controls import Range

_DARKNESS = 12  # mean level below which a picture says nothing of either
_WIDTH = 640  # enough to show blur, while shrinking to it averages out the noise
_SAME_WARMTH, _SAME_SHARPNESS = 0.02, 0.15
_COARSE_STEPS, _HALVINGS = 4, 5


@dataclass(frozen=True)
class Look:
    """Of a picture's middle. Both are logarithms of ratios, which exposure hardly moves."""

    warmth: float
    sharpness: float
    lit: bool

    @classmethod
    def of(cls, rgb: NDArray[np.uint8]) -> "Look":
        height, width = rgb.shape[:2]
        middle = rgb[height // 4 : -(height // 4), width // 4 : -(width // 4)]
        red, green, blue = (level + 1 for level in cv2.mean(middle)[:3])
        scale = min(_WIDTH / middle.shape[1], 0.5)
        plane = cv2.resize(middle[..., 1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        edges = float(cv2.Laplacian(plane, cv2.CV_32F, ksize=3).std()) + 1
        return cls(math.log(red / blue), math.log(edges / green), green > _DARKNESS)

    def tinted(self, other: "Look") -> float:
        """How far its colour is from the other's. Up to 1 is as good as the same."""
        return abs(self.warmth - other.warmth) / _SAME_WARMTH

    def blurred(self, other: "Look") -> float:
        """How much less sharp it is than the other. Up to 1 is as good as the same."""
        return (other.sharpness - self.sharpness) / _SAME_SHARPNESS


def search(
    span: Range, start: int, miss: Callable[[int], float], in_time: Callable[[], bool]
) -> int:
    """The first value that misses by no more than 1, or else the best of those tried.

    It looks across the whole range first, since far from focus one blur is much like another.
    """
    misses = {start: miss(start)}

    def best_after(*values: float) -> int:
        for value in map(span.nearest, values):
            if value not in misses and min(misses.values()) > 1 and in_time():
                misses[value] = miss(value)
        return min(misses, key=misses.__getitem__)

    stride = (span.high - span.low) / _COARSE_STEPS
    best = best_after(*(span.low + stride * (step + 0.5) for step in range(_COARSE_STEPS)))
    for _ in range(_HALVINGS):
        stride /= 2
        best = best_after(best - stride, best + stride)
    return best

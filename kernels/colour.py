"""Colour statistics in five colour spaces (the Wenzhou paper's 65 features)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture
from colpo.kernels.compiling import kernel
from colpo.kernels.palette import Words, palette

STATISTICS = ("mean", "median", "mode", "sd", "otsu")
_SPACES = {
    None: ("rgb_r", "rgb_g", "rgb_b"),
    cv2.COLOR_RGB2HSV: ("hsv_h", "hsv_s", "hsv_v"),
    cv2.COLOR_RGB2GRAY: ("grey",),
    cv2.COLOR_RGB2Lab: ("lab_l", "lab_a", "lab_b"),
    cv2.COLOR_RGB2YCrCb: ("ycbcr_y", "ycbcr_cr", "ycbcr_cb"),
}
_KEYS = [
    f"{c}_{statistic}" for space in _SPACES.values() for c in space for statistic in STATISTICS
]
_Counts = NDArray[np.int64]


def colour_features(rgb: Picture, mask: Mask | None = None) -> dict[str, float]:
    """Five statistics of 13 channels on OpenCV's 8-bit scales, keyed like `lab_a_otsu`.

    The SD is the population's, the mode is the lowest of equals, and Otsu's threshold is
    scikit-image's. With no pixel in the mask, all are 0.

    >>> colour_features(np.array([[[10, 0, 0], [30, 0, 0]]], np.uint8))["rgb_r_sd"]
    10.0
    """
    colours, counts = palette(rgb, mask)
    if not len(counts):
        return dict.fromkeys(_KEYS, 0.0)
    histograms, first = np.zeros((13, 256), np.int64), 0
    for code, channels in _SPACES.items():
        _add(histograms[first:], _convert(colours, code).reshape(len(counts), -1), counts)
        first += len(channels)
    return dict(zip(_KEYS, _statistics(histograms).ravel().tolist(), strict=True))


def _convert(colours: Words, code: int | None) -> NDArray[Any]:
    if code == cv2.COLOR_RGB2HSV:
        return _hsv(colours).view(np.uint8)
    rgb = colours.view(np.uint8).reshape(1, -1, 4)
    return rgb if code is None else cv2.cvtColor(rgb, code)


@kernel
def _hsv(colours: Words) -> Words:
    """OpenCV's fixed-point rule. Its own Arm build rounds a colour by its place in the row."""
    out = np.empty_like(colours)
    for i in range(len(colours)):
        colour = colours[i]
        r, g, b = np.int32(colour & 255), np.int32(colour >> 8 & 255), np.int32(colour >> 16)
        value = max(r, g, b)
        span = np.int32(value - min(r, g, b))
        sixths = g - b if value == r else b - r + 2 * span if value == g else r - g + 4 * span
        hue, saturation = _scaled(np.int32(sixths), 30, span), _scaled(span, 255, value)
        out[i] = (hue + 180 if hue < 0 else hue) | saturation << 8 | value << 16
    return out


@kernel
def _scaled(part: np.int32, top: int, whole: np.int32) -> np.int32:
    """top × part / whole, through a ratio of twelve bits."""
    ratio = np.int32(np.float32(4096 * top) / np.float32(max(whole, np.int32(1))) + np.float32(0.5))
    return np.int32(np.int32(part * ratio + 2048) >> 12)


@kernel
def _add(histograms: _Counts, levels: NDArray[Any], counts: Words) -> None:
    """Colours next in order share their levels, so four are taken that lie far apart."""
    quarter, channels = len(counts) // 4, min(levels.shape[1], 3)
    for i in range(quarter):
        for at in (i, i + quarter, i + 2 * quarter, i + 3 * quarter):
            histograms[0, levels[np.uint64(at), 0]] += counts[np.uint64(at)]
            if channels > 1:
                histograms[1, levels[np.uint64(at), 1]] += counts[np.uint64(at)]
                histograms[2, levels[np.uint64(at), 2]] += counts[np.uint64(at)]
    for at in range(4 * quarter, len(counts)):
        for channel in range(channels):
            histograms[channel, levels[at, channel]] += counts[at]


def _statistics(histograms: _Counts) -> NDArray[np.float64]:
    """A row of STATISTICS for each histogram."""
    levels = np.arange(256)
    below, below_total = histograms.cumsum(1), (histograms * levels).cumsum(1)
    n, total = below[:, -1:], below_total[:, -1:]
    median = ((below <= (n - 1) // 2).sum(1) + (below <= n // 2).sum(1)) / 2
    variance = (histograms * (levels - total / n) ** 2 / n).sum(1)
    gap = below_total / np.maximum(below, 1) - (total - below_total) / np.maximum(n - below, 1)
    otsu = np.where(histograms, below * (n - below) * gap**2, -1).argmax(1)
    return np.column_stack([total / n, median, histograms.argmax(1), np.sqrt(variance), otsu])

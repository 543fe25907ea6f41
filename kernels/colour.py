"""Colour statistics in five colour spaces (the Wenzhou paper's 65 features)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_mask, as_rgb, in_parallel, kernel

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
_OUTSIDE = 1 << 24  # the key of a pixel outside the mask
_Counts = NDArray[np.int64]
_SATURATION_SCALE, _HUE_SCALE = (
    np.rint(4096 * top / np.arange(256).clip(1)).astype(np.int64) for top in (255, 30)
)


def colour_features(
    rgb: Picture, mask: Mask | None = None, *, threads: int = 1
) -> dict[str, float]:
    """Five statistics of 13 channels on OpenCV's 8-bit scales, keyed like `lab_a_otsu`.

    The SD is the population's, the mode is the lowest of equals, and Otsu's threshold is
    scikit-image's. With no pixel in the mask, all are 0.

    >>> colour_features(np.array([[[10, 0, 0], [30, 0, 0]]], np.uint8))["rgb_r_sd"]
    10.0
    """
    rgb = as_rgb(rgb)
    inside = None if mask is None else as_mask(mask, rgb).view(np.uint8)
    rows = rgb.reshape(len(rgb), 3 * rgb.shape[1])

    def count(part: int) -> _Counts:
        band = slice(len(rgb) * part // threads, len(rgb) * (part + 1) // threads)
        # Tissue has few colours for its pixels, so count first, and convert each colour once.
        colours, counts = _count_colours(rows[band], None if inside is None else inside[band])
        histograms, first = np.zeros((13, 256), np.int64), 0
        for code, channels in _SPACES.items() if len(counts) else ():
            levels = _convert(colours, code)
            _add(histograms[first:], levels.reshape(-1, len(channels)), counts)
            first += len(channels)
        return histograms

    statistics = _statistics(np.sum(in_parallel(count, range(threads), threads), axis=0))
    return dict(zip(_KEYS, statistics.ravel().tolist(), strict=True))


def _convert(colours: Picture, code: int | None) -> NDArray[Any]:
    if code == cv2.COLOR_RGB2HSV:
        return _hsv(colours, _SATURATION_SCALE, _HUE_SCALE)
    return colours if code is None else cv2.cvtColor(colours[None], code)


@kernel
def _hsv(colours: Picture, saturation_scale: _Counts, hue_scale: _Counts) -> Picture:
    """OpenCV's fixed-point rule. Its own Arm build rounds a colour by its place in the row."""
    out = np.empty_like(colours)
    for i in range(len(colours)):
        r, g, b = np.int64(colours[i, 0]), np.int64(colours[i, 1]), np.int64(colours[i, 2])
        value = max(r, g, b)
        span = value - min(r, g, b)
        hue = g - b if value == r else b - r + 2 * span if value == g else r - g + 4 * span
        hue = (hue * hue_scale[span] + 2048) >> 12
        out[i, 0] = hue + 180 if hue < 0 else hue
        out[i, 1] = (span * saturation_scale[value] + 2048) >> 12
        out[i, 2] = value
    return out


@kernel
def _count_colours(rows: Picture, inside: Picture | None) -> tuple[Picture, NDArray[np.uint32]]:
    """Colours are counted in cubes of 4×4×4, made as they are met, which keeps them in cache."""
    width = rows.shape[1] // 3
    places = np.zeros((_OUTSIDE >> 6) + 1, np.uint32)  # of each cube's counts; 0 until it is met
    cubes = np.empty(min(len(places), len(rows) * width) + 1, np.uint32)
    counts = np.empty(64 * len(cubes), np.uint32)
    keys, made = np.empty(width, np.uint32), 1
    for y in range(len(rows)):
        row = rows[y]
        for x in range(width):
            r, g, b = np.uint32(row[3 * x]), np.uint32(row[3 * x + 1]), np.uint32(row[3 * x + 2])
            high = (r >> 2 << 12) | (g >> 2 << 6) | (b >> 2)
            keys[x] = high << 6 | (r & 3) << 4 | (g & 3) << 2 | (b & 3)
        if inside is not None:
            within = inside[y]
            for x in range(width):
                key = keys[x]
                keys[x] = key if within[x] else np.uint32(_OUTSIDE)
        for x in range(width):
            key = keys[x]
            cube = np.uint32(key >> 6)
            place = places[cube]
            if place == 0:
                place = np.uint32(64 * made)
                places[cube], cubes[made] = place, cube
                for cell in range(64):
                    counts[64 * made + cell] = 0
                made += 1
            counts[np.uint32(place | (key & 63))] += np.uint32(1)
    colours, found = np.empty((64 * made, 3), np.uint8), 0
    for index in range(1, made):
        corner = np.int64(cubes[index])
        for cell in range(64 if corner != _OUTSIDE >> 6 else 0):
            count = counts[64 * index + cell]
            colours[found, 0] = corner >> 12 << 2 | cell >> 4
            colours[found, 1] = (corner >> 6 & 63) << 2 | cell >> 2 & 3
            colours[found, 2] = (corner & 63) << 2 | cell & 3
            counts[found] = count
            found += 1 if count else 0
    return colours[:found], counts[:found]


@kernel
def _add(histograms: _Counts, levels: NDArray[Any], counts: NDArray[np.uint32]) -> None:
    if levels.shape[1] == 1:
        for i in range(len(counts)):
            histograms[0, levels[i, 0]] += counts[i]
        return
    for i in range(len(counts)):
        for channel in range(3):
            histograms[channel, levels[i, channel]] += counts[i]


@kernel
def _statistics(histograms: _Counts) -> NDArray[np.float64]:
    out = np.zeros((len(histograms), 5))
    for channel in range(len(histograms)):
        histogram = histograms[channel]
        n = total = 0.0
        for level in range(256):
            n += histogram[level]
            total += histogram[level] * level
        below = below_total = squares = best = median = 0.0
        mode, otsu = histogram.argmax(), 0
        for level in range(256):
            count = histogram[level]
            if count == 0:
                continue
            otsu = otsu if below else level
            for middle in ((n - 1) // 2, n // 2):
                median += level / 2 if below <= middle < below + count else 0
            below += count
            below_total += count * level
            squares += count * (level - total / n) ** 2
            if below < n:
                gap = below_total / below - (total - below_total) / (n - below)
                between = below * (n - below) * gap**2
                if between > best:
                    best, otsu = between, level
        if n:
            out[channel] = (total / n, median, float(mode), np.sqrt(squares / n), float(otsu))
    return out

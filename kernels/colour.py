"""Colour statistics in five colour spaces (the Wenzhou paper's 65 features)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_mask, as_rgb
from colpo.kernels.running import in_parallel, kernel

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
# Colours are counted in cubes of 4×4×4 bytes, made as they are met. Each is one cache line.
_CUBES = 64**3
_OUTSIDE = 64 * _CUBES  # the key of a pixel outside the mask, in a cube of its own
_Counts, _Words = NDArray[np.int64], NDArray[np.uint32]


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
    rows, inside = rgb.reshape(len(rgb), 3 * rgb.shape[1]), as_mask(mask, rgb)
    places = np.empty((threads, _CUBES + 1), np.uint32)  # of each cube's counts; 0 until it is met
    most = min(_CUBES, inside.size) + 2
    cubes, counts = np.empty((threads, most), np.uint32), np.empty((threads, 64 * most), np.uint8)

    # Tissue has few colours for its pixels, so count first, and convert each colour once.
    def count(part: int) -> tuple[_Words, int]:
        band = slice(len(rgb) * part // threads, len(rgb) * (part + 1) // threads)
        return _count_colours(rows[band], inside[band], places[part], cubes[part], counts[part])

    def convert(part: int) -> _Counts:
        colours, times = _list_colours(places, cubes, counts, np.array(made), carried[part], part)
        histograms, first = np.zeros((13, 256), np.int64), 0
        for code, channels in _SPACES.items() if len(times) else ():
            levels = _convert(colours, code)
            _add(histograms[first:], levels.reshape(len(times), -1), times)
            first += len(channels)
        return histograms

    carried, made = zip(*in_parallel(count, range(threads), threads), strict=True)
    statistics = _statistics(np.sum(in_parallel(convert, range(threads), threads), axis=0))
    return dict(zip(_KEYS, statistics.ravel().tolist(), strict=True))


def _convert(colours: _Words, code: int | None) -> NDArray[Any]:
    if code == cv2.COLOR_RGB2HSV:
        return _hsv(colours).view(np.uint8)
    rgb = colours.view(np.uint8).reshape(1, -1, 4)
    return rgb if code is None else cv2.cvtColor(rgb, code)


@kernel
def _hsv(colours: _Words) -> _Words:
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
def _count_colours(
    rows: Picture, inside: Mask, places: _Words, cubes: _Words, counts: Picture
) -> tuple[_Words, int]:
    """Returns a key for each time that its byte ran over, and the number of cubes made."""
    height, width = inside.shape
    places[:] = 0
    keys, made = np.empty(width, np.uint32), 0
    carried, carries = np.empty(inside.size // 256, np.uint32), 0
    for y in range(height):
        row, within = rows[y], inside[y]
        for x in range(width):
            r, g, b = np.uint32(row[3 * x]), np.uint32(row[3 * x + 1]), np.uint32(row[3 * x + 2])
            cube = r >> 2 << 12 | g >> 2 << 6 | b >> 2
            key = np.uint32(cube << 6 | (r & 3) << 4 | (g & 3) << 2 | b & 3)
            keys[x] = key if within[x] else np.uint32(_OUTSIDE | x & 63)
        for key in keys:
            place = places[np.uint32(key >> 6)]
            if place == 0:
                cubes[made] = key >> 6
                made += 1
                place = places[key >> 6] = np.uint32(64 * made)
                for cell in range(64):
                    counts[64 * made + cell] = 0
            at = np.uint32(place | key & 63)
            counts[at] += np.uint8(1)
            if counts[at] == 0 and key < _OUTSIDE:
                carried[carries] = key
                carries += 1
    return carried[:carries], made


@kernel
def _list_colours(
    places: _Words, cubes: _Words, counts: Picture, made: _Counts, carried: _Words, part: int
) -> tuple[_Words, _Words]:
    """One part of the colours of all the bands, as the bytes R, G, B and 0, with their counts."""
    bands, most = len(made), len(carried) + 64 * sum(made)
    keys, times, total = (
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
        np.empty(64, np.uint32),
    )
    keys[: len(carried)], times[: len(carried)], found = carried, 256, np.uint64(len(carried))
    for band in range(bands):
        for cube in cubes[band, : made[band]]:
            if cube % bands != part or cube == _CUBES or not places[band, cube]:
                continue
            for cell in range(64):
                total[cell] = 0
            for other in range(band, bands):
                place, places[other, cube] = np.uint64(places[other, cube]), 0  # it is listed once
                for cell in range(64 if place else 0):
                    total[cell] += counts[other, place + np.uint64(cell)]
            for cell in range(64):  # a branch here would be guessed wrong too often
                count = total[cell]
                keys[found], times[found] = cube << 6 | cell, count
                found += np.uint64(count != 0)
    for i in range(found):
        key = keys[i]
        r, g = key >> 16 & 252 | key >> 4 & 3, key >> 10 & 252 | key >> 2 & 3
        keys[i] = r | g << 8 | (key >> 4 & 252 | key & 3) << 16
    return keys[:found], times[:found]


@kernel
def _add(histograms: _Counts, levels: NDArray[Any], counts: _Words) -> None:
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
        mode = otsu = 0
        for level in range(256):
            count = histogram[level]
            if count == 0:
                continue
            mode = level if count > histogram[mode] else mode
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

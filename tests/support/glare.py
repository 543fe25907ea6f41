"""`glare_mask`'s rule in OpenCV and NumPy, written for speed."""

from functools import cache

import cv2
import numpy as np

LEVELS = np.arange(256)


def glare_mask(rgb):
    height, width = rgb.shape[:2]
    step = max((min(height, width) + 128) // 256, 1)
    side = 4 * step
    cells = cv2.dilate(_every(rgb, step), _square(4), anchor=(0, 0))
    cells = _every(cells, 4)
    reds, greens, _, _ = cv2.sumElems(cells)
    green = 10 * greens > 13 * reds

    pallor, colour = _pallor(cells, green), _colour(cells, green)
    peak = int(colour.max())
    own = np.maximum(cv2.LUT(pallor, _times(145 if green else 120, 4)), cv2.LUT(colour, _times(90)))
    reach = max(min(own.shape) // 26, 1)
    limits = cv2.dilate(cv2.erode(own, _square(2 * reach + 1)), _square(2 * reach + 3))

    tissue = _every(rgb, 2 * side)
    well_lit = _percentile(_colour(tissue, green), 70 if green else 60)
    patch = max(
        88 * peak // 100,
        125 * _percentile(_pallor(tissue, green), 50) // 100 + 4,
        min((210 if green else 112) * well_lit // 100, (255 if green else peak) - 15),
    )
    limits = limits.clip((70 if green else 50) * peak // 100, min(patch, 255))
    rows = np.repeat(limits, side, 1)[:, :width]
    mask, band = np.empty((height, width), bool), max(100_000 // (side * width), 1)
    for top in range(0, len(rows), band):  # in bands, which stay in the processor's cache
        part = np.s_[top * side : (top + band) * side]
        levels = _pallor(rgb[part], green)
        limit = np.repeat(rows[top : top + band], side, 0)
        np.greater(levels, limit[: len(levels)], out=mask[part])
    return mask


def _every(rgb, step):
    """OpenCV gathers pixels faster than NumPy does."""
    if step == 1:
        return rgb
    return cv2.remap(rgb, _lattice(*rgb.shape[:2], step), None, cv2.INTER_NEAREST)


@cache
def _lattice(height, width, step):
    return np.dstack(np.mgrid[:height:step, :width:step][::-1]).astype(np.int16)


def _pallor(rgb, green):
    if green:
        return cv2.extractChannel(rgb, 1)
    r, g, b = cv2.split(rgb)
    return np.minimum(np.minimum(r, g, out=r), b, out=r)


def _colour(rgb, green):
    if green:
        return cv2.extractChannel(rgb, 1)
    r, g, b = cv2.split(rgb)
    return np.maximum(np.maximum(r, g, out=r), b, out=r)


def _percentile(levels, percent):
    rank = levels.size * percent // 100
    return int(np.partition(levels.ravel(), rank)[rank])


@cache
def _times(percent, plus=0):
    return (percent * LEVELS // 100 + plus).clip(0, 255).astype(np.uint8)


@cache
def _square(side):
    return np.ones((side, side), np.uint8)

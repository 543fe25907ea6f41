"""Cropping and resizing in whole numbers, so that every processor gives the same bytes."""

import cv2
import numpy as np

from colpo.kernels.arrays import Box, Picture, as_rgb
from colpo.kernels.compiling import kernel


def resample(rgb: Picture, width: int, height: int, box: Box | None = None) -> Picture:
    """The part of `rgb` within `box`, at a new size. The crop itself is never copied.

    Shrinking takes the exact mean over the area under each new pixel; enlarging is bilinear.

    >>> resample(np.array([[[0, 0, 0], [10, 20, 30]]], np.uint8), 1, 1)
    array([[[ 5, 10, 15]]], dtype=uint8)
    """
    rgb = as_rgb(rgb)
    rows, columns = rgb.shape[:2]
    x0, y0, x1, y1 = map(int, box or (0, 0, columns, rows))
    if not (0 <= x0 < x1 <= columns and 0 <= y0 < y1 <= rows and width > 0 and height > 0):
        raise ValueError(f"cannot make {width}×{height} from {box} of a {columns}×{rows} picture")
    if x1 - x0 < width or y1 - y0 < height or (x1 - x0, y1 - y0) == (width, height):
        crop = rgb[y0:y1, x0:x1]
        return np.asarray(cv2.resize(crop, (width, height), interpolation=cv2.INTER_LINEAR_EXACT))
    return _shrink(rgb.reshape(rows, -1), x0, y0, x1 - x0, y1 - y0, width, height)


@kernel
def _shrink(
    rows: Picture, x0: int, y0: int, old_width: int, old_height: int, width: int, height: int
) -> Picture:
    # Lengths are counted in 1/width or 1/height of an old pixel, which makes overlaps whole.
    out = np.empty((height, width, 3), np.uint8)
    sums, overlaps = np.zeros(3 * old_width + 3, np.uint32), np.empty(old_height, np.uint32)
    edge_pixel, edge_part = np.divmod(np.arange(1, width + 1) * old_width, width)
    area = old_width * old_height
    for row in range(height):
        top, bottom = row * old_height, (row + 1) * old_height
        spanned = range(top // height, (bottom - 1) // height + 1)
        for y in spanned:  # unless it is read from memory, Arm multiplies by it one lane at a time
            overlaps[y] = min((y + 1) * height, bottom) - max(y * height, top)
        sums[:] = 0
        for y in spanned:
            overlap = overlaps[y]
            samples = rows[y0 + y, 3 * x0 : 3 * (x0 + old_width)]
            for i in range(samples.size):
                sums[i] += overlap * samples[i]
        # A new pixel is the difference between the running totals at its two edges.
        x = np.uint64(0)
        red = green = blue = red_before = green_before = blue_before = np.int64(0)
        for column in range(width):
            while x < np.uint64(3 * edge_pixel[column]):
                red += np.int64(sums[x])
                green += np.int64(sums[x + np.uint64(1)])
                blue += np.int64(sums[x + np.uint64(2)])
                x += np.uint64(3)
            part, at = edge_part[column], 3 * edge_pixel[column]
            red_now = red * width + part * np.int64(sums[at])
            green_now = green * width + part * np.int64(sums[at + 1])
            blue_now = blue * width + part * np.int64(sums[at + 2])
            out[row, column, 0] = (red_now - red_before) / area + 0.5
            out[row, column, 1] = (green_now - green_before) / area + 0.5
            out[row, column, 2] = (blue_now - blue_before) / area + 0.5
            red_before, green_before, blue_before = red_now, green_now, blue_now
    return out

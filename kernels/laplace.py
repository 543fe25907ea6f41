"""Laplacian infill. Each glare spot is relaxed alone; one too wide for that goes to multigrid."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels import multigrid
from colpo.kernels.arrays import Mask, Picture, as_mask, as_rgb, kernel
from colpo.kernels.lanes import relax_pixel

_MAX_SWEEPS = 500
_MAX_PEAK = 2500  # that of a disc 200 pixels across
_MAX_ERROR = 0.45  # grey levels, which leaves room for rounding

# Marks in the `slots` map. A pixel of the spot being solved holds its index instead.
_KNOWN, _WAITING = -1, -2


def infill(rgb: Picture, mask: Mask) -> Picture:
    """A copy of `rgb` in which each masked pixel is the mean of its neighbours.

    That is Laplace's equation on four neighbours (fewer at the border), solved to within one
    grey level. If all is masked there is nothing to fill from, and the copy is unchanged.

    >>> row = np.array([[[0] * 3, [255] * 3, [100] * 3]], np.uint8)
    >>> infill(row, np.array([[False, True, False]]))[0, 1]
    array([50, 50, 50], dtype=uint8)
    """
    rgb = as_rgb(rgb)
    mask = as_mask(mask, rgb)
    filled = rgb.copy()
    masked = np.flatnonzero(mask)
    if 0 < masked.size < mask.size:
        left_over = _relax_spots(filled.reshape(-1, 3), masked, *mask.shape)
        if left_over.size:
            multigrid.fill(filled, left_over)
    return filled


@kernel
def _relax_spots(
    pixels: Picture, masked: NDArray[np.intp], height: int, width: int
) -> NDArray[np.intp]:
    """Fill the spots that settle quickly, and return the pixels of the others."""
    slots = np.full(height * width, _KNOWN, np.int32)
    for pixel in masked:
        slots[pixel] = _WAITING
    spot = np.empty(masked.size, np.intp)
    left_over, left = np.empty(masked.size, np.intp), 0
    for seed in masked:
        if slots[seed] == _WAITING:
            size = _flood(slots, seed, width, spot)
            if not _relax(pixels, slots, spot[:size], width):
                left_over[left : left + size] = spot[:size]
                left += size
    return left_over[:left]


@kernel
def _neighbours(pixel: int, width: int, total: int) -> tuple[int, int, int, int]:
    """West, east, north and south; negative where the picture ends."""
    x = pixel % width
    return (
        pixel - 1 if x > 0 else -1,
        pixel + 1 if x < width - 1 else -1,
        pixel - width,
        pixel + width if pixel + width < total else -1,
    )


@kernel
def _flood(slots: NDArray[np.int32], seed: int, width: int, spot: NDArray[np.intp]) -> int:
    """Number a spot's pixels breadth first, so that pixels next in order are not neighbours."""
    spot[0], slots[seed] = seed, 0
    done, size = 0, 1
    while done < size:
        for other in _neighbours(spot[done], width, slots.size):
            if other >= 0 and slots[other] == _WAITING:
                spot[size], slots[other] = other, size
                size += 1
        done += 1
    return size


@kernel
def _relax(pixels: Picture, slots: NDArray[np.int32], spot: NDArray[np.intp], width: int) -> bool:
    """Successive over-relaxation of one spot. False if it would take too long.

    Beside the three channels, a fourth lane solves the same equations with a source of 1 in each
    pixel. Its peak is the most that the equations can magnify a residual, and so gives both the
    best relaxation factor and a bound on the error.
    """
    size = spot.size
    links = np.full((size, 4), size, np.int32)  # index `size` is a neighbour that stays zero
    share = np.empty(size)
    known = np.zeros((size, 4))
    rim_sum, rim = np.zeros(3), 0
    for i in range(size):
        degree = 0
        for other in _neighbours(spot[i], width, slots.size):
            if other < 0:
                continue
            if slots[other] == _KNOWN:
                rim += 1
                for channel in range(3):
                    known[i, channel] += pixels[other, channel]
                    rim_sum[channel] += pixels[other, channel]
            else:
                links[i, degree] = slots[other]
            degree += 1
        share[i], known[i, 3] = 1 / degree, 1
    peak = 1.5 * (size / rim) ** 2  # a first guess, right for a disc
    if peak > _MAX_PEAK:
        return False
    levels = np.zeros((size + 1, 4))
    for i in range(size):
        for channel in range(3):
            levels[i, channel] = rim_sum[channel] / rim

    for sweep in range(_MAX_SWEEPS):
        omega = 2 / (1 + np.sqrt(0.55 / (peak + 0.45)))  # Young's factor, for a peak of this height
        # A sweep leaves a residual of at most 12 times its largest step.
        limit = _MAX_ERROR / (12 * (peak + 1))
        unsettled = False
        for i in range(size):
            around = links[i, 0], links[i, 1], links[i, 2], links[i, 3]
            unsettled |= relax_pixel(levels, known, i, around, share[i], omega, limit)
        if sweep % 4 == 3 or not unsettled:
            reached = levels[:, 3].max()
            if not unsettled and reached <= peak + 0.5:
                for i in range(size):
                    for channel in range(3):
                        pixels[spot[i], channel] = levels[i, channel] + 0.5
                return True
            peak = max(peak, reached)
    return False

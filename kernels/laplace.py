"""Laplacian infill. Each glare spot is relaxed alone; one too wide for that goes to multigrid."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels import multigrid
from colpo.kernels.arrays import Floats, Mask, Picture, as_mask, as_rgb
from colpo.kernels.compiling import kernel
from colpo.kernels.lanes import relax_pixel

_MAX_SWEEPS = 500
_MAX_PEAK = 2000  # that of a disc 180 pixels across
_MAX_ERROR = 0.49  # grey levels, which leaves room for rounding
_HIDDEN = 1.5e-4  # the most of a residual that float32 can hide
_SOURCE_RESIDUAL = 0.1  # of the fourth lane, which need only be roughly right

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
    links, share, known, rim, start = _equations(pixels, slots, spot, width)
    peak = 1.5 * (spot.size / rim) ** 2  # a first guess, right for a disc
    levels = np.zeros((spot.size + 1, 4), np.float32)
    for sweep in range(_MAX_SWEEPS):
        if peak > _MAX_PEAK:
            break
        # Young's factor for a peak of this height; less at first, to smooth the rough start.
        omega = min(2 / (1 + np.sqrt(0.72 / (peak + 0.72))), 2 - 2 / (2 + sweep))
        for i in range(spot.size):
            around = links[i, 0], links[i, 1], links[i, 2], links[i, 3]
            relax_pixel(levels, known, i, around, share[i], omega, (0.0, 0.0, 0.0, 0.0))
        settled = _settled(levels, known, links, share, peak)
        if settled or sweep % 4 == 3:
            reached = max(levels[:, 3])
            if settled and reached <= peak:
                for i in range(spot.size):
                    for channel in range(3):
                        pixels[spot[i], channel] = levels[i, channel] + start[channel] + 0.5
                return True
            peak = max(peak, 1.02 * reached)
    return False


@kernel
def _equations(
    pixels: Picture, slots: NDArray[np.int32], spot: NDArray[np.intp], width: int
) -> tuple[NDArray[np.uint32], Floats, Floats, int, NDArray[np.int64]]:
    """Each pixel's unknown neighbours, one over its number of neighbours, and the sum of the
    known ones; then the length of the rim, and its mean, from which levels are counted."""
    links = np.full((spot.size, 4), spot.size, np.uint32)  # a neighbour that stays zero
    share, known = np.empty(spot.size, np.float32), np.zeros((spot.size, 4), np.float32)
    start, rim = np.zeros(3, np.int64), 0
    for i in range(spot.size):
        degree = 0
        for other in _neighbours(spot[i], width, slots.size):
            if other < 0:
                continue
            if slots[other] == _KNOWN:
                rim += 1
                known[i, 3] += 1
                for channel in range(3):
                    known[i, channel] += pixels[other, channel]
                    start[channel] += pixels[other, channel]
            else:
                links[i, degree] = slots[other]
            degree += 1
        share[i] = 1 / degree
    start //= rim
    for i in range(spot.size):
        for channel in range(3):
            known[i, channel] -= known[i, 3] * start[channel]
        known[i, 3] = 1
    return links, share, known, rim, start


@kernel
def _settled(
    levels: Floats, known: Floats, links: NDArray[np.uint32], share: Floats, peak: float
) -> bool:
    """A residual is at most four times the step that it calls for."""
    limit = (_MAX_ERROR * (1 - _SOURCE_RESIDUAL) / peak - _HIDDEN) / 4
    limits = limit, limit, limit, _SOURCE_RESIDUAL / 4
    for i in range(len(links)):
        around = links[i, 0], links[i, 1], links[i, 2], links[i, 3]
        if relax_pixel(levels, known, i, around, share[i], 0.0, limits):
            return False
    return True

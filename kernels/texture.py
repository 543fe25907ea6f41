"""Haralick features of grey-level co-occurrence matrices."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_grey, as_mask
from colpo.kernels.compiling import kernel
from colpo.kernels.parallel import in_parallel

PROPERTIES = ("asm", "contrast", "correlation", "dissimilarity", "energy", "homogeneity")

# A symmetric matrix needs one count per unordered pair. It is kept at [difference, lower level],
# so tissue, whose neighbours are alike, touches only the first rows, and those stay in cache.
# Row 255 has one real cell; pairs outside the mask are thrown into its upper half.
_DISCARD = 0xFF80
_MAX_PIXELS = 2**31 - 1
# Neighbours often hit one cell, and would wait for each other. So a block of pairs is counted as
# several streams that lie far apart, at distances that the compiler knows.
_STREAMS, _STREAM = 12, 80
_BLOCK = _STREAMS * _STREAM

_Levels = NDArray[np.uint16]


def haralick(
    grey: Picture,
    distances: Iterable[int] = (1, 5, 10, 15),
    mask: Mask | None = None,
    *,
    threads: int = 1,
) -> dict[str, float]:
    """Six features per distance, keyed like `contrast_d5`, each the mean over four angles.

    With p the symmetric, normalised matrix of 256 levels (Haralick et al., 1973): asm = Σp²,
    energy = √asm, contrast = Σp(i−j)², dissimilarity = Σp|i−j|, homogeneity = Σp/(1+(i−j)²)
    and correlation = Σp(i−μ)(j−μ)/σ².

    Offsets and values are scikit-image's: (rows, columns) of (0, d), (k, k), (d, 0) and (k, −k),
    with k = round(d/√2). A pair counts only if both pixels are in `mask`. A flat region has
    correlation 1. An angle with no pair gives correlation 1, and 0 for the rest.

    >>> haralick(np.array([[0, 4], [0, 4]], np.uint8), distances=[1])["contrast_d1"]
    12.0
    """
    grey, distances = as_grey(grey), list(distances)
    if grey.size > _MAX_PIXELS:
        raise ValueError(f"expected at most {_MAX_PIXELS} pixels, got {grey.size}")
    if any(distance < 1 or distance != int(distance) for distance in distances):
        raise ValueError(f"expected whole distances of at least 1, got {distances}")
    height, width = grey.shape
    pitch = width + min(int(max(distances, default=0)), width)
    levels = np.empty(height * pitch + _BLOCK, np.uint16)  # here, since NumPy asks for huge pages
    _lay_end_to_end(grey, as_mask(mask, grey), pitch, levels)

    def at(offset: tuple[int, int]) -> NDArray[np.float64]:
        down, right = offset
        fits = down < height and abs(right) < width
        return _properties(_count_pairs(levels, down * pitch + right if fits else len(levels)))

    offsets = [offset for distance in distances for offset in _offsets(int(distance))]
    by_angle = np.reshape(in_parallel(at, offsets, threads), (-1, 4, len(PROPERTIES)))
    return {
        f"{name}_d{int(distance)}": mean
        for distance, means in zip(distances, by_angle.mean(1).tolist(), strict=True)
        for name, mean in zip(PROPERTIES, means, strict=True)
    }


def _offsets(distance: int) -> list[tuple[int, int]]:
    diagonal = round(distance / math.sqrt(2))
    return [(0, distance), (diagonal, diagonal), (distance, 0), (diagonal, -diagonal)]


@kernel
def _lay_end_to_end(grey: Picture, mask: Mask, pitch: int, levels: _Levels) -> None:
    """The rows in one line, with gaps that no pair can span. What is outside holds a discard."""
    height, width = grey.shape
    for i in range(len(levels)):
        levels[i] = i | _DISCARD
    for y in range(height):
        row = levels[y * pitch :]
        for x in range(width):
            level, discard = np.uint16(grey[y, x]), row[x]
            row[x] = level if mask[y, x] else discard


@kernel
def _count_pairs(levels: _Levels, step: int) -> NDArray[np.uint32]:
    cells, counts = np.empty(_BLOCK, np.uint16), np.zeros(256 * 256, np.uint32)
    for start in range(0, len(levels) - _BLOCK - step, _BLOCK):
        # Finding the cells vectorises and counting does not, so they are separate loops.
        first, second = levels[start:], levels[start + step :]
        for i in range(_BLOCK):
            low, high = min(first[i], second[i]), max(first[i], second[i])
            cells[i] = max(np.uint16(np.uint16(high - low) << 8 | low), high)  # a discard wins
        for i in range(_STREAM):
            for stream in range(_STREAMS):
                counts[cells[stream * _STREAM + i]] += np.uint32(1)
    counts[_DISCARD:] = 0
    return counts.reshape(256, 256)


@kernel
def _properties(counts: NDArray[np.uint32]) -> NDArray[np.float64]:
    lows, highs = np.zeros(256, np.uint32), np.zeros(512, np.uint32)
    pairs = contrast = dissimilarity = asm = homogeneity = 0.0
    for difference in range(256):
        row, its_highs = counts[difference], highs[difference:]
        n, squares = np.uint32(0), np.uint64(0)
        for low in range(256):
            n = np.uint32(n + row[low])
        if n == 0:
            continue
        for low in range(256):
            count = row[low]
            lows[low] += count
            its_highs[low] += count
            squares += np.uint64(count) * np.uint64(count)
        pairs += n
        contrast += float(n) * difference**2
        dissimilarity += float(n) * difference
        homogeneity += n / (1 + difference**2)
        asm += float(squares) * (1.0 if difference == 0 else 0.5)
    if pairs == 0:
        return np.array([0.0, 0.0, 1.0, 0.0, 0.0, 0.0])
    mean = scatter = 0.0
    for level in range(256):
        mean += float(lows[level] + highs[level]) * level
    for level in range(256):
        scatter += (lows[level] + highs[level]) * (level - mean / (2 * pairs)) ** 2
    asm, correlation = asm / pairs**2, 1 - contrast / scatter if contrast else 1.0
    return np.array(
        [asm, contrast / pairs, correlation, dissimilarity / pairs, asm**0.5, homogeneity / pairs]
    )

"""Haralick features of grey-level co-occurrence matrices."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_grey, as_mask, in_parallel, kernel

PROPERTIES = ("asm", "contrast", "correlation", "dissimilarity", "energy", "homogeneity")

# A symmetric matrix needs one count per unordered pair. It is kept at [difference, lower level],
# so tissue, whose neighbours are alike, touches only the first rows, and those stay in cache.
# Row 255 has one real cell; pairs outside the mask are thrown into its upper half.
_DISCARD = 0xFF80
_MAX_PIXELS = 2**32 - 1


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
    grey = as_grey(grey)
    inside = None if mask is None else as_mask(mask, grey).view(np.uint8)
    if grey.size > _MAX_PIXELS:
        raise ValueError(f"expected at most {_MAX_PIXELS} pixels, got {grey.size}")

    def at(distance: int) -> dict[str, float]:
        if distance < 1 or distance != int(distance):
            raise ValueError(f"expected whole distances of at least 1, got {distance}")
        d, k = int(distance), round(distance / math.sqrt(2))
        counts, total = np.zeros(256 * 256, np.uint32), np.zeros(len(PROPERTIES))
        for down, right in ((0, d), (k, k), (d, 0), (k, -k)):
            _count_pairs(grey, inside, down, right, counts)
            total += _drain(counts.reshape(256, 256))
        return {f"{n}_d{d}": mean for n, mean in zip(PROPERTIES, (total / 4).tolist(), strict=True)}

    return {
        key: value for part in in_parallel(at, distances, threads) for key, value in part.items()
    }


@kernel
def _count_pairs(
    grey: Picture, inside: Picture | None, down: int, right: int, counts: NDArray[np.uint32]
) -> None:
    start, length = max(0, -right), grey.shape[1] - abs(right)
    if length <= 0:
        return
    cells = np.empty(length, np.uint16)
    half = length // 2
    near, far = cells[:half], cells[half:]
    one = np.uint32(1)
    for y in range(grey.shape[0] - down):
        # Finding the cells vectorises and counting does not, so they are separate loops.
        first, second = grey[y, start:], grey[y + down, start + right :]
        for x in range(length):
            low, high = min(first[x], second[x]), max(first[x], second[x])
            cells[x] = (np.uint8(high - low) << 8) | low
        if inside is not None:
            first, second = inside[y, start:], inside[y + down, start + right :]
            for x in range(length):
                cell, discard = cells[x], np.uint16(np.uint16(x) | _DISCARD)
                cells[x] = cell if (first[x] != 0) & (second[x] != 0) else discard
        # Neighbours often hit one cell, and would wait for each other. Distant pixels seldom do.
        for x in range(half):
            counts[near[x]] += one
            counts[far[x]] += one
        if length % 2:
            counts[far[half]] += one


@kernel
def _drain(counts: NDArray[np.uint32]) -> NDArray[np.float64]:
    """The PROPERTIES of one matrix. Leaves its real cells at zero."""
    # Whole-number sums are exact, which a nearly flat region's correlation depends on.
    pairs = level_sum = square_sum = contrast = dissimilarity = np.int64(0)
    asm = homogeneity = np.float64(0)
    for difference in range(256):
        row = counts[difference, : 256 - difference]
        used = np.uint32(0)
        for low in range(row.size):
            used = np.uint32(used | row[low])
        if used == 0:
            continue
        n = lows = low_squares = np.int64(0)
        count_squares = np.uint64(0)
        for low in range(row.size):
            count = np.int64(row[low])
            n += count
            lows += count * low
            low_squares += count * (low * low)
            count_squares += np.uint64(row[low]) * np.uint64(row[low])
            row[low] = 0
        pairs += n
        level_sum += 2 * lows + n * difference
        square_sum += 2 * low_squares + 2 * lows * difference + n * difference**2
        contrast += n * difference**2
        dissimilarity += n * difference
        homogeneity += n / (1 + difference**2)
        asm += float(count_squares) * (1.0 if difference == 0 else 0.5)
    if pairs == 0:
        return np.array([0.0, 0.0, 1.0, 0.0, 0.0, 0.0])
    asm /= float(pairs) ** 2
    centre = (level_sum + pairs) // (2 * pairs)
    about_centre = square_sum - 2 * centre * level_sum + 2 * pairs * centre**2
    scatter = about_centre - float(level_sum - 2 * pairs * centre) ** 2 / (2 * pairs)
    correlation = 1 - contrast / scatter if contrast else 1.0
    return np.array(
        [asm, contrast / pairs, correlation, dissimilarity / pairs, asm**0.5, homogeneity / pairs]
    )

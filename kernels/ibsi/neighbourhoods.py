"""Each pixel against its eight neighbours."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.compiling import kernel
from colpo.kernels.ibsi.zones import Counts, Levels

NAMES = ("ngt_coarseness", "ngt_contrast", "ngt_busyness", "ngt_complexity", "ngt_strength")


@kernel
def count(levels: Levels, top: int) -> tuple[Counts, NDArray[np.float64], Counts, Counts]:
    """By level: pixels; their summed distance from their neighbours' mean; those that have a
    neighbour; and pixels by one more than the number of their equal neighbours."""
    histogram, around = np.zeros(top + 1, np.int64), np.zeros(top + 1, np.int64)
    differences, dependence = np.zeros(top + 1), np.zeros((top + 1, 10), np.int64)
    width = levels.shape[1] - 2
    sums = np.empty((3, width), np.int16)
    total, present, equal = sums[0], sums[1], sums[2]
    for y in range(1, len(levels) - 1):
        own = levels[y, 1:]
        sums[:] = 0
        for down in range(-1, 2):
            for right in range(3):  # the pixel itself is among the nine
                other = levels[y + down, right:]
                for x in range(width):
                    total[x] += max(other[x], 0)
                    present[x] += other[x] >= 0
                    equal[x] += other[x] == own[x]
        for x in range(width):
            level = own[x]
            if level >= 0:
                histogram[level] += 1
                dependence[level, equal[x]] += 1
                if present[x] > 1:
                    around[level] += 1
                    differences[level] += abs(level - (total[x] - level) / (present[x] - 1))
    return histogram, differences, around, dependence


def tone_differences(around: Counts, differences: NDArray[np.float64]) -> NDArray[np.float64]:
    levels, n = np.flatnonzero(around), around.sum()
    if len(levels) < 2 or not differences.any():
        return np.array([1e6, 0, 0, 0, 0])
    p, s, kinds = around[levels] / n, differences[levels], len(levels)
    gaps, either = np.subtract.outer(levels, levels), np.add.outer(p, p)
    spread = np.abs(np.subtract.outer(levels * p, levels * p)).sum()
    return np.array(
        [
            1 / (p @ s),
            p @ gaps**2 @ p / (kinds * (kinds - 1)) * s.sum() / n,
            p @ s / spread if spread else 0,
            (np.abs(gaps) * np.add.outer(p * s, p * s) / either).sum() / n,
            (either * gaps**2).sum() / s.sum(),
        ]
    )

"""How much detail a picture holds, and how much of it is noise."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Floats, Picture, as_grey
from colpo.kernels.compiling import kernel


def curvatures(levels: Floats, margin: int = 1) -> NDArray[np.float64]:
    """The root mean square of the second differences across, down, and along both diagonals.

    Pixels within `margin` of the edge are left out. With none left, all four are 0.

    >>> curvatures(np.array([[0, 1, 0]] * 3, np.float32)).tolist()
    [2.0, 0.0, 2.0, 2.0]
    """
    if levels.dtype != np.float32 or levels.ndim != 2 or margin < 1:
        raise ValueError("expected float32 of shape (rows, columns), and a margin of 1 or more")
    height, width = (side - 2 * margin for side in levels.shape)
    if min(height, width) < 1:
        return np.zeros(4)
    sums = np.zeros((4, width), np.float32)  # by column, so that no sum waits for the last
    _add_squares(np.require(levels, requirements=("C", "W")), margin, sums)
    return np.asarray(np.sqrt(sums.sum(1, np.float64) / (height * width)))


def grain(grey: Picture) -> int:
    """The median response to Immerkær's (1996) noise mask, at every fourth pixel.

    Edges are few, so it measures the noise alone: it is about 4σ.
    """
    counts = np.zeros(8 * 255 + 1, np.int64)
    _count_grain(as_grey(grey), counts)
    return int(np.searchsorted(counts.cumsum(), (counts.sum() + 1) // 2))


@kernel
def _add_squares(levels: Floats, margin: int, sums: Floats) -> None:
    for y in range(margin, len(levels) - margin):
        for direction, (down, right) in enumerate(((0, 1), (1, 0), (1, 1), (1, -1))):
            first, last = levels[y - down][margin - right :], levels[y + down][margin + right :]
            middle, total = levels[y][margin:], sums[direction]
            for x in range(total.size):
                bend = first[x] + last[x] - (middle[x] + middle[x])
                total[x] += bend * bend


@kernel
def _count_grain(grey: Picture, counts: NDArray[np.int64]) -> None:
    for y in range(1, len(grey) - 1, 4):
        for x in range(1, grey.shape[1] - 1, 4):
            response = np.int64(0)
            for row, weight in ((y - 1, 1), (y, -2), (y + 1, 1)):
                ends = np.int64(grey[row, x - 1]) + np.int64(grey[row, x + 1])
                response += weight * (ends - 2 * np.int64(grey[row, x]))
            counts[abs(response)] += 1

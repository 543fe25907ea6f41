"""Clock positions around the cervix's opening."""

import numpy as np

from colpo.kernels.arrays import Picture


def clock_hours(height: int, width: int, centre: tuple[float, float]) -> Picture:
    """The hour, 1 to 12, of each pixel around (x, y). Twelve is straight up, and 30° wide.

    >>> clock_hours(3, 3, (1, 1))[[0, 1, 2, 1], [1, 2, 1, 0]].tolist()
    [12, 3, 6, 9]
    """
    y, x = np.ogrid[:height, :width]
    hours = np.rint(np.arctan2(x - centre[0], centre[1] - y, dtype=np.float32) * (6 / np.pi))
    return np.asarray((hours.astype(np.int8) + 11) % 12 + 1, np.uint8)

"""Places in a picture, as shares of its width and height, and the maps between them."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Picture

Place = tuple[float, float]
Affine = NDArray[np.float64]
"""3×3, acting on (x, y, 1)."""


def carried(matrix: Affine, place: Place) -> Place:
    x, y, _ = matrix @ (*place, 1)
    return float(x), float(y)


def between(onto_one: Affine | None, onto_other: Affine | None) -> Affine | None:
    """From one picture to another, if it is known where a third lies on each."""
    if onto_one is None or onto_other is None:
        return None
    return np.asarray(onto_other @ np.linalg.pinv(onto_one))


def to_pixels(rgb: Picture) -> Affine:
    """A pixel's index names its centre, as in OpenCV.

    >>> carried(to_pixels(np.zeros((2, 4, 3), np.uint8)), (0.125, 0.75))
    (0.0, 1.0)
    """
    return np.array([[rgb.shape[1], 0, -0.5], [0, rgb.shape[0], -0.5], [0, 0, 1]])

"""The array types that kernels take, and the checks that keep compiled code in bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels; x1 and y1 lie just outside."""


def as_rgb(rgb: Picture) -> Picture:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise ValueError(f"expected uint8 of shape (rows, columns, 3), got {_describe(rgb)}")
    return _read_only(rgb)


def as_grey(grey: Picture) -> Picture:
    if grey.dtype != np.uint8 or grey.ndim != 2:
        raise ValueError(f"expected uint8 of shape (rows, columns), got {_describe(grey)}")
    return _read_only(grey)


def as_mask(mask: Mask | Picture | None, picture: Picture) -> Mask:
    """Any non-zero value counts as inside, and with no mask everything does."""
    if mask is None:
        return _read_only(np.ones(picture.shape[:2], np.bool_))
    if mask.shape != picture.shape[:2]:
        raise ValueError(f"expected a mask of shape {picture.shape[:2]}, got {mask.shape}")
    return _read_only(mask.astype(np.bool_, copy=False))


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    # Numba compiles once per memory layout and writability, so give it only one of each.
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _describe(array: NDArray[Any]) -> str:
    return f"{array.dtype} of shape {array.shape}"

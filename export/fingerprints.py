"""Knowing a picture again after it has been saved anew, resized or brightened."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_BITS, _SIDE = 512, 32
_MAX_DIFFERENT_BITS = 50  # a correlation of about 0.95
_BLOCK = 1024


def fingerprint(rgb: Picture) -> bytes:
    """The signs of fixed random projections of its coarse detail: too little to show anyone."""
    levels = resample(rgb, _SIDE, _SIDE)[..., 1].astype(np.float32)
    detail = levels - cv2.GaussianBlur(levels, (0, 0), 1.2)
    # Without this, one hard edge that all of a camera's pictures share would outweigh the tissue.
    detail /= np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 1.5) + 2)
    return np.packbits(_projections() @ detail.ravel() > 0).tobytes()


def alike(these: Sequence[bytes], those: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Index pairs. All are compared, in blocks, which costs far less than reading the pictures."""
    for start in range(0, len(these), _BLOCK):
        block = _signs(these[start : start + _BLOCK])
        for other in range(0, len(those), _BLOCK):
            agreement = block @ _signs(those[other : other + _BLOCK]).T
            for here, there in np.argwhere(agreement >= _BITS - 2 * _MAX_DIFFERENT_BITS).tolist():
                yield start + here, other + there


def _signs(prints: Sequence[bytes]) -> NDArray[np.float32]:
    bits = np.unpackbits(np.frombuffer(b"".join(prints), np.uint8)).reshape(-1, _BITS)
    return bits.astype(np.float32) * 2 - 1


@cache
def _projections() -> NDArray[np.float32]:
    # From a hash, since bundles keep fingerprints and NumPy does not promise its random streams.
    noise = hashlib.shake_128(b"colpo").digest(_BITS * _SIDE**2)
    return np.frombuffer(noise, np.uint8).reshape(_BITS, -1).astype(np.float32) - 127.5

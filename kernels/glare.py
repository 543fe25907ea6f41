"""Finding specular reflections."""

import numpy as np

from colpo.kernels.arrays import Mask, Picture, as_rgb
from colpo.kernels.compiling import kernel


def specular_mask(rgb: Picture, threshold: int = 220) -> Mask:
    """Pixels whose three channels all exceed `threshold` (Skerrett et al., after Das et al.).

    >>> specular_mask(np.array([[[221, 221, 221], [255, 255, 220]]], np.uint8))
    array([[ True, False]])
    """
    rgb = as_rgb(rgb)
    if not 0 <= threshold <= 255:
        raise ValueError(f"expected a threshold from 0 to 255, got {threshold}")
    return _all_above(rgb.reshape(-1), np.uint8(threshold)).reshape(rgb.shape[:2])


@kernel
def _all_above(samples: Picture, threshold: np.uint8) -> Mask:
    mask = np.empty(samples.size // 3, np.bool_)
    for i in range(mask.size):
        mask[i] = min(samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]) > threshold
    return mask

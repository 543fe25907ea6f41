"""An assessment's marks, drawn on its pictures. The screen and `analyse --picture` share them."""

import cv2
import numpy as np

from colpo.device.analysis.models import Floats
from colpo.device.analysis.preprocessing import glare_mask, pixel_box
from colpo.kernels import resample
from colpo.kernels.arrays import Box, Picture

# Neither colour occurs in tissue under either light.
_BOX, _GLARE = (255, 214, 10), (40, 160, 255)


def fitted(rgb: Picture, width: int, height: int) -> Picture:
    """As large as fits, in its own proportions."""
    scale = min(width / rgb.shape[1], height / rgb.shape[0])
    return resample(rgb, max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))


def marked(small: Picture, box: Box | None, size: tuple[int, ...], *, green: bool) -> Picture:
    """A reduced picture with its glare and the box on it. `box` is within a picture of `size`."""
    out = small.copy()
    out[glare_mask(small, green=green)] = _GLARE
    if box:
        x0, y0, x1, y1 = scale_box(box, size, small)
        cv2.rectangle(out, (x0, y0), (x1 - 1, y1 - 1), _BOX, 2)
    return out


def close_up(small: Picture, box: Box | None, size: tuple[int, ...]) -> Picture:
    """The box, with a margin."""
    x0, y0, x1, y1 = scale_box(box, size, small) if box else (0, 0, *small.shape[1::-1])
    margin = (x1 - x0) // 10
    return small[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin]


def scale_box(box: Box, size: tuple[int, ...], small: Picture) -> Box:
    return pixel_box(tuple(edge / size[axis % 2] for axis, edge in enumerate(box)), small)


def heat_map(crop: Picture, activation: Floats) -> Picture:
    """Colour the parts that speak for disease. Weak evidence stays faint."""
    spread = cv2.resize(activation, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    strength = (spread.clip(0) / max(spread.max(), 8))[..., None] ** 2
    return np.asarray(crop + 0.7 * strength * (np.array(_BOX) - crop), np.uint8)

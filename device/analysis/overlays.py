"""An assessment's marks, drawn on its pictures. The screen and `analyse --picture` share them."""

import cv2
import numpy as np

from colpo.device.analysis.models import Floats
from colpo.device.analysis.preprocessing import Crop, move_box
from colpo.kernels import resample
from colpo.kernels.arrays import Box, Picture

# Neither colour occurs in tissue under either light.
_BOX, _GLARE = (255, 214, 10), (40, 160, 255)


def fitted(rgb: Picture, width: int, height: int) -> Picture:
    """As large as fits, in its own proportions."""
    scale = min(width / rgb.shape[1], height / rgb.shape[0])
    return resample(rgb, max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))


def marked(small: Picture, full: Picture, box: Box | None, crop: Crop | None) -> Picture:
    """A reduced picture with the box and the glare on it. `box` is in the pixels of `full`."""
    out = small.copy()
    if box and crop:
        x0, y0, x1, y1 = move_box(box, full, small)
        glare = cv2.resize(crop.glare.view(np.uint8), (x1 - x0, y1 - y0))
        out[y0:y1, x0:x1][glare > 0] = _GLARE
        cv2.rectangle(out, (x0, y0), (x1 - 1, y1 - 1), _BOX, 2)
    return out


def heat_map(crop: Picture, activation: Floats) -> Picture:
    """Colour the parts that speak for disease, on a scale that is the same for every picture."""
    spread = cv2.resize(activation, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    strength = np.tanh(spread.clip(0) / 8)[..., None]
    return np.asarray(crop + 0.7 * strength * (np.array(_BOX) - crop), np.uint8)

"""Where in a crop each kind of feature is high (after the Wenzhou paper). No model is involved."""

import cv2
import numpy as np

from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels.arrays import Picture


def redness(rgb: Picture) -> Picture:
    """a*, which falls where acid whitens."""
    return _coloured(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)[..., 1], 128, 180)


def yellowness(rgb: Picture) -> Picture:
    """b*, which rises where iodine is not taken up."""
    return _coloured(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)[..., 2], 128, 200)


def roughness(rgb: Picture) -> Picture:
    """Haralick's dissimilarity at distance 5, in a window around each pixel."""
    grey = np.pad(to_grey(rgb).astype(np.float32), 5, "reflect")
    here = grey[5:-5, 5:-5]
    change = (np.abs(grey[10:, 5:-5] - here) + np.abs(grey[5:-5, 10:] - here)) / 2
    return _coloured(cv2.GaussianBlur(change, (0, 0), 4), 0, 25)


def _coloured(levels: cv2.typing.MatLike, low: float, high: float) -> Picture:
    """On a fixed scale, from purple to yellow."""
    scaled = np.interp(levels, (low, high), (0, 255)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(scaled, cv2.COLORMAP_VIRIDIS)[..., ::-1])

"""The region that the Pocket's classical method measures."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels.arrays import Mask, Picture


def gabor_region(rgb: Picture) -> Mask:
    """Cluster a crop by brightness and Gabor texture into two, and take the brighter part."""
    grey = cv2.resize(to_grey(rgb), (96, 96), interpolation=cv2.INTER_AREA).astype(np.float32)
    y, x = np.mgrid[:96, :96]
    cervix = np.hypot(x - 47.5, y - 47.5) < 42
    responses = [np.abs(cv2.filter2D(grey, -1, gabor)) for gabor in _gabor_bank()]
    texture = [np.mean(responses[start : start + 4], axis=0) for start in (0, 4)]
    points = np.stack([cv2.GaussianBlur(plane, (0, 0), 2)[cervix] for plane in (grey, *texture)], 1)
    points = (points - points.mean(0)) / (points.std(0) + 1e-6) * np.array([2, 1, 1], np.float32)
    start = (points[:, :1] > np.quantile(points[:, 0], 0.8)).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 15, 0)
    _, labels, centres = cv2.kmeans(points, 2, start, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    chosen = np.zeros((96, 96), np.uint8)
    chosen[cervix] = labels.ravel() == centres[:, 0].argmax()
    return np.asarray(cv2.resize(chosen, rgb.shape[1::-1]) > 0)


@cache
def _gabor_bank() -> list[NDArray[Any]]:
    bank = [
        cv2.getGaborKernel((11, 11), 0.45 * wavelength, angle, wavelength, 0.5, 0)
        for wavelength in (3, 6)
        for angle in np.arange(4) * np.pi / 4
    ]
    return [gabor - gabor.mean() for gabor in bank]

"""A picture as a camera with another exposure or tone curve would give it."""

import cv2
import numpy as np


def exposed(rgb, gain=1.0, gamma=1.0):
    curve = 255 * gain * (np.arange(256) / 255) ** gamma
    return cv2.LUT(rgb, np.rint(curve).clip(0, 255).astype(np.uint8))

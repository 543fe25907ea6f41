"""Where the cervix is, for showing it large. It uses no model, so it may come before her word."""

import cv2
import numpy as np

from colpo.device.analysis.boxes import centre_box, move_box
from colpo.device.analysis.overlays import fitted
from colpo.kernels.arrays import Box, Picture

_SIDE = 192
_SMALLEST = 0.4  # of the picture's shorter side; anything less is a patch of the cervix
_MARGIN = 0.02


def find_cervix(white: Picture) -> Box:
    """The largest bright, round patch in the middle that a shadow parts from the walls.

    Where there is none, the middle of the picture at its whole height.
    """
    small = fitted(white, _SIDE, _SIDE)
    red, (height, width) = cv2.medianBlur(cv2.extractChannel(small, 0), 3), small.shape[:2]
    x0, y0, x1, y1 = centre_box(small, 0.5)
    bright = float(np.quantile(red[y0:y1, x0:x1], 0.75))
    for level in np.arange(0.4, 0.85, 0.05):
        lit = (red > level * bright).view(np.uint8)
        parted = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        for outline in cv2.findContours(parted, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, across, down = cv2.boundingRect(outline)
            central = cv2.pointPolygonTest(outline, (width / 2, height / 2), False) > 0
            filled = cv2.contourArea(outline) / (across * down)  # an ellipse fills 0.79
            round_ = 0.7 < filled < 0.86 and 0.7 < across / down < 1.4
            large = min(across, down) >= _SMALLEST * min(width, height)
            if central and round_ and large and 0 < x < width - across:  # walls reach a side
                pad = round(_MARGIN * down)
                return move_box((x - pad, y - pad, x + across + pad, y + down + pad), small, white)
    return centre_box(white, 1)

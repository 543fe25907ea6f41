"""A lesion's outline, area and clock positions."""

from dataclasses import dataclass

import cv2
import numpy as np

from colpo.device.analysis.whitening import Point, hours_around
from colpo.kernels.arrays import Mask

_MIN_SHARE = 0.003  # of the crop; anything smaller is a speck
_MIN_OF_HOUR = 0.08


@dataclass(frozen=True, eq=False)
class Lesion:
    mask: Mask  # over the crop
    area: float  # as a share of the cervix, taken as the ellipse within its box
    hours: tuple[int, ...]

    @property
    def outlines(self) -> list[list[Point]]:
        mode, method = cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        contours, _ = cv2.findContours(self.mask.view(np.uint8), mode, method)
        corners = ((cv2.approxPolyDP(c, 1, True)[:, 0] + 0.5) / len(self.mask) for c in contours)
        return [[(x, y) for x, y in points.round(3).tolist()] for points in corners]


def describe(mask: Mask, opening: Point) -> Lesion:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    mask = mask & (stats[:, cv2.CC_STAT_AREA] >= _MIN_SHARE * mask.size)[labels.astype(int)]
    counts = np.bincount(hours_around(opening, len(mask))[mask], minlength=13)
    hours = np.flatnonzero(counts > _MIN_OF_HOUR * min(mask.size * np.pi / 48, counts.max()))
    return Lesion(mask, min(float(mask.mean()) * 4 / np.pi, 1), tuple(hours.tolist()))

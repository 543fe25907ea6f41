"""What the acid changed: a map of whitening, and the twelve sectors of Bae et al.

These are measurements. Whitening alone is weak evidence, and is never an outcome.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from colpo.device.analysis import quality, registration
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.preprocessing import Crop, Preprocessing, crop
from colpo.kernels import haralick
from colpo.kernels.arrays import Box, Floats, Mask, Picture

WHITENED = 0.08  # the rise in (G + B) / 2R from which tissue counts as whitened
SECTOR_FEATURES = ("mode_shift", "green_sd", "blue_sd", "a_mean", "saturation_correlation")
_MIN_SECTOR = 40  # pixels
_COLUMNAR_SHARE = 0.03  # of the tissue around the opening; some women show little of it

Point = tuple[float, float]
"""x and y within the crop, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Whitening:
    before: Crop  # laid over the crop after acid
    rise: Floats  # over the crop; 0 outside the region
    region: Mask
    ring: tuple[float, ...]  # the whitened share of each hour, 1 to 12
    sectors: dict[int, tuple[float, ...]]  # SECTOR_FEATURES of each hour that is in view
    paling: float  # the rise in the columnar tissue, which even a healthy cervix shows

    @property
    def share(self) -> float:
        return float((self.rise[self.region] > WHITENED).mean())


def find_opening(rgb: Picture) -> Point:
    """The darkest hollow near the middle of a crop, which is the cervix's opening."""
    red = cv2.resize(cv2.extractChannel(rgb, 0), (96, 96), interpolation=cv2.INTER_AREA)
    hollow = cv2.morphologyEx(red, cv2.MORPH_BLACKHAT, np.ones((15, 15), np.uint8))
    y, x = (np.mgrid[:96, :96] + 0.5) / 96
    weight = (hollow + 1.0) * np.exp(-((np.hypot(x - 0.5, y - 0.5) / 0.3) ** 4))
    weight = np.where(weight > 0.7 * weight.max(), weight, 0)
    return float(np.average(x, weights=weight)), float(np.average(y, weights=weight))


def hours_around(opening: Point, size: int) -> Picture:
    """The hour, 1 to 12, of each pixel of a crop. Twelve is straight up, and 30° wide.

    >>> hours_around((0.5, 0.5), 3)[[0, 1, 2, 1], [1, 2, 1, 0]].tolist()
    [12, 3, 6, 9]
    """
    y, x = np.ogrid[:size, :size]
    right, up = x - (opening[0] * size - 0.5), opening[1] * size - 0.5 - y
    hours = np.rint(np.arctan2(right, up, dtype=np.float32) * (6 / np.pi))
    return np.asarray((hours.astype(np.int8) + 11) % 12 + 1, np.uint8)


def lay_over(
    other: Picture,
    white: Picture,
    box: Box,
    settings: Preprocessing,
    guess: registration.Matrix | None = None,
) -> Crop | None:
    """Another white light picture, as a crop that matches `box` of this one."""
    if not quality.light_matches(other, channel=0):
        return None
    if (matrix := registration.register(other, white, box, guess)) is None:
        return None
    laid = registration.aligned(other, matrix, box, settings.crop_size)
    return crop(laid, centre_box(laid, 1), settings)


def compare(
    before: Crop, after: Crop, opening: Point, *, by_sector: bool = True
) -> Whitening | None:
    """None if too little tissue shows in both."""
    size = len(after.filled)
    y, x = np.ogrid[:size, :size]
    region = _lit(before.filled) & _lit(after.filled)
    region &= np.hypot(x - size / 2, y - size / 2) < 0.48 * size
    # Where red is clipped, more light alone would look paler.
    usable = region & ~before.highlights & ~after.highlights
    usable &= (before.filled[..., 0] < 250) & (after.filled[..., 0] < 250)
    if usable.mean() < 0.15:
        return None
    ratios = [
        rgb[..., 1:] / (rgb[..., :1] + np.float32(1e-3)) for rgb in (before.filled, after.filled)
    ]
    change = (ratios[1] - ratios[0]).mean(2) * usable
    weight = cv2.GaussianBlur(usable.astype(np.float32), (0, 0), size / 100)
    rise = cv2.GaussianBlur(change, (0, 0), size / 100) / weight.clip(0.2)
    cast = np.quantile(rise[usable], 0.25)
    rise -= cast
    rise *= region & (weight > 0.2)

    hours = hours_around(opening, size) * region
    areas = np.bincount(hours.ravel(), minlength=13)[1:]
    ring = np.bincount(hours[rise > WHITENED], minlength=13)[1:] / areas.clip(1)
    saturations = [cv2.cvtColor(c.filled, cv2.COLOR_RGB2HSV)[..., 1] for c in (before, after)]
    paling = np.asarray(cv2.absdiff(saturations[0], saturations[1]), np.uint8)
    redness = cv2.cvtColor(after.filled, cv2.COLOR_RGB2Lab)[..., 1]
    sectors = {}
    for hour in np.flatnonzero(by_sector & (areas >= _MIN_SECTOR)) + 1:
        part = hours == hour
        modes = [[_mode(channel) for channel in ratio[part].T] for ratio in ratios]
        sectors[int(hour)] = (
            float(np.diff(modes, axis=0).mean()),
            *after.filled[part][:, 1:].std(0).tolist(),
            float(redness[part].mean()),
            haralick(paling, [5], part)["correlation_d5"],
        )
    columnar = _columnar(before.filled, usable, opening)
    paled = float(np.median(change[columnar]) - cast) if columnar.any() else 0
    return Whitening(before, rise.astype(np.float32), region, tuple(ring.tolist()), sectors, paled)


def _lit(rgb: Picture) -> Mask:
    """The red channel's top two bit planes (Bae et al.), and more of it in a dim picture."""
    red = rgb[..., 0]
    return red >= int(np.clip(np.median(red[::8, ::8]) / 2, 25, 64))


def _columnar(before: Picture, usable: Mask, opening: Point) -> Mask:
    """The reddest lit tissue around the opening. The canal is redder still, but dark."""
    size = len(before)
    y, x = np.ogrid[:size, :size]
    smooth = cv2.blur(before, (3, 3)).astype(np.float32)
    red = smooth[..., 0]
    near = usable & (np.hypot(x - opening[0] * size, y - opening[1] * size) < 0.2 * size)
    near &= cv2.erode(red, np.ones((3, 3), np.uint8)) > 0.6 * np.median(red[usable])
    if not near.any():
        return near
    pallor = smooth[..., 1:].sum(2) / red.clip(1)
    return np.asarray(near & (pallor <= np.quantile(pallor[near], _COLUMNAR_SHARE)))


def _mode(ratios: Floats) -> float:
    return float(np.bincount(np.rint(50 * ratios.clip(0, 2)).astype(int)).argmax()) / 50

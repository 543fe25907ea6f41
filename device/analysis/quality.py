"""Whether a picture can be judged. No model is needed; docs/performance.md gives the evidence.

Every check takes the region of interest at SIZE×SIZE, so that it means the same on any camera.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.device.analysis.boxes import centre_box, move_box
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.preprocessing import Pair
from colpo.kernels import glare_mask, resample
from colpo.kernels.arrays import Box, Picture

SIZE = 256

_MIN_SHARPNESS = 5.1
_MIN_DEFINITION = 1.05
_FINE, _COARSE, _BROAD = 0.8, 4.0, 6.0  # the scales of detail, in pixels
_MAX_GLARE = 0.15
_MAX_CLIPPED = 0.35
_MAX_SHADOW = 100  # in a hazy picture, even the darkest tenth is above this
_MIN_MEDIAN = {"white": 90, "green": 40, "iodine": 30}
MAX_SHIFT = 0.03  # of the region's side
_MIN_SIMILARITY = 0.3
_LIT = 25  # below this level a pixel has no colour to speak of

# Second differences across, down, and along both diagonals: shake blurs in one direction only.
_CURVATURES = [
    np.array(stencil, np.float32)
    for stencil in (
        [[1, -2, 1]],
        [[1], [-2], [1]],
        [[1, 0, 0], [0, -2, 0], [0, 0, 1]],
        [[0, 0, 1], [0, -2, 0], [1, 0, 0]],
    )
]
_GRAIN = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32)  # Immerkær, 1996
_NOISE_LEAKS = (0.143, 0.143, 0.22, 0.22)  # what a unit of that grain adds to each fine curvature


def region(rgb: Picture, box: Box | None = None) -> Picture:
    return resample(rgb, SIZE, SIZE, box or centre_box(rgb))


def check_pair(pair: Pair, box: Box | None = None, *, iodine: bool = False) -> tuple[Reason, ...]:
    """What is wrong within a box, or else the centre, of a pair of whole pictures."""
    box = box or centre_box(pair.white)
    views = [(pair.white, box)]
    if pair.green is not None:
        views.append((pair.green, move_box(box, pair.white, pair.green)))
    if faults := check_regions(*(region(*view) for view in views), iodine=iodine):
        return faults
    # Enlarged, noise is no longer known for noise. So a small region is also judged as it is.
    small = (rgb[y0:y1, x0:x1] for rgb, (x0, y0, x1, y1) in views if min(x1 - x0, y1 - y0) < SIZE)
    return (Reason.BLURRED,) if any(sharpness(rgb) < _MIN_SHARPNESS for rgb in small) else ()


def check_regions(
    white: Picture, green: Picture | None = None, *, iodine: bool = False
) -> tuple[Reason, ...]:
    faults = [check_region(white, iodine=iodine)]
    if green is not None:
        faults.append(check_region(green, green=True))
        if not any(faults) and moved(white, green):
            faults.append(Reason.MOVED)
    return tuple(dict.fromkeys(fault for fault in faults if fault))


def check_region(rgb: Picture, *, green: bool = False, iodine: bool = False) -> Reason | None:
    """The first thing to put right. A fault in light or exposure spoils the later measures."""
    red_levels, green_levels, blue_levels = planes = rgb[2::4, 2::4].transpose(2, 0, 1).copy()
    brightest = planes.max(0)
    lit = brightest > _LIT
    if lit.mean() < 0.1:
        return Reason.DARK
    if not light_matches(rgb, channel=1 if green else 0):
        return Reason.NOT_GREEN if green else Reason.NOT_WHITE
    if not green and not iodine and (brightest > 80).mean() > 0.1:
        stained = lit & (brightest < 110) & (blue_levels < 0.3 * red_levels)
        mustard = (blue_levels < 0.3 * red_levels) & (green_levels > 0.68 * red_levels)
        if (stained | mustard).mean() > 0.4:
            return Reason.IODINE
    least = _MIN_MEDIAN["green" if green else "iodine" if iodine else "white"]
    if (brightest < least).mean() > 0.5:
        return Reason.DARK
    if (brightest >= 250).mean() > _MAX_CLIPPED or (planes.min(0) < _MAX_SHADOW).mean() < 0.1:
        return Reason.WASHED_OUT
    if glare_mask(rgb).mean() > _MAX_GLARE:
        return Reason.GLARE
    blurred = sharpness(rgb) < _MIN_SHARPNESS or _definition(rgb) < _MIN_DEFINITION
    return Reason.BLURRED if blurred else None


def light_matches(rgb: Picture, channel: int) -> bool:
    """Whether this channel leads. On tissue red does, unless the light is green or blue."""
    step = max(1, len(rgb) // 32)
    red, *others = levels = np.median(rgb[::step, ::step].reshape(-1, 3), axis=0)
    if channel == 0:
        return bool(max(others) <= 1.15 * red + 2)
    return bool(levels[channel] > 1.3 * red and levels[channel] > 0.9 * max(others))


def sharpness(rgb: Picture) -> float:
    """Fine detail over coarse detail, in the worst direction. Contrast does not change it."""
    levels = cv2.extractChannel(rgb, 1).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(levels, (0, 0), scale) for scale in (_FINE, _COARSE))
    # Sensor noise would pass for detail. Edges are few, so the median of the grain is the noise.
    noise = float(np.median(np.abs(cv2.filter2D(levels, -1, _GRAIN)[::4, ::4])))
    return min(
        math.sqrt(max(_curvature(fine, stencil) ** 2 - (leak * noise) ** 2, 0))
        / (_curvature(coarse, stencil) + 0.005)
        for stencil, leak in zip(_CURVATURES, _NOISE_LEAKS, strict=True)
    )


def shift(first: Picture, second: Picture) -> tuple[float, float]:
    """How far the view moved, as a share of its side, and how alike the two are once aligned."""
    before, after = _detail(first), _detail(second)
    margin = len(before) // 8
    patch = before[margin:-margin, margin:-margin]
    _, similarity, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(after, patch, cv2.TM_CCOEFF_NORMED))
    return float(np.hypot(x - margin, y - margin)) / len(before), similarity


def moved(first: Picture, second: Picture) -> bool:
    distance, similarity = shift(first, second)
    return distance > MAX_SHIFT or similarity < _MIN_SIMILARITY


def _definition(rgb: Picture) -> float:
    """The same at scales that no noise reaches. Where blur has left nothing else, `sharpness`
    can take a JPEG's grain for detail."""
    levels = cv2.extractChannel(rgb, 1).astype(np.float32)
    coarse, broad = (cv2.GaussianBlur(levels, (0, 0), scale) for scale in (_COARSE, _BROAD))
    return min(_curvature(coarse, s) / (_curvature(broad, s) + 0.03) for s in _CURVATURES)


def _curvature(
    levels: NDArray[np.float32] | cv2.typing.MatLike, stencil: NDArray[np.float32]
) -> float:
    inner = cv2.filter2D(levels, -1, stencil)[8:-8, 8:-8]
    return float(cv2.norm(inner)) / math.sqrt(max(inner.size, 1))


def _detail(rgb: Picture) -> cv2.typing.MatLike:
    """The green channel, which both lights share, without its shading."""
    levels = cv2.pyrDown(cv2.extractChannel(rgb, 1)).astype(np.float32)
    return levels - cv2.blur(levels, (15, 15))

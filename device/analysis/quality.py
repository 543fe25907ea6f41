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
from colpo.kernels.arrays import Box, Floats, Mask, Picture
from colpo.kernels.detail import curvatures, grain

SIZE = 256

_MIN_SHARPNESS = 5.1
_MIN_DEFINITION = 1.05
_FINE, _COARSE, _BROAD = 0.8, 4.0, 6.0  # the scales of detail, in pixels
_MARGIN = 8
_HALVING_VARIANCE = 1.7  # the blur that halving a picture, and the longer step, have already added
_NOISE_LEAKS = np.array([0.143, 0.143, 0.22, 0.22])  # of a unit of grain into each fine curvature
_MAX_GLARE = 0.15
# Red clips long before tissue is lost to the eye: vessels and whitening show in green.
_MAX_CLIPPED, _MAX_GREEN_CLIPPED = 0.75, 0.15
MAX_SHIFT = 0.03  # of the region's side
_MIN_SIMILARITY = 0.3
_UNMOVED = 0.8  # a similarity that tissue keeps only within a pixel or two

# Only darkness has fixed levels: those that half of the region, and its best lit fiftieth, reach.
_LEAST = {"white": (50, 90), "green": (30, 45), "iodine": (25, 45)}
_LIT = 25  # below this level a pixel has no colour to speak of
# The rest are shares of the region's white, which its highlights give.
_DIMMEST_WHITE = 150  # a lower peak is not a highlight, but tissue
_HAZY, _MAX_SHADOW = 0.45, 100  # in haze, even the darkest tenth is above that share or this level
_STAINED = 0.43  # iodine leaves tissue darker than this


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
    planes = rgb[2::4, 2::4].transpose(2, 0, 1).copy()
    brightest, white = planes.max(0), max(int(rgb.max()), _DIMMEST_WHITE)
    if _share(brightest > _LIT) < 0.1:
        return Reason.DARK
    if not light_matches(rgb, channel=1 if green else 0):
        return Reason.NOT_GREEN if green else Reason.NOT_WHITE
    usual, best = _LEAST["green" if green else "iodine" if iodine else "white"]
    if _share(brightest >= best) < 0.02:
        return Reason.DARK
    if not green and not iodine and _stained(planes, white):
        return Reason.IODINE
    if _share(brightest >= usual) < 0.5:
        return Reason.DARK
    clipped, shadows = planes >= white - 5, planes.min(0) < min(_HAZY * white, _MAX_SHADOW)
    if _share(clipped.max(0)) > _MAX_CLIPPED or _share(shadows) < 0.1:
        return Reason.WASHED_OUT
    if _share(glare_mask(rgb)) > _MAX_GLARE:
        return Reason.GLARE
    if _share(clipped[1]) > _MAX_GREEN_CLIPPED:  # only now, since glare clips it too
        return Reason.WASHED_OUT
    return Reason.BLURRED if _blurred(rgb, white) else None


def light_matches(rgb: Picture, channel: int) -> bool:
    """Whether this channel leads. On tissue red does, unless the light is green or blue."""
    step = max(1, len(rgb) // 32)
    red, *others = levels = np.median(rgb[::step, ::step].reshape(-1, 3), axis=0)
    if channel == 0:
        return bool(max(others) <= 1.15 * red + 2)
    return bool(levels[channel] > 1.3 * red and levels[channel] > 0.9 * max(others))


def sharpness(rgb: Picture) -> float:
    """Fine detail over coarse detail, in the worst direction. Contrast does not change it."""
    grey = np.asarray(cv2.extractChannel(rgb, 1), np.uint8)
    return _sharpness(grey, *_wide_curvatures(grey, _COARSE))


def shift(first: Picture, second: Picture) -> tuple[float, float]:
    """How far the view moved, as a share of its side, and how alike the two are once aligned."""
    return _search(_detail(first), _detail(second))


def moved(first: Picture, second: Picture) -> bool:
    before, after = _detail(first), _detail(second)
    one, other = (_middle(detail) - cv2.mean(_middle(detail))[0] for detail in (before, after))
    if np.vdot(one, other) > _UNMOVED * cv2.norm(one) * cv2.norm(other):
        return False
    distance, similarity = _search(before, after)
    return distance > MAX_SHIFT or similarity < _MIN_SIMILARITY


def _share(mask: Mask) -> float:
    return np.count_nonzero(mask) / max(mask.size, 1)


def _stained(planes: Picture, white: int) -> bool:
    """Mahogany where the iodine is taken up, and mustard where it is not."""
    red, green, blue = planes / np.float32(white)
    brown = (red > _LIT / 255) & (blue < 0.3 * red)
    return _share(brown & ((red < _STAINED) | (green > 0.68 * red))) > 0.4


def _blurred(rgb: Picture, white: int) -> bool:
    grey = np.asarray(cv2.extractChannel(rgb, 1), np.uint8)
    coarse, broad = _wide_curvatures(grey, _COARSE, _BROAD)
    # Where blur has left nothing else, a JPEG's grain can pass for fine detail. So the same is
    # asked at scales that no noise reaches.
    definition = (coarse / (broad + 0.03 * white / 255)).min()
    return bool(definition < _MIN_DEFINITION or _sharpness(grey, coarse) < _MIN_SHARPNESS)


def _sharpness(grey: Picture, coarse: NDArray[np.float64]) -> float:
    """In four directions, since shake blurs in one only. Noise would pass for detail."""
    levels = np.asarray(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _FINE), np.float32)
    fine = curvatures(levels, _MARGIN) ** 2 - (_NOISE_LEAKS * grain(grey)) ** 2
    return float((np.sqrt(fine.clip(0)) / (coarse + 0.005)).min())


def _wide_curvatures(grey: Picture, *scales: float) -> list[NDArray[np.float64]]:
    """Worked at half size, for an eighth of the cost."""
    half = cv2.pyrDown(grey.astype(np.float32))
    left = (math.sqrt(scale**2 - _HALVING_VARIANCE) / 2 for scale in scales)
    smooth = (np.asarray(cv2.GaussianBlur(half, (0, 0), scale), np.float32) for scale in left)
    return [curvatures(levels, _MARGIN // 2) / 4 for levels in smooth]


def _search(before: Floats, after: Floats) -> tuple[float, float]:
    margin = len(before) // 8
    similarities = cv2.matchTemplate(after, _middle(before), cv2.TM_CCOEFF_NORMED)
    _, similarity, _, (x, y) = cv2.minMaxLoc(similarities)
    return float(np.hypot(x - margin, y - margin)) / len(before), similarity


def _middle(detail: Floats) -> Floats:
    margin = len(detail) // 8
    return detail[margin:-margin, margin:-margin]


def _detail(rgb: Picture) -> Floats:
    """The green channel, which both lights share, without its shading."""
    levels = cv2.pyrDown(cv2.extractChannel(rgb, 1)).astype(np.float32)
    return np.asarray(levels - cv2.blur(levels, (15, 15)))

"""From each cell's colours to its whitening, with the light and whatever covered it taken out.

Whitening is the rise in (G + B) / 2R, as it is for stills. Distance, tilt and exposure scale the
three channels alike, so they leave it alone. White balance does not: it is read from the tissue
that whitens least, however small a part of the view that is.
"""

import cv2
import numpy as np

from colpo.kernels.arrays import Floats, Mask

_DARK, _CLIPPED = 45, 250  # levels of red
_LEAST = 0.12  # the share of the view that is taken not to whiten
_UNCHANGED = 0.03  # a rise that is within the noise
_JUMP = 0.06  # a change in pallor between samples that acid cannot make
_FASTEST_RISE, _FASTEST_FADE = 0.03, 0.01  # per second
_SAME_PATTERN = 0.6


def pallor(colours: Floats) -> Floats:
    """NaN where it is too dark to tell, and where red is clipped: more light would look paler."""
    red = colours[..., 0]
    ratio = (colours[..., 1] + colours[..., 2]) / (2 * red.clip(1))
    return np.where((red >= _DARK) & (red < _CLIPPED), ratio, np.float32(np.nan))


def median(values: Floats) -> Floats:
    """Along the first axis, of what is not NaN. Many times faster than `np.nanmedian`."""
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
    return np.asarray((low + high) / 2)


def rises(baseline: Floats, colours: Floats, likeness: Floats, seconds: Floats) -> Floats:
    """A map for each sample, NaN where the tissue was not seen."""
    before, after = pallor(baseline), pallor(colours)
    gains = after / before.clip(0.05)
    rough = after / _quantiles(gains, 0.25)[:, None, None] - before
    covered = _covered(rough, likeness, seconds)
    after[covered] = gains[covered] = np.nan
    rise = after / _quantiles(gains, _LEAST)[:, None, None] - before
    for _ in range(2):
        known = np.isfinite(rise).sum(0)
        lasting = np.where(known > len(rise) / 4, np.nansum(rise, 0) / known.clip(1), np.nan)
        if np.isnan(lasting).all():
            break
        steady = np.abs(lasting - np.nanquantile(lasting, _LEAST)) < _UNCHANGED / 2
        rise = after / _quantiles(gains[:, steady], 0.5)[:, None, None] - before
    return np.asarray(rise, np.float32)


def _quantiles(values: Floats, share: float) -> Floats:
    """Of each sample's known cells; NaN if they are too few."""
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    count = np.isfinite(ordered).sum(1)
    picked = ordered[np.arange(len(ordered)), (share * count).astype(int)]
    return np.where(count >= 30, picked.clip(0.1), np.float32(np.nan))


def _covered(rise: Floats, likeness: Floats, seconds: Floats) -> Mask:
    """Acid whitens by degrees. A swab comes at once, hides the pattern, and leaves at once."""
    covered = np.zeros(rise.shape, np.bool_)
    level, level_s = np.zeros_like(rise[0]), np.zeros_like(rise[0])
    hidden, last = np.zeros(rise.shape[1:], np.bool_), np.zeros_like(rise[0])
    for index, (now, now_s) in enumerate(zip(rise, seconds, strict=True)):
        change, waited_s = now - level, now_s - level_s
        sudden = (change > _JUMP + _FASTEST_RISE * waited_s) | (
            change < -_JUMP - _FASTEST_FADE * waited_s
        )
        left = (np.abs(change) < _JUMP) | ((last - now > 2 * _JUMP) & ~sudden)
        hidden = np.where(np.isnan(now), hidden, np.where(hidden, ~left, sudden))
        hidden &= likeness[index] < _SAME_PATTERN
        covered[index] = cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        clear = np.isfinite(now) & ~covered[index]
        level, level_s = np.where(clear, now, level), np.where(clear, now_s, level_s)
        last = np.where(np.isnan(now), last, now)
    return covered

"""From each cell's colours to its whitening, with the light and whatever covered it taken out.

Whitening is the rise in (G + B) / 2R, as it is for stills. Distance, tilt and exposure scale the
three channels alike, so they leave it alone. White balance and stray light do not: they are read
from the tissue that whitens least, which need be only an eighth of the view.
"""

import cv2
import numpy as np

from colpo.device.analysis.film.film import CELLS
from colpo.device.analysis.film.gaps import bridged, median
from colpo.kernels.arrays import Floats, Mask

DARK = 45  # a level
CLIPPED = 243  # of a cell's mean; noise and compression leave clipped pixels short of 255
_LEAST_RED = 0.96  # of what the light explains; less is a swab or its shadow
_LEAST = 0.12  # the share of the view that is taken not to whiten
_UNCHANGED = 0.015  # a rise that is within the noise
_DOUBTS = np.diag([0.5, 2e-5])  # tissue of even brightness cannot tell a balance from a veil
_FEWEST = 20  # cells, to judge a frame's cast by
_JUMP = 0.06  # a change in pallor between samples that acid cannot make
_FASTEST_RISE, _FASTEST_FADE = 0.03, 0.01  # per second
_SAME_PATTERN = 0.6
_BLOODIED = 0.8  # of a cell's pallor at the baseline

_X, _Y = np.meshgrid(*[np.linspace(-1, 1, CELLS)] * 2)
_SMOOTH = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], -1)
_SPARSE = (np.indices((CELLS, CELLS)) % 2 == 0).all(0)


def rises(
    baseline: Floats, colours: Floats, likeness: Floats, seconds: Floats
) -> tuple[Floats, Floats]:
    """A map for each sample, NaN where the tissue was not seen; and each sample's cast, which is
    the rise that was put down to the camera."""
    before = _pallor(baseline, baseline[..., 0])
    after = _pallor(colours, _reds(baseline[..., 0], colours[..., 0], seconds))
    gains = after / before.clip(0.05)
    # Blood hides the pattern, which a change of light does not. It must not set the balance.
    usual = _quantiles(gains, 0.5)[:, None, None].clip(max=1)
    gains[(gains < _BLOODIED * usual) & (likeness < _SAME_PATTERN)] = np.nan
    rough = after / _quantiles(gains, 0.25)[:, None, None] - before
    gains[_covered(rough, likeness, seconds)] = np.nan
    balance = _quantiles(gains, _LEAST)[:, None, None]
    rise, change = (gains / balance - 1) * before, (gains - 1) * before
    cast = change - rise
    veiled = (1 - before) / colours[..., 0].clip(DARK)  # the rise from one level of grey
    for _ in range(3):
        known = np.isfinite(rise).sum(0)
        lasting = np.where(known > len(rise) / 4, np.nansum(rise, 0) / known.clip(1), np.nan)
        if np.isnan(lasting).all():
            break
        steady = np.abs(lasting - np.nanquantile(lasting, _LEAST)) < _UNCHANGED
        tint, veil = _cast(change, before, veiled, steady)
        cast = tint * before + veil * veiled
        # White balance scales the whitening too, which would move a flat peak by many seconds.
        rise = (change - cast) / (1 + tint).clip(0.5)
    return rise, median(cast.reshape(len(rise), -1).T)


def _cast(change: Floats, before: Floats, veiled: Floats, steady: Mask) -> tuple[Floats, Floats]:
    """Each sample's change of white balance and veil of stray light, by the steady cells."""
    terms = np.stack(np.broadcast_arrays(before[steady], veiled[:, steady]), 1)
    known = np.isfinite(change[:, steady])
    terms, seen = np.nan_to_num(terms), np.nan_to_num(change[:, steady])[..., None]
    weights = known[:, None].astype(np.float32)
    for _ in range(3):
        weighted = terms * weights
        fit = np.linalg.solve(weighted @ terms.mT + _DOUBTS, weighted @ seen)
        weights = (known[:, None] / (1 + ((fit.mT @ terms - seen.mT) / _UNCHANGED) ** 2)).astype(
            "f"
        )
    balance, veil = fit.astype(np.float32).swapaxes(0, 1)[..., None]
    balance[known.sum(1) < _FEWEST] = np.nan
    return balance, veil


def _pallor(colours: Floats, red: Floats) -> Floats:
    ratio = (colours[..., 1] + colours[..., 2]) / (2 * red.clip(1))
    readable = (colours[..., 0] >= DARK) & (colours[..., 1] < CLIPPED)
    return np.where(readable, ratio, np.float32(np.nan))


def _reds(before: Floats, reds: Floats, seconds: Floats) -> Floats:
    """Where red is clipped, more light alone would look paler. There it is taken to have followed
    the light since it was last in range."""
    was_clipped, clipped = before >= CLIPPED, reds >= CLIPPED
    if not (was_clipped.any() or clipped.any()):
        return reds
    lit = before * np.array([_light(before, red) for red in reds])
    own = np.where(clipped | (reds < DARK) | was_clipped, np.nan, reds / lit).clip(_LEAST_RED)
    own = bridged(np.vstack([np.ones_like(own[:1]), own]), np.append(np.float32(0), seconds))[1:]
    since = np.where(clipped, np.maximum(lit * own, reds), reds)
    return np.where(was_clipped, np.where(clipped, lit, np.minimum(lit, reds)), since)


def _light(before: Floats, red: Floats) -> Floats:
    """How much brighter it has grown: a smooth field, fitted where red is in range."""
    sure = (np.minimum(before, red) >= DARK) & (np.maximum(before, red) < CLIPPED) & _SPARSE
    if sure.sum() < _LEAST * _SPARSE.sum():
        return np.full_like(red, np.nan)
    terms, change = _SMOOTH[sure], np.log(red[sure] / before[sure])
    weights = np.ones(len(change))
    for _ in range(3):  # a swab and its shadow are not the light
        weighted = terms.T * weights
        fit = np.linalg.solve(weighted @ terms + 0.03 * np.eye(6), weighted @ change)
        weights = 1 / (1 + ((terms @ fit - change) / 0.03) ** 2)
    return np.asarray(np.exp(_SMOOTH @ fit), np.float32)


def _quantiles(values: Floats, share: float) -> Floats:
    """Of each sample's known cells; NaN if they are too few."""
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    count = np.isfinite(ordered).sum(1)
    picked = ordered[np.arange(len(ordered)), (share * count).astype(int)]
    return np.where(count >= _FEWEST, picked.clip(0.1), np.float32(np.nan))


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

"""From the reel to a film: smooth curves, their peak, and what stood in the way."""

import cv2
import numpy as np

from colpo.device.analysis.film.film import CELLS, Film, Reason
from colpo.device.analysis.film.packing import as_kept
from colpo.device.analysis.film.reel import Reel
from colpo.device.analysis.film.rises import median, rises
from colpo.device.analysis.pictures import decode_picture
from colpo.device.analysis.whitening import WHITENED, Point, find_opening
from colpo.kernels.arrays import Floats

_LATEST_BASELINE_S = 8
_SHORTEST_S = 15
_MIN_TRACKED, _MOSTLY_TRACKED = 0.3, 0.8
_LONGEST_GAP_S = 20
_MIN_SEEN, _MOSTLY_SEEN = 0.3, 0.75  # of the cervix
_MIN_WHITENED = 0.005  # of the cervix; any less has no peak worth the name
_WINDOW_S = 4  # to either side

_Y, _X = (np.mgrid[:CELLS, :CELLS] + 0.5) / CELLS
_CERVIX = np.hypot(_X - 0.5, _Y - 0.5) < 0.48


def develop(reel: Reel, tracked_share: float, ended_s: float) -> Film:
    moments = np.array([seconds for seconds, _ in reel.stills], np.float32)
    stills = tuple(still for _, still in reel.stills)
    opening = _opening(stills[0]) if stills else (0.5, 0.5)

    def unmeasured(reason: Reason) -> Film:
        unknown = np.full((len(moments), CELLS, CELLS), np.nan, np.float32)
        nowhere = np.zeros_like(_CERVIX)
        return Film(moments, unknown, stills, nowhere, opening, tracked_share, None, (reason,))

    if ended_s < _SHORTEST_S:
        return unmeasured(Reason.TOO_SHORT)
    if tracked_share < _MIN_TRACKED:
        return unmeasured(Reason.NOT_TRACKED)
    if reel.baseline[0].seconds > _LATEST_BASELINE_S:
        return unmeasured(Reason.NO_BASELINE)
    if len(reel.samples) < 5 or reel.samples[-1].seconds < _SHORTEST_S:
        return unmeasured(Reason.TOO_SHORT)

    seconds = np.array([sample.seconds for sample in reel.samples], np.float32)
    before = np.array([sample.colours for sample in reel.baseline], np.float32)
    before[before[..., 0] == 0] = np.nan
    rise = rises(
        median(before),
        np.array([sample.colours for sample in reel.samples], np.float32),
        np.array([sample.likeness for sample in reel.samples], np.float32) / 100,
        seconds,
    )
    curves = _curves(rise, seconds, moments)
    region = _CERVIX & np.isfinite(curves[-1])
    if (seen := region.sum() / _CERVIX.sum()) < _MIN_SEEN:
        return unmeasured(Reason.TOO_LITTLE_SEEN)
    curves = as_kept(np.where(region, curves, np.float32(np.nan)))
    whitened = curves.max(0) > WHITENED
    peaks = whitened.sum() >= _MIN_WHITENED * region.sum()
    peak_s = _peak(rise[:, whitened], curves[:, whitened], seconds, moments) if peaks else None
    gap_s = np.diff([0, *seconds, ended_s]).max()
    remarks = {
        Reason.VIEW_LOST: tracked_share < _MOSTLY_TRACKED or gap_s > _LONGEST_GAP_S,
        Reason.PART_UNSEEN: seen < _MOSTLY_SEEN,
        Reason.PEAK_UNSEEN: peaks and peak_s is None,
    }
    reasons = tuple(reason for reason, holds in remarks.items() if holds)
    return Film(moments, curves, stills, region, opening, tracked_share, peak_s, reasons)


def _opening(still: bytes) -> Point:
    """The middle, unless there is a real hollow."""
    rgb = decode_picture(still, "the film")
    x, y = find_opening(rgb)
    red = cv2.resize(rgb[..., 0], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    reach = np.hypot(_X - x, _Y - y)
    hollow = red[reach < 0.03].min() < 0.6 * np.quantile(red[(reach > 0.1) & (reach < 0.15)], 0.1)
    return (x, y) if hollow else (0.5, 0.5)


def _curves(rise: Floats, seconds: Floats, moments: Floats) -> Floats:
    """Each cell's rise at each moment; NaN throughout for a cell that was seldom seen."""
    curves = np.zeros((len(moments), CELLS, CELLS), np.float32)
    for index, moment in enumerate(moments[1:], 1):
        away = np.abs(seconds - moment)
        near = rise[away <= max(_WINDOW_S, np.sort(away)[2])]
        enough = np.isfinite(near).sum(0) >= max(len(near) / 3, 2)
        curves[index] = np.where(enough, median(near), np.nan)
    often = np.isfinite(curves[1:]).mean(0) >= 0.5
    curves = _bridged(curves, moments.clip(0))
    # Specks of glare leave pinholes, which their surroundings fill.
    known = often.astype(np.float32)
    cover = cv2.GaussianBlur(known, (0, 0), 1.2)
    for curve in curves:
        around = cv2.GaussianBlur(curve * known, (0, 0), 1.2) / cover.clip(1e-3)
        curve[:] = cv2.medianBlur(np.where(often, curve, around), 3)
    return np.where(often | (cover > 0.3), curves, np.float32(np.nan))


def _bridged(curves: Floats, moments: Floats) -> Floats:
    """A straight line across each gap, and a level one after the last that is known."""
    known, index = np.isfinite(curves), np.arange(len(curves))[:, None, None]
    left = np.maximum.accumulate(np.where(known, index, 0), 0)
    right = np.minimum.accumulate(np.where(known, index, len(curves))[::-1], 0)[::-1]
    right = np.where(right == len(curves), left, right)
    low, high = (np.take_along_axis(curves, side, 0) for side in (left, right))
    along = (moments[index] - moments[left]) / (moments[right] - moments[left]).clip(1e-3)
    return np.asarray(low + (high - low) * along)


def _peak(rise: Floats, curves: Floats, seconds: Floats, moments: Floats) -> float | None:
    """Of cells' rises taken together. None if it fell in a gap, or had not come by the end."""
    strength, known = curves.max(0), np.isfinite(rise)
    shown = known.mean(1) > 0.5
    if shown.sum() < 5:
        return None
    seconds = seconds[shown]
    level = np.nansum(rise[shown], 1) / (known[shown] @ strength)
    times = np.arange(seconds[0], seconds[-1], 0.5)
    level = np.interp(times, seconds, level).astype(np.float32)
    smooth = cv2.GaussianBlur(level[None], (0, 0), 6, borderType=cv2.BORDER_REPLICATE)[0]
    top = smooth.max()
    if smooth[-1] > 0.97 * top:  # it has not faded: the peak is where it levelled off
        peak_s = times[(smooth > 0.98 * top).argmax()]
        if peak_s > seconds[-1] - 5:
            return None
    else:
        peak_s = np.average(times, weights=(smooth - 0.98 * top).clip(0))
    after = np.searchsorted(seconds, peak_s).clip(1)
    unseen = seconds[after] - seconds[after - 1] > _LONGEST_GAP_S or peak_s < seconds[0] + 2
    return None if unseen else round(float(peak_s), 1)

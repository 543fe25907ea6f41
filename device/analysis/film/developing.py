"""From the reel to a film: smooth curves, their peak, and what stood in the way."""

import cv2
import numpy as np

from colpo.device.analysis.film.film import CELLS, Film, Reason
from colpo.device.analysis.film.gaps import bridged, median
from colpo.device.analysis.film.packing import as_kept
from colpo.device.analysis.film.reel import LATEST_BASELINE_S, Reel
from colpo.device.analysis.film.rises import CLIPPED, DARK, rises
from colpo.device.analysis.pictures import decode_picture
from colpo.device.analysis.whitening import WHITENED, Point, find_opening
from colpo.kernels import resample
from colpo.kernels.arrays import Floats, Picture

_SHORTEST_S = 15
_MIN_TRACKED, _MOSTLY_TRACKED = 0.3, 0.8
_LONGEST_GAP_S = 20
_MIN_SEEN, _MOSTLY_SEEN = 0.3, 0.88  # of the cervix
_MIN_WHITENED = 0.01  # of the cervix; any less has no peak worth the name
_TOP = 0.985  # of a curve's height; the top is too flat for its highest point to mean much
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
    if reel.baseline[0].seconds > LATEST_BASELINE_S:
        return unmeasured(Reason.NO_BASELINE)
    if len(reel.samples) < 5 or reel.samples[-1].seconds < _SHORTEST_S:
        return unmeasured(Reason.TOO_SHORT)

    seconds = np.array([sample.seconds for sample in reel.samples], np.float32)
    before = np.array([sample.colours for sample in reel.baseline], np.float32)
    before[before[..., 0] == 0] = np.nan
    baseline = median(before)
    colours = np.array([sample.colours for sample in reel.samples], np.float32)
    likeness = np.array([sample.likeness for sample in reel.samples], np.float32)
    likeness /= 100
    rise, casts = rises(baseline, colours, likeness, seconds)
    curves = _curves(rise, seconds, moments)
    # What is much redder ever after was covered at the baseline, or has bled.
    region = _CERVIX & (np.median(curves, 0) > -WHITENED)
    if region.sum() < _MIN_SEEN * _CERVIX.sum():
        return unmeasured(Reason.TOO_LITTLE_SEEN)
    lit = _CERVIX & (_reds(stills[0]) >= DARK)
    curves = as_kept(np.where(region, curves, np.float32(np.nan)))
    whitened, peak_s = curves.max(0) > WHITENED, None
    if peaks := whitened.sum() >= _MIN_WHITENED * region.sum():
        exact = whitened & ((colours[..., 0] >= CLIPPED).mean(0) < 0.05)
        exact &= np.isfinite(rise).mean(0) > _MOSTLY_SEEN
        timed = exact if exact.sum() >= whitened.sum() / 10 else whitened
        peak_s = _peak(rise[:, timed], curves[:, timed].max(0), seconds)
    gap_s = np.diff([0, *seconds, ended_s]).max()
    remarks = {
        Reason.VIEW_LOST: tracked_share < _MOSTLY_TRACKED or gap_s > _LONGEST_GAP_S,
        Reason.PART_UNSEEN: region.sum() < max(_MOSTLY_SEEN * lit.sum(), _CERVIX.sum() / 2),
        Reason.ALL_PALED: (casts > WHITENED).mean() > 0.2,
        Reason.PEAK_UNSEEN: peaks and peak_s is None,
    }
    reasons = tuple(reason for reason, holds in remarks.items() if holds)
    return Film(moments, curves, stills, region, opening, tracked_share, peak_s, reasons)


def _opening(still: bytes) -> Point:
    """The middle, unless there is a real hollow, with lit tissue all round it."""
    (x, y), red = find_opening(decode_picture(still, "the film")), _reds(still)
    reach = np.hypot(_X - x, _Y - y)
    rim = np.quantile(red[(reach > 0.12) & (reach < 0.17)], 0.02)
    hollow = rim >= DARK and red[reach < 0.03].min() < 0.6 * rim
    return (x, y) if hollow else (0.5, 0.5)


def _reds(still: bytes) -> Picture:
    return resample(decode_picture(still, "the film"), CELLS, CELLS)[..., 0]


def _curves(rise: Floats, seconds: Floats, moments: Floats) -> Floats:
    """Each cell's rise at each moment; NaN throughout for a cell that was seldom seen."""
    curves = np.zeros((len(moments), CELLS, CELLS), np.float32)
    # A window that reached only forwards would make the start of the rise look faster.
    rise, seconds = np.vstack([curves[:1], rise]), np.append(moments[0].clip(0), seconds)
    for index, moment in enumerate(moments[1:], 1):
        away = np.abs(seconds - moment)
        near = rise[away <= max(min(_WINDOW_S, away[0]), np.sort(away)[2])]
        enough = np.isfinite(near).sum(0) >= max(len(near) / 3, 2)
        curves[index] = np.where(enough, median(near), np.nan)
    often = np.isfinite(curves[1:]).mean(0) >= 0.5
    curves = bridged(curves, moments.clip(0))
    # Specks of glare leave pinholes, which their surroundings fill.
    known = often.astype(np.float32)
    cover = cv2.GaussianBlur(known, (0, 0), 1.2)
    for curve in curves:
        around = cv2.GaussianBlur(curve * known, (0, 0), 1.2) / cover.clip(1e-3)
        curve[:] = cv2.medianBlur(np.where(often, curve, around), 3)
    return np.where(often | (cover > 0.3), curves, np.float32(np.nan))


def _peak(rise: Floats, strength: Floats, seconds: Floats) -> float | None:
    """Of cells' rises taken together. None if it fell in a gap, or had not come by the end."""
    shown = np.isfinite(rise).mean(1) > 0.5
    if shown.sum() < 5:
        return None
    seconds = seconds[shown]
    level = median((rise[shown] / strength).T)
    times = np.arange(seconds[0], seconds[-1], 0.5)
    level = np.interp(times, seconds, level).astype(np.float32)
    smooth = cv2.GaussianBlur(level[None], (0, 0), 6, borderType=cv2.BORDER_REPLICATE)[0]
    above = (smooth - _TOP * smooth.max()).clip(0)
    if not above.any():
        return None
    peak_s = np.average(times, weights=above)
    if above[-1]:  # it has not faded: the peak is where it levelled off
        nearly_s, topped_s = (times[(smooth > x * smooth.max()).argmax()] for x in (0.95, _TOP))
        if topped_s > seconds[-1] - 5:
            return None
        peak_s = min(peak_s, 2 * topped_s - nearly_s)
    after = np.searchsorted(seconds, peak_s).clip(1)
    unseen = seconds[after] - seconds[after - 1] > _LONGEST_GAP_S or peak_s < seconds[0] + 2
    return None if unseen else round(float(peak_s), 1)

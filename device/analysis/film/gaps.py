"""Maps over time, with NaN wherever a cell was not seen."""

import numpy as np

from colpo.kernels.arrays import Floats


def median(values: Floats) -> Floats:
    """Along the first axis, of what is not NaN. Many times faster than `np.nanmedian`."""
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
    return np.asarray((low + high) / 2)


def bridged(curves: Floats, moments: Floats) -> Floats:
    """A straight line across each gap, and a level one after the last. The first must be known."""
    known, index = np.isfinite(curves), np.arange(len(curves))[:, None, None]
    left = np.maximum.accumulate(np.where(known, index, 0), 0)
    right = np.minimum.accumulate(np.where(known, index, len(curves))[::-1], 0)[::-1]
    right = np.where(right == len(curves), left, right)
    low, high = (np.take_along_axis(curves, side, 0) for side in (left, right))
    along = (moments[index] - moments[left]) / (moments[right] - moments[left]).clip(1e-3)
    return np.asarray(low + (high - low) * along)

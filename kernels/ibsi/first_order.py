"""Statistics of the levels themselves, from their histogram."""

import numpy as np
from numpy.typing import NDArray


def features(histogram: NDArray[np.int64]) -> dict[str, float]:
    n, levels = int(histogram.sum()), np.arange(len(histogram))
    p, present = histogram / n, np.flatnonzero(histogram)
    mean = p @ levels
    variance, third, fourth = (p @ (levels - mean) ** power for power in (2, 3, 4))
    places = np.array([0.1, 0.25, 0.5, 0.75, 0.9]) * (n - 1)
    below, above = np.searchsorted(histogram.cumsum(), [np.floor(places), np.ceil(places)], "right")
    p10, p25, median, p75, p90 = below + (above - below) * (places % 1)
    middle = histogram * ((p10 <= levels) & (levels <= p90))
    middle = middle / max(middle.sum(), 1)
    shared = {
        "mean": mean,
        "var": variance,
        "skew": third / variance**1.5 if variance else 0,
        "kurt": fourth / variance**2 - 3 if variance else 0,
        "median": median,
        "min": present[0],
        "p10": p10,
        "p90": p90,
        "max": present[-1],
        "iqr": p75 - p25,
        "range": present[-1] - present[0],
        "mad": p @ np.abs(levels - mean),
        "rmad": middle @ np.abs(levels - middle @ levels),
        "medad": p @ np.abs(levels - median),
        "cov": variance**0.5 / mean if mean else 0,
        "qcod": (p75 - p25) / (p75 + p25) if p75 else 0,
    }
    first = min(present[0], 1)
    slopes = np.array(np.gradient(histogram[first:]) if len(histogram) - first > 1 else [0])
    found = {
        f"{family}_{name}": value for family in ("stat", "ih") for name, value in shared.items()
    }
    found |= {
        "stat_energy": histogram @ levels**2,
        "stat_rms": (p @ levels**2) ** 0.5,
        "ih_mode": histogram.argmax(),
        "ih_entropy": -p[present] @ np.log2(p[present]),
        "ih_uniformity": p @ p,
        "ih_max_grad": slopes.max(),
        "ih_max_grad_g": first + slopes.argmax(),
        "ih_min_grad": slopes.min(),
        "ih_min_grad_g": first + slopes.argmin(),
    }
    return {name: float(value) for name, value in found.items()}

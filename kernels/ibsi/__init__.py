"""Radiomic features, as the Image Biomarker Standardisation Initiative defines and names them."""

import numpy as np

from colpo.kernels.arrays import Mask, Picture, as_grey, as_mask
from colpo.kernels.ibsi import cooccurrence, first_order, neighbourhoods, zones

_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))


def radiomics(grey: Picture, mask: Mask) -> dict[str, float]:
    """First order, co-occurrence, run length, size zone, dependence and NGTDM, of one slice.

    Levels are used as they are, and should start at 1; where a formula divides by a level, 0
    counts as 1. Directional features are the mean over the four directions at distance 1. What a
    flat region or a single pixel leaves undefined is 0, but correlation is then 1, and coarseness
    a million. An empty mask raises ValueError.

    >>> radiomics(np.array([[1, 1, 2]], np.uint8), np.ones((1, 3), bool))["szm_lze"]
    2.5
    """
    grey = as_grey(grey)
    mask = as_mask(mask, grey)
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not rows.size:
        raise ValueError("expected a mask with at least one pixel")
    window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # A border and everything outside the mask are -1, so that no loop needs to check its bounds.
    levels = np.full((rows[-1] - rows[0] + 3, columns[-1] - columns[0] + 3), -1, np.int16)
    np.copyto(levels[1:-1, 1:-1], grey[window], where=mask[window])
    top = int(levels.max())

    histogram, differences, around, dependence = neighbourhoods.count(levels, top)
    pixels = int(histogram.sum())
    pairs, runs = [], []
    for down, right in _DIRECTIONS:
        pair_counts, run_counts = zones.count_along(levels, top, down, right)
        runs.append(zones.emphases(*zones.entries(run_counts), pixels))
        if pair_counts.any():
            pairs.append(cooccurrence.features(pair_counts))
    families = (
        (cooccurrence.NAMES, np.mean(pairs or [cooccurrence.of_one_level(top)], axis=0)),
        (zones.RUN_NAMES, np.mean(runs, axis=0)[:-1]),
        (zones.ZONE_NAMES, zones.emphases(*zones.find_zones(levels), pixels)[:-1]),
        (zones.DEPENDENCE_NAMES, zones.emphases(*zones.entries(dependence), pixels)),
        (neighbourhoods.NAMES, neighbourhoods.tone_differences(around, differences)),
    )
    features = first_order.features(histogram)
    for names, values in families:
        features.update(zip(names, values.tolist(), strict=True))
    return features

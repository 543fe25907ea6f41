"""How well a detector and a classifier do, and where to cut the scores."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from colpo.device.analysis.models import overlap, probability

_SENSITIVITY_ABOVE_LOW = 0.98


def average_precision(confidences: ArrayLike, boxes: ArrayLike, truths: ArrayLike) -> float:
    """At IoU 0.5, with one true box and one detection in each picture."""
    hits = overlap(np.asarray(boxes), np.asarray(truths)) >= 0.5
    # scikit-learn's recall is over the hits; a detector's is over all the true boxes.
    return float(average_precision_score(hits, confidences) * hits.mean()) if hits.any() else 0.0


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    return float(roc_auc_score(positive, scores))


def lower_bound(successes: int, trials: int) -> float:
    """Of the exact 95% interval for a share (Clopper and Pearson)."""
    return float(binomtest(successes, trials).proportion_ci().low) if trials else 0.0


def cut_offs(positive: Sequence[bool], scores: Sequence[float]) -> tuple[float, float]:
    """The score below which a result is low, and the one from which it is high.

    High starts at Youden's point. Low ends one unit of log odds below that, or lower still if
    more than 2% of the positives would be called low.
    """
    false_rate, true_rate, cuts = roc_curve(positive, scores, drop_intermediate=False)
    best = 1 + int(np.argmax((true_rate - false_rate)[1:]))
    high = min(max(float(cuts[best : best + 2].mean()), 1e-6), 1 - 1e-6)
    sensitive = float(cuts[np.argmax(true_rate >= _SENSITIVITY_ABOVE_LOW)])
    return min(sensitive, probability(math.log(high / (1 - high)) - 1)), high

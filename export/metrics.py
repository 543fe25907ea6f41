"""How well a model does, with intervals that treat a patient's visits as one piece of evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import beta, t
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from colpo.device.analysis.boxes import overlap
from colpo.device.analysis.bundle import Thresholds
from colpo.device.analysis.models import log_odds, probability
from colpo.export.recipe import CutOffs
from colpo.kernels.arrays import Floats, Mask

_RESAMPLES = 1000
_FEWEST = 5  # patients in a class: resampling would flatter fewer


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "–" if np.isnan(self.value) else "{:.3f} ({:.3f} to {:.3f})".format(*self)


UNKNOWN = Estimate(np.nan, 0, 1)


def average_precision(confidences: ArrayLike, boxes: ArrayLike, truths: ArrayLike) -> float:
    """At IoU 0.5, with one true box and one detection in each picture."""
    hits = overlap(np.asarray(boxes), np.asarray(truths)) >= 0.5
    # scikit-learn's recall is over the hits; a detector's is over all the true boxes.
    return float(average_precision_score(hits, confidences) * hits.mean()) if hits.any() else 0.0


def dice(found: ArrayLike, truth: ArrayLike) -> float:
    total = np.count_nonzero(found) + np.count_nonzero(truth)
    return float(2 * np.count_nonzero(np.logical_and(found, truth)) / total) if total else 1.0


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    return float(roc_auc_score(positive, scores))


def auc_interval(
    positive: Sequence[bool], scores: Sequence[float], patients: Sequence[str]
) -> Estimate:
    """By resampling patients. That finds no doubt in a perfect result, so the interval always
    takes in the AUC at which 2.5% of such trials could rank every pair rightly."""
    if len(set(positive)) < 2:
        return UNKNOWN
    sick, (_, who) = np.array(positive), np.unique(patients, return_inverse=True)
    if (pairs := _pairs(sick, who)) < _FEWEST:
        return Estimate(auc(positive, scores), 0, 1)
    low, high = np.quantile(_resampled(sick, scores, who), [0.025, 0.975]).tolist()
    at_best = 0.025 ** (1 / pairs)
    return Estimate(auc(positive, scores), min(low, at_best), max(high, 1 - at_best))


def auc_gain(
    positive: Sequence[bool],
    before: Sequence[Sequence[float]],
    after: Sequence[Sequence[float]],
    patients: Sequence[str],
) -> Estimate:
    """From one recipe's mean AUC to another's. Each has a row of scores for each training seed.

    The interval allows for other patients, by resampling them for all rows alike; and for other
    seeds, by their spread (Satterthwaite, 1946). One seed tells nothing of that spread.
    """
    if len(set(positive)) < 2:
        return Estimate(np.nan, -1, 1)
    sick, (_, who) = np.array(positive), np.unique(patients, return_inverse=True)
    areas = [np.array([auc(sick, row) for row in rows]) for rows in (before, after)]
    gain = float(areas[1].mean() - areas[0].mean())
    if _pairs(sick, who) < _FEWEST:
        return Estimate(gain, -1, 1)
    old, new = (np.mean([_resampled(sick, row, who) for row in r], 0) for r in (before, after))
    parts = [(float(np.var(new - old)), int(who.max()))]  # variances, with their degrees of freedom
    parts += [(each.var(ddof=1) / len(each), len(each) - 1) for each in areas if len(each) > 1]
    if not (variance := sum(part for part, _ in parts)):  # as when both are perfect
        return Estimate(gain, -1, 1)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    reach = float(t.ppf(0.975, freedom) * variance**0.5)
    return Estimate(gain, max(gain - reach, -1), min(gain + reach, 1))


def _pairs(sick: Mask, who: NDArray[np.intp]) -> int:
    """Of a positive patient and a negative one, with none used twice."""
    return min(len(set(who[sick])), len(set(who[~sick])))


def _resampled(sick: Mask, scores: Sequence[float], who: NDArray[np.intp]) -> list[float]:
    """AUCs. The draws depend on the patients alone, so those of two models pair up."""
    _, ranks = np.unique(scores, return_inverse=True)
    rng, count, areas = np.random.default_rng(0), int(who.max()) + 1, []
    for _ in range(_RESAMPLES):
        weights = np.bincount(rng.integers(count, size=count), minlength=count)[who]
        cases, controls = (np.bincount(ranks, weights * side) for side in (sick, ~sick))
        if pairs := cases.sum() * controls.sum():
            areas.append(cases @ (controls.cumsum() - controls / 2) / pairs)
    return areas


def share(hits: Sequence[bool], patients: Sequence[str]) -> Estimate:
    """Clopper and Pearson's interval, on the sample size that repeat visits leave (Korn and
    Graubard, 1998). Unlike resampling, it stays honest at 0% and 100%."""
    if not len(hits):
        return UNKNOWN
    _, who = np.unique(patients, return_inverse=True)
    p = float(np.mean(hits))
    variance = float((np.bincount(who, np.array(hits) - p) ** 2).sum()) / len(hits) ** 2
    n = min(p * (1 - p) / variance, len(hits)) if variance > 1e-12 else int(who.max()) + 1
    low = beta.ppf(0.025, n * p, n * (1 - p) + 1) if p else 0
    high = beta.ppf(0.975, n * p + 1, n * (1 - p)) if p < 1 else 1
    return Estimate(p, float(low), float(high))


def cut_offs(positive: Sequence[bool], scores: Sequence[float], plan: CutOffs) -> Thresholds:
    """High starts at Youden's point, or at a stated sensitivity. Low ends one unit of log odds
    below that, or lower still if too many positives would be called low."""
    false_rate, true_rate, cuts = roc_curve(positive, scores, drop_intermediate=False)
    best = 1 + int(np.argmax((true_rate - false_rate)[1:]))
    if plan.high_sensitivity:
        best = int(np.argmax(true_rate >= plan.high_sensitivity))
    high = float(cuts[best : best + 2].mean())
    sensitive = float(cuts[np.argmax(true_rate >= plan.low_sensitivity)])
    unseen = _below_the_unseen(np.array(scores)[np.array(positive, bool)], plan.low_sensitivity)
    low = min(sensitive, unseen, probability(log_odds(high) - 1), high)
    if plan.low_specificity:  # where the classes lie far apart, low need not be given the gap
        negatives = np.array(scores)[~np.array(positive)]
        low = min(low, float(np.quantile(negatives, plan.low_specificity)) or low)
    return Thresholds(low, high)


def _below_the_unseen(positives: Floats, sensitivity: float) -> float:
    """The next positive woman scores under the lowest of n once in n + 1 times. Where that is too
    often, take the normal prediction bound of their log odds, and never more than even odds."""
    count, sensitivity = len(positives), min(sensitivity, 0.99)
    if (count + 1) * (1 - sensitivity) >= 1:
        return 1
    if count < 2:
        return 0.5
    odds = np.array([log_odds(score) for score in positives])
    reach = t.ppf(sensitivity, count - 1) * odds.std(ddof=1) * np.sqrt(1 + 1 / count)
    return probability(min(odds.mean() - reach, 0))

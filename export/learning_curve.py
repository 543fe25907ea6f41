"""Whether more biopsies would help, for one pass over the pictures and no more training.

A linear head is fitted to the frozen starting backbone's features, on growing shares of the
training patients. That is a weaker learner than the network: the slope is the guide, not the level.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colpo.export import metrics
from colpo.export.curves import Curve, Point
from colpo.export.examples import Pairs
from colpo.export.job import Job
from colpo.export.labels import SYSTEMS
from colpo.export.processes import processor

_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_DRAWS, _FEWEST, _BATCH = 5, 2, 16

_Array = NDArray[Any]


def learning_curve(job: Job, training: Pairs, tuning: Pairs, scores: Sequence[float]) -> Curve:
    """`scores` are the trained classifier's, for `tuning`."""
    (features, sick), (held_out, truth) = _features(job, training, tuning)
    patients, tuned = ([visit.patient for visit in part.visits] for part in (training, tuning))
    points = heads(features, sick, np.array(patients), held_out, truth, job.recipe.seed)
    own = metrics.auc_interval(truth.tolist(), scores, tuned)
    whole = Point(len(set(patients)), *(round(value, 3) for value in own))
    return Curve(job.recipe.weights != "", len(set(tuned)), points, whole)


def heads(
    features: _Array, sick: _Array, patients: _Array, held_out: _Array, truth: _Array, seed: int
) -> list[Point]:
    """Each draw keeps the share of positive patients, and a larger one holds the smaller."""
    positives = np.unique(patients[sick])
    kinds, rng = (positives, np.setdiff1d(patients, positives)), np.random.default_rng(seed)
    orders = [[rng.permutation(kind) for kind in kinds] for _ in range(_DRAWS)]
    points = []
    for share in _SHARES:
        counts, areas = [round(share * len(kind)) for kind in kinds], []
        if min(counts) < _FEWEST:
            continue
        for order in orders[: _DRAWS if share < 1 else 1]:
            drawn = [kind[:count] for kind, count in zip(order, counts, strict=True)]
            rows = np.isin(patients, np.concatenate(drawn))
            ridge = RidgeClassifier(0.1 * features.shape[1], class_weight="balanced")
            head = make_pipeline(StandardScaler(), ridge).fit(features[rows], sick[rows])
            areas.append(metrics.auc(truth, head.decision_function(held_out)))
        spread = float(np.mean(areas)), min(areas), max(areas)
        points.append(Point(sum(counts), *(round(value, 3) for value in spread)))
    return points


@torch.no_grad()
def _features(job: Job, *parts: Pairs) -> list[tuple[_Array, _Array]]:
    """The mean of every map of every stage, under each light; and who is positive."""
    plan, backbone, found = job.recipe.classifier, job.backbone().to(processor()).eval(), []
    for part in parts:
        examples, rows, labels = iter(part), [], []
        while batch := list(islice(examples, _BATCH)):
            lit = (np.stack([one[light == "green"] for one in batch]) for light in plan.lights)
            stages = (
                maps for crops in lit for maps in backbone(torch.tensor(crops).to(processor()))
            )
            rows.append(torch.cat([maps.mean((2, 3)) for maps in stages], 1).cpu().numpy())
            labels += [one[-1] >= SYSTEMS[plan.labels].first_positive for one in batch]
        found.append((np.concatenate(rows).astype(np.float64), np.array(labels)))
    return found

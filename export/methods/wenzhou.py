"""Wenzhou: an SVM on the acetic and iodine pictures, then naive Bayes with the history."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from colpo.device.analysis.models import log_odds
from colpo.device.clinic import history
from colpo.export.methods.prototypes import Array, Prototypes, prototypes, svm
from colpo.export.methods.samples import Fitted, Sample, folds, named, table

_BEST = 5  # features from each picture


def fit_pictures(samples: Sequence[Sample], seed: int) -> Fitted:
    names = _names(samples)
    rows, labels, patients = table(samples, names)
    pipeline, chosen = _fit(rows, labels, patients, seed)
    return Fitted(pipeline, tuple(names[index] for index in chosen), rows[:, chosen])


def fit_clinical(samples: Sequence[Sample], seed: int) -> Fitted:
    """Naive Bayes is a sum of log likelihood ratios, so it leaves as a linear model. The SVM's
    part is learnt from folds that it did not see, with selection and SMOTE inside each."""
    names = _names(samples)
    rows, labels, patients = table(samples, names)
    odds = np.zeros(len(rows))
    for inside, outside in folds(rows, labels, patients, seed):
        pipeline, chosen = _fit(rows[inside], labels[inside], patients[inside], seed)
        scores = pipeline.predict_proba(rows[outside][:, chosen])[:, 1]
        odds[outside] = [log_odds(score) for score in scores]
    means = np.array([odds[labels == label].mean() for label in (0, 1)])
    slope = (means[1] - means[0]) / ((odds - means[labels]).var() + 0.1)  # two equal Gaussians

    whole = [sample for sample in samples if all(name in sample.features for name in names)]
    known = [np.array([[s.features.get(n, 0) for n in g] for s in whole]) for g in history.GROUPS]
    model = LogisticRegression()
    model.classes_ = np.array([0, 1])
    model.coef_ = np.hstack([slope, *(evidence(one_hot, labels) for one_hot in known)])[None]
    model.intercept_ = np.array([log_odds(labels.mean()) - slope * means.mean()])
    features = ("acetic_iodine_log_odds", *(name for group in history.GROUPS for name in group))
    return Fitted(model, features, np.column_stack([odds, *known]))


def evidence(one_hot: Array, labels: Array) -> Array:
    """The log likelihood ratio of each value, among the visits where one is known."""
    counts = np.array([one_hot[labels == label].sum(0) + 1 for label in (0, 1)])
    healthy, diseased = np.log(counts / counts.sum(1, keepdims=True))
    return np.asarray(diseased - healthy)


def smote(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """New rows, each between one of these and one of its two nearest (Chawla et al., 2002)."""
    if not (near := min(2, len(rows) - 1)):
        return rows.repeat(count, 0)
    nearest = NearestNeighbors(n_neighbors=near).fit(rows).kneighbors(return_distance=False)
    starts = rng.integers(len(rows), size=count)
    ends = nearest[starts, rng.integers(near, size=count)]
    return np.asarray(rows[starts] + rng.random((count, 1)) * (rows[ends] - rows[starts]))


def _names(samples: Sequence[Sample]) -> list[str]:
    iodine = named(samples, "iodine_")
    return [name.removeprefix("iodine_") for name in iodine] + iodine


def _fit(rows: Array, labels: Array, patients: Array, seed: int) -> tuple[Pipeline, list[int]]:
    groups = rows[labels == 0], rows[labels == 1]
    error = np.sqrt(sum(group.var(0, ddof=1) / len(group) for group in groups))
    t = np.abs(groups[1].mean(0) - groups[0].mean(0)) / (error + 1e-12)  # Welch's
    pictures = np.split(np.arange(len(t)), 2)  # the features under acid, and under iodine
    chosen = [int(index) for part in pictures for index in part[np.argsort(-t[part])[:_BEST]]]
    scaler = StandardScaler().fit(rows[:, chosen])
    scaled = scaler.transform(rows[:, chosen])
    kept = _balanced(prototypes(scaled, labels, patients), np.random.default_rng(seed))
    model = svm(kept, scaled, labels, gamma=0.72, C=0.12)
    return Pipeline([("scale", scaler), ("svm", model)]), chosen


def _balanced(kept: Prototypes, rng: np.random.Generator) -> Prototypes:
    """SMOTE works on the prototypes: a row made between two patients would give both away."""
    totals = np.bincount(kept.labels, kept.sizes)
    rarer, shortfall = int(totals.argmin()), np.ptp(totals)
    if not (count := round(shortfall / kept.sizes.mean())):
        return kept
    made = smote(kept.means[kept.labels == rarer], count, rng)
    extra = made, np.full(count, rarer), np.full(count, shortfall / count)
    return Prototypes(*map(np.concatenate, zip(kept, extra, strict=True)))

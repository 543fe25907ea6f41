"""Bae et al.: each clock sector is judged alone, and a patient is positive if any sector is."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from colpo.device.analysis.whitening import SECTOR_FEATURES
from colpo.export.methods.prototypes import MIN_PATIENTS, Array, prototypes, svm
from colpo.export.methods.samples import Fitted, Sample, require_both

_MAX_SECTORS = 4000  # bounds the SVM's time, and the size of nearest neighbours


def fit(kind: str, samples: Sequence[Sample], seed: int) -> Fitted:
    labelled = [
        (features, sample.patient, hour in sample.diseased_hours)
        for sample in samples
        if sample.diseased_hours is not None
        for hour, features in sample.sectors.items()
    ]
    order = np.random.default_rng(seed).permutation(len(labelled))
    chosen = [labelled[index] for index in order[:_MAX_SECTORS]]
    require_both((patient, diseased) for _, patient, diseased in chosen)
    features, patients, diseased = zip(*chosen, strict=True)
    rows, labels, scaler = np.array(features, np.float32), np.array(diseased, int), StandardScaler()
    scaled = scaler.fit_transform(rows)
    if kind == "tree":
        # A smaller leaf would draw a box round one sector.
        model = DecisionTreeClassifier(
            max_leaf_nodes=21, min_samples_leaf=MIN_PATIENTS, random_state=seed
        ).fit(scaled, labels)
    else:
        model = {"neighbours": _neighbours, "svm": _svm}[kind](scaled, labels, np.array(patients))
    return Fitted(make_pipeline(scaler, model), SECTOR_FEATURES, rows)


def _neighbours(rows: Array, labels: Array, patients: Array) -> Any:
    kept = prototypes(rows, labels, patients)
    # With a rare class, five votes could outnumber all of its prototypes.
    votes = min(5, 2 * int(np.bincount(kept.labels).min()) - 1)
    return KNeighborsClassifier(votes).fit(kept.means, kept.labels)


def _svm(rows: Array, labels: Array, patients: Array) -> Any:
    # The paper's γ of 2.2 is a kernel scale, by which MATLAB divides each feature.
    kernel = {"kernel": "poly", "degree": 4, "gamma": 1 / 2.2**2, "coef0": 1}
    kept = prototypes(rows, labels, patients)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the cap keeps its time bounded
        return svm(kept, rows, labels, C=3, max_iter=300_000, **kernel)

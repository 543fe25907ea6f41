"""Bae et al.: each clock sector is judged alone, and a patient is positive if any sector is."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from colpo.device.analysis.whitening import SECTOR_FEATURES
from colpo.export.methods.samples import Fitted, Sample, require_both, svm

_MAX_SECTORS = 4000  # nearest neighbours keeps them all, in the bundle


def fit(kind: str, samples: Sequence[Sample], seed: int) -> Fitted:
    labelled = [
        (features, hour in sample.diseased_hours)
        for sample in samples
        if sample.diseased_hours is not None
        for hour, features in sample.sectors.items()
    ]
    require_both([diseased for _, diseased in labelled])
    chosen = np.random.default_rng(seed).permutation(len(labelled))[:_MAX_SECTORS]
    rows = np.array([labelled[index][0] for index in chosen], np.float32)
    model = {
        "neighbours": KNeighborsClassifier(5),
        # The paper's γ of 2.2 is a kernel scale, by which MATLAB divides each feature.
        "svm": svm(kernel="poly", degree=4, C=3, gamma=1 / 2.2**2, coef0=1, max_iter=300_000),
        "tree": DecisionTreeClassifier(max_leaf_nodes=21, random_state=seed),
    }[kind]
    pipeline = make_pipeline(StandardScaler(), model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the cap keeps the SVM's time bounded
        pipeline.fit(rows, [int(labelled[index][1]) for index in chosen])
    return Fitted(pipeline, SECTOR_FEATURES, rows)

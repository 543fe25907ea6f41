"""Radiomics within the U-Net's outline, then PCA and an SVM."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colpo.export.methods.prototypes import prototypes, svm
from colpo.export.methods.samples import Fitted, Sample, named, table


def fit(samples: Sequence[Sample], seed: int) -> Fitted:
    names = named(samples, "lesion_")
    rows, labels, patients = table(samples, names)
    scaler, axes = StandardScaler(), PCA(0.95)
    reduced = axes.fit_transform(scaler.fit_transform(rows))
    # scikit-learn's defaults for both would be worked out from the prototypes, not the rows.
    gamma = 1 / float(reduced.shape[1] * reduced.var())
    balance = dict(enumerate(len(labels) / (2 * np.bincount(labels))))
    kept = prototypes(reduced, labels, patients)
    model = svm(kept, reduced, labels, gamma=gamma, class_weight=balance)
    return Fitted(make_pipeline(scaler, axes, model), tuple(names), rows)

"""Radiomics within the U-Net's outline, then PCA and an SVM."""

from collections.abc import Sequence

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colpo.export.methods.samples import Fitted, Sample, named, svm, table


def fit(samples: Sequence[Sample], seed: int) -> Fitted:
    names = named(samples, "lesion_")
    rows, labels, _ = table(samples, names)
    pipeline = make_pipeline(StandardScaler(), PCA(0.95), svm(class_weight="balanced"))
    return Fitted(pipeline.fit(rows, labels), tuple(names), rows)

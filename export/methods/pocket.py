"""The Pocket's classical method: forward selection for each light, then logistic regression."""

from collections.abc import Sequence

from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colpo.export.methods.samples import Fitted, Sample, folds, named, table


def fit(samples: Sequence[Sample], seed: int) -> Fitted:
    chosen: list[str] = []
    for names in filter(None, (named(samples, f"gabor_{light}") for light in ("white", "green"))):
        rows, labels, patients = table(samples, names)
        selector = SequentialFeatureSelector(
            LogisticRegression(solver="liblinear"),
            tol=0.005,
            cv=folds(rows, labels, patients, seed),
        ).fit(StandardScaler().fit_transform(rows), labels)
        chosen += [name for name, kept in zip(names, selector.support_, strict=True) if kept]
    rows, labels, _ = table(samples, chosen)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    return Fitted(pipeline.fit(rows, labels), tuple(chosen), rows)

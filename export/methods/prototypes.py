"""Prototypes: what a model keeps in place of patients' rows (safety rule 8).

Nearest neighbours keeps every row that it is fitted on, and an SVM keeps its support vectors. So
both are fitted on means of like rows from several patients (microaggregation: Domingo-Ferrer and
Mateo-Sanz, 2002).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

Array = NDArray[Any]
MIN_PATIENTS = 5  # in one prototype


class Prototypes(NamedTuple):
    means: Array
    labels: Array
    sizes: Array  # how many rows each stands for


def prototypes(rows: Array, labels: Array, patients: Array) -> Prototypes:
    """Each is of one class. The rows should be standardised, since they are grouped by distance."""
    found = [
        (rows[members[group]].mean(0), label, len(group))
        for label in np.unique(labels)
        for members in [np.flatnonzero(labels == label)]
        for group in groups(rows[members], patients[members])
    ]
    return Prototypes(*map(np.array, zip(*found, strict=True)))


def groups(rows: Array, patients: Array) -> list[list[int]]:
    """Like rows, by index. A group has one row from each of its patients, so none outweighs
    another, and no row is in two groups, so none can be had by subtraction.

    Fewer than MIN_PATIENTS make one group. `require_both` keeps such a set out of a bundle.
    """
    _, owners = np.unique(patients, return_inverse=True)
    size, left = min(MIN_PATIENTS, owners.max() + 1), np.arange(len(rows))
    made: list[list[int]] = []
    while len(np.unique(owners[left])) >= size:
        # The outermost row goes first, while it still has near neighbours to choose from.
        outermost = rows[left[_distances(rows[left], rows[left].mean(0)).argmax()]]
        nearest = left[_distances(rows[left], outermost).argsort()]
        made.append(list(_one_each(nearest, owners, size)))
        left = left[~np.isin(left, made[-1])]
    means = np.array([rows[group].mean(0) for group in made])
    for index in left:
        by_distance = (made[place] for place in _distances(means, rows[index]).argsort())
        if group := next((g for g in by_distance if owners[index] not in owners[g]), None):
            group.append(int(index))
    return made


def svm(kept: Prototypes, rows: Array, labels: Array, **settings: object) -> Any:
    """Fitted on the prototypes. The rows set only the two numbers of Platt's probabilities."""
    places = np.arange(len(kept.means) + len(rows))
    model = CalibratedClassifierCV(
        SVC(**settings), cv=[np.split(places, [len(kept.means)])], ensemble=True
    )
    return model.fit(
        np.vstack([kept.means, rows]),
        np.concatenate([kept.labels, labels]),
        sample_weight=np.concatenate([kept.sizes, np.ones(len(rows))]),
    )


def _distances(rows: Array, point: Array) -> Array:
    return np.asarray(np.square(rows - point).sum(1))


def _one_each(order: Array, owners: Array, count: int) -> Iterator[int]:
    taken = set()
    for index in order:
        if owners[index] not in taken:
            taken.add(owners[index])
            yield int(index)
            if len(taken) == count:
                return

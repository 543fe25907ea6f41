"""Keeping patients apart: within one manifest, and between training and validation."""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from colpo.device.errors import BadInput
from colpo.export.manifest import Visit

_TUNING_SHARE = 0.2


def split(visits: Sequence[Visit], seed: int) -> tuple[list[Visit], list[Visit]]:
    """Training and tuning visits, stratified. Patients who share a file stay together."""
    linked = DisjointSet(range(len(visits)))
    first: dict[str, int] = {}
    for index, visit in enumerate(visits):
        for mark in marks(visit):
            linked.merge(index, first.setdefault(mark, index))
    groups = [[visits[index] for index in sorted(group)] for group in linked.subsets()]
    groups.sort(key=lambda group: min(visit.patient for visit in group))
    rng = np.random.default_rng(seed)
    training: list[Visit] = []
    tuning: list[Visit] = []
    for positive, name in ((True, "CIN2 or worse"), (False, "less than CIN2")):
        stratum = [g for g in groups if any(visit.positive for visit in g) == positive]
        if sum(any(visit.green for visit in group) for group in stratum) < 2:
            raise BadInput(f"training needs two or more patients with {name} and a green picture")
        # Those with a green picture come first, so that both parts get some.
        order = sorted(
            rng.permutation(len(stratum)), key=lambda i: not any(v.green for v in stratum[i])
        )
        for place, index in enumerate(order):
            (training if place % round(1 / _TUNING_SHARE) else tuning).extend(stratum[index])
    return [training[index] for index in rng.permutation(len(training))], tuning


def marks(visit: Visit) -> list[str]:
    """Digests of the patient's number and of her files, by which a visit is known again."""
    files = [path.read_bytes() for path in (visit.white, visit.green) if path]
    return [hashlib.sha256(data).hexdigest()[:16] for data in (visit.patient.encode(), *files)]

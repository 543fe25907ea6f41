"""Keeping patients apart: within one manifest, and between training and validation."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from colpo.device.errors import BadInput
from colpo.export import fingerprints
from colpo.export.cameras import same
from colpo.export.checking import Checked
from colpo.export.manifest import Visit
from colpo.export.recipe import Recipe, SplitPlan


class Split(NamedTuple):
    training: list[Visit]
    tuning: list[Visit]  # chooses the thresholds, and gates int8
    test: list[Visit]  # chooses nothing


def split(checked: Checked, plan: SplitPlan) -> Split:
    """By patient and stratified. Patients who share a picture stay together."""
    linked = DisjointSet(sorted({visit.patient for visit in checked.visits}))
    for first, second in checked.duplicates:
        linked.merge(first.visit.patient, second.visit.patient)
    families = defaultdict(list)
    for visit in sorted(checked.visits, key=lambda visit: (visit.patient, visit.white.name)):
        families[linked[visit.patient]].append(visit)

    parts, strata = Split([], [], []), defaultdict(list)
    for family in families.values():
        if any(v.site == plan.test_site or same(v.camera, plan.test_camera) for v in family):
            parts.test.extend(family)
        else:
            # Those with no histology come last, so that adding them moves nobody else.
            unlabelled = all(visit.histology is None for visit in family)
            bare = unlabelled and not any(v.mask for v in family)  # so that few masks are shared
            key = unlabelled, bare, any(v.positive for v in family), any(v.green for v in family)
            strata[key].append(family)
    if (held_out := plan.test_site or plan.test_camera) and not parts.test:
        names = _listed(v.site if plan.test_site else v.camera for v in checked.visits)
        raise BadInput(
            f"{checked.path}: no visit is of {held_out}, which the recipe holds out. "
            f"It has {names}."
        )
    rng = np.random.default_rng(plan.seed)
    for _, stratum in sorted(strata.items()):
        tuning = max(round(plan.tuning * len(stratum)), 1) if len(stratum) > 1 else 0
        test = 0 if held_out else min(round(plan.test * len(stratum)), len(stratum) - tuning - 1)
        for place, index in enumerate(rng.permutation(len(stratum))):
            parts[1 if place < tuning else 2 if place < tuning + test else 0].extend(stratum[index])
    rng.shuffle(parts.training)
    return parts


def trusted(parts: Split, recipe: Recipe) -> Split:
    """With masks from the recipe's clean sites alone."""
    sites = {visit.site for part in parts for visit in part}
    if absent := [name for name in recipe.clean_sites if name not in sites]:
        raise BadInput(
            f"{recipe.name}: no visit is of {absent[0]}, which is one of its clean_sites. "
            f"The manifest has {_listed(sites)}."
        )
    return Split(
        *([v if recipe.is_clean(v.site) else replace(v, mask=None) for v in part] for part in parts)
    )


def _listed(names: Iterable[str | None]) -> str:
    known = sorted({name for name in names if name})
    return ", ".join(known[:20]) + " and others" * (len(known) > 20) or "none named"


class Seen(msgspec.Struct, frozen=True):
    """Whom a bundle learnt from, as slow, salted hashes and fingerprints."""

    salt: bytes
    patients: list[bytes]
    pictures: list[bytes]

    @classmethod
    def of(cls, checked: Checked, visits: Sequence[Visit]) -> "Seen":
        salt, whites = secrets.token_bytes(16), {visit.white for visit in visits}
        patients = {_digest(patient, salt) for patient in {visit.patient for visit in visits}}
        pictures = {one.fingerprint for one in checked.prints if one.path in whites}
        return cls(salt, sorted(patients), sorted(pictures))

    def overlap(self, checked: Checked) -> list[Visit]:
        prints, patients = [one.fingerprint for one in checked.prints], set(self.patients)
        known = {checked.prints[at].visit for at, _ in fingerprints.alike(prints, self.pictures)}
        return [
            v for v in checked.visits if v in known or _digest(v.patient, self.salt) in patients
        ]

    def refuse_overlap(self, checked: Checked, remedy: str) -> None:
        if known := self.overlap(checked):
            rows = ", ".join(str(visit.row.number) for visit in known[:8])
            raise BadInput(
                f"{checked.path}: {len(known)} visits overlap with training, by patient or by "
                f"picture (first in rows {rows}). {remedy}"
            )


def _digest(patient: str, salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", patient.encode(), salt, 5000, dklen=9)

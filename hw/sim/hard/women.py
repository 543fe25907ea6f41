"""A made-up woman: what is true of her, and what the nurse and the laboratory say of her.

Nothing is painted here, so a whole programme can be drawn before its first picture.
"""

import math
from dataclasses import dataclass

import numpy as np

from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import PREVALENCE

MISSED = 0.10  # of true CIN2+, which the biopsy calls normal or CIN1
OVERCALLED = 0.03  # of the rest, which it calls CIN2
SITES = {"Hill simulator": 0.08, "Lake simulator": 0.30, "Town simulator": 0.16}  # share with HIV

_HIV_RISK = 1.8  # times the odds of CIN2+
_SEVERITY = dict(zip(Grade, (0.12, 0.32, 0.70, 0.86, 1.0), strict=True))
# How far signs stray from the severity: those of a still together, those of a film, and each alone.
_LOOK_SPREAD, _COURSE_SPREAD, _OWN_SPREAD = 0.27, 0.16, 0.15


@dataclass(frozen=True)
class Course:
    rise_s: float
    fade_s: float

    def share(self, seconds: float) -> float:
        """Of the full whitening, this long after the acid."""
        return (1 - math.exp(-seconds / self.rise_s)) * math.exp(-((seconds / self.fade_s) ** 2))


@dataclass(frozen=True)
class Patch:
    """Epithelium that whitens: a lesion, or the metaplasia that mimics one."""

    density: float
    size: float  # as a share of the cervix's radius
    softness: float  # of the margin
    coarseness: float  # of punctation and mosaic
    course: Course


@dataclass(frozen=True)
class Woman:
    grade: Grade  # the truth
    histology: Grade  # what a biopsy would report
    age: int
    site: str
    hiv: bool | None  # as recorded
    patch: Patch  # the most striking one
    metaplasia: Patch  # which any cervix may have besides
    ectropion: float  # its radius, as a share of the cervix's
    atrophy: float  # from 0 to 1
    called_positive: bool  # by the nurse
    capillaries: float = 0  # in her patch, from 0 to 1: vessels that only green light shows


def draw_woman(rng: np.random.Generator, *, capillaries: bool = False) -> Woman:
    site, age = str(rng.choice(list(SITES))), round(rng.triangular(25, 32, 65))
    hiv = bool(rng.random() < SITES[site])
    odds = np.array(PREVALENCE) * [_HIV_RISK if hiv and each.high else 1 for each in Grade]
    grade = list(Grade)[rng.choice(len(Grade), p=odds / odds.sum())]
    atrophy = float(np.clip((age - rng.normal(46, 3)) / 10, 0, 1))
    # With age the junction withdraws into the canal, and thin epithelium whitens less.
    ectropion = rng.uniform(0.18, 0.66) * np.interp(age, (25, 60), (1, 0.5)) * (1 - 0.5 * atrophy)
    patch = _patch(rng, _SEVERITY[grade], 1 - 0.2 * atrophy)
    # She is fooled by what fools a model, so their errors are not independent.
    striking = patch.density + 0.6 * patch.size + 0.4 * ectropion + rng.normal(0, 0.15)
    return Woman(
        grade=grade,
        histology=_report(grade, rng),
        age=age,
        site=site,
        hiv=hiv if rng.random() < 0.85 else None,
        patch=patch,
        metaplasia=_patch(rng, _SEVERITY[Grade.NORMAL], 1 - 0.6 * atrophy),
        ectropion=float(ectropion),
        atrophy=atrophy,
        called_positive=bool(striking > 0.93),
        capillaries=_capillaries(rng, _SEVERITY[grade]) if capillaries else 0,
    )


def _patch(rng: np.random.Generator, severity: float, thickness: float) -> Patch:
    """Each sign follows the severity loosely, so some bad lesions are faint, small or slow."""
    look, pace = severity + rng.normal(0, (_LOOK_SPREAD, _COURSE_SPREAD))

    def sign(level: float, mild: float, grave: float, spread: float = _OWN_SPREAD) -> float:
        return float(np.interp(level + rng.normal(0, spread), (0, 1), (mild, grave)))

    return Patch(
        density=sign(look, 0.36, 0.88) * thickness,
        size=sign(look, 0.17, 0.42, 2 * _OWN_SPREAD),
        softness=math.exp(sign(look, math.log(0.7), math.log(0.08))),
        coarseness=max(sign(look, -0.15, 0.75), 0),
        course=Course(
            rise_s=math.exp(sign(pace, math.log(50), math.log(8))),
            fade_s=math.exp(sign(pace, math.log(165), math.log(700))),
        ),
    )


def _capillaries(rng: np.random.Generator, severity: float) -> float:
    """They follow it as closely as a patch's look does, but stray on their own."""
    return float(np.clip(rng.normal(severity, _LOOK_SPREAD), 0, 1))


def _report(grade: Grade, rng: np.random.Generator) -> Grade:
    chance, lesser = rng.random(), Grade.CIN1 if rng.random() < 0.6 else Grade.NORMAL
    if grade.high:
        return lesser if chance < MISSED else grade
    return Grade.CIN2 if chance < OVERCALLED else grade

"""A bundle on visits it has never seen, through the device's own analysis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import msgspec
import numpy as np
from tqdm import tqdm

from colpo.device.analysis.analyse import analyse, conclude
from colpo.device.analysis.assessment import Assessment
from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.measuring import Stopwatch, sight
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.preprocessing import Pair
from colpo.export import metrics
from colpo.export.examples import lesion_mask
from colpo.export.manifest import NURSE, Visit
from colpo.export.metrics import Estimate
from colpo.kernels.arrays import Box, Picture

_CAMERA = "on trial"
_REPEATED = 50  # visits that are analysed a second time


@dataclass(frozen=True)
class Case:
    """No picture is kept, so memory does not grow with the pictures."""

    visit: Visit
    outcome: Outcome
    score: float | None
    scores: dict[str, float]  # by method
    box: Box | None
    confidence: float | None
    dice: float | None
    again: tuple[Outcome, float | None] | None  # after a small nudge
    reasons: tuple[Reason, ...] = ()

    @property
    def assessed(self) -> bool:
        return self.outcome is not Outcome.NOT_ASSESSED


Call = Callable[[Case], bool | None]
"""Whether a judge calls a case positive; None if she has not judged it."""


def model(case: Case) -> bool | None:
    """Only low sends a woman home, so indeterminate counts as positive."""
    return case.outcome is not Outcome.LOW if case.assessed else None


def nurse(case: Case) -> bool | None:
    hers = case.visit.impression
    return hers.positive if hers else None


def model_or_nurse(case: Case) -> bool | None:
    return None if nurse(case) is None else nurse(case) or bool(model(case))


def assess(bundle: Bundle, visit: Visit, pair: Pair) -> Assessment:
    return analyse(pair, _on_trial(bundle), _CAMERA, visit.context())


def glance(bundle: Bundle, visit: Visit) -> tuple[Assessment, tuple[Reason, ...]]:
    """The outcome with nothing that would only explain it; and what is wrong with the pictures."""
    seen = sight([visit.pair()], bundle.instruments, Stopwatch())
    return conclude(seen, _on_trial(bundle), _CAMERA, visit.context()), seen.pairs[0].faults


def _on_trial(bundle: Bundle) -> Bundle:
    """As if it were valid for the camera, which is the question being asked."""
    return replace(bundle, card=msgspec.structs.replace(bundle.card, cameras=(_CAMERA,)))


def evaluate(bundle: Bundle, visits: Sequence[Visit], *, repeats: bool = False) -> list[Case]:
    cases = []
    for place, visit in enumerate(tqdm(visits, "assessing", mininterval=1)):
        found, dice, again = assess(bundle, visit, pair := visit.pair()), None, None
        if found.lesion and found.box and visit.mask:
            truth = lesion_mask(visit, pair.white, found.box, len(found.lesion.mask)) > 127
            dice = metrics.dice(found.lesion.mask, truth) if truth.any() else None
        if repeats and place % -(-len(visits) // _REPEATED) == 0:
            nudged = Pair(_nudged(pair.white), None if pair.green is None else _nudged(pair.green))
            again = (second := assess(bundle, visit, nudged)).outcome, second.raw_score
        scores = found.raw_score, dict(found.raw_scores)
        where = found.box, found.confidence
        cases.append(Case(visit, found.outcome, *scores, *where, dice, again, found.reasons))
    return cases


def rates(cases: Sequence[Case], call: Call) -> dict[str, Estimate]:
    judged = [
        (c.visit.patient, c.visit.positive, said) for c in cases if (said := call(c)) is not None
    ]
    parts = {
        "sensitivity": [(who, said) for who, sick, said in judged if sick],
        "specificity": [(who, not said) for who, sick, said in judged if not sick],
        "PPV": [(who, sick) for who, sick, said in judged if said],
        "NPV": [(who, not sick) for who, sick, said in judged if not said],
    }
    return {
        name: metrics.share([hit for _, hit in part], [who for who, _ in part])
        for name, part in parts.items()
    }


def area(cases: Sequence[Case], method: str | None) -> Estimate:
    scored = [case for case in cases if method in case.scores]
    truths, patients = [c.visit.positive for c in scored], [c.visit.patient for c in scored]
    return metrics.auc_interval(truths, [case.scores[method or ""] for case in scored], patients)


def outcome_share(cases: Sequence[Case], outcome: Outcome) -> Estimate:
    return metrics.share([c.outcome is outcome for c in cases], [c.visit.patient for c in cases])


def women(cases: Sequence[Case], *, positive: bool) -> int:
    return len({case.visit.patient for case in cases if case.visit.positive == positive})


def biopsied(visits: Sequence[Visit], *, positive: bool) -> tuple[int, int]:
    """Of the women whom the nurse called that, how many have histology, and how many there are."""
    called = [visit for visit in visits if visit.calls.get(NURSE) is positive]
    proven = {visit.patient for visit in called if visit.histology is not None}
    return len(proven), len({visit.patient for visit in called})


def by_method(bundle: Bundle, cases: Sequence[Case]) -> dict[str, dict[str, Estimate]]:
    """Each method at its own high threshold."""

    def high(method: str) -> Call:
        cut = bundle.card.thresholds[method].high_from
        return lambda case: case.scores[method] >= cut if method in case.scores else None

    return {
        name: {"AUC": area(cases, name)} | rates(cases, high(name))
        for name in bundle.card.thresholds
    }


def _nudged(rgb: Picture) -> Picture:
    """Turned by 3°, moved by 2%, and 5% darker: a second picture, a moment later."""
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 3, 1)
    matrix[:, 2] += 0.02 * height
    moved = cv2.warpAffine(rgb, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    return np.asarray(cv2.convertScaleAbs(moved, alpha=0.95))

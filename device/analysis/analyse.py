"""The one analysis: measure the pictures, let every model score them, and decide."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from colpo.device.analysis import clearance
from colpo.device.analysis.assessment import Assessment, Context
from colpo.device.analysis.bundle import NETWORK, Bundle, Thresholds
from colpo.device.analysis.measuring import (
    Instruments,
    Measurements,
    Stopwatch,
    crops,
    faults_of,
    measure,
)
from colpo.device.analysis.models import Reading, Tabular, log_odds
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.whitening import SECTOR_FEATURES

log = logging.getLogger(__name__)


def analyse(
    pair: Pair,
    bundle: Bundle | None,
    camera: str | None = None,
    context: Context = Context(),
    *,
    burst: Sequence[Pair] = (),
    flips: bool = True,
) -> Assessment:
    """Never raises: any doubt or error gives `not_assessed` (safety rule 2).

    `burst` holds other pairs of the same press. Where they, or the flips, disagree with each
    other, the outcome is `indeterminate`. Anything short of high also needs `clearance`.
    """
    try:
        return _analyse(pair, bundle, camera, context, burst, flips)
    except Exception:
        log.exception("the analysis failed")
        return Assessment(Outcome.NOT_ASSESSED, (Reason.FAILED,))


def decide(scores: Sequence[float], thresholds: Thresholds) -> tuple[Outcome, tuple[Reason, ...]]:
    """Low needs every view to be low. High needs their mean to be high, and none to be low."""
    mean = fmean(scores)
    if all(score < thresholds.low_below for score in scores):
        return Outcome.LOW, ()
    if mean >= thresholds.high_from and min(scores) >= thresholds.low_below:
        return Outcome.HIGH, ()
    between = thresholds.low_below <= mean < thresholds.high_from
    return Outcome.INDETERMINATE, (Reason.BORDERLINE if between else Reason.DISAGREEMENT,)


def consult(
    methods: Mapping[str, Tabular],
    features: Mapping[str, float],
    sectors: Mapping[int, Sequence[float]],
) -> tuple[dict[str, float], dict[int, float]]:
    """The score of each classical method whose inputs are there, and of each sector by the first
    method that reads sectors. A method may read an earlier one's log odds."""
    scores, by_hour, features = {}, dict[int, float](), dict(features)
    for name, model in methods.items():
        if model.features == SECTOR_FEATURES and sectors:
            hours = dict(zip(sectors, model.score(list(sectors.values())), strict=True))
            scores[name], by_hour = max(hours.values()), by_hour or hours  # any sector suffices
        elif row := model.row(features):
            (scores[name],) = model.score([row])
            features[f"{name}_log_odds"] = log_odds(scores[name])
    return scores, by_hour


def _analyse(
    pair: Pair,
    bundle: Bundle | None,
    camera: str | None,
    context: Context,
    burst: Sequence[Pair],
    flips: bool,
) -> Assessment:
    timed = Stopwatch()
    found = measure(pair, context, bundle.instruments if bundle else Instruments(), timed)
    if not bundle or not bundle.card.outcome_by:
        return _assessment(found, timed, (*found.faults, Reason.NO_MODEL))
    card, leader = bundle.card, bundle.card.outcome_by
    with timed("classify"):
        readings = _read(found, bundle, burst if bundle.valid_for(camera) else (), flips)
        sectors = found.whitening.sectors if found.whitening else {}
        scores, by_hour = consult(bundle.methods, found.features, sectors)
    views = {name: [score] for name, score in scores.items()}
    if readings:
        views[NETWORK] = [score for reading in readings for score in reading.scores]
    means = {name: fmean(scores) for name, scores in views.items()}

    doubts = list(found.faults)
    if leader not in views:
        doubts.append(Reason.NO_GREEN if leader == NETWORK else Reason.MISSING_VIEW)
    if not bundle.valid_for(camera):
        doubts.append(Reason.NOT_VALIDATED)
    elif found.detection and found.detection.confidence <= card.preprocessing.min_confidence:
        doubts.append(Reason.NO_CERVIX)
    elif not doubts and readings and readings[0].unfamiliarity > card.max_unfamiliarity:
        doubts.append(Reason.UNFAMILIAR)
    if not doubts:
        outcome, reasons = decide(views[leader], card.thresholds[leader])
        if outcome is not Outcome.HIGH:
            with timed("clearance"):
                limits = card.inspection or None
                doubts += clearance.doubts(pair.white, found, bundle.inspector, limits)
    assessment = replace(
        _assessment(found, timed, doubts), raw_score=means.get(leader), raw_scores=means
    )
    if doubts:
        return assessment
    cut = next(
        (card.thresholds[name].high_from for name in scores if name.startswith("sectors")), 1
    )
    return replace(
        assessment,
        outcome=outcome,
        reasons=reasons,
        activation=readings[0].activation if readings else None,
        lesion=found.lesion,
        suspect_hours=tuple(hour for hour, score in by_hour.items() if score >= cut),
    )


def _read(found: Measurements, bundle: Bundle, burst: Sequence[Pair], flips: bool) -> list[Reading]:
    if not bundle.classifier or ("green" in bundle.classifier.inputs and not found.green):
        return []
    others = ((pair, crops(pair, found.box, bundle.card.preprocessing)) for pair in burst)
    usable = [cropped for pair, cropped in others if not faults_of(pair, found.box, *cropped)]
    return [
        bundle.classifier.read(white.filled, green.filled if green else None, flips=flips)
        for white, green in [(found.white, found.green), *usable]
    ]


def _assessment(found: Measurements, timed: Stopwatch, doubts: Sequence[Reason]) -> Assessment:
    """With no outcome, and so with nothing that a model drew (safety rule 1)."""
    return Assessment(
        Outcome.NOT_ASSESSED,
        tuple(doubts),
        remarks=found.remarks,
        box=found.box,
        confidence=found.detection.confidence if found.detection else None,
        glare_fraction=found.glare_fraction,
        features=found.features,
        timings_ms=timed.ms | {"total": sum(timed.ms.values())},
        white=found.white,
        green=found.green,
        opening=found.opening,
        whitening=found.whitening,
    )

"""The one analysis (Skerrett et al.): find the cervix, fill its glare, measure it, score it."""

import logging
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2

from colpo.device.analysis import quality
from colpo.device.analysis.assessment import Assessment, Outcome, Pair, Reason
from colpo.device.analysis.bundle import Bundle, Thresholds
from colpo.device.analysis.models import locate
from colpo.device.analysis.preprocessing import (
    Crop,
    Preprocessing,
    crop,
    glare_mask,
    move_box,
    to_grey,
)
from colpo.kernels import haralick
from colpo.kernels.arrays import Box, Picture

_MIN_SIDE = 128  # pixels across the cervix

log = logging.getLogger(__name__)


def analyse(
    pair: Pair,
    bundle: Bundle | None,
    camera: str | None = None,
    *,
    burst: Sequence[Pair] = (),
    flips: bool = True,
) -> Assessment:
    """Never raises: any doubt or error gives `not_assessed` (safety rule 2).

    `burst` holds other pairs of the same press. Where they, or the flips, disagree with each
    other, the outcome is `indeterminate`.
    """
    try:
        return _analyse(pair, bundle, camera, burst, flips)
    except Exception:
        log.exception("the analysis failed")
        return Assessment(Outcome.NOT_ASSESSED, (Reason.FAILED,))


def decide(scores: Sequence[float], thresholds: Thresholds) -> tuple[Outcome, tuple[Reason, ...]]:
    """Low needs every view to be low. High needs their mean to be high, and none to be low."""
    mean = statistics.fmean(scores)
    if all(score < thresholds.low_below for score in scores):
        return Outcome.LOW, ()
    if mean >= thresholds.high_from and min(scores) >= thresholds.low_below:
        return Outcome.HIGH, ()
    between = thresholds.low_below <= mean < thresholds.high_from
    return Outcome.INDETERMINATE, (Reason.BORDERLINE if between else Reason.DISAGREEMENT,)


def _analyse(
    pair: Pair, bundle: Bundle | None, camera: str | None, burst: Sequence[Pair], flips: bool
) -> Assessment:
    settings = bundle.card.preprocessing if bundle else Preprocessing()
    timings: dict[str, float] = {}
    with _timed(timings, "detect"):
        box, detection = locate(pair.white, bundle.detector if bundle else None, settings)
    with _timed(timings, "crop"):
        white, green = _crops(pair, box, settings)
    with _timed(timings, "quality"):
        reasons = [*_faults(white, green, box)]
    with _timed(timings, "texture"):
        glare_fraction, features = _measure(pair.white, box, settings)
    readings = []
    if bundle and green:
        with _timed(timings, "classify"):
            readings.append(bundle.classifier.read(white.filled, green.filled, flips=flips))
            for other in burst if bundle.valid_for(camera) else ():
                its_white, its_green = _crops(other, box, settings)
                if its_green and not _faults(its_white, its_green, box):
                    reading = bundle.classifier.read(
                        its_white.filled, its_green.filled, flips=flips
                    )
                    readings.append(reading)
    timings["total"] = sum(timings.values())

    if not green:
        reasons.append(Reason.NO_GREEN)
    if not bundle:
        reasons.append(Reason.NO_MODEL)
    elif not bundle.valid_for(camera):
        reasons.append(Reason.NOT_VALIDATED)
    elif detection and detection.confidence <= settings.min_confidence:
        reasons.append(Reason.NO_CERVIX)
    elif not reasons and readings[0].strangeness > bundle.card.thresholds.max_strangeness:
        reasons.append(Reason.UNFAMILIAR)

    scores = [score for reading in readings for score in reading.scores]
    outcome, activation = Outcome.NOT_ASSESSED, None
    if bundle and not reasons:
        outcome, doubts = decide(scores, bundle.card.thresholds)
        reasons, activation = [*doubts], readings[0].activation
    return Assessment(
        outcome,
        tuple(reasons),
        raw_score=statistics.fmean(scores) if scores else None,
        box=box,
        confidence=detection.confidence if detection else None,
        glare_fraction=glare_fraction,
        features=features,
        timings_ms=timings,
        white=white,
        green=green,
        activation=activation,
    )


def _crops(pair: Pair, box: Box, settings: Preprocessing) -> tuple[Crop, Crop | None]:
    white = crop(pair.white, box, settings)
    if pair.green is None:
        return white, None
    return white, crop(pair.green, move_box(box, pair.white, pair.green), settings, green=True)


def _faults(white: Crop, green: Crop | None, box: Box) -> tuple[Reason, ...]:
    if min(box[2] - box[0], box[3] - box[1]) < _MIN_SIDE:
        return (Reason.TOO_SMALL,)
    whole = (0, 0, len(white.original), len(white.original))
    green_region = quality.region(green.original, whole) if green else None
    return quality.check_regions(quality.region(white.original, whole), green_region)


def _measure(rgb: Picture, box: Box, settings: Preprocessing) -> tuple[float, dict[str, float]]:
    """The share of glare in the full-resolution crop, and the texture of the rest."""
    x0, y0, x1, y1 = box
    tissue = ~glare_mask(rgb[y0:y1], settings.glare_threshold)[:, x0:x1]
    grey = to_grey(rgb[y0:y1, x0:x1])
    return 1 - cv2.countNonZero(tissue.view("u1")) / tissue.size, haralick(grey, mask=tissue)


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = 1000 * (time.perf_counter() - start)

"""Once the pictures are taken: all of them together, for whitening over time and every method."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from colpo.device.analysis import whitening
from colpo.device.analysis.analyse import analyse, explain
from colpo.device.analysis.assessment import Assessment, Context
from colpo.device.analysis.bundle import NETWORK, Bundle
from colpo.device.analysis.outcome import Outcome
from colpo.device.analysis.preprocessing import Pair, Preprocessing
from colpo.device.analysis.whitening import Whitening
from colpo.device.clinic import history
from colpo.device.clinic.record import Exam, Shot, Study
from colpo.device.clinic.verdict import Result
from colpo.device.records.films import film_features
from colpo.device.records.photos import load_photo
from colpo.device.station.shooting import LAID_OVER_WIDTH, as_result, kept_photo, picture_before
from colpo.hw.parts import Light, Reagent

_MAP = 48  # cells across the stored map


def study(
    data: Path, exam: Exam, bundle: Bundle | None, camera: str
) -> tuple[Study, dict[int, Result]]:
    """Also returns new results for the timed pairs, if a classical method gives the outcome: it
    may have had to wait for the iodine picture. Those never rest on the film's features."""
    answers, best = exam.answers, exam.best_shot(Reagent.ACID)
    assert best
    before, stained = picture_before(data, exam), kept_photo(exam, Reagent.IODINE)
    iodine = load_photo(data, exam.id, stained) if stained else None
    known = history.features(answers.age, answers.hpv, answers.cytology)
    filmed = film_features(data, exam)

    def context(shot: Shot) -> Context:
        guess = exam.tracked(shot, onto=exam.best_shot(Reagent.SALINE))
        return Context(before, iodine, known, exam.opening, before_guess=guess)

    def pair(shot: Shot) -> Pair:
        photos = shot.white, shot.photo(Light.GREEN)
        return Pair(*(load_photo(data, exam.id, photo) for photo in photos if photo))

    own, results = pair(best), {}
    with_film = replace(context(best), history=known | filmed)
    if (said := best.result) and said.box and _stands(said, bundle):
        found = explain(own, bundle, with_film, assessed=said.outcome is not Outcome.NOT_ASSESSED)
        if said.raw_score is not None:
            found = replace(found, raw_scores={**found.raw_scores, NETWORK: said.raw_score})
    else:
        found = analyse(own, bundle, camera, with_film)
    if bundle and bundle.card.outcome_by != NETWORK:
        for shot in (shot for shot in exam.shots if shot.in_window):
            same = shot is best and not filmed
            its = found if same else analyse(pair(shot), bundle, camera, context(shot))
            results[shot.number] = as_result(its, bundle)
    change, lesion = found.whitening, found.lesion if best.in_window else None
    settings = bundle.card.preprocessing if bundle else Preprocessing()
    rise = cv2.resize(change.rise, (_MAP, _MAP), interpolation=cv2.INTER_AREA) if change else None
    made = Study(
        exam.study_inputs,
        best.number,
        found.box,
        found.opening,
        remarks=tuple(remark.name for remark in found.remarks),
        ring=tuple(round(share, 2) for share in change.ring) if change else (),
        rise=b"" if rise is None else (255 * rise).clip(0, 255).astype(np.uint8).tobytes(),
        curve=_curve(data, exam, own, found, settings) if change else (),
        raw_scores={name: round(score, 4) for name, score in found.raw_scores.items()},
        suspect_hours=found.suspect_hours if best.in_window else (),
        outlines=lesion.outlines if lesion else None,
        lesion_area=round(lesion.area, 3) if lesion else 0,
        lesion_hours=lesion.hours if lesion else (),
    )
    return made, results


def _stands(result: Result, bundle: Bundle | None) -> bool:
    """Whether the press has said all that the networks would say again."""
    return bool(bundle and bundle.card.outcome_by == NETWORK and result.bundle == bundle.identity)


def _curve(
    data: Path, exam: Exam, own: Pair, found: Assessment, settings: Preprocessing
) -> tuple[tuple[float, float], ...]:
    """The whitened share in each kept picture after acid, all laid over the one that is shown."""
    best = exam.best_shot(Reagent.ACID)
    assert best and found.box and found.opening and found.whitening
    points = []
    for shot in exam.shots:
        seconds = shot.white.seconds_since_acid
        if shot.reagent is not Reagent.ACID or shot.retaken or seconds is None:
            continue
        change: Whitening | None = found.whitening
        if shot is not best:
            white = load_photo(data, exam.id, shot.white, min(LAID_OVER_WIDTH, shot.white.width))
            guess = exam.tracked(best, onto=shot)
            after = whitening.lay_over(white, own.white, found.box, settings, guess)
            before, opening = found.whitening.before, found.opening
            change = whitening.compare(before, after, opening, by_sector=False) if after else None
        if change:
            points.append((seconds, round(change.share, 3)))
    return tuple(sorted(points))

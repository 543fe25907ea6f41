"""`colpo-export validate`: the device's own analysis, on patients that the bundle never saw."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from tqdm import tqdm

from colpo.device.analysis import bundle
from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Outcome, Pair
from colpo.device.analysis.pictures import read_picture
from colpo.device.errors import BadInput
from colpo.export import bundling
from colpo.export.manifest import Visit, read_manifest
from colpo.export.metrics import auc, average_precision, lower_bound
from colpo.export.splits import marks

_MIN_PATIENTS_PER_CLASS = 30
_MIN_SENSITIVITY, _MIN_SPECIFICITY = 0.80, 0.50  # lower ends of their 95% intervals


@dataclass(frozen=True)
class Validation:
    camera: str
    figures: dict[str, float]
    shortfalls: list[str]

    def __str__(self) -> str:
        verdict = f"{'Not valid' if self.shortfalls else 'Valid'} for the camera {self.camera}."
        figures = (f"{name}: {value:.4g}" for name, value in self.figures.items())
        return "\n".join([*figures, verdict, *self.shortfalls])


def validate(folder: Path, manifest: Path, camera: str) -> Validation:
    """Admit the camera to the bundle if it meets the criteria, and remove it if it does not."""
    loaded, files = bundle.load_bundle(folder), bundle.read_files(folder)
    visits = [visit for visit in read_manifest(manifest) if visit.camera in (None, camera)]
    seen = msgspec.json.decode(files[bundling.SEEN], type=set[str])
    if known := [visit.patient for visit in visits if seen.intersection(marks(visit))]:
        raise BadInput(f"{manifest}: {len(known)} visits overlap with training, such as {known[0]}")
    firsts = list({visit.patient: visit for visit in reversed(visits)}.values())
    if len({visit.positive for visit in firsts if visit.green}) < 2:
        raise BadInput(f"{manifest}: the camera {camera} needs positive and negative patients")

    card = msgspec.structs.replace(loaded.card, cameras=(camera,))
    trial = bundle.Bundle(loaded.identity, card, loaded.detector, loaded.classifier)
    validation = _judge(trial, firsts, camera)
    cameras = {*loaded.card.cameras, camera} - ({camera} if validation.shortfalls else set())
    files[bundle.CARD] = bundling.as_json(
        msgspec.structs.replace(card, cameras=tuple(sorted(cameras)))
    )
    bundling.write_bundle(folder, files)
    return validation


def _judge(trial: bundle.Bundle, visits: list[Visit], camera: str) -> Validation:
    scores, outcomes, found = [], [], []
    for visit in tqdm(visits, "validating"):
        pair = Pair(read_picture(visit.white), read_picture(visit.green) if visit.green else None)
        assessment = analyse(pair, trial, camera)
        if assessment.raw_score is not None:
            scores.append((visit.positive, assessment.raw_score))
        if assessment.outcome is not Outcome.NOT_ASSESSED:
            outcomes.append((visit.positive, assessment.outcome))
        if visit.box and assessment.confidence is not None:
            found.append((assessment.confidence, assessment.box, visit.box))
    caught = [outcome is not Outcome.LOW for positive, outcome in outcomes if positive]
    cleared = [outcome is Outcome.LOW for positive, outcome in outcomes if not positive]
    figures = {
        "patients": len(visits),
        "not assessed": len(visits) - len(outcomes),
        "AUC": auc(*zip(*scores, strict=True)),
    }
    if found:
        figures["AP"] = average_precision(*zip(*found, strict=True))
    shortfalls = []
    for name, right, least in (
        ("sensitivity", caught, _MIN_SENSITIVITY),
        ("specificity", cleared, _MIN_SPECIFICITY),
    ):
        figures[f"{name}, at least"] = bound = lower_bound(sum(right), len(right))
        if bound < least or len(right) < _MIN_PATIENTS_PER_CLASS:
            shortfalls.append(
                f"The {name} must be at least {least} on {_MIN_PATIENTS_PER_CLASS} or more "
                f"patients; it is at least {bound:.2f} on {len(right)}."
            )
    return Validation(camera, figures, shortfalls)

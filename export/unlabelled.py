"""When visits with no label teach a network, and how they are mixed with those that have one."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from colpo.device.analysis.measuring import Instruments
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.errors import BadInput, blaming
from colpo.export import outlining, teacher
from colpo.export.examples import Guess
from colpo.export.job import Job
from colpo.export.labels import SYSTEMS
from colpo.export.manifest import Visit
from colpo.export.marks import GUESS, by_source, marks_of
from colpo.export.masks import read_mask
from colpo.export.networks.dino import Dino
from colpo.export.recipe import Recipe, Schedule

_LEAST_RATIO = 2  # of visits with no label to those with one
_FEWEST = 10  # women of each kind, or outlined lesions, that a teacher can learn from
_NO_TEACHER = "no teacher is at hand. Give --teacher a folder that holds DINOv2's model.safetensors"


@dataclass(frozen=True)
class Lesson:
    visits: list[Visit]  # of an epoch, some of them more than once
    plan: Schedule
    sources: dict[str, int]  # how many labels came from each
    guesses: dict[Visit, Guess] = field(default_factory=dict)
    basis: tuple[object, ...] = ()  # what else the weights depend on
    first: "Lesson | None" = None  # learnt beforehand, so that the network can revise the guesses


def why_no_grades(recipe: Recipe, visits: Sequence[Visit]) -> str:
    """Why the visits with no histology cannot teach the classifier; nothing, if they can."""
    system, (labelled, others) = SYSTEMS[recipe.classifier.labels], _by_histology(recipe, visits)
    grades = {(v.patient, (system.label(v) or 0) >= system.first_positive) for v in labelled}
    if (fewest := min(sum(sick is kind for _, sick in grades) for kind in (True, False))) < _FEWEST:
        return f"training has {fewest} women of one kind, and a teacher needs {_FEWEST} of each"
    return _why_not(recipe, len(labelled), len(others))


def why_no_outlines(recipe: Recipe, visits: Sequence[Visit]) -> str:
    """Likewise for those with no mask, and the outline."""
    masked = [visit for visit in visits if visit.mask]
    if reason := _why_not(recipe, len(masked), len(_lacking_masks(visits))):
        return reason
    return "" if _show_lesions(masked) else f"a teacher needs {_FEWEST} masks that hold a lesion"


def require_teacher(recipe: Recipe, visits: Sequence[Visit]) -> None:
    """Say what will go unused, and try the teacher, before hours are spent on the detector."""
    plan, reasons = recipe.unlabelled, {}
    if recipe.classifier.epochs and plan.classifier_epochs:
        reasons["histology"] = why_no_grades(recipe, visits)
    if recipe.outline.epochs and plan.outline_epochs and _lacking_masks(visits):
        reasons["mask"] = why_no_outlines(recipe, visits)
    for lack, reason in reasons.items():
        if reason:
            print(f"No teacher labels the visits with no {lack}: {reason}.", file=sys.stderr)
    if plan.teacher and not (plan.classifier_epochs or plan.outline_epochs):
        print(f"The recipe {recipe.name} uses no teacher; few-biopsies does.", file=sys.stderr)
    if not all(reasons.values()):
        with blaming("the teacher (--teacher)", BadInput):
            Dino(recipe.teacher, [1])


def for_classifier(job: Job, tools: Instruments, labels: Mapping[Visit, int]) -> Lesson:
    """A woman whom anyone suspects is never taught as healthy on a guess."""
    recipe, epochs = job.recipe, job.recipe.unlabelled.classifier_epochs
    alone = Lesson(list(labels), recipe.classifier, {"histology": len(labels)})
    if not epochs or why_no_grades(recipe, job.split.training):
        return alone
    first = SYSTEMS[recipe.classifier.labels].first_positive
    positive = {visit: label >= first for visit, label in labels.items()}
    guesses = teacher.guess_scores(
        job, tools, positive, _by_histology(recipe, job.split.training)[1]
    )
    located, anywhere = _show_lesions(list(labels)), np.full((1, 1), 255, np.uint8)
    kept = {
        visit: guess
        if located and (guess.outlines or not guess.sick)
        else Guess(anywhere, guess.chance)
        for visit, guess in guesses.items()
        if guess.sick or not visit.suspected
    }
    return _mixed(recipe, alone, epochs, kept)


def for_outline(job: Job, tools: Instruments) -> Lesson:
    """No guess calls a cervix clear where a biopsy or anyone's eye found something."""
    recipe, visits, epochs = job.recipe, job.split.training, job.recipe.unlabelled.outline_epochs
    if not epochs or why_no_outlines(recipe, visits):
        taught = outlining.teaching(visits)
        return _drilled(recipe, outlining.epoch_of(taught), by_source(taught))
    masked = [visit for visit in visits if visit.mask]
    normal = [v for v in visits if not v.mask and v.histology is Diagnosis.NORMAL]
    known = masked + outlining.balanced(masked, [], normal)
    guesses = teacher.guess_outlines(job, tools, known, _lacking_masks(visits))
    found = [visit for visit, guess in guesses.items() if guess.outlines]
    clear = [v for v, guess in guesses.items() if not guess.outlines and _unremarked(v)]
    kept = {visit: guesses[visit] for visit in outlining.balanced(masked, found, clear)}
    mixed = _mixed(recipe, Lesson(known, recipe.outline, by_source(known)), epochs, kept)
    return replace(mixed, first=_drilled(recipe, known, by_source(known)))


def _drilled(recipe: Recipe, visits: list[Visit], sources: dict[str, int]) -> Lesson:
    plan = recipe.outline
    repeats = max(-(-plan.least_batches // max(len(visits) // plan.batch, 1)), 1)
    return Lesson(visits, msgspec.structs.replace(plan, epochs=plan.epochs * repeats), sources)


def _by_histology(recipe: Recipe, visits: Sequence[Visit]) -> tuple[list[Visit], list[Visit]]:
    """Of those that have the classifier's lights: the ones with it, and the ones without."""
    lit = [v for v in visits if v.green or "green" not in recipe.classifier.lights]
    return [v for v in lit if v.histology is not None], [v for v in lit if v.histology is None]


def _lacking_masks(visits: Sequence[Visit]) -> list[Visit]:
    """Normal histology needs none, and no guess may put a lesion there."""
    return [v for v in visits if not v.mask and v.histology is not Diagnosis.NORMAL]


def _show_lesions(visits: Sequence[Visit]) -> bool:
    """Whether their masks can teach where lesions lie."""
    return sum(bool(read_mask(v.mask, v.white).any()) for v in visits if v.mask) >= _FEWEST


def _unremarked(visit: Visit) -> bool:
    marks = marks_of(visit)
    return visit.histology is None and not visit.suspected and (not marks or marks.clear)


def _why_not(recipe: Recipe, labelled: int, others: int) -> str:
    if labelled > (most := recipe.unlabelled.most_labels):
        return f"training has {labelled} labels, and over {most} are taken to be enough"
    if others < _LEAST_RATIO * labelled:
        return f"they are fewer than {_LEAST_RATIO} for each labelled one"
    return "" if recipe.teacher else _NO_TEACHER


def _mixed(recipe: Recipe, alone: Lesson, epochs: int, guesses: dict[Visit, Guess]) -> Lesson:
    """The labelled are repeated, so that each is seen no less often than it would be alone."""
    visits = [*guesses, *alone.visits * -(-alone.plan.epochs // epochs)]
    order = np.random.default_rng(recipe.seed).permutation(len(visits))  # the first calibrate int8
    return Lesson(
        [visits[place] for place in order],
        msgspec.structs.replace(alone.plan, epochs=epochs),
        alone.sources | {GUESS: len(guesses)},
        guesses,
        (alone.plan.epochs, recipe.teacher, recipe.unlabelled.size),
    )

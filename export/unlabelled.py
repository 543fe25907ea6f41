"""When visits with no label teach a network, and how they are mixed with those that have one."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from colpo.device.analysis.measuring import Instruments
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.errors import BadInput
from colpo.export import outlining, teacher
from colpo.export.examples import Guess
from colpo.export.job import Job
from colpo.export.labels import SYSTEMS
from colpo.export.manifest import Visit
from colpo.export.networks.dino import Dino
from colpo.export.recipe import Recipe, Schedule

NO_TEACHER = (
    "Visits with no label could teach this model too. To let them, give --teacher a folder that "
    "holds DINOv2's model.safetensors."
)
_LEAST_RATIO = 2  # of visits with no label to those with one


@dataclass(frozen=True)
class Lesson:
    visits: list[Visit]  # of an epoch, some of them more than once
    plan: Schedule
    guesses: dict[Visit, Guess] = field(default_factory=dict)
    basis: tuple[object, ...] = ()  # what else the weights depend on

    @property
    def sources(self) -> dict[str, int]:
        return {teacher.SOURCE: len(self.guesses)} if self.guesses else {}


def lacking_histology(recipe: Recipe, visits: Sequence[Visit]) -> list[Visit]:
    """Those that would teach the classifier. None, if they are too few to be worth a teacher."""
    lit = [v for v in visits if v.green or "green" not in recipe.classifier.lights]
    others = [visit for visit in lit if visit.histology is None]
    wanted = recipe.classifier.epochs and recipe.unlabelled.classifier_epochs
    return others if wanted and _worthwhile(recipe, len(lit) - len(others), len(others)) else []


def lacking_masks(recipe: Recipe, visits: Sequence[Visit]) -> list[Visit]:
    """Likewise for the outline. No guess may put a lesion where a biopsy found none."""
    masks = sum(bool(visit.mask) for visit in visits)
    others = [v for v in visits if not v.mask and v.histology is not Diagnosis.NORMAL]
    wanted = recipe.outline.epochs and recipe.unlabelled.outline_epochs
    enough = masks >= outlining.ENOUGH_MASKS and _worthwhile(recipe, masks, len(others))
    return others if wanted and enough else []


def require_teacher(job: Job) -> None:
    """Before hours are spent on the detector."""
    recipe, visits = job.recipe, job.split.training
    others, plan = lacking_histology(recipe, visits), recipe.unlabelled
    if plan.classifier_epochs and recipe.classifier.epochs and not others:
        print(
            f"The classifier learns from histology alone. Its teacher needs 1 to {plan.most_labels} "
            f"training visits with histology, and {_LEAST_RATIO} times as many without.",
            file=sys.stderr,
        )
    if not (others or lacking_masks(recipe, visits)):
        return
    if not recipe.teacher:
        print(NO_TEACHER, file=sys.stderr)
        return
    try:
        Dino(recipe.teacher, [1])
    except BadInput as error:
        raise BadInput(f"the teacher, which --teacher names: {error}") from error


def for_classifier(job: Job, tools: Instruments, labels: Mapping[Visit, int]) -> Lesson:
    recipe, others = job.recipe, lacking_histology(job.recipe, job.split.training)
    if not (others and recipe.teacher):
        return Lesson(list(labels), recipe.classifier)
    first = SYSTEMS[recipe.classifier.labels].first_positive
    positive = {visit: label >= first for visit, label in labels.items()}
    guesses = teacher.guess_scores(job, tools, positive, others)
    if sum(bool(visit.mask) for visit in labels) < outlining.ENOUGH_MASKS:
        anywhere = np.full((1, 1), 255, np.uint8)  # it has not learnt where lesions lie
        guesses = {visit: Guess(anywhere, guess.chance) for visit, guess in guesses.items()}
    return _mixed(
        recipe, recipe.classifier, recipe.unlabelled.classifier_epochs, [*labels], guesses
    )


def for_outline(job: Job, tools: Instruments, taught: Sequence[Visit]) -> Lesson:
    recipe, others = job.recipe, lacking_masks(job.recipe, job.split.training)
    if not (others and recipe.teacher):
        return Lesson(outlining.epoch_of(taught), recipe.outline)
    guesses = teacher.guess_outlines(job, tools, taught, others)
    found = [visit for visit in others if guesses[visit].lesion.max() > 127]
    clear = [visit for visit in others if guesses[visit].lesion.max() <= 127]
    kept = {visit: guesses[visit] for visit in outlining.balanced(taught, found, clear)}
    return _mixed(recipe, recipe.outline, recipe.unlabelled.outline_epochs, taught, kept)


def _worthwhile(recipe: Recipe, labelled: int, others: int) -> bool:
    return 0 < labelled <= recipe.unlabelled.most_labels and others >= _LEAST_RATIO * labelled


def _mixed(
    recipe: Recipe, plan: Schedule, epochs: int, known: Sequence[Visit], guesses: dict[Visit, Guess]
) -> Lesson:
    """The labelled are repeated, so that each is seen no less often than it would be alone."""
    visits = [*guesses, *list(known) * -(-plan.epochs // epochs)]
    order = np.random.default_rng(recipe.seed).permutation(len(visits))  # the first calibrate int8
    basis = plan.epochs, recipe.teacher, recipe.unlabelled.size
    shorter = msgspec.structs.replace(plan, epochs=epochs)
    return Lesson([visits[place] for place in order], shorter, guesses, basis)

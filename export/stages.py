"""Each network's way from visits to an int8 model that has passed the gate."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np
import torch

from colpo.device.analysis.clearance import Limits
from colpo.device.analysis.measuring import Instruments
from colpo.device.analysis.models import Inspector, Loupe, Outliner
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.errors import BadInput
from colpo.export import outlining, parity, pupil, unlabelled
from colpo.export.closeups import Closeups, film_limit
from colpo.export.examples import Example, Examples, GuessedPairs, Outlines, Overviews, Pairs
from colpo.export.fitting import fit
from colpo.export.inspections import Inspections, limits
from colpo.export.job import Job
from colpo.export.labels import SYSTEMS
from colpo.export.manifest import Visit
from colpo.export.marks import BOX
from colpo.export.networks import make_backbone
from colpo.export.networks.box import BoxRegression
from colpo.export.networks.classifier import Network, class_weights
from colpo.export.networks.inspector import InspectorNetwork
from colpo.export.networks.loupe import LoupeNetwork
from colpo.export.networks.unet import UNet
from colpo.export.networks.yolo import Yolo
from colpo.export.parity import Parity
from colpo.export.processes import processor
from colpo.export.quantising import to_int8, to_onnx
from colpo.export.recipe import Recipe, read_recipe

_DETECTORS: dict[str, type[Yolo | BoxRegression]] = {"yolo": Yolo, "box": BoxRegression}
_OUTPUTS = ("score", "activation", "strangeness", "classes")  # as bundles store them


@dataclass(frozen=True)
class Made:
    float32: bytes
    int8: bytes
    parity: Parity
    labels: dict[str, int] = field(default_factory=dict)  # that taught it, by their source


def train_detector(job: Job, tools: Instruments) -> Made:
    plan, seed = job.recipe.detector, job.recipe.seed
    network = _DETECTORS[plan.kind](job.backbone(), tools.settings.detector_size)
    training, tuning = (
        Overviews(job.scratch, part, tools, plan.decoys) for part in job.having("box")
    )
    fit(network, network.loss, training, plan, seed, job.checkpoint("detector"))
    float32 = to_onnx(network, training[0], ["picture"], ["candidates"])
    rng = np.random.default_rng(seed)
    int8 = to_int8(float32, (training.vary(example, rng) for example in training))
    return Made(float32, int8, parity.of_detector(float32, int8, tuning), {BOX: len(training)})


def train_outliner(job: Job, tools: Instruments) -> Made:
    network = UNet(job.backbone())
    lesson, masked = unlabelled.for_outline(job, tools), job.having("mask")[1]
    if not job.split.tuning:
        raise BadInput("the outline needs more visits: none is left for tuning")
    if lesson.first:
        _, draft = _teach_outline(job, tools, network, lesson.first)
        lesson = replace(lesson, guesses=pupil.revised(job, tools, Outliner(draft), lesson.guesses))
    training, float32 = _teach_outline(job, tools, network, lesson)
    tuning = (each[:2] for each in Outlines(job.scratch, masked or job.split.tuning, tools))
    int8 = to_int8(float32, training)
    gate = parity.of_outliner if masked else outlining.agreement  # marks are never the truth
    return Made(float32, int8, gate(float32, int8, tuning), lesson.sources)


def _teach_outline(
    job: Job, tools: Instruments, network: UNet, lesson: unlabelled.Lesson
) -> tuple[Outlines, bytes]:
    """Its examples, and the network as it then is, in float32."""
    training = Outlines(job.scratch, lesson.visits, tools, lesson.guesses)
    path = job.checkpoint("outliner", lesson.plan, *lesson.basis)
    fit(network, network.loss, training, lesson.plan, job.recipe.seed, path)
    return training, to_onnx(network, training[0], ["picture"], ["lesion"])


def train_inspector(job: Job, tools: Instruments) -> tuple[Made, Limits]:
    plan, network = job.recipe.inspector, InspectorNetwork(job.backbone())
    size = min(plan.size, tools.settings.crop_size)
    parts = _uncovered(job)
    training, tuning = (
        Inspections(job.scratch, part, tools, size, plan.dry_side) for part in parts
    )
    fit(network, network.loss, training, plan, job.recipe.seed, job.checkpoint("inspector", plan))
    float32 = to_onnx(network, training[0], ["picture"], ["hidden", "acid"])
    int8 = to_int8(float32, training.trials())
    made = Made(float32, int8, parity.of_inspector(float32, int8, tuning.trials()))
    return made, limits(Inspector(int8), tuning)


def train_loupe(job: Job, tools: Instruments) -> tuple[Made, float]:
    """Also returns the most film that a low may show."""
    plan, seed = job.recipe.loupe, job.recipe.seed
    torch.manual_seed(seed)
    network = LoupeNetwork()
    training, tuning = (Closeups(job.scratch, part, tools) for part in _uncovered(job))
    fit(network, network.loss, training, plan, seed, job.checkpoint("loupe", plan))
    float32 = to_onnx(network, next(training.trials()), ["white", "green"], ["hidden"])
    int8 = to_int8(float32, training.trials())
    made = Made(float32, int8, parity.of_loupe(float32, int8, tuning.trials()))
    return made, film_limit(Loupe(int8), tuning)


def _uncovered(job: Job) -> list[list[Visit]]:
    """A cancer often bleeds, and would teach that blood hides nothing. A suspected lesion with no
    biopsy would be taught as healthy."""

    def teaches(visit: Visit) -> bool:
        clean = job.recipe.is_clean(visit.site)
        return clean and visit.histology is not Diagnosis.CANCER and not visit.suspected

    parts = [list(filter(teaches, part)) for part in job.split[:2]]
    if not all(parts):
        where = ", from its clean_sites" if job.recipe.clean_sites else ""
        raise BadInput(f"the inspector needs visits without cancer{where}")
    return parts


def train_classifier(job: Job, tools: Instruments) -> tuple[Made, Pairs, Pairs]:
    """Also returns the training and the tuning examples."""
    recipe, plan = job.recipe, job.recipe.classifier
    labels, held_out = labelled(job)
    network, teacher = _network(recipe, labels), None
    training = Pairs(job.scratch, labels, tools, plan)
    tuning = Pairs(job.scratch, held_out, tools)
    if plan.teacher:
        elder = read_recipe(plan.teacher)
        own = msgspec.structs.replace(elder.classifier, arm=plan.arm, labels=plan.labels)
        teacher = _network(msgspec.structs.replace(elder, classifier=own), labels)
        path = job.checkpoint("teacher", elder, own)
        fit(teacher, teacher.loss, training, own, recipe.seed, path)
        teacher.to(processor())
    lesson = unlabelled.for_classifier(job, tools, labels)
    shown: Examples = training
    if lesson.guesses:
        shown = GuessedPairs(job.scratch, lesson.visits, labels, lesson.guesses, tools, plan)
    path = job.checkpoint("classifier", lesson.plan, *lesson.basis)
    fit(network, partial(network.loss, teacher=teacher), shown, lesson.plan, recipe.seed, path)
    return replace(_export(network, training, tuning), labels=lesson.sources), training, tuning


def labelled(job: Job) -> list[dict[Visit, int]]:
    """The classifier's training and tuning visits, with their labels."""
    plan, parts = job.recipe.classifier, []
    system, needs_green = SYSTEMS[plan.labels], "green" in plan.lights
    for name, visits in zip(("training", "tuning"), job.split, strict=False):
        known = {visit: label for visit in visits if (label := system.label(visit)) is not None}
        labels = {visit: known[visit] for visit in known if visit.green or not needs_green}
        sick = sum(label >= system.first_positive for label in labels.values())
        if not 0 < sick < len(labels):
            advice = (
                f". {len(known) - len(labels)} more have no green picture: for white light alone, "
                "use --recipe white-balanced or few-biopsies-white"
            )
            raise BadInput(
                f"too few positives or negatives with histology: {name} has {sick} and "
                f"{len(labels) - sick}" + advice * (len(known) > len(labels))
            )
        parts.append(labels)
    return parts


def _network(recipe: Recipe, labels: dict[Visit, int]) -> Network:
    plan, counts = recipe.classifier, Counter(labels.values())
    system = SYSTEMS[plan.labels]
    weights = recipe.weights if plan.weights is None else plan.weights
    torch.manual_seed(recipe.seed)
    count = 2 if plan.arm == "parallel" else 1
    branches = [make_backbone(plan.backbone, recipe.width, weights) for _ in range(count)]
    if plan.arm == "stack":
        branches[0].stack()
    balance = class_weights([counts[label] for label in range(system.count)], plan.loss, plan.beta)
    return Network(branches, plan.lights, balance, system.first_positive, plan.dropout)


def _export(network: Network, training: Pairs, tuning: Pairs) -> Made:
    def crops(example: Example) -> Example:
        return tuple(example[light == "green"] for light in network.lights)

    with torch.no_grad():
        inputs = ([torch.tensor(crop)[None] for crop in crops(example)] for example in training)
        network.remember(torch.cat([network.see(each)[1] for each in inputs]))
    float32 = to_onnx(network, crops(training[0]), network.lights, _OUTPUTS)
    int8 = to_int8(float32, map(crops, training))
    return Made(float32, int8, parity.of_classifier(float32, int8, tuning, network.first_positive))

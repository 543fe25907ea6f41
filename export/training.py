"""`colpo-export train`: from a manifest to a bundle."""

import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from colpo.device.analysis import bundle
from colpo.device.analysis.analyse import consult
from colpo.device.analysis.clearance import Limits
from colpo.device.analysis.measuring import Instruments
from colpo.device.analysis.models import Classifier, Detector, Outliner, Tabular
from colpo.device.errors import BadInput, blaming
from colpo.export import bundling, curves, model_card, stages, unlabelled
from colpo.export.checking import Checked
from colpo.export.closeups import LEAST_CROP
from colpo.export.job import Job
from colpo.export.labels import SYSTEMS
from colpo.export.learning_curve import learning_curve
from colpo.export.methods import METHODS
from colpo.export.methods.samples import require_both, sample
from colpo.export.metrics import cut_offs
from colpo.export.processes import rank
from colpo.export.recipe import FILM_METHOD, Recipe
from colpo.export.splits import Seen, Split, split, trusted
from colpo.export.stages import Made

_UNFAMILIARITY_MARGIN = 1.6  # times the 99th percentile of the tuning pictures


@dataclass
class Trained:
    split: Split
    networks: dict[str, Made] = field(default_factory=dict)  # by file name
    files: dict[str, bytes] = field(default_factory=dict)
    thresholds: dict[str, bundle.Thresholds] = field(default_factory=dict)
    features: dict[str, tuple[str, ...]] = field(default_factory=dict)
    max_unfamiliarity: float = 0
    inspection: Limits | msgspec.UnsetType = msgspec.UNSET


def train(checked: Checked, out: Path, recipe: Recipe, work: Path) -> Trained:
    """The new bundle is valid for no camera. Raises ExportFailed if int8 misses the gate.

    Checkpoints go to `work`. Run again, it goes on from them.
    """
    bundling.require_room(out)
    trained = Trained(split(checked, recipe.split))
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:  # /tmp may be small, or in memory
        job = Job(recipe, trusted(trained.split, recipe), work, Path(scratch))
        unlabelled.require_teacher(recipe, job.split.training)
        with blaming(checked.path, BadInput):
            if FILM_METHOD in recipe.methods:  # before hours are spent on the networks
                _require_films(job)
            tools = _train_networks(job, trained)
            if rank() > 0:
                return trained
            if recipe.methods:
                _fit_methods(job, replace(tools, gabor="pocket" in recipe.methods), trained)
    if not trained.networks and not trained.features:
        raise BadInput(f"{checked.path}: the recipe {recipe.name} finds nothing in it to train")
    card = bundle.Card(
        format=2,
        recipe=recipe.name,
        preprocessing=recipe.preprocessing,
        outcome_by=recipe.outcome_by if recipe.outcome_by in trained.thresholds else None,
        thresholds=trained.thresholds,
        max_unfamiliarity=trained.max_unfamiliarity,
        methods=trained.features,
        inspection=trained.inspection,
        labels={Path(n).stem: made.labels for n, made in trained.networks.items() if made.labels},
    )
    files = trained.files | {name: made.int8 for name, made in trained.networks.items()}
    files[bundle.CARD] = bundling.as_json(card)
    seen = Seen.of(checked, job.split.training + job.split.tuning)
    files[bundling.SEEN] = msgspec.json.encode(seen)
    files["parity.json"] = bundling.as_json([made.parity for made in trained.networks.values()])
    replaces = (out / bundle.CARD).exists()
    bundling.write_bundle(out, bundling.with_known_answers(files))
    if replaces:  # its card would pass for this one's
        model_card.path(out).unlink(missing_ok=True)
    return trained


def _require_films(job: Job) -> None:
    training, tuning = (
        [(v.patient, v.positive) for v in part if v.course and v.course.features]
        for part in job.having("histology")
    )
    with blaming(f"the method {FILM_METHOD}", BadInput):
        require_both(training, "a measured film in the column film")
        if len({positive for _, positive in tuning}) < 2:
            raise BadInput("too few tuning visits have a measured film")


def _train_networks(job: Job, trained: Trained) -> Instruments:
    recipe, tools = job.recipe, Instruments(job.recipe.preprocessing)
    if scoring := recipe.classifier.epochs and job.having("histology")[0]:
        stages.labelled(job)  # which may refuse them, before hours are spent on the detector
    if recipe.detector.epochs and all(job.having("box")):
        made = trained.networks[bundle.DETECTOR] = stages.train_detector(job, tools)
        tools = replace(tools, detector=Detector(made.int8))
    elif recipe.detector.epochs:
        print("Too few boxes for a detector: the centre will be cropped.", file=sys.stderr)
    if recipe.outline.epochs:
        made = trained.networks[bundle.OUTLINER] = stages.train_outliner(job, tools)
        tools = replace(tools, outliner=Outliner(made.int8))
    if scoring:
        made, training, tuning = stages.train_classifier(job, tools)
        trained.networks[bundle.CLASSIFIER], classifier = made, Classifier(made.int8)
        first_positive = SYSTEMS[recipe.classifier.labels].first_positive
        readings = [classifier.read(white, green) for white, green, *_ in tuning]
        labels = [bool(label >= first_positive) for *_, label in tuning]
        scores = [float(np.mean(reading.scores)) for reading in readings]
        trained.thresholds[bundle.NETWORK] = cut_offs(labels, scores, recipe.thresholds)
        curve = learning_curve(job, training, tuning, scores)
        trained.files[curves.FILE] = bundling.as_json(curve)
        usual = float(np.quantile([reading.unfamiliarity for reading in readings], 0.99))
        trained.max_unfamiliarity = _UNFAMILIARITY_MARGIN * usual
    elif recipe.classifier.epochs:
        print("No visit has histology, so this bundle will give no score.", file=sys.stderr)
    if recipe.inspector.epochs and (trained.thresholds or recipe.methods):
        trained.networks[bundle.INSPECTOR], limits = stages.train_inspector(job, tools)
        if recipe.loupe.epochs and tools.settings.crop_size >= LEAST_CROP:
            trained.networks[bundle.LOUPE], most = stages.train_loupe(job, tools)
            limits = msgspec.structs.replace(limits, max_film=most)
        trained.inspection = limits
    return tools


def _fit_methods(job: Job, tools: Instruments, trained: Trained) -> None:
    parts = (tqdm(part, "measuring", mininterval=1) for part in job.having("histology"))
    training, tuning = ([sample(visit, tools) for visit in part] for part in parts)
    models, rows = dict[str, Tabular](), {}
    for name in sorted(map(str, set(job.recipe.methods)), key=list(METHODS).index):
        with blaming(f"the method {name}", BadInput):
            fitted = METHODS[name](training, job.recipe.seed)
        model = trained.files[f"{name}.onnx"] = fitted.to_onnx()
        models[name], rows[name] = Tabular(model, fitted.features), fitted.known_rows()
        trained.features[name] = fitted.features
    trained.files[bundle.KNOWN_ROWS] = msgspec.json.encode(rows)
    opinions = [(s.positive, consult(models, s.features, s.sectors)[0]) for s in tuning]
    for name in models:
        labels = [positive for positive, scores in opinions if name in scores]
        if len(set(labels)) < 2:
            raise BadInput(f"the method {name}: too few tuning visits have its pictures")
        scored = [scores[name] for _, scores in opinions if name in scores]
        trained.thresholds[name] = cut_offs(labels, scored, job.recipe.thresholds)

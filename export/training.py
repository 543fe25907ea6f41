"""`colpo-export train`: from a manifest to a bundle."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch

from colpo.device.analysis import bundle
from colpo.device.analysis.models import Classifier, Detector
from colpo.device.errors import BadInput
from colpo.export import bundling
from colpo.export.examples import Overviews, Pairs
from colpo.export.fitting import fit
from colpo.export.manifest import Visit, read_manifest
from colpo.export.metrics import cut_offs
from colpo.export.networks.parallel import Parallel, class_balanced_weights
from colpo.export.networks.resnet import Backbone
from colpo.export.networks.yolo import Yolo
from colpo.export.parity import Parity, classifier_parity, detector_parity
from colpo.export.quantising import to_int8, to_onnx
from colpo.export.recipe import Recipe
from colpo.export.splits import marks, split

_STRANGENESS_MARGIN = 1.6  # times the 99th percentile of the tuning pictures


@dataclass(frozen=True)
class _Job:
    recipe: Recipe
    training: list[Visit]
    tuning: list[Visit]
    scratch: Path

    def backbone(self) -> Backbone:
        return Backbone(self.recipe.width, self.recipe.weights)


def train(manifest: Path, out: Path, recipe: Recipe, name: str) -> list[Parity]:
    """The new bundle is valid for no camera. Raises ExportFailed if int8 misses the gate."""
    visits = read_manifest(manifest)
    try:
        training, tuning = split(visits, recipe.seed)
    except BadInput as error:
        raise BadInput(f"{manifest}: {error}") from error
    bundling.require_room(out)
    torch.manual_seed(recipe.seed)
    files, parities = {}, []
    with tempfile.TemporaryDirectory() as scratch:
        job, detector = _Job(recipe, training, tuning, Path(scratch)), None
        if all(any(visit.box for visit in part) for part in (training, tuning)):
            files[bundle.DETECTOR], parity = _train_detector(job)
            detector = Detector(files[bundle.DETECTOR])
            parities.append(parity)
        else:
            print("Too few boxes for a detector: the centre will be cropped.", file=sys.stderr)
        files[bundle.CLASSIFIER], parity, thresholds = _train_classifier(job, detector)
        parities.append(parity)
    card = bundle.Card(recipe=name, preprocessing=recipe.preprocessing, thresholds=thresholds)
    files[bundle.CARD] = bundling.as_json(card)
    files[bundling.SEEN] = msgspec.json.encode(sorted({m for v in visits for m in marks(v)}))
    files["parity.json"] = bundling.as_json(parities)
    bundling.write_bundle(out, bundling.with_known_answers(files))
    return parities


def _train_detector(job: _Job) -> tuple[bytes, Parity]:
    settings = job.recipe.preprocessing
    network = Yolo(job.backbone(), settings.detector_size)
    training = Overviews(job.scratch / "overviews", job.training, settings)
    tuning = Overviews(job.scratch / "held-out overviews", job.tuning, settings)
    fit(network, training, job.recipe.detector, job.recipe.seed)
    float32 = to_onnx(network, training[0], ["picture"], ["candidates"])
    rng = np.random.default_rng(job.recipe.seed)
    int8 = to_int8(float32, (training.vary(example, rng) for example in training))
    return int8, detector_parity(float32, int8, tuning)


def _train_classifier(
    job: _Job, detector: Detector | None
) -> tuple[bytes, Parity, bundle.Thresholds]:
    settings = job.recipe.preprocessing
    labels = [visit.positive for visit in job.training if visit.green]
    weights = class_balanced_weights([labels.count(False), labels.count(True)], job.recipe.beta)
    network = Parallel(job.backbone(), job.backbone(), weights)
    training = Pairs(job.scratch / "pairs", job.training, detector, settings)
    tuning = Pairs(job.scratch / "held-out pairs", job.tuning, detector, settings)
    fit(network, training, job.recipe.classifier, job.recipe.seed)
    with torch.no_grad():
        pairs = ((torch.tensor(w)[None], torch.tensor(g)[None]) for w, g, *_ in training)
        network.remember(torch.cat([network.see(*pair)[1] for pair in pairs]))
    float32 = to_onnx(network, training[0], ["white", "green"], ["activation", "strangeness"])
    int8 = to_int8(float32, training)
    return int8, classifier_parity(float32, int8, tuning), _thresholds(Classifier(int8), tuning)


def _thresholds(classifier: Classifier, tuning: Pairs) -> bundle.Thresholds:
    readings = [classifier.read(white, green) for white, green, *_ in tuning]
    scores = [float(np.mean(reading.scores)) for reading in readings]
    usual = float(np.quantile([reading.strangeness for reading in readings], 0.99))
    low, high = cut_offs([bool(positive) for *_, positive in tuning], scores)
    return bundle.Thresholds(low, high, _STRANGENESS_MARGIN * usual)

"""How hard the hard phantoms are: for the default classifier, and with a film beside the still.

`COLPO_HARD_SEEDS="1 2 3"` repeats it. Each seed trains on other women, and all are tested on one
further set. The phantoms were tuned on seeds from 900 up, so use none of those.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import Result
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.measuring import Instruments, crops
from colpo.device.analysis.models import log_odds
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.export.checking import check
from colpo.export.examples import Pairs
from colpo.export.fitting import fit
from colpo.export.job import Job
from colpo.export.manifest import read_rows, write_manifest
from colpo.export.metrics import auc, auc_interval
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import Network, class_weights
from colpo.export.phantoms import write_hard_phantoms
from colpo.export.recipe import read_recipe
from colpo.export.splits import split
from colpo.hw.sim.anatomy import Grade
from colpo.kernels import resample

WORK = Path(os.getenv("COLPO_HARD", Path(tempfile.gettempdir(), "colpo-hard")))
SEEDS = [int(seed) for seed in os.getenv("COLPO_HARD_SEEDS", "1").split()]
BIOPSIES, TESTED, TEST_SEED = 200, 400, 100
# The classifier alone, on pictures that are cut to their true boxes beforehand.
ALONE = {
    "split": {"test": 0},
    "preprocessing": {"centre_share": 1},
    "detector": {"epochs": 0},
    "inspector": {"epochs": 0},
}


def run():
    tested = read_rows(boxed(TESTED, TEST_SEED))[0]
    for seed in SEEDS:
        scores = default_scores(seed, tested)
        area = auc_interval([v.positive for v in tested], scores, [v.patient for v in tested])
        truth = auc([truly_high(v) for v in tested], scores)
        detail = f"{area}; at most 0.9; by the true grade {truth:.3f}"
        yield Result(f"default classifier, AUC, seed {seed}", area.value, "", detail, 0.8, 0.9)
        yield from gains_from_films(scores, seed)


def truly_high(visit):
    return Grade(visit.row.cells["true grade"]).high


def phantoms(count, seed, films=False, capillaries=False):
    """Kept, so that a run which is stopped goes on. Empty WORK when the phantoms change."""
    folder = WORK / f"{'filmed' if films else 'still'}-{seed}-{count}{'-capillaries' * capillaries}"
    if not (folder / "manifest.csv").exists():
        write_hard_phantoms(folder, count, seed, films=films, capillaries=capillaries)
    return read_rows(folder / "manifest.csv")[0]


def boxed(count, seed, capillaries=False):
    side, rows = read_recipe("parallel").preprocessing.crop_size, []
    folder = WORK / f"boxed-{seed}-{count}{'-capillaries' * capillaries}"
    folder.mkdir(parents=True, exist_ok=True)
    for visit in phantoms(count, seed, capillaries=capillaries):
        kept = "patient", "histology", "impression", "true grade"
        rows.append({name: visit.row.cells[name] for name in kept})
        for name in ("white", "green", "mask"):
            path = rows[-1][name] = folder / f"{visit.patient}-{name}.png"
            if not path.exists():
                whole = read_picture(getattr(visit, name))
                write_picture(path, resample(whole, side, side, visit.box))
    write_manifest(folder / "manifest.csv", rows)
    return folder / "manifest.csv"


def default_scores(seed, tested):
    """In float32 and without flips, so that a miss at the int8 gate does not cost the figure."""
    recipe = read_recipe("parallel", ALONE | {"seed": seed})
    parts, plan = split(check(boxed(BIOPSIES, seed)), recipe.split), recipe.classifier
    labels = {visit: int(visit.positive) for visit in parts.training}
    torch.manual_seed(seed)
    branches = [make_backbone(plan.backbone, recipe.width, recipe.weights) for _ in plan.lights]
    balance = class_weights(np.bincount(list(labels.values())), plan.loss, plan.beta)
    network, scores = Network(branches, plan.lights, balance), []
    (work := WORK / "work").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        job = Job(recipe, parts, work, Path(scratch))
        examples = Pairs(job.scratch, labels, Instruments(recipe.preprocessing))
        fit(network, network.loss, examples, plan, seed, job.checkpoint("classifier", plan))
    for visit in tested:
        pair = visit.pair()
        both = crops(pair, centre_box(pair.white, 1), recipe.preprocessing)
        with torch.no_grad():
            score = network(*(torch.tensor(crop.filled)[None] for crop in both))[0]
        scores.append(log_odds(float(score)))
    return scores


def gains_from_films(scores, seed):
    """A logistic model of the score and the film's features, in ten folds, against the score."""
    visits = phantoms(TESTED, TEST_SEED, films=True)  # the same women
    measured = [(v, score) for v, score in zip(visits, scores, strict=True) if v.course.features]
    names = sorted(set.intersection(*(set(v.course.features) for v, _ in measured)))
    rows = np.array([[score, *(v.course.features[n] for n in names)] for v, score in measured])
    positive = np.array([v.positive for v, _ in measured])
    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    both = cross_val_predict(model, rows, positive, cv=folds, method="decision_function")
    truth = np.array([truly_high(v) for v, _ in measured])
    resampled = np.random.default_rng(0).integers(len(rows), size=(500, len(rows)))
    for name, ill in (("histology", positive), ("the true grade", truth)):
        gains = [auc(ill[some], both[some]) - auc(ill[some], rows[some, 0]) for some in resampled]
        (low, high), area = np.quantile(gains, [0.025, 0.975]), auc(ill, both)
        detail = f"({low:.3f} to {high:.3f}), to {area:.3f}, on {len(rows)} films"
        gain = area - auc(ill, rows[:, 0])
        yield Result(f"AUC that a film adds, by {name}, seed {seed}", gain, "", detail, 0.01)

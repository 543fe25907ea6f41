"""What visits with no label are worth: to the outline on real photographs (Kvasir-SEG: Jha et al.,
MMM 2020), and to the classifier on hard phantoms. Nothing trained here may be shipped.

Each seed labels other pictures. Every model goes through `train`, and is scored in int8. Settings
were chosen with seed 0, on pictures of the training folder and the phantoms' pool, so leave it out.
"""

import functools

import numpy as np

from benchmarks import hard, mucosa
from benchmarks.measuring import Result
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.measuring import crops
from colpo.device.analysis.models import Classifier, Outliner
from colpo.export.checking import check
from colpo.export.manifest import as_row, read_rows, write_manifest
from colpo.export.metrics import auc, auc_gain
from colpo.export.phantoms import choose_biopsies, hard_women
from colpo.export.recipe import merge, read_recipe
from colpo.export.training import train
from support.shared import photographs

SEEDS = (1, 2, 3)
OUTLINED, ALL_OUTLINED = 50, 0.873  # the Dice with all 800, from `mucosa`
POOL, POOL_SEED, TESTED = 1200, 1, 1000
OUTLINES = {  # changes to the recipe
    "brief": {"unlabelled": {"outline_epochs": 0}, "outline": {"least_batches": 0}},
    "alone": {"unlabelled": {"outline_epochs": 0}},
    "taught": {},
}
CLASSIFIERS = {  # the recipe, biopsies, and visits with none
    "200 biopsies": ("parallel", 200, 0),
    "100 biopsies": ("parallel", 100, 0),
    "taught": ("few-biopsies", 100, 1000),
}
REDUCED = merge(hard.ALONE, {"preprocessing": {"crop_size": 128}})


def run():
    dices = {arm: [dice(arm, seed, photographs()) for seed in SEEDS] for arm in OUTLINES}
    for arm in ("brief", "alone"):
        taught, without = np.mean(dices["taught"]), np.mean(dices[arm])
        closed = (taught - without) / (ALL_OUTLINED - without)
        detail = f"{spread(dices['taught'])}, {spread(dices[arm])}"
        yield Result(f"share of the Dice gap closed, from 50 masks {arm}", closed, "", detail, 0.5)

    tested = tuple(read_rows(hard.boxed(TESTED, hard.TEST_SEED))[0])
    sick = [visit.positive for visit in tested]
    found = {arm: [scores(arm, seed, tested) for seed in SEEDS] for arm in CLASSIFIERS}
    areas = {arm: [auc(sick, each) for each in runs] for arm, runs in found.items()}
    gain = auc_gain(sick, found["200 biopsies"], found["taught"], [v.patient for v in tested])
    detail = f"{spread(areas['taught'])}, {spread(areas['200 biopsies'])}; gain {gain}"
    yield Result("AUC gained over 200 biopsies", gain.value, "", detail, 1e-9)
    gain = np.mean(areas["taught"]) - np.mean(areas["100 biopsies"])
    yield Result("AUC gained over 100", gain, "", spread(areas["100 biopsies"]), 1e-9)


def spread(figures):
    return f"{np.mean(figures):.3f} ({min(figures):.3f} to {max(figures):.3f})"


def int8(name, rows, recipe, network):
    """Kept, so that a run which is stopped goes on."""
    folder = hard.WORK / "unlabelled" / name
    if not (folder / "bundle").exists():
        write_manifest(folder / "manifest.csv", rows)
        train(check(folder / "manifest.csv"), folder / "bundle", recipe, folder / "work")
    return (folder / "bundle" / f"{network}.onnx").read_bytes()


def dice(arm, seed, tested, pool=None):
    drawn = np.random.default_rng(seed).permutation(pool or photographs("train"))
    rows = [
        {"patient": path.stem, "white": path, "mask": mucosa.mask_of(path) if n < OUTLINED else ""}
        for n, path in enumerate(drawn)
    ]
    recipe = mucosa.recipe_of("outline", merge(mucosa.WHOLE, OUTLINES[arm] | {"seed": seed}))
    model = Outliner(int8(f"outline {arm} {seed}", rows, recipe, "outliner"))
    return mucosa.mean_dice(model, recipe.preprocessing, tested)


def scores(arm, seed, tested, pool=POOL):
    """Most biopsies go to women whom the nurse called positive, as they would in a clinic."""
    name, biopsies, others = CLASSIFIERS[arm]
    rows = list(map(as_row, read_rows(hard.boxed(POOL, POOL_SEED))[0]))[:pool]
    chosen = choose_biopsies(hard_women(pool, POOL_SEED), biopsies, seed)
    rest = [row | {"histology": "", "mask": ""} for n, row in enumerate(rows) if n not in chosen]
    rows = [rows[n] for n in sorted(chosen)] + rest[:others]
    recipe = read_recipe(name, REDUCED | {"seed": seed})
    model = Classifier(int8(f"classifier {arm} {seed}", rows, recipe, "classifier"))
    return [np.mean(model.read(*both).scores) for both in cropped(tested, recipe.preprocessing)]


@functools.cache
def cropped(visits, settings):
    pairs = (visit.pair() for visit in visits)
    return [[c.filled for c in crops(p, centre_box(p.white, 1), settings)] for p in pairs]

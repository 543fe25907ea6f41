"""The workbench on real photographs (Kvasir-SEG: Jha et al., MMM 2020). It trains, so it is slow.

These show the bowel. They prove that training and int8 work on real pictures, and say nothing of
the cervix. Nothing trained here may be shipped.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import Result
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.models import Classifier, Detector, Outliner
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.device.analysis.preprocessing import crop
from colpo.export.checking import check
from colpo.export.manifest import write_manifest
from colpo.export.metrics import auc, average_precision, dice
from colpo.export.recipe import merge, read_recipe
from colpo.export.training import train
from colpo.kernels import resample
from support.shared import photographs

WORK = Path(os.getenv("COLPO_MUCOSA", Path(tempfile.gettempdir(), "colpo-mucosa")))
SMALL = {
    "split": {"tuning": 0.05, "test": 0},
    "preprocessing": {"detector_size": 128, "crop_size": 128},
    "detector": {"epochs": 0},
    "classifier": {"epochs": 0},
    "inspector": {"epochs": 0},
}
WHOLE = {"preprocessing": {"centre_share": 1, "crop_size": 352}}


def run():
    for part in (detector, classifier, outliner):
        yield from part()


def mask_of(path):
    return path.parents[1] / "masks" / path.name


def truth(path):
    mask = read_picture(mask_of(path))[..., 0] >= 128
    rows, columns = np.nonzero(mask)
    return mask, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def recipe_of(name, changes):
    return read_recipe(name, merge(SMALL, changes))


def trained(name, rows, recipe, changes):
    write_manifest(manifest := WORK / f"{name}.csv", rows)
    recipe = recipe_of(recipe, changes)
    made = train(check(manifest), WORK / name, recipe, WORK / "checkpoints").networks[
        f"{name}.onnx"
    ]
    return recipe.preprocessing, made.float32, made.int8


def detector():
    rows = [
        {"patient": path.stem, "white": path, "box": " ".join(map(str, truth(path)[1]))}
        for path in photographs("train")
    ]
    plan = {"epochs": read_recipe("parallel").detector.epochs, "decoys": 0}
    settings, *models = trained("detector", rows, "parallel", {"detector": plan})
    precisions = []
    for model in map(Detector, models):
        found = [model.detect(read_picture(path), settings) for path in photographs()]
        boxes = [truth(path)[1] for path in photographs()]
        precisions.append(
            average_precision([f.confidence for f in found], [f.box for f in found], boxes)
        )
    float32, int8 = precisions
    yield Result("detector, AP at IoU 0.5, int8", int8, "", f"float32 {float32:.3f}", at_least=0.87)
    yield Result("detector, AP from float32 to int8", abs(int8 - float32), "", "", at_most=0.02)


def crops(part):
    """Around each polyp, and the brightest square of the same photograph that is clear of it."""
    for path in photographs(part):
        rgb, (mask, box) = read_picture(path), truth(path)
        yield path, True, resample(rgb, 160, 160, box)
        squares = [
            np.s_[y : y + 96, x : x + 96] for y in range(32, 225, 16) for x in range(32, 225, 16)
        ]
        if clear := [square for square in squares if not mask[square].any()]:
            brightest = max(clear, key=lambda square: np.quantile(rgb[square][..., 0], 0.1))
            yield path, False, resample(rgb[brightest], 160, 160)


def classifier():
    (folder := WORK / "crops").mkdir(parents=True, exist_ok=True)
    rows = []
    for path, polyp, rgb in crops("train"):
        write_picture(file := folder / f"{path.stem}-{polyp}.jpg", rgb)
        rows.append(
            {"patient": path.stem, "white": file, "histology": "CIN3" if polyp else "normal"}
        )
    plan = {"epochs": 2, "frozen_layers": 5}
    settings, *models = trained("classifier", rows, "white-balanced", {"classifier": plan})
    cases = [
        (polyp, crop(rgb, centre_box(rgb), settings).filled)
        for _, polyp, rgb in crops("validation")
    ]
    float32, int8 = (
        np.array([np.mean(model.read(rgb, None).scores) for _, rgb in cases])
        for model in map(Classifier, models)
    )
    areas = [auc([polyp for polyp, _ in cases], scores) for scores in (float32, int8)]
    detail = f"{areas[0]:.4f}, {areas[1]:.4f}"
    yield Result(
        "polyp or not, AUC from float32 to int8",
        abs(areas[0] - areas[1]),
        "",
        detail,
        at_most=0.005,
    )
    same = np.mean((float32 > 0.5) == (int8 > 0.5))
    yield Result(
        "polyp or not, decisions kept in int8", same, "", f"{len(cases)} crops", at_least=0.99
    )


def mean_dice(model, settings, paths):
    filled = (crop(read_picture(path), (0, 0, 352, 352), settings).filled for path in paths)
    found = (model.outline(rgb, settings) for rgb in filled)
    return np.mean([dice(mask, truth(path)[0]) for mask, path in zip(found, paths, strict=True)])


def outliner():
    rows = [
        {"patient": path.stem, "white": path, "mask": mask_of(path)}
        for path in photographs("train")
    ]
    settings, *models = trained("outliner", rows, "outline", WHOLE)
    float32, int8 = (mean_dice(Outliner(model), settings, photographs()) for model in models)
    yield Result(
        "U-Net, mean Dice at 352×352, int8", int8, "", f"float32 {float32:.3f}", at_least=0.86
    )

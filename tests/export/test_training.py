import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
import torch
from msgspec import structs

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.bundle import BUILT_IN, load_bundle
from colpo.device.analysis.measuring import Instruments
from colpo.device.analysis.models import Classifier
from colpo.export import recipe, stages
from colpo.export.checking import read_manifest
from colpo.export.examples import Overviews, Pairs
from colpo.export.labels import SYSTEMS
from colpo.export.manifest import read_rows
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import class_weights
from colpo.export.quantising import to_int8
from colpo.export.training import train
from support.workbench import TINY, manifest_of, pairs_only, rows_of, tiny, workbench


@pytest.fixture(scope="module")
def manifest(phantoms, tmp_path_factory):
    return pairs_only(tmp_path_factory.mktemp("pairs"), phantoms)


@pytest.fixture(scope="module")
def checked(manifest):
    return read_manifest(manifest)


def trained(checked, folder, name="parallel", **changes):
    plan = recipe.read_recipe(name, recipe.merge(TINY, changes))
    return train(checked, folder / "bundle", plan, folder / "work")


def test_every_recipe_reads():
    assert len({recipe.read_recipe(name) for name in recipe.names()}) > 20


@pytest.mark.parametrize("glare", [None, 220])
def test_the_device_and_training_make_the_same_tensors(checked, bundle, tmp_path, glare):
    visit, settings = (
        checked.visits[0],
        structs.replace(bundle.card.preprocessing, glare_threshold=glare),
    )
    white, green, *_ = Pairs(tmp_path, {visit: 0}, Instruments(settings, bundle.detector))[0]
    card = structs.replace(bundle.card, preprocessing=settings)
    found = analyse(visit.pair(), replace(bundle, card=card))
    assert (white == found.white.filled).all()
    assert (green == found.green.filled).all()


def test_a_retake_is_sharper_or_softer_and_keeps_its_label(checked, tmp_path):
    def sharpness(share):
        plan = recipe.ClassifierPlan(retakes=share)
        pairs = Pairs(tmp_path, {checked.visits[0]: 1}, Instruments(), plan)
        shown = [pairs.vary(pairs[0], np.random.default_rng(seed)) for seed in range(20)]
        assert all(label == 1 for *_, label in shown)
        return np.array(
            [[cv2.Laplacian(rgb, cv2.CV_32F).std() / rgb.mean() for rgb in s[:2]] for s in shown]
        )

    gains = sharpness(1) / sharpness(0)
    assert (gains.min(0) < 0.9).all()
    assert (gains.max(0) > 2).all()
    assert np.corrcoef(gains.T)[0, 1] > 0.95  # one camera takes both lights


def test_a_box_follows_its_picture_through_every_variation(tmp_path):
    picture = cv2.ellipse(
        np.zeros((200, 200, 3), np.uint8), (90, 110), (40, 20), 0, 0, 360, 255, -1
    )
    box, rng = np.float32([50, 90, 131, 131]) / 200, np.random.default_rng(0)
    overviews = Overviews(tmp_path, [], Instruments(), decoys=0)
    for _ in range(100):
        varied, moved = overviews.vary((picture, box), rng)
        x, y, width, height = cv2.boundingRect((varied[..., 0] > varied.max() / 2).view("u1"))
        if moved.min() > 0 and moved.max() < 1:
            assert 200 * moved == pytest.approx([x, y, x + width, y + height], abs=2)


def test_class_balanced_weights_follow_the_formula():
    weights = class_weights([900, 100], "class_balanced", 0.99)
    assert weights[1] / weights[0] == pytest.approx((1 - 0.99**900) / (1 - 0.99**100))
    assert class_weights([900, 100], "inverse_frequency", 0).tolist() == pytest.approx([5 / 9, 5])


@pytest.mark.long
def test_one_command_prints_the_six_arms_beside_the_paper(manifest, tmp_path, capsys):
    workbench("compare", manifest, "--out", tmp_path, *tiny(tmp_path))
    table, ranked, note = capsys.readouterr().out.split("\n\n")
    rows = [line.split() for line in table.splitlines()[1:]]
    assert {line.split()[0] for line in ranked.splitlines()[1:]} == {row[0] for row in rows}
    assert "--seeds 3" in note
    assert [row[-1] for row in rows] == ["0.74", "0.81", "0.78", "0.78", "0.87", "0.83"]
    inputs = [load_bundle(tmp_path / f"{row[0]}-0").classifier.inputs for row in rows]
    assert inputs[1:4] == [["white"], ["green"], ["white", "green"]]


@pytest.mark.parametrize("labels", ["cin5", "last4", "hsil_plus", "biopsy"])
def test_chos_label_systems_and_schedule(checked, tmp_path, labels):
    plan = {"labels": labels, "weights": "", "sizes": [40, 64], "head_epochs": 1, "epochs": 1}
    made = trained(checked, tmp_path, "cho-resnet18", classifier=plan).networks["classifier.onnx"]
    score, *_, classes = Classifier(made.int8).run(white=np.zeros((64, 64, 3), np.uint8))
    assert len(classes) == {"cin5": 5, "last4": 4}.get(labels, 2)
    assert score == pytest.approx(classes[SYSTEMS[labels].first_positive :].sum())


def test_last_follows_p16_where_the_manifest_gives_it(phantoms, tmp_path):
    rows = [rows_of(phantoms)[0] | {"histology": "CIN2", "last": "LSIL"}]
    (visit,), _ = read_rows(manifest_of(tmp_path, rows))
    assert [system.label(visit) for system in SYSTEMS.values()] == [1, 2, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "parameters"),  # as published, less the ImageNet head
    [("resnet18", 11_176_512), ("resnet152", 58_143_808), ("inception_resnet_v2", 54_306_464)],
)
def test_the_backbones_have_their_published_size(name, parameters):
    backbone = make_backbone(name, 64).eval()
    assert sum(weight.numel() for weight in backbone.parameters()) == parameters
    assert backbone(torch.zeros(1, 96, 96, 3))[-1].shape[1] == backbone.channels[-1]


def test_a_student_follows_its_teacher(checked, tmp_path):
    (teacher := tmp_path / "teacher.toml").write_text("width = 12\n[classifier]\nepochs = 2")
    results = [
        trained(checked, tmp_path, classifier=plan).networks["classifier.onnx"].float32
        for plan in ({}, {"teacher": str(teacher)})
    ]
    assert results[0] != results[1]
    assert len(list(tmp_path.glob("work/teacher-*.pt"))) == 1


def test_box_regression_is_a_detector(checked, tmp_path):
    plan = {"epochs": 25, "learning_rate": 0.01, "decoys": 0}
    made = trained(checked, tmp_path, "box-regression", detector=plan, classifier={"epochs": 0})
    assert made.networks["detector.onnx"].parity.int8 > 0.8


def test_a_collapsed_int8_model_fails_the_export(manifest, tmp_path, monkeypatch, capsys):
    def collapse(model, examples):  # calibrated on nothing like its pictures
        return to_int8(model, [tuple(np.full_like(crop, 116) for crop in next(examples))])

    monkeypatch.setattr(stages, "to_int8", collapse)
    options = tiny(tmp_path, classifier={"epochs": 12, "learning_rate": 0.01})
    workbench("train", manifest, "--out", tmp_path / "bundle", *options, status=1)
    errors = capsys.readouterr().err
    assert "no bundle was written. int8 departs from float32" in errors
    assert not (tmp_path / "bundle").exists()


def test_a_recipe_that_names_aware_epochs_still_reads(tmp_path, capsys):
    (path := tmp_path / "quick.toml").write_text('extends = "quick"\nclassifier.aware_epochs = 4')
    assert recipe.read_recipe(str(path)) == recipe.read_recipe("quick")
    assert capsys.readouterr().err.count("aware_epochs no longer does anything") == 1


@pytest.mark.parametrize("name", ["detector", "classifier", "outliner", "inspector", "loupe"])
def test_weights_are_seven_bits_per_channel_so_no_processor_saturates(name):
    tensors = {
        t.name: onnx.numpy_helper.to_array(t)
        for t in onnx.load(BUILT_IN / f"{name}.onnx").graph.initializer
    }
    weights = {
        name: array for name, array in tensors.items() if array.dtype == np.int8 and array.ndim == 4
    }
    assert len(weights) >= (6 if name == "loupe" else 20)
    for name, array in weights.items():
        assert np.abs(array).max() <= 64
        assert tensors[name.replace("_quantized", "_scale")].shape == array.shape[:1]


def test_the_built_in_bundle_met_its_goals_in_int8_and_float32():
    found = {entry["metric"]: entry for entry in json.loads((BUILT_IN / "parity.json").read_text())}
    assert found["AP"]["int8"] >= 0.99
    assert found["AUC"]["int8"] >= 0.90
    assert all(abs(entry["int8"] - entry["float32"]) <= 0.01 for entry in found.values())


def command(manifest, out, options, *launcher):
    return [
        sys.executable,
        *launcher,
        "-m",
        "colpo.export",
        "train",
        manifest,
        "--out",
        out,
        *options,
    ]


def scores(folder, checked):
    bundle = load_bundle(folder, threads=1)
    return [analyse(visit.pair(), bundle).raw_score for visit in checked.visits[:10]]


@pytest.mark.long
def test_two_processes_match_one_and_a_killed_run_resumes(manifest, checked, tmp_path):
    options = tiny(tmp_path, classifier={"epochs": 12, "shard": 8})
    workbench("train", manifest, "--out", tmp_path / "one", *options)
    expected = scores(tmp_path / "one", checked)
    assert np.ptp(expected) > 0.1

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = (
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    )
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    subprocess.run(
        command(manifest, tmp_path / "two", options, *torchrun), env=environment, check=True
    )
    assert scores(tmp_path / "two", checked) == pytest.approx(expected, abs=0.01)

    process = subprocess.Popen(command(manifest, tmp_path / "killed", options))
    while not list(tmp_path.glob("killed-checkpoints-0/*.pt")):
        assert process.poll() is None
        time.sleep(0.005)
    process.kill()
    process.wait()
    (checkpoint,) = tmp_path.glob("killed-checkpoints-0/*.pt")
    done = torch.load(checkpoint, weights_only=True)[0]
    resumed = subprocess.run(process.args, capture_output=True, text=True, check=True)
    assert 0 < done < 12
    assert f"| {2 * done}/24" in resumed.stderr
    assert "| 0/24" not in resumed.stderr
    assert scores(tmp_path / "killed", checked) == pytest.approx(expected, abs=1e-6)

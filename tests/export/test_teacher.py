"""Learning from visits with no label. The teacher is a small DINOv2 with random weights."""

import json

import numpy as np
import pytest
import torch

from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.measuring import Instruments
from colpo.export import teacher, unlabelled
from colpo.export.checking import Checked
from colpo.export.default import default_recipe
from colpo.export.examples import GuessedPairs, lesion_mask
from colpo.export.job import Job
from colpo.export.manifest import read_rows
from colpo.export.metrics import auc
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import Network
from colpo.export.networks.dino import Dino
from colpo.export.recipe import TEACHER, merge, read_recipe
from colpo.export.splits import Split
from support.dino import write_dino
from support.workbench import TINY, manifest_of, rows_of, tiny, workbench

BARE = {"histology": "", "mask": ""}


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    return write_dino(tmp_path_factory.mktemp("dino"))


@pytest.fixture(scope="module")
def rows(phantoms):
    return rows_of(phantoms, ("before", "iodine"))


def visits_of(folder, rows):
    return read_rows(manifest_of(folder, rows))[0]


def unchecked(folder, rows):
    """Each row is another woman."""
    manifest = manifest_of(folder, [row | {"patient": n} for n, row in enumerate(rows)])
    return Checked(manifest, *read_rows(manifest))


def job_of(folder, name, dino, visits):
    recipe = read_recipe(name, merge(TINY, {"unlabelled": {"teacher": str(dino), "size": 112}}))
    return Job(recipe, Split(visits, [], []), folder, folder)


def test_dino_answers_as_its_makers_library_does(dino):
    """From `Dinov2Model` of transformers 5.27.1, on these weights and this picture."""
    expected = [[1.7435, -1.3141], [-0.4341, 0.4092], [0.1734, 0.3014], [1.6638, -0.0540]]
    picture = np.random.default_rng(1).integers(256, size=(1, 42, 42, 3), dtype=np.uint8)
    maps = Dino(str(dino), [0.5, 1])(torch.tensor(picture))[0].flatten(0, 1).numpy()
    assert maps[[0, 1, 5, 8]][:, [3, 200]] == pytest.approx(np.array(expected), abs=2e-4)


def test_its_guesses_follow_the_hidden_truth_and_outlive_a_kill(tmp_path, dino, rows, monkeypatch):
    truths = visits_of(tmp_path, rows[16:])
    visits = visits_of(tmp_path, rows[:16] + [row | BARE for row in rows[16:]])
    job, tools = job_of(tmp_path, "few-biopsies", dino, visits), Instruments()
    labels = {visit: int(visit.positive) for visit in visits[:16]}
    lesson = unlabelled.for_classifier(job, tools, labels)
    guesses = [lesson.guesses[visit] for visit in visits[16:]]
    assert auc([visit.positive for visit in truths], [guess.chance for guess in guesses]) > 0.85
    shown = lesson.visits.count(visits[0]) * lesson.plan.epochs
    assert shown >= job.recipe.classifier.epochs

    met = np.zeros(4)  # by the true lesions: as they lie, and then mirrored in each way
    for visit, guess in zip(truths, guesses, strict=True):
        lesion = lesion_mask(visit, white := visit.pair().white, centre_box(white, 0.8), 64) / 255
        met += [(guess.drawn(64) * np.flip(lesion, axes)).sum() for axes in ((), 0, 1, (0, 1))]
    assert met[0] > 1.5 * met[1:].max()

    monkeypatch.setattr(teacher, "Dino", None)
    again = unlabelled.for_classifier(job, tools, labels).guesses
    assert [guess.chance for guess in again.values()] == [guess.chance for guess in guesses]

    pairs = GuessedPairs(tmp_path, visits[15:17], labels, lesson.guesses, tools)
    assert np.isnan(pairs[0][4])
    assert pairs[1][4] == pytest.approx(guesses[0].chance)


def test_with_no_masks_no_part_of_a_cervix_is_taken_for_clear(tmp_path, dino, rows, monkeypatch):
    monkeypatch.setattr(teacher, "_SCORE_STEPS", 10)
    visits = visits_of(
        tmp_path, [r | {"mask": ""} for r in rows[:4]] + [r | BARE for r in rows[4:12]]
    )
    job, labels = job_of(tmp_path, "few-biopsies", dino, visits), dict.fromkeys(visits[:4], 1)
    guesses = unlabelled.for_classifier(job, Instruments(), labels).guesses
    assert len(guesses) == 8
    pairs = GuessedPairs(tmp_path, visits, labels, guesses, Instruments())
    assert not any(clear.any() for _, _, clear, *_ in pairs)


@pytest.mark.parametrize(("classes", "first_positive"), [(2, 1), (5, 2)])
def test_a_guess_stands_in_for_the_label_and_never_overrules_one(classes, first_positive):
    torch.manual_seed(0)
    network = Network(
        [make_backbone("resnet18", 8)], ["white"], torch.ones(classes), first_positive
    )
    crop, clear = torch.randint(256, (1, 32, 32, 3)), torch.zeros(1, 32, 32)
    score = float(network.eval()(crop)[0].detach())

    def loss(label, *guess):
        return network.loss(crop, crop, clear, torch.tensor([label]), *guess).item()

    expected = -0.8 * np.log(score) - 0.2 * np.log(1 - score)
    assert loss(0, torch.tensor([0.8])) == pytest.approx(expected, abs=1e-5)
    assert loss(1, torch.tensor([np.nan])) == pytest.approx(loss(1))


@pytest.mark.parametrize(
    ("biopsies", "others", "green", "expected"),
    [
        (100, 1000, True, "few-biopsies"),
        (100, 1000, False, "few-biopsies-white"),
        (100, 150, True, "parallel"),
        (400, 1000, True, "parallel"),
        (0, 100, False, "white-balanced"),
    ],
)
def test_it_is_the_default_only_where_biopsies_are_few(
    tmp_path, rows, biopsies, others, green, expected
):
    row = rows[0] | ({} if green else {"green": ""})
    listed = [row] * biopsies + [row | BARE] * others
    recipe = default_recipe(unchecked(tmp_path, listed), {})
    assert (recipe.name, recipe.teacher) == (expected, TEACHER)


def test_whoever_brings_her_own_weights_needs_no_network(tmp_path, rows, capsys):
    checked = unchecked(tmp_path, rows[:5] + [row | BARE for row in rows[5:]])
    assert default_recipe(checked, {"weights": str(tmp_path)}).name == "parallel"
    assert "give --teacher a folder" in capsys.readouterr().err


def test_no_guess_puts_a_lesion_where_a_biopsy_found_none(tmp_path, dino, rows):
    visits = visits_of(tmp_path, rows[:10] + [row | {"mask": ""} for row in rows[10:]] * 2)
    recipe = job_of(tmp_path, "outline", dino, visits).recipe
    found = {visit.histology.name for visit in unlabelled.lacking_masks(recipe, visits)}
    assert "CIN1" in found
    assert "NORMAL" not in found
    assert not unlabelled.lacking_masks(recipe, visits[1:])  # nine masks are too few


def test_one_command_learns_from_both_and_says_how_many(tmp_path, dino, rows, capsys, monkeypatch):
    monkeypatch.setattr(teacher, "_OUTLINE_STEPS", 100)
    manifest = manifest_of(tmp_path, rows[:15] + [row | BARE for row in rows[15:]])
    plan = {"size": 56, "classifier_epochs": 1, "outline_epochs": 1}
    options = tiny(tmp_path, unlabelled=plan, outline={"epochs": 1}, split={"test": 0})
    train = "train", manifest, "--out", tmp_path / "bundle", *options, "--teacher"
    workbench(*train, tmp_path, status=2)
    errors = capsys.readouterr().err
    assert "the teacher" in errors
    assert "training" not in errors.replace(str(tmp_path), "")

    workbench(*train, dino)
    card = load_bundle(tmp_path / "bundle").card
    assert card.recipe == "few-biopsies"
    assert card.labels["classifier"] == {"histology": 12, teacher.SOURCE: 30}
    assert card.labels["outliner"]["drawn mask"] == 12
    assert 12 <= card.labels["outliner"][teacher.SOURCE] <= 30
    gates = json.loads((tmp_path / "bundle" / "parity.json").read_text())
    assert [gate["pictures"] for gate in gates] == [3, 3]  # the labelled alone

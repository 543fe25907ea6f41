"""Learning from visits with no label. The teacher is a small DINOv2 with random weights."""

import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.measuring import Instruments
from colpo.device.analysis.models import Outliner
from colpo.device.errors import BadInput
from colpo.export import pupil, teacher, unlabelled
from colpo.export.checking import Checked
from colpo.export.comparing import compare
from colpo.export.default import default_recipe
from colpo.export.examples import Guess, GuessedPairs, Outlines, lesion_mask
from colpo.export.job import Job
from colpo.export.manifest import read_rows
from colpo.export.marks import GUESS
from colpo.export.metrics import auc
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import Network
from colpo.export.networks.dino import Dino
from colpo.export.quantising import to_onnx
from colpo.export.recipe import TEACHER, merge, read_recipe
from colpo.export.splits import Split
from support.dino import write_dino
from support.workbench import TINY, manifest_of, rows_of, tiny, workbench

BARE = {"histology": "", "mask": "", "impression": ""}
NOWHERE = np.zeros((64, 64), np.uint8)


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    return write_dino(tmp_path_factory.mktemp("dino"))


@pytest.fixture(scope="module")
def rows(phantoms):
    return rows_of(phantoms, ("before", "iodine"))


@pytest.fixture(scope="module")
def kinds(rows):
    return [next(row for row in rows if row["histology"] == grade) for grade in ("normal", "CIN3")]


def women(kinds, well, sick, unknown=0):
    listed = [kinds[0]] * well + [kinds[1]] * sick + [kinds[0] | BARE] * unknown
    return [row | {"patient": number} for number, row in enumerate(listed)]


def visits_of(folder, rows):
    return read_rows(manifest_of(folder, rows))[0]


def unchecked(folder, rows):
    return Checked(manifest := manifest_of(folder, rows), *read_rows(manifest))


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
    job, positive = (
        job_of(tmp_path, "few-biopsies", dino, visits),
        {v: v.positive for v in visits[:16]},
    )
    guesses = teacher.guess_scores(job, Instruments(), positive, visits[16:]).values()
    assert auc([visit.positive for visit in truths], [guess.chance for guess in guesses]) > 0.85

    met = np.zeros(4)  # by the true lesions: as they lie, and then mirrored in each way
    for visit, guess in zip(truths, guesses, strict=True):
        lesion = lesion_mask(visit, white := visit.pair().white, centre_box(white, 0.8), 64) / 255
        met += [(guess.drawn(64) * np.flip(lesion, axes)).sum() for axes in ((), 0, 1, (0, 1))]
    assert met[0] > 1.5 * met[1:].max()

    monkeypatch.setattr(teacher, "Dino", None)
    again = teacher.guess_scores(job, Instruments(), positive, visits[16:])
    assert [guess.chance for guess in again.values()] == [guess.chance for guess in guesses]


def test_a_mask_corrected_in_place_resumes_nothing(tmp_path, dino, rows):
    mask = shutil.copy(rows[0]["mask"], tmp_path / "mask.png")
    visits = visits_of(tmp_path, [rows[0] | {"mask": mask}])
    names = [job_of(tmp_path, "outline", dino, visits).checkpoint("outliner") for _ in range(2)]
    shutil.copy(rows[1]["mask"], mask)
    assert names[0] == names[1] != job_of(tmp_path, "outline", dino, visits).checkpoint("outliner")


def lesson_of(folder, dino, name, rows, monkeypatch, guess):
    """From a teacher who makes the same guess of everyone."""
    for asked in ("guess_scores", "guess_outlines"):
        monkeypatch.setattr(teacher, asked, lambda *given: dict.fromkeys(given[-1], guess))
    job = job_of(folder, name, dino, visits := visits_of(folder, rows))
    if name == "outline":
        return unlabelled.for_outline(job, Instruments())
    labels = {visit: int(visit.positive) for visit in visits if visit.histology is not None}
    return unlabelled.for_classifier(job, Instruments(), labels)


def test_no_woman_whom_anyone_suspects_is_taught_as_healthy(tmp_path, dino, kinds, monkeypatch):
    said = [{}, {"impression": "positive"}, {"reader 1": "suspected cancer"}] * 14
    listed = women(kinds, 10, 10) + [kinds[0] | BARE | each for each in said]
    lesson = lesson_of(tmp_path, dino, "few-biopsies", listed, monkeypatch, Guess(NOWHERE, 0.1))
    assert lesson.sources == {"histology": 20, GUESS: 14}
    assert not any(visit.suspected for visit in lesson.visits)
    seen = Counter(visit for visit in lesson.visits if visit.histology is not None)
    assert min(seen.values()) * lesson.plan.epochs >= TINY["classifier"]["epochs"]
    sick = lesson_of(tmp_path, dino, "few-biopsies", listed, monkeypatch, Guess(NOWHERE, 0.9))
    assert len(sick.guesses) == 42


@pytest.mark.parametrize(
    ("masks", "chance", "clear"), [(True, 0.1, True), (True, 0.9, False), (False, 0.1, False)]
)
def test_a_cervix_is_taken_for_clear_only_by_a_teacher_who_knows_lesions_and_finds_her_well(
    tmp_path, dino, kinds, monkeypatch, masks, chance, clear
):
    well, sick = kinds
    listed = women([well, sick if masks else sick | {"mask": ""}], 10, 10, 40)
    lesson = lesson_of(tmp_path, dino, "few-biopsies", listed, monkeypatch, Guess(NOWHERE, chance))
    shown = [next(iter(lesson.guesses)), next(v for v in lesson.visits if v.positive)]
    guessed, known = GuessedPairs(tmp_path, shown, {shown[1]: 1}, lesson.guesses, Instruments())
    assert (guessed[2].any(), guessed[4]) == (clear, pytest.approx(chance))
    assert (known[3], np.isnan(known[4])) == (1, True)


def test_a_guessed_outline_overrules_no_biopsy_and_no_eye(tmp_path, dino, kinds, monkeypatch):
    well, sick = kinds
    told = [{"histology": "CIN1"}, {"impression": "positive"}, {"lesion_points": "400 300"}, {}]
    listed = [sick] * 10 + [well | {"mask": ""}] * 3 + [well | BARE | each for each in told] * 5
    lesson = lesson_of(tmp_path, dino, "outline", listed, monkeypatch, Guess(NOWHERE, 0))
    assert lesson.sources == {"drawn mask": 10, "normal histology": 3, GUESS: 5}
    lesson = lesson_of(tmp_path, dino, "outline", listed, monkeypatch, Guess(~NOWHERE, 0))
    assert lesson.sources == {"drawn mask": 10, "normal histology": 3, GUESS: 20}
    lesson = lesson_of(tmp_path, dino, "outline", [well, *listed[1:]], monkeypatch, None)
    assert lesson.sources == {"drawn mask": 10}  # of which only nine hold a lesion


@pytest.mark.parametrize(("masks", "epochs"), [(10, 450), (48, 150), (240, 30), (800, 30)])
def test_few_masks_are_shown_for_as_many_steps_as_240(tmp_path, dino, kinds, masks, epochs):
    job = job_of(tmp_path, "outline", dino, visits_of(tmp_path, [kinds[1]] * masks))
    assert unlabelled.for_outline(job, Instruments()).plan.epochs == epochs


def outliner(draw):
    network = torch.nn.Module()
    network.forward = lambda picture: draw(picture.float())
    return Outliner(to_onnx(network, (np.zeros((128, 128, 3), np.uint8),), ["picture"], ["lesion"]))


def test_the_pupil_moves_an_outline_but_neither_erases_nor_invents_one(tmp_path, dino, kinds):
    visits = visits_of(tmp_path, [kinds[1] | BARE] * 3)
    job, left = job_of(tmp_path, "outline", dino, visits), np.zeros((64, 64), np.uint8)
    left[:, :32] = 200
    guesses = dict(
        zip(visits, (Guess(m, 0) for m in (left, left * 0 + 100, left // 2 + 40)), strict=True)
    )

    def revised(level):
        found = pupil.revised(
            job, Instruments(), outliner(lambda p: 0 * p[..., 0] + level), guesses
        )
        return [np.unique(guess.lesion).tolist() for guess in found.values()]

    assert revised(0.8) == [[102, 202], [100], [122, 172]]
    assert revised(0.0) == [[0, 200], [50], [40, 140]]


def test_the_pupils_flipped_views_are_turned_back(tmp_path, dino, kinds):
    (visit,) = visits = visits_of(tmp_path, [kinds[1] | BARE])
    job, guesses = (
        job_of(tmp_path, "outline", dino, visits),
        {visit: Guess(np.full((64, 64), 254, "u1"), 0)},
    )
    (found,) = pupil.revised(
        job, Instruments(), outliner(lambda p: p[..., 1] / 255), guesses
    ).values()
    green = Outlines(tmp_path, visits, Instruments(), guesses)[0][0][..., 1]
    assert np.abs(found.lesion - 127.0 - cv2.resize(green, (64, 64)) / 2).max() <= 1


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
    ("counts", "green", "expected", "said"),
    [
        ((50, 50, 1000), True, "few-biopsies", "learns from them too"),
        ((50, 50, 1000), False, "few-biopsies-white", "learns from them too"),
        ((50, 50, 150), True, "parallel", "fewer than 2 for each"),
        ((200, 200, 1000), True, "parallel", "over 200"),
        ((90, 10, 1000), False, "white-balanced", "needs 10 of each"),
    ],
)
def test_it_is_the_default_where_biopsies_are_few_but_enough(
    tmp_path, kinds, capsys, counts, green, expected, said
):
    listed = women([row | ({} if green else {"green": ""}) for row in kinds], *counts)
    recipe = default_recipe(unchecked(tmp_path, listed), {})
    assert (recipe.name, recipe.teacher) == (expected, TEACHER)
    assert said in capsys.readouterr().err


def test_whoever_brings_her_own_weights_needs_no_network(tmp_path, kinds, capsys):
    checked = unchecked(tmp_path, women(kinds, 20, 20, 100))
    changes = {"weights": str(tmp_path)}
    assert default_recipe(checked, changes).name == "parallel"
    assert "Give --teacher a folder" in capsys.readouterr().err
    with pytest.raises(BadInput, match="few-biopsies would learn from the biopsies alone"):
        next(compare(checked, ["parallel", "few-biopsies"], changes, 1, tmp_path))


def test_weights_that_are_no_teachers_are_named_for_what_they_are(tmp_path):
    with pytest.raises(BadInput, match="no such folder"):
        Dino(str(tmp_path / "mistyped"), [1])
    save_file({"conv1.weight": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(BadInput, match="another network's"):
        Dino(str(tmp_path), [1])


def test_one_command_learns_from_both_and_says_how_many(tmp_path, dino, rows, capsys, monkeypatch):
    monkeypatch.setattr(teacher, "_OUTLINE_STEPS", 50)
    monkeypatch.setattr(teacher, "_SCORE_STEPS", 50)
    monkeypatch.setattr(unlabelled, "_FEWEST", 2)  # or it would need twice the phantoms
    manifest = manifest_of(tmp_path, rows[:15] + [row | BARE for row in rows[15:]])
    plan = {"size": 56, "classifier_epochs": 1, "outline_epochs": 1}
    options = tiny(
        tmp_path, unlabelled=plan, outline={"epochs": 1, "least_batches": 2}, split={"test": 0}
    )
    train = "train", manifest, "--out", tmp_path / "bundle", *options, "--teacher"
    workbench(*train, tmp_path, status=2)
    errors = capsys.readouterr().err
    assert "the teacher (--teacher)" in errors
    assert "preparing" not in errors

    workbench(*train, dino)
    assert "thresholds rest on 1 woman with CIN2+ and 2 without" in capsys.readouterr().out
    card = load_bundle(tmp_path / "bundle").card
    assert card.recipe == "few-biopsies"
    assert card.labels["classifier"] == {"histology": 12, GUESS: 30}
    assert card.labels["outliner"]["drawn mask"] == 12
    assert 12 <= card.labels["outliner"][GUESS] <= 30
    gates = json.loads((tmp_path / "bundle" / "parity.json").read_text())
    assert [gate["pictures"] for gate in gates] == [3, 3]  # the labelled alone

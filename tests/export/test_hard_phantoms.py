"""`colpo-export phantoms --hard`. How hard they are for a network is in benchmarks/hard.py."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from colpo.device.analysis.pictures import read_picture
from colpo.device.errors import BadInput
from colpo.export.checking import check
from colpo.export.cli import main
from colpo.export.metrics import auc
from colpo.export.phantoms import choose_biopsies
from colpo.export.recipe import merge, read_recipe
from colpo.export.training import train
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.hard.phantom import HardPhantom
from colpo.hw.sim.hard.women import Course, draw_woman
from support import tissue
from support.shared import needs_shared, photographs
from support.workbench import TINY


def written(folder, *options):
    assert main(["phantoms", str(folder), "--hard", *map(str, options)]) == 0
    with (folder / "manifest.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def programme(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard")
    return folder, written(folder, "--patients", 14, "--biopsies", 6)


@pytest.fixture(scope="module")
def women():
    rng = np.random.default_rng(0)
    return [draw_woman(rng) for _ in range(2000)]


def test_a_programme_has_histology_and_masks_for_its_biopsies_alone(programme):
    folder, rows = programme
    checked = check(folder / "manifest.csv")
    assert not checked.problems
    assert not checked.duplicates
    assert sum(visit.histology is not None for visit in checked.visits) == 6
    assert all(bool(visit.mask) == (visit.histology is not None) for visit in checked.visits)
    assert all(visit.box and visit.age and visit.impression for visit in checked.visits)
    assert {row["hiv"] for row in rows} <= {"positive", "negative", ""}
    assert {row["camera"] for row in rows} == {"phantom", "phantom-phone", "phantom-webcam"}
    for row in rows:
        if row["histology"] == "normal":
            assert not read_picture(folder / row["mask"]).any()


def test_plain_ones_join_them_and_alone_can_teach_the_outline(tmp_path):
    rows = written(tmp_path, "--patients", 3, "--plain", 7)
    assert [row["site"] == "simulator" for row in rows] == [False] * 3 + [True] * 7
    assert all(row["true_grade"] == row["histology"] for row in rows[3:])
    only = {"classifier": {"epochs": 0}, "outline": {"epochs": 1}, "split": {"test": 0}}
    recipe = read_recipe("outline", merge(TINY, only | {"clean_sites": ["simulator"]}))
    checked = check(tmp_path / "manifest.csv")
    misspelt = read_recipe("outline", merge(TINY, only | {"clean_sites": ["simulator", "hill"]}))
    with pytest.raises(BadInput, match=r"no visit is of hill.* has .* simulator, simulator"):
        train(checked, tmp_path / "bundle", misspelt, tmp_path / "work")
    made = train(checked, tmp_path / "bundle", recipe, tmp_path / "work")
    plain = sum(visit.site == "simulator" for visit in made.split.training)
    assert made.networks["outliner.onnx"].labels["drawn mask"] == plain < len(made.split.training)


def test_options_change_no_womans_pictures_and_her_film_can_be_measured(programme, tmp_path):
    folder, (first, *_) = programme
    written(tmp_path, "--patients", 1, "--seed", 1)  # which may be written over
    (row,) = written(tmp_path, "--patients", 1, "--films")
    assert row["histology"]
    assert row["true_grade"] == first["true_grade"]
    for view in ("white", "green", "before", "iodine"):
        assert (tmp_path / row[view]).read_bytes() == (folder / first[view]).read_bytes()
    assert check(tmp_path / "manifest.csv").visits[0].course.features["film_whitened_share"] > 0


def test_capillaries_darken_the_green_picture_and_change_nothing_else(programme, tmp_path):
    folder, rows = programme
    darker = 0
    for row, was in zip(written(tmp_path, "--patients", 4, "--capillaries"), rows, strict=False):
        assert row["true_grade"] == was["true_grade"]
        for view in ("white", "before", "iodine"):
            assert (tmp_path / row[view]).read_bytes() == (folder / was[view]).read_bytes()
        now, then = (read_picture(each / row["green"]).mean() for each in (tmp_path, folder))
        darker += then - now
    assert darker > 0.05


def test_capillaries_tell_the_grade_among_patches_that_look_alike():
    rng = np.random.default_rng(0)
    women = [draw_woman(rng, capillaries=True) for _ in range(2000)]
    alike = [w for w in women if 0.55 < w.patch.density < 0.65]
    assert 0.8 < auc([w.grade.high for w in alike], [w.capillaries for w in alike]) < 0.99


def test_capillaries_go_with_hard_phantoms_alone(tmp_path, capsys):
    assert main(["phantoms", str(tmp_path), "--capillaries"]) == 2
    assert "--capillaries go with --hard" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", [["--biopsies", "1"], ["--hard", "--biopsies", "3"], ["--hard", "--biopsies", "-1"]]
)
def test_impossible_biopsies_are_refused(options, tmp_path, capsys):
    assert main(["phantoms", str(tmp_path), "--patients", "2", *options]) == 2
    assert "--biopsies" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_biopsy_and_the_nurse_err_at_the_stated_rates(women):
    ill, well = ([w for w in women if w.grade.high == high] for high in (True, False))
    assert np.mean([not w.histology.high for w in ill]) == pytest.approx(0.10, abs=0.03)
    assert np.mean([w.histology.high for w in well]) == pytest.approx(0.03, abs=0.012)
    assert np.mean([w.called_positive for w in ill]) == pytest.approx(0.73, abs=0.05)
    assert np.mean([w.called_positive for w in well]) == pytest.approx(0.19, abs=0.04)


def test_biopsies_go_mostly_to_women_whom_the_nurse_called_positive(women):
    called = [women[number].called_positive for number in choose_biopsies(women, 200, 0)]
    assert len(called) == 200
    assert 0.7 < np.mean(called) < 0.9
    assert not choose_biopsies(women, 0, 0)


def test_age_brings_atrophy_and_hiv_brings_disease(women):
    assert np.mean([w.atrophy for w in women if w.age < 38]) < 0.02
    assert np.mean([w.atrophy for w in women if w.age > 55]) > 0.8
    having, free = ([w.grade.high for w in women if w.hiv is status] for status in (True, False))
    assert np.mean(having) > np.mean(free) + 0.05


def test_among_patches_equally_white_in_a_still_the_course_tells_the_grade(women):
    alike = [w for w in women if 0.4 < w.patch.density * w.patch.course.share(90) < 0.5]
    high = [w.grade.high for w in alike]
    assert 0.8 < auc(high, [-w.patch.course.rise_s for w in alike]) < 0.99
    assert 0.8 < auc(high, [w.patch.course.fade_s for w in alike]) < 0.99


def test_the_pictures_follow_the_course_within_the_mask(women):
    def whitening(course):
        patch = replace(women[0].patch, density=0.8, size=0.4, course=course)
        phantom = HardPhantom(replace(women[0], patch=patch), np.random.default_rng(1))
        greens = [phantom.scene(Light.WHITE, Reagent.ACID, s)[..., 1] for s in (0, 15, 75, 180)]
        before, *after = (green[phantom.patch_mask].mean() for green in greens)
        return (np.array(after) - before) / (after[1] - before)

    grave, mild = whitening(Course(8, 700)), whitening(Course(50, 165))
    assert min(grave) > 0.8
    assert max(mild[0], mild[2]) < 0.6


@needs_shared
def test_their_texture_is_that_of_real_mucosa(programme):
    """Against the validation photographs; the figures came from the others."""
    (folder, rows), chosen = programme, []
    for row in rows:
        white, box = read_picture(folder / row["white"]), np.array(row["box"].split(), float)
        oval = ((box[:2] + box[2:]) / 2, box[2:] - box[:2], 0)
        chosen += tissue.patches(white, cv2.ellipse(np.zeros(white.shape[:2]), oval, 1, -1))
    ours, real = tissue.texture(chosen[::2]), tissue.of_mucosa(photographs()[:60])
    assert ours.slope == pytest.approx(real.slope, abs=0.25)
    assert ours.contrast == pytest.approx(real.contrast, rel=0.2)
    assert ours.spreads == pytest.approx(real.spreads, abs=0.15)
    assert ours.correlations == pytest.approx(real.correlations, abs=0.08)

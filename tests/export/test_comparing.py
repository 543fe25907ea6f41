"""Whether one recipe is better than another."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.stats import ttest_ind

from colpo.export import paired
from colpo.export.comparing import ranking
from colpo.export.metrics import auc, auc_gain
from support.workbench import manifest_of, rows_of, tiny, workbench

SICK = (np.arange(400) % 3 == 0).tolist()
PATIENTS = list(map(str, range(400)))


class Woman(NamedTuple):
    patient: str
    positive: bool


def runs(rng, *separations):
    """Models that err on the same women, as real ones do."""
    shared = np.random.default_rng(0).normal(size=len(SICK))
    return [shared + np.multiply(SICK, s) + rng.normal(0, 0.2, len(SICK)) for s in separations]


def test_with_one_seed_the_interval_is_delongs():
    before, after = runs(np.random.default_rng(1), 1, 1.3)
    gain, reference = auc_gain(SICK, [before], [after], PATIENTS), paired.areas(SICK, before, after)
    assert gain.value == pytest.approx(-reference.loss)
    assert gain.high - gain.value == pytest.approx(1.96 * reference.error, rel=0.1)


def test_where_seeds_differ_widely_the_interval_is_welchs():
    rng = np.random.default_rng(1)
    before, after = runs(rng, 0.4, 1, 1.6), runs(rng, 0.6, 1.4, 2)
    areas = ([auc(SICK, scores) for scores in each] for each in (after, before))
    reference = ttest_ind(*areas, equal_var=False).confidence_interval()
    assert auc_gain(SICK, before, after, PATIENTS)[1:] == pytest.approx(reference, abs=0.01)


def test_repeat_visits_add_no_certainty():
    before, after = runs(np.random.default_rng(1), 1, 1.3)
    once = auc_gain(SICK, [before], [after], PATIENTS)
    twice = auc_gain(SICK * 2, [[*before] * 2], [[*after] * 2], PATIENTS * 2)
    assert twice == pytest.approx(once)


def test_the_ranking_names_only_those_that_are_clearly_beaten():
    rng, women = np.random.default_rng(2), list(map(Woman, PATIENTS, SICK))
    separations = {"poor": (0.5, 0.55, 0.6), "good": (1.5, 1.6, 1.7), "as-good": (1.4, 1.6, 1.7)}
    found = {
        name: [dict(zip(women, scores, strict=True)) for scores in runs(rng, *each)]
        for name, each in separations.items()
    }
    del found["poor"][0][women[0]]  # as when she has no green picture
    _, _, *rows, _, note = ranking(found)
    assert [row.split()[0] for row in rows][2] == "poor"
    assert [row.split()[-1] for row in rows[:2]] == ["poor", "poor"]
    assert not any("good" in row.partition(" ")[2] for row in rows)
    assert "399 test visits" in note
    _, _, *rows, _, _, note = ranking({name: seeds[:1] for name, seeds in found.items()})
    assert not any("poor" in row for row in rows[:2])
    assert "--seeds 3" in note


def test_recipes_are_tested_on_another_manifest_unless_it_overlaps(phantoms, tmp_path, capsys):
    rows = rows_of(phantoms, ("before", "iodine", "mask"))
    recipes = "--recipe", "white-plain", "green", *tiny(tmp_path, classifier={"epochs": 1})
    compare = "compare", manifest_of(tmp_path, rows[:20]), "--out", tmp_path / "out", *recipes
    workbench(*compare, "--test", manifest_of(tmp_path, rows[19:22], "test.csv"), status=2)
    assert "1 visits overlap" in capsys.readouterr().err
    workbench(*compare, "--test", manifest_of(tmp_path, rows[20:32], "test.csv"))
    assert "On the 12 test visits" in capsys.readouterr().out

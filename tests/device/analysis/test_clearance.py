"""A low needs the whole cervix in view, and acid that acted. The campaign `lows` hunts wider."""

import json
from dataclasses import replace
from functools import cache

import cv2
import msgspec
import numpy as np
import pytest

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.bundle import NETWORK, Thresholds
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.pictures import write_picture
from colpo.device.analysis.preprocessing import Pair
from colpo.device.app.cli import main
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.mishaps import Sitting, befall, film
from colpo.hw.sim.phantom import Phantom

BLOOD = (0.5, 0.05, 0.07)
LOW = Outcome.LOW, ()


@cache
def sitting(seed=3, grade=Grade.NORMAL, strength=1):
    return Sitting.of(Phantom(seed, grade, (480, 360)), 90, strength)


def read(bundle, seen, before=None):
    lean = replace(bundle, outliner=None, methods={})
    found = analyse(Pair(seen.white, seen.green), lean, "phantom", Context(before))
    return found.outcome, found.reasons


def refused(reason):
    return Outcome.NOT_ASSESSED, (reason,)


def spot(seen, radius, right=0):
    x, y = seen.phantom.opening
    return cv2.circle(np.zeros(seen.white.shape[:2], np.float32), (x + right, y), radius, 1, -1)


@pytest.fixture
def uninspected(bundle):
    """As every bundle of format 1 is."""
    card = msgspec.structs.replace(bundle.card, format=1, inspection=msgspec.UNSET)
    return replace(bundle, card=card, inspector=None)


def test_a_clean_healthy_cervix_is_low_with_or_without_a_picture_before_acid(bundle):
    assert read(bundle, sitting()) == read(bundle, sitting(), sitting().before) == LOW


@pytest.mark.parametrize("grade", [Grade.CIN2, Grade.CIN3, Grade.CANCER])
def test_a_lesion_under_a_film_of_blood_is_never_low(bundle, grade):
    for seed in range(4):
        bare = sitting(seed, grade)
        bloody = film(bare, 0.6 * bare.phantom.lesion_mask, BLOOD, before=True)
        if (seed, grade) == (0, Grade.CIN2):  # small, and one of the 2% that fall short of high
            assert read(bundle, bare)[0] is not Outcome.LOW
        else:
            assert read(bundle, bare) == (Outcome.HIGH, ())
        assert read(bundle, bloody)[0] in (Outcome.HIGH, Outcome.NOT_ASSESSED)


@pytest.mark.parametrize("mishap", ["thin blood", "pink film"])
def test_a_lesion_whose_whitening_a_film_cancels_is_never_low(bundle, mishap):
    for seed in range(12):
        hidden = befall(sitting(seed, Grade.CIN2), [mishap], np.random.default_rng(seed))
        assert read(bundle, hidden)[0] is not Outcome.LOW, seed


def test_a_film_that_only_the_loupe_sees_is_named(bundle):
    hidden = befall(sitting(7, Grade.CIN2), ["thin blood"], np.random.default_rng(7))
    anything_is_low = bundle.card.thresholds | {NETWORK: Thresholds(1, 1)}
    card = msgspec.structs.replace(bundle.card, thresholds=anything_is_low)
    limits = msgspec.structs.replace(card.inspection, max_cover=1)
    blind = replace(bundle, card=msgspec.structs.replace(card, inspection=limits))
    assert read(replace(blind, loupe=None), hidden) == LOW
    assert read(blind, hidden) == refused(Reason.COVERED)


@pytest.mark.parametrize("light", ["white", "green"])
def test_a_cover_in_either_picture_is_named(bundle, light):
    bloody = film(sitting(), 0.6 * spot(sitting(), 28, 60), BLOOD, before=False)
    one = replace(sitting(), **{light: getattr(bloody, light)})
    assert read(bundle, one) == refused(Reason.COVERED)


@pytest.mark.parametrize("mishap", ["wall", "blade", "glove", "shadow", "smear"])
def test_a_partly_hidden_cervix_is_not_assessed(bundle, mishap):
    hidden = befall(sitting(), [mishap], np.random.default_rng(0))
    assert read(bundle, hidden)[0] is Outcome.NOT_ASSESSED


def test_one_patch_of_glare_bars_a_low(bundle):
    glary = film(sitting(), spot(sitting(), 20, 60), (1, 1, 1), before=False)
    assert read(bundle, glary) == refused(Reason.GLARE)


@pytest.mark.parametrize("turns", range(4))
def test_a_cervix_that_is_cut_off_is_not_assessed(bundle, turns):
    x0, _, x1, _ = sitting().phantom.box
    edge = x0 + (x1 - x0) // 5
    cut = sitting().changed(lambda rgb, _: np.rot90(rgb[:, edge:], turns).copy(), before=True)
    assert read(bundle, cut) == refused(Reason.CUT_OFF)


def test_a_lesion_that_shows_beside_a_cover_stays_high(bundle):
    bare = sitting(0, Grade.CIN3)
    beside = spot(bare, 22, -70) * ~bare.phantom.lesion_mask
    assert read(bundle, film(bare, beside, BLOOD, before=False)) == (Outcome.HIGH, ())


@pytest.mark.parametrize("strength", [0, 0.25, 0.5])
def test_no_acid_or_weak_acid_is_never_low(bundle, strength):
    assert read(bundle, sitting(strength=strength)) == refused(Reason.NO_ACID)
    for grade in (Grade.CIN2, Grade.CANCER):
        outcome, _ = read(bundle, sitting(1, grade, strength))
        assert outcome in (Outcome.HIGH, Outcome.NOT_ASSESSED)


@pytest.mark.parametrize("before", ["white.png", "saved-again.jpg", "moved.jpg"])
def test_one_picture_as_both_before_and_after_is_never_low(tmp_path, capsys, monkeypatch, before):
    monkeypatch.chdir(tmp_path)
    white, green = sitting().white, sitting().green
    moved = cv2.convertScaleAbs(np.roll(white, (5, -7), (0, 1)), alpha=0.93)
    files = {"white.png": white, "green.png": green, "saved-again.jpg": white, "moved.jpg": moved}
    for name, rgb in files.items():
        write_picture(tmp_path / name, rgb)
    options = "--green", "green.png", "--before", before, "--camera", "phantom", "--json"
    assert main(["analyse", "white.png", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["outcome"], result["reason_codes"]) == ("not_assessed", ["no_acid"])


def test_a_bundle_with_no_inspector_gives_highs_and_no_lows(uninspected):
    assert read(uninspected, sitting(), sitting().before) == refused(Reason.NO_INSPECTOR)
    assert read(uninspected, sitting(0, Grade.CIN3)) == (Outcome.HIGH, ())


def test_a_bundle_that_never_learnt_the_acid_is_low_only_on_the_measured_change(bundle):
    limits = msgspec.structs.replace(bundle.card.inspection, min_acid=None)
    unlearnt = replace(bundle, card=msgspec.structs.replace(bundle.card, inspection=limits))
    before = sitting().before
    assert read(unlearnt, sitting(), before) == LOW
    assert read(unlearnt, sitting()) == refused(Reason.ACID_UNPROVEN)
    assert read(unlearnt, sitting(), sitting(4).before) == refused(Reason.ACID_UNPROVEN)
    assert read(unlearnt, sitting(strength=0.25), before) == refused(Reason.NO_ACID)

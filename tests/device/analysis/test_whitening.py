import itertools

import cv2
import numpy as np
import pytest

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.pictures import read_picture
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.registration import register
from colpo.device.analysis.whitening import hours_around
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support.shared import needs_shared, photographs

PHANTOM = Phantom(3, Grade.CIN3)
BEFORE, AFTER = (PHANTOM.scene(Light.WHITE, reagent, 90) for reagent in list(Reagent)[:2])


def disturbed(rgb, rng):
    """Shifted, turned and scaled, with a whitened patch, other glare and sensor noise."""
    matrix = cv2.getRotationMatrix2D((176, 176), rng.uniform(-15, 15), rng.uniform(0.87, 1.15))
    matrix[:, 2] += rng.uniform(-25, 25, 2)
    dull = cv2.inpaint(rgb, cv2.dilate((rgb > 220).all(2).view("u1"), None), 3, cv2.INPAINT_TELEA)
    moved = cv2.warpAffine(dull, matrix, (352, 352))
    patch = cv2.circle(np.zeros((352, 352), "f4"), rng.integers(110, 240, 2).tolist(), 50, 0.6, -1)
    moved = moved + cv2.GaussianBlur(patch, (0, 0), 4)[..., None] * (215.0 - moved)
    for place in rng.integers(40, 310, (15, 2)).tolist():
        cv2.circle(moved, place, int(rng.integers(1, 5)), (255, 255, 255), -1)
    return (moved + rng.normal(0, 2, moved.shape)).clip(0, 255).astype("u1"), matrix


@needs_shared
def test_real_photographs_are_registered_to_within_one_percent():
    rng, errors = np.random.default_rng(0), []
    points = np.array([[x, y, 1] for x in (70, 176, 282) for y in (70, 176, 282)]).T
    for rgb in map(read_picture, photographs()[:40]):
        after, truth = disturbed(rgb, rng)
        found = register(rgb, after, centre_box(after))
        misses = None if found is None else truth @ found @ points - points[:2]
        errors.append(np.inf if misses is None else np.hypot(*misses).mean() / 352)
    print(f"median error {np.median(errors):.2%}, {np.isinf(errors).sum()} refused")
    assert np.median(errors) < 0.01
    assert all(error < 0.02 or np.isinf(error) for error in errors)


@needs_shared
def test_unrelated_photographs_are_refused():
    pictures = [read_picture(path) for path in photographs()[:41]]
    assert all(register(a, b, centre_box(b)) is None for a, b in itertools.pairwise(pictures))


@needs_shared
def test_a_brighter_exposure_alone_shows_no_whitening():
    measured = []
    for rgb in map(read_picture, photographs()[:15]):
        darker = cv2.convertScaleAbs(rgb, alpha=0.75)
        brighter = cv2.convertScaleAbs(rgb, alpha=1.1)
        measured.append(analyse(Pair(brighter), None, context=Context(darker)).whitening)
    assert sum(map(bool, measured)) >= 12
    assert max(whitening.share for whitening in measured if whitening) < 0.005


def test_the_map_and_the_ring_show_the_lesion_where_it_is(bundle):
    found = analyse(Pair(AFTER), bundle, context=Context(np.roll(BEFORE, (14, -20), (0, 1))))
    x0, y0, x1, y1 = found.box
    lesion = cv2.resize(PHANTOM.lesion_mask[y0:y1, x0:x1].view("u1"), (256, 256)) > 0
    whitened = found.whitening.rise > 0.08
    assert (whitened & lesion).sum() > 0.8 * lesion.sum()
    assert (whitened & ~lesion).sum() < 0.5 * lesion.sum()
    opening = np.array([x0, y0]) + np.array(found.opening) * (x1 - x0, y1 - y0)
    assert np.hypot(*(opening - PHANTOM.opening)) < 12
    counts = np.bincount(hours_around(found.opening, 256)[lesion], minlength=13)[1:]
    assert np.corrcoef(counts, found.whitening.ring)[0, 1] > 0.9


@pytest.mark.parametrize("before", [Phantom(4).scene(Light.WHITE, Reagent.SALINE), BEFORE * 0])
def test_failed_registration_says_so_and_draws_nothing(before):
    found = analyse(Pair(AFTER), None, context=Context(before))
    assert (found.whitening, found.remarks) == (None, (Reason.NOT_REGISTERED,))


def test_the_hours_run_clockwise_from_straight_up():
    assert hours_around((0.5, 0.5), 3)[[0, 1, 2, 1], [1, 2, 1, 0]].tolist() == [12, 3, 6, 9]

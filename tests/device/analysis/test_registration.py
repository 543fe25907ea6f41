import cv2
import numpy as np
import pytest

from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.registration import register
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom

SHARES = np.array([[1 / 800, 0, 0.5 / 800], [0, 1 / 600, 0.5 / 600], [0, 0, 1]])
POINTS = np.array([[250, 150, 1], [550, 150, 1], [400, 450, 1]]).T


def picture(seed):
    return Phantom(seed, Grade.CIN2, size=(800, 600)).scene(Light.WHITE, Reagent.SALINE, 0)


def turned(degrees, right=0):
    matrix = np.vstack([cv2.getRotationMatrix2D((400, 300), degrees, 1.05), [0, 0, 1]])
    matrix[0, 2] += right
    return matrix


def in_shares(matrix):
    return SHARES @ matrix @ np.linalg.inv(SHARES)


@pytest.fixture(scope="module")
def pictures():
    return cv2.warpAffine(fixed := picture(1), turned(20)[:2], (800, 600)), fixed


def test_a_rough_guess_is_refined_with_no_features_matched(pictures, monkeypatch):
    monkeypatch.delattr(cv2, "SIFT")
    found = register(*pictures, centre_box(pictures[1]), in_shares(turned(19, right=12)))
    assert np.abs((found - turned(20)) @ POINTS).max() < 1


@pytest.mark.parametrize(
    "guess",
    [in_shares(turned(-40)), in_shares(turned(20, 900)), np.zeros((3, 3)), np.full((3, 3), np.nan)],
)
def test_a_wrong_guess_changes_nothing(pictures, guess):
    box = centre_box(pictures[1])
    assert np.array_equal(register(*pictures, box, guess), register(*pictures, box))


def test_a_guess_cannot_join_two_women(pictures):
    assert register(picture(2), pictures[1], centre_box(pictures[1]), np.eye(3)) is None

import cv2
import numpy as np
import pytest

from colpo.kernels.detail import curvatures, grain

BEND = np.array([1, -2, 1], np.float32)


@pytest.mark.parametrize("margin", [1, 8])
def test_curvatures_are_those_of_opencv(margin):
    levels = np.random.default_rng(0).random((37, 90), np.float32).cumsum(0)[:, ::-1]
    stencils = BEND[None], BEND[:, None], np.diag(BEND), np.diag(BEND)[::-1]
    bends = (cv2.filter2D(levels, -1, s)[margin:-margin, margin:-margin] for s in stencils)
    expected = [np.sqrt((bend**2).mean()) for bend in bends]
    assert curvatures(levels, margin) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("noise", [2, 10])
def test_grain_measures_noise_and_not_edges(noise):
    edges = 60 + 100 * cv2.circle(np.zeros((256, 256)), (128, 128), 80, 1, -1)
    grey = np.random.default_rng(0).normal(edges, noise).round().astype(np.uint8)
    responses = cv2.filter2D(grey, cv2.CV_32F, np.outer(BEND, BEND))[1:-1:4, 1:-1:4]
    assert grain(grey) == np.quantile(np.abs(responses), 0.5, method="lower")
    assert round(grain(grey) / (0.6745 * 6)) == noise


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (2, 50), (50, 2)])
def test_a_tiny_picture_has_no_detail(shape):
    assert not curvatures(np.ones(shape, np.float32)).any()
    assert grain(np.ones(shape, np.uint8)) == 0

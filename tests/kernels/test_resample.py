import doctest
import importlib
import pkgutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import colpo.kernels
from colpo.kernels import resample


@given(st.integers(1, 70), st.integers(1, 50), st.integers(0, 20), st.integers(0, 20))
def test_shrinking_is_the_mean_over_the_area(width, height, x0, y0):
    rgb = np.random.default_rng(0).integers(256, size=(80, 100, 3), dtype=np.uint8)
    crop = rgb[y0:75, x0:100].astype(np.float32)
    expected = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
    assert np.abs(resample(rgb, width, height, (x0, y0, 100, 75)) - expected).max() < 0.51


def test_a_box_outside_the_picture_is_refused():
    with pytest.raises(ValueError, match="10×10 picture"):
        resample(np.zeros((10, 10, 3), np.uint8), 2, 2, (0, 0, 11, 10))


def test_the_kernels_examples_hold():
    modules = pkgutil.walk_packages(colpo.kernels.__path__, "colpo.kernels.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) >= 4
    assert not any(result.failed for result in results)

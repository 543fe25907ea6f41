import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from colpo.device.analysis.pictures import read_picture
from colpo.kernels import haralick, specular_mask
from support import references
from support.shared import needs_shared, photographs


@given(st.data(), array_shapes(min_dims=2, max_dims=2, max_side=24), st.integers(1, 12))
def test_equals_scikit_image(data, shape, distance):
    grey = data.draw(arrays(np.uint8, shape))
    mask = data.draw(st.none() | arrays(bool, shape))
    expected = references.haralick(grey, [distance], mask)
    assert haralick(grey, [distance], mask) == pytest.approx(expected, abs=1e-9)


@needs_shared
def test_equals_scikit_image_around_real_glare():
    for path in photographs()[:5]:
        rgb = read_picture(path)
        grey, mask = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), ~specular_mask(rgb)
        assert haralick(grey, mask=mask) == pytest.approx(references.haralick(grey, mask=mask))


def test_diagonal_offsets_are_rounded_distances():
    # Stripes of period 8 across: 5 pixels straight changes 6 pairs in 8; (4, 4) changes all.
    stripes = np.tile(np.repeat(np.array([0, 10], np.uint8), 4), (64, 500))
    assert haralick(stripes, [5])["dissimilarity_d5"] == pytest.approx(27.5 / 4, abs=0.01)


def test_pixels_outside_the_mask_count_in_no_pair():
    grey = np.random.default_rng(0).integers(256, size=(60, 300), dtype=np.uint8)
    mask = np.zeros(grey.shape, bool)
    mask[10:50, 20:270] = True
    assert haralick(grey, mask=mask) == pytest.approx(haralick(grey[10:50, 20:270]))


def test_a_flat_region_with_counts_past_65535():
    features = haralick(np.full((600, 600), 255, np.uint8), [1])
    assert list(features.values()) == [1, 0, 1, 0, 1, 1]


def test_a_nearly_flat_region_keeps_its_precision():
    grey = np.full((900, 900), 254, np.uint8)
    grey[400, 400:402] = 255
    assert haralick(grey, [1]) == pytest.approx(references.haralick(grey, [1]), abs=1e-9)


@pytest.mark.parametrize("shape", [(1, 1), (0, 0), (9, 9)])
def test_no_pairs_give_defined_values(shape):
    features = haralick(np.ones(shape, np.uint8), [1], np.zeros(shape, bool))
    assert list(features.values()) == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "arguments",
    [
        (np.zeros((4, 4)),),
        (np.zeros((4, 4, 3), np.uint8),),
        (np.zeros((4, 4), np.uint8), [0]),
        (np.zeros((4, 4), np.uint8), [1], np.ones((3, 4), bool)),
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="expected"):
        haralick(*arguments)

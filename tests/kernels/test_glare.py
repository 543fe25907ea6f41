import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from colpo.device.analysis.pictures import read_picture
from colpo.kernels import infill, specular_mask
from support import references
from support.shared import needs_shared, photographs

shapes = array_shapes(min_dims=2, max_dims=2, max_side=20)


def assert_solved(rgb, mask):
    before = rgb.copy()
    filled = infill(rgb, mask)
    assert np.abs(filled - references.infill(rgb, mask)).max() <= 1
    assert (filled[~mask] == rgb[~mask]).all()
    assert (rgb == before).all()


@given(st.data(), shapes, st.integers(0, 255))
def test_glare_is_all_three_channels_above_the_threshold(data, shape, threshold):
    rgb = data.draw(arrays(np.uint8, (*shape, 3)))[:, ::-1]
    assert (specular_mask(rgb, threshold) == (rgb > threshold).all(2)).all()


@given(st.data(), shapes)
def test_infill_solves_laplace(data, shape):
    mask = data.draw(arrays(bool, shape))
    assume(not mask.all())
    assert_solved(data.draw(arrays(np.uint8, (*shape, 3))), mask)


def wide_masks():
    y, x = np.mgrid[:201, :263]
    yield "disc", np.hypot(y - 100, x - 130) < 97
    yield "the widest disc that is relaxed", np.hypot(y - 100, x - 130) < 86
    yield "all but two pixels", ~(((y == 3) & (x == 5)) | ((y == 190) & (x == 250)))
    yield "all but one edge", x > 0
    yield "corner", (x < 90) & (y < 90)
    yield "ring", abs(np.hypot(y - 100, x - 130) - 110) < 9
    yield "comb", (y % 4 > 0) | (x < 3)
    yield "sponge", np.random.default_rng(0).random(y.shape) < 0.97


@pytest.mark.parametrize("mask", [pytest.param(mask, id=name) for name, mask in wide_masks()])
def test_infill_of_wide_regions(mask):
    rgb = np.random.default_rng(1).integers(100, size=(*mask.shape, 3), dtype=np.uint8)
    rgb[:100] += 155
    assert_solved(rgb, mask)


def test_infill_of_one_long_row():
    rgb = np.zeros((1, 3000, 3), np.uint8)
    rgb[0, -1] = 255
    assert_solved(rgb, np.pad(np.ones((1, 2998), bool), ((0, 0), (1, 1))))


@pytest.mark.parametrize("masked", [False, True])
def test_with_nothing_or_everything_masked_the_copy_is_unchanged(masked):
    rgb = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    filled = infill(rgb, np.full((4, 4), masked))
    assert (filled == rgb).all()
    assert not np.shares_memory(filled, rgb)


@needs_shared
def test_infill_of_real_glare():
    for path in photographs():
        rgb = read_picture(path)
        assert_solved(rgb, specular_mask(rgb))

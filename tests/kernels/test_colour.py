import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colpo.device.analysis.pictures import read_picture
from colpo.kernels import colour_features, haralick, specular_mask
from support import references
from support.shared import needs_shared, photographs


@needs_shared
def test_equals_numpy_and_scikit_image_on_real_photographs():
    for rgb in map(read_picture, photographs()[:20]):
        for mask in (None, ~specular_mask(rgb)):
            assert colour_features(rgb, mask) == pytest.approx(
                references.colour_features(rgb, mask)
            )


@given(st.integers(0, 1000), st.integers(1, 3))
def test_equals_them_on_noise_at_any_thread_count(seed, threads):
    rng = np.random.default_rng(seed)
    rgb = rng.integers(256, size=(*rng.integers(5, 30, 2), 3), dtype=np.uint8)
    mask = rng.random(rgb.shape[:2]) < 0.8
    expected = references.colour_features(rgb, mask)
    assert colour_features(rgb, mask) == pytest.approx(expected)
    assert haralick(rgb[..., 0], threads=threads) == haralick(rgb[..., 0])


def test_a_flat_picture_and_an_empty_mask():
    flat = np.full((300, 300, 3), (200, 100, 50), np.uint8)
    assert colour_features(flat) == pytest.approx(references.colour_features(flat))
    assert list(colour_features(flat, np.zeros((300, 300), bool)).values()) == [0] * 65


def test_a_spread_of_all_the_colours_each_counted_past_a_byte():
    colours = np.arange(0, 256**3, 4099, dtype="<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    rgb = np.repeat(colours, np.arange(len(colours)) % 600, axis=0)[:1_000_000].reshape(1000, -1, 3)
    expected = references.colour_features(rgb)
    assert colour_features(rgb) == pytest.approx(expected, rel=1e-10)

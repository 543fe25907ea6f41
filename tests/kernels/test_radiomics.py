import csv
import json
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from colpo.kernels import radiomics
from support.shared import DATA, needs_shared


@needs_shared
def test_gives_the_ibsi_consensus_values():
    phantom = json.loads((DATA / "ibsi/phantom.json").read_text())
    levels, masks = np.array(phantom["image"], np.uint8), np.array(phantom["mask"], bool)
    slices = [radiomics(*pair) for pair in zip(levels, masks, strict=True)]
    pooled = radiomics(levels.reshape(-1, 5), masks.reshape(-1, 5))
    found, expected = {}, {}
    with (DATA / "ibsi/reference.csv").open() as file:
        for row in csv.DictReader(file):
            name, texture, _ = row["tag"].partition("_2D")
            value = np.mean([one[name] for one in slices]) if texture else pooled[name]
            found[name], expected[name] = float(f"{value:.3g}"), float(row["value"])
    assert found == expected
    assert found.keys() == pooled.keys()


@given(st.data(), array_shapes(min_dims=2, max_dims=2, max_side=8))
def test_is_finite_and_blind_to_turns_and_to_what_lies_outside(data, shape):
    grey = data.draw(arrays(np.uint8, shape, elements=st.sampled_from([0, 1, 2, 3, 255])))
    mask = data.draw(arrays(bool, shape))
    assume(mask.any())
    features = radiomics(grey, mask)
    assert all(map(math.isfinite, features.values()))
    assert radiomics(np.rot90(grey * mask), np.rot90(mask)) == pytest.approx(features, abs=1e-6)


def test_a_large_flat_region_does_not_overflow():
    features = radiomics(np.full((400, 400), 7, np.uint8), np.ones((400, 400), bool))
    assert (features["szm_lze"], features["cm_corr"]) == (160_000**2, 1)


def test_an_empty_mask_is_a_clear_error():
    with pytest.raises(ValueError, match="at least one pixel"):
        radiomics(np.ones((3, 3), np.uint8), np.zeros((3, 3), bool))

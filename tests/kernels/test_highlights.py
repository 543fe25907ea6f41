"""`glare_mask`. Its settings were chosen on the train folder, and on phantoms below 200."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from colpo.device.analysis.pictures import read_picture
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.optics import relight
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import glare_mask, specular_mask
from support import glare
from support.shared import needs_shared, photographs
from support.tones import exposed

PINK = (200, 120, 125)
lights = pytest.mark.parametrize("light", [Light.WHITE, Light.GREEN])


def tissue(height=256, width=256):
    return np.full((height, width, 3), PINK, np.uint8)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20).map(lambda s: (*s, 3))))
def test_any_small_picture_gives_the_mask_of_the_same_rule_in_opencv(rgb):
    assert (glare_mask(rgb[:, ::-1]) == glare.glare_mask(rgb[:, ::-1].copy())).all()


def test_a_read_only_picture_in_fortran_order_gives_the_same_mask():
    rgb = np.random.default_rng(0).integers(0, 256, (90, 70, 3), np.uint8)
    odd = np.asfortranarray(rgb)
    odd.flags.writeable = False
    assert glare_mask(rgb).any() and (glare_mask(odd) == glare_mask(rgb)).all()


@lights
@pytest.mark.parametrize("size", [(256, 256), (353, 351), (640, 480), (771, 1301), (3, 2000)])
def test_a_large_picture_gives_the_mask_of_the_same_rule_in_opencv(size, light):
    scene = Phantom(3, Grade.CIN3, (320, 240)).scene(light, Reagent.ACID, 90)
    rgb = exposed(cv2.resize(scene, size), 0.8)
    assert (glare_mask(rgb) == glare.glare_mask(rgb)).all()


@needs_shared
@lights
def test_real_glare_is_found_in_a_dim_picture_and_little_else(light):
    found, beside = [], []
    for rgb in map(read_picture, photographs()):
        mask = glare_mask(exposed(relight(rgb, light), 0.75))
        if (spots := specular_mask(rgb)).any():
            found.append(mask[spots].mean())
        beside.append(mask[cv2.dilate(spots.view(np.uint8), np.ones((7, 7))) == 0].mean())
    print(f"found {np.median(found):.1%}, and {np.median(beside):.2%} of the rest")
    assert np.median(found) >= 0.9 and np.median(beside) < 0.01


@lights
def test_a_lesion_is_not_glare(light):
    shares, mistaken = [], []
    for seed in range(200, 208):
        phantom = Phantom(seed, list(Grade)[1 + seed % 4], (480, 360))
        x0, y0, x1, y1 = phantom.box
        rgb, lesion = phantom.scene(light, Reagent.ACID, 90), phantom.lesion_mask
        wet = specular_mask(phantom.scene(Light.WHITE, Reagent.ACID, 90))
        dull = lesion & (cv2.dilate(wet.view(np.uint8), np.ones((5, 5))) == 0)
        for part in (np.s_[:], np.s_[y0:y1, x0:x1]):
            for gain in (1, 0.6):
                mask = glare_mask(exposed(rgb[part], gain))
                shares.append(mask[lesion[part]].mean())
                mistaken.append(mask[dull[part]].mean())
    assert np.mean(shares) < 0.02 and max(mistaken) < 0.01  # some lesions have glare on them


@lights
def test_a_spot_in_the_shade_is_found_though_lit_tissue_is_brighter(light):
    rgb, spots = tissue(), np.zeros((256, 256), bool)
    spots[40:44, 20:24] = spots[200:204, 230:234] = True
    rgb[spots] = 255
    shaded = (rgb * np.linspace(0.68, 1, 256)[:, None]).astype(np.uint8)
    assert (glare_mask(relight(shaded, light)) == spots).all()


@pytest.mark.parametrize(("light", "gain"), [("white", 1), ("white", 0.6), ("green", 1)])
@pytest.mark.parametrize("shape", ["patch", "spray"])
def test_wide_glare_is_found_whole(shape, light, gain):
    rgb, spots = tissue(), np.random.default_rng(0).random((256, 256)) < 0.3
    if shape == "patch":
        spots = cv2.circle(np.zeros((256, 256), np.uint8), (90, 120), 75, 1, -1) > 0
    rgb[spots] = 255
    assert (glare_mask(exposed(relight(rgb, Light(light)), gain)) == spots).all()


def test_a_wide_patch_is_found_on_tissue_that_is_nearly_as_bright_in_red():
    rgb, patch = np.full((256, 256, 3), (245, 140, 140), np.uint8), np.s_[60:160, 60:160]
    rgb[patch] = 255
    mask = glare_mask(exposed(rgb, 0.7))
    assert mask[patch].all() and mask.sum() == 100 * 100


@pytest.mark.parametrize("colour", [0, 128, 230, 255, PINK, (20, 250, 40)])
@pytest.mark.parametrize("shape", [(0, 0), (4, 0), (1, 1), (2, 900), (300, 300)])
def test_a_flat_picture_has_none(shape, colour):
    mask = glare_mask(np.full((*shape, 3), colour, np.uint8))
    assert (mask.shape, mask.dtype, mask.any()) == (shape, bool, False)


@pytest.mark.parametrize("rgb", [tissue()[..., 0], tissue()[..., :2], tissue() / 255])
def test_what_is_not_a_colour_picture_is_refused(rgb):
    with pytest.raises(ValueError, match="expected uint8"):
        glare_mask(rgb)

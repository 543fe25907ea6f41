"""The quality checks on real photographs. Their thresholds were set on the train folder."""

from functools import cache

import cv2
import numpy as np
import pytest

from colpo.device.analysis.guidance import Advice, advise
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.pictures import decode_picture, encode_jpeg, read_picture
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.quality import check_pair
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.optics import relight
from colpo.hw.sim.phantom import Phantom
from support.shared import needs_shared, photographs

DEGRADATIONS = {
    "defocused": lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 3),
    "shaken": lambda rgb: cv2.blur(rgb, (17, 1)),
    "dark": lambda rgb: rgb * 0.3,
    "overexposed": lambda rgb: rgb * 2.5,
    "hazy": lambda rgb: rgb * 0.5 + 127,
}


@needs_shared
def test_real_photographs_pass():
    pairs = [Pair(rgb, relight(rgb, Light.GREEN)) for rgb in map(read_picture, photographs())]
    passed = np.mean([not check_pair(pair) for pair in pairs])
    print(f"passed: {passed:.0%}")
    assert passed >= 0.90


@needs_shared
@pytest.mark.parametrize("name", DEGRADATIONS)
def test_their_degraded_versions_are_refused(name):
    rng, refused = np.random.default_rng(0), []
    for rgb in map(read_picture, photographs()):
        degraded = DEGRADATIONS[name](rgb) + rng.normal(0, 2, rgb.shape)
        refused.append(bool(check_pair(Pair(degraded.clip(0, 255).astype(np.uint8)))))
    print(f"{name}: {np.mean(refused):.0%} refused")
    assert np.mean(refused) >= 0.95


@pytest.mark.parametrize("side", [130, 160, 200, 256, 280, 400])
@pytest.mark.parametrize(("noise", "jpeg"), [(2, None), (5, None), (2, 95), (5, 80)])
def test_grain_does_not_pass_for_focus_at_any_size(side, noise, jpeg):
    rng = np.random.default_rng(side)

    def faults(scene, blur):
        small = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA)
        soft = cv2.GaussianBlur(small, (0, 0), blur * side)
        rgb = (soft + rng.normal(0, noise, soft.shape)).clip(0, 255).astype(np.uint8)
        rgb = decode_picture(encode_jpeg(rgb, jpeg), "") if jpeg else rgb
        return check_pair(Pair(rgb), (0, 0, side, side))

    for scene in cervixes():
        if noise == 2 and side >= 160:  # a smaller or noisier one may be refused though it is sharp
            assert faults(scene, 0.0005) == ()
        assert all(faults(scene, blur) == (Reason.BLURRED,) for blur in (0.02, 0.033, 0.06))


@cache
def cervixes():
    phantoms = [Phantom(seed) for seed in range(20, 24)]
    scenes = [(phantom.scene(Light.WHITE, Reagent.ACID, 90), phantom.box) for phantom in phantoms]
    return [scene[y0:y1, x0:x1] for scene, (x0, y0, x1, y1) in scenes]


VIEW = Phantom(3, size=(480, 360)).scene(Light.WHITE, Reagent.SALINE)


def moved(scale=1.0, right=0):
    matrix = np.array([[scale, 0, 240 * (1 - scale) + right], [0, scale, 180 * (1 - scale)]])
    return cv2.warpAffine(VIEW, matrix, (480, 360))


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(
    ("view", "earlier", "advice"),
    [
        (VIEW, VIEW, Advice.GOOD),
        (VIEW, moved(right=20), Advice.STILL),
        (moved(right=240), None, Advice.CENTRE),
        (moved(scale=0.35), None, Advice.CLOSER),
        (VIEW // 3, None, Advice.DARK),
        (np.where(np.arange(480)[:, None] // 10 % 4, VIEW, np.uint8(240)), None, Advice.GLARE),
    ],
)
def test_guidance_names_the_fix(bundle, with_model, view, earlier, advice):
    assert (
        advise(view, earlier, bundle if with_model else None, green=False, iodine=False) is advice
    )

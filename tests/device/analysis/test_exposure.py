"""The analysis at other exposures than the phantom's, and with highlights below the paper's 220."""

import json
from dataclasses import replace
from functools import cache

import cv2
import msgspec
import numpy as np
import pytest

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.device.analysis.preprocessing import Pair, Preprocessing, crop
from colpo.device.analysis.quality import check_region, check_regions, region
from colpo.device.analysis.whitening import WHITENED
from colpo.device.app.cli import main
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.mishaps import Sitting
from colpo.hw.sim.phantom import Phantom
from support.shared import needs_shared, photographs
from support.tones import exposed

tones = pytest.mark.parametrize("tone", [(0.6, 1), (0.8, 1), (1.3, 1), (1, 0.8), (1, 1.25)])


@cache
def sitting():
    return Sitting.of(Phantom(103, Grade.CIN3, (480, 360)), 90)


def striped(rgb):
    return np.where(np.arange(256)[:, None] % 40 < 7, np.uint8(255), rgb)


@tones
def test_a_good_pair_passes_and_each_fault_is_named(tone):
    phantom = sitting().phantom
    white, green, iodine = (
        region(rgb, phantom.box)
        for rgb in (sitting().white, sitting().green, phantom.scene(Light.WHITE, Reagent.IODINE))
    )
    cases = [
        (white, green, None),
        (green, green, Reason.NOT_WHITE),
        (white, white, Reason.NOT_GREEN),
        (iodine, green, Reason.IODINE),
        (white // 5, green, Reason.DARK),
        (white // 2 + 127, green, Reason.WASHED_OUT),
        (striped(white), green, Reason.GLARE),
        (cv2.GaussianBlur(white, (0, 0), 3), green, Reason.BLURRED),
        (white, cv2.blur(green, (15, 1)), Reason.BLURRED),
        (white, np.roll(green, 12, 0), Reason.MOVED),
    ]
    for *pair, fault in cases:
        assert check_regions(*(exposed(rgb, *tone) for rgb in pair)) == (fault,) * bool(fault)
    assert check_region(exposed(iodine, *tone), iodine=True) is None


@cache
def real_regions():
    return [region(read_picture(path)) for path in photographs()]


@needs_shared
@tones
def test_real_photographs_pass(tone):
    faults = [check_region(exposed(rgb, *tone)) for rgb in real_regions()]
    print(f"{tone}: {faults.count(None)} passed")
    assert faults.count(None) >= 90


@needs_shared
@pytest.mark.parametrize("gain", [0.6, 0.8, 1.3])
def test_blur_and_heavy_glare_on_them_are_refused(gain):
    rng, pools = np.random.default_rng(0), np.zeros((256, 256), np.uint8)
    while pools.mean() < 0.2:
        cv2.circle(pools, rng.integers(0, 256, 2).tolist(), int(rng.integers(3, 14)), 1, -1)
    noise = rng.normal(0, 2, (256, 256, 3)).round().astype(np.int8)
    for rgb in real_regions()[::2]:
        for spoilt in (cv2.GaussianBlur(rgb, (0, 0), 3), rgb | 255 * pools[..., None]):
            assert check_region(cv2.add(exposed(spoilt, gain), noise, dtype=cv2.CV_8U))


def test_whitening_is_the_same_in_a_dim_picture():
    def share(gain):
        white, before = (exposed(rgb, gain) for rgb in (sitting().white, sitting().before))
        return (analyse(Pair(white), None, None, Context(before)).whitening.rise > WHITENED).mean()

    assert share(1) > 0.05
    assert share(0.5) == pytest.approx(share(1), abs=0.01)


@pytest.mark.parametrize("gain", [0.6, 0.8, 1.3])
def test_a_lesion_is_never_low_at_another_exposure(bundle, gain):
    pair = Pair(exposed(sitting().white, gain), exposed(sitting().green, gain))
    found = analyse(pair, replace(bundle, outliner=None, methods={}), "phantom")
    assert found.outcome in (Outcome.HIGH, Outcome.NOT_ASSESSED)


@pytest.mark.parametrize(("white", "green"), [(0.48, 1), (1, 0.375)])
def test_a_readable_picture_too_dim_for_the_model_is_never_low(bundle, white, green):
    """Even from a bundle that finds nothing unfamiliar, as one with no network does."""
    card = msgspec.structs.replace(bundle.card, max_unfamiliarity=1e9)
    trusting = replace(bundle, card=card, outliner=None, methods={})
    healthy = Sitting.of(Phantom(3, Grade.NORMAL, (480, 360)), 90)
    pair = Pair(exposed(healthy.white, white), exposed(healthy.green, green))
    assert analyse(pair, None).reasons == (Reason.NO_MODEL,)
    found = analyse(pair, trusting, "phantom")
    assert (found.outcome, found.reasons) == (Outcome.NOT_ASSESSED, (Reason.DARK,))


def test_an_older_bundle_fills_by_its_own_rule_and_real_glare_is_still_seen():
    dim = exposed(sitting().white, 210 / 255)
    old, new = (
        crop(dim, centre_box(dim), s) for s in (Preprocessing(glare_threshold=220), Preprocessing())
    )
    assert (old.filled == old.original).all()
    assert new.glare.any() and (old.highlights == new.glare).all()
    assert new.filled[..., 1].max() < new.original[..., 1].max()


@needs_shared
def test_the_command_reports_dim_glare_and_a_cropped_centre(tmp_path, capsys):
    write_picture(path := tmp_path / "dim.png", exposed(read_picture(photographs()[1]), 210 / 255))
    assert main(["analyse", str(path), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["glare_fraction"] > 0.002
    assert said["remarks"] == [Reason.CENTRE_CROPPED.value]
    assert main(["analyse", str(path)]) == 0
    assert Reason.CENTRE_CROPPED.value in capsys.readouterr().out

import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from PIL import Image

from colpo.device.analysis.analyse import analyse, decide
from colpo.device.analysis.boxes import centre_box, overlap
from colpo.device.analysis.bundle import Thresholds
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.device.analysis.preprocessing import Pair
from colpo.device.app.cli import main
from colpo.device.app.demo import simulated_rig
from colpo.device.station.capture import capture
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.optics import relight
from colpo.hw.sim.parts import SimulatedClock
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import glare_mask
from support import references
from support.shared import needs_shared, photographs


def pair_of(phantom):
    return Pair(*(phantom.scene(light, Reagent.ACID, 90) for light in (Light.WHITE, Light.GREEN)))


NORMAL, DISEASED = Phantom(3, Grade.NORMAL), Phantom(3, Grade.CIN3)
WHITE, GREEN = pair_of(NORMAL).white, pair_of(NORMAL).green


def glary(rgb):
    return np.where(np.indices(rgb.shape[:2]).sum(0)[..., None] // 20 % 4, rgb, np.uint8(240))


@pytest.mark.parametrize(("phantom", "outcome"), [(NORMAL, Outcome.LOW), (DISEASED, Outcome.HIGH)])
def test_a_phantom_is_found_and_scored(bundle, phantom, outcome):
    assessment = analyse(pair_of(phantom), bundle, "phantom")
    assert (assessment.outcome, assessment.reasons) == (outcome, ())
    assert overlap(np.array(assessment.box), np.array(phantom.box)) > 0.85


@pytest.mark.parametrize("level", [None, 220])
def test_texture_is_of_the_full_resolution_crop_without_its_glare(bundle, level):
    settings = structs.replace(bundle.card.preprocessing, glare_threshold=level)
    card = structs.replace(bundle.card, preprocessing=settings)
    assessment = analyse(Pair(WHITE, GREEN), replace(bundle, card=card))
    x0, y0, x1, y1 = assessment.box
    crop = WHITE[y0:y1, x0:x1]
    glare = (crop > level).all(2) if level else glare_mask(crop)
    expected = references.haralick(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), mask=~glare)
    assert {name: assessment.features[name] for name in expected} == pytest.approx(expected)
    assert assessment.glare_fraction == pytest.approx(glare_mask(crop).mean())
    assert glare.any()


def test_glare_under_green_light_is_filled_too(bundle):
    green = GREEN.copy()
    green[250:262, 380:392] = (30, 255, 50)
    crop = analyse(Pair(WHITE, green), bundle).green
    assert crop.original[..., 1].max() == 255
    assert crop.filled[..., 1].max() <= 220


@pytest.mark.parametrize("camera", [None, "", "imx708/standard", "Phantom"])
def test_no_outcome_for_another_camera(bundle, camera):
    assessment = analyse(pair_of(DISEASED), bundle, camera)
    assert assessment.outcome is Outcome.NOT_ASSESSED
    assert assessment.reasons == (Reason.NOT_VALIDATED,)
    assert assessment.raw_score > 0.5
    assert (assessment.score, assessment.activation) == (None, None)


DOUBTS = {
    "green as white": (GREEN, GREEN, Reason.NOT_WHITE),
    "white as green": (WHITE, WHITE, Reason.NOT_GREEN),
    "swapped": (GREEN, WHITE, Reason.NOT_WHITE),
    "blue and red swapped": (WHITE[..., ::-1], GREEN, Reason.NOT_WHITE),
    "iodine as white": (DISEASED.scene(Light.WHITE, Reagent.IODINE), GREEN, Reason.IODINE),
    "no green": (WHITE, None, Reason.NO_GREEN),
    "dark": (WHITE // 4, GREEN, Reason.DARK),
    "dark green": (WHITE, GREEN // 4, Reason.DARK),
    "black": (WHITE * 0, GREEN * 0, Reason.DARK),
    "washed out": (cv2.convertScaleAbs(WHITE, alpha=2.5), GREEN, Reason.WASHED_OUT),
    "glare": (glary(WHITE), GREEN, Reason.GLARE),
    "blurred": (cv2.GaussianBlur(WHITE, (0, 0), 5), GREEN, Reason.BLURRED),
    "blurred green": (WHITE, cv2.GaussianBlur(GREEN, (0, 0), 5), Reason.BLURRED),
    "shaken": (cv2.blur(WHITE, (31, 1)), GREEN, Reason.BLURRED),
    "moved": (WHITE, np.roll(GREEN, 30, 1), Reason.MOVED),
    "wall only": (np.tile(WHITE[200:400, :100], (3, 8, 1)), GREEN, Reason.NO_CERVIX),
    "one pixel": (WHITE[:1, :1], GREEN[:1, :1], Reason.TOO_SMALL),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_doubt_is_never_low(bundle, doubt):
    white, green, reason = DOUBTS[doubt]
    assessment = analyse(Pair(white, green), bundle, "phantom")
    assert assessment.outcome is Outcome.NOT_ASSESSED
    assert reason in assessment.reasons
    assert all(map(math.isfinite, assessment.features.values()))


def test_an_error_is_never_low(bundle):
    assessment = analyse(Pair(WHITE, GREEN), replace(bundle, detector=bundle.classifier), "phantom")
    assert (assessment.outcome, assessment.reasons) == (Outcome.NOT_ASSESSED, (Reason.FAILED,))


def test_an_unsure_detector_crops_the_centre(bundle):
    white = DOUBTS["wall only"][0]
    assessment = analyse(Pair(white), bundle)
    assert assessment.confidence <= 0.6
    assert assessment.box == centre_box(white)
    assert Reason.CENTRE_CROPPED in assessment.remarks
    assert not analyse(Pair(WHITE), bundle).remarks


def test_a_burst_that_disagrees_is_indeterminate(bundle):
    assessment = analyse(pair_of(NORMAL), bundle, "phantom", burst=[pair_of(DISEASED)])
    assert assessment.outcome is Outcome.INDETERMINATE


@given(st.lists(st.floats(0, 1) | st.just(math.nan), min_size=1, max_size=12))
def test_low_needs_every_view_to_be_low(scores):
    outcome, _ = decide(scores, Thresholds(0.3, 0.6))
    assert (outcome is Outcome.LOW) == all(score < 0.3 for score in scores)


def test_the_activation_map_points_at_the_lesion(bundle):
    assessment = analyse(pair_of(DISEASED), bundle, "phantom")
    x0, y0, x1, y1 = assessment.box
    lesion = DISEASED.lesion_mask[y0:y1, x0:x1]
    heat = cv2.resize(assessment.activation, lesion.shape[::-1])
    assert heat[lesion].mean() > 1.5 * heat[~lesion].mean()


def command(capsys, *arguments):
    assert main(["analyse", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_turned_phone_picture_gives_the_same_result(tmp_path, capsys):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(WHITE)).save(tmp_path / "turned.png", exif=exif)
    write_picture(tmp_path / "white.png", WHITE)
    write_picture(tmp_path / "green.png", GREEN)
    options = "--green", tmp_path / "green.png", "--camera", "phantom"
    upright, turned = (command(capsys, tmp_path / n, *options) for n in ("white.png", "turned.png"))
    assert upright["outcome"] == "low"
    assert upright | {"timings_ms": 0} == turned | {"timings_ms": 0}


def test_bad_input_exits_with_2(tmp_path, capsys):
    assert main(["analyse", str(tmp_path / "absent.jpg")]) == 2
    assert "absent.jpg: No such file" in capsys.readouterr().err


@needs_shared
def test_no_real_photograph_of_the_bowel_gets_an_outcome(tmp_path, capsys, monkeypatch, bundle):
    monkeypatch.setattr("colpo.device.analysis.bundle.load_bundle", lambda folder: bundle)  # once
    green, sheet = tmp_path / "green.jpg", tmp_path / "sheet.jpg"
    for path in photographs():
        write_picture(green, relight(read_picture(path), Light.GREEN))
        result = command(capsys, path, "--green", green, "--camera", "phantom")
        assert result["outcome"] == "not_assessed"
        assert "no_cervix" in result["reason_codes"]
        assert result["raw_score"] is not None
    command(capsys, path, "--green", green, "--picture", sheet)
    assert read_picture(sheet).shape[1] > 1000


@needs_shared
def test_the_replay_camera_plays_them_through_a_press(bundle):
    rig = simulated_rig(SimulatedClock(), photographs()[0].parent)
    for path in photographs():
        rig.ring.show(Light.WHITE)
        rig.clock.sleep(10)  # until its exposure is exactly the nominal one
        (white,), (green,) = capture(rig.camera, rig.ring, rig.clock).values()
        assert (white.rgb == read_picture(path)).all()
        assert (
            analyse(Pair(white.rgb, green.rgb), bundle, "phantom").outcome is Outcome.NOT_ASSESSED
        )
        rig.camera.next_patient()


def test_the_features_do_not_depend_on_the_threads(bundle):
    pair = Pair(Phantom(5).scene(Light.WHITE, Reagent.ACID, 90))
    one, *others = (analyse(pair, replace(bundle, threads=n)).features for n in (1, 2, 3))
    assert "contrast_d5" in one
    assert others == [one, one]

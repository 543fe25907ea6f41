"""A press, against the whole analysis of the same frames."""

import weakref
from dataclasses import replace
from unittest.mock import Mock

import pytest

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.outcome import Outcome
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.quality import check_pair
from colpo.device.clinic.events import Capture
from colpo.device.clinic.record import Exam
from colpo.device.records.photos import load_photo
from colpo.device.station import shooting
from colpo.device.station.capture import capture
from colpo.device.station.shooting import as_result, assess, shoot
from colpo.hw.parts import HardwareError, Light, Reagent
from colpo.hw.sim.anatomy import Grade
from support.clinic import MORNING, make_rig

EXAM = "0" * 32
TICKET = Capture(EXAM, 1, Reagent.ACID, 0, 0)


def exam_with(*shots):
    return Exam(EXAM, "1", "AB", "site", "phantom", True, MORNING, shots=shots)


def after_acid(data, **options):
    rig = make_rig(seed=3, size=(800, 600), **options)
    before, _ = shoot(rig, data, Capture(EXAM, 0, Reagent.SALINE, 0, None), 1, {}, None)
    rig.camera.apply(Reagent.ACID)
    rig.clock.sleep(90)
    return rig, before


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"grade": Grade.NORMAL}, Outcome.LOW),
        ({"grade": Grade.CIN3}, Outcome.HIGH),
        ({"real": True}, Outcome.NOT_ASSESSED),
    ],
)
def test_a_press_says_what_the_whole_analysis_says(tmp_path, bundle, options, outcome):
    (rig, before), (twin, _) = (after_acid(tmp_path, **options) for _ in range(2))
    shot, press = shoot(rig, tmp_path, TICKET, 3, {}, bundle)
    whites, greens = capture(twin.camera, twin.ring, twin.clock, burst=3).values()
    first, *burst = (
        Pair(white.rgb, green.rgb) for white, green in zip(whites, greens, strict=True)
    )
    context = Context(load_photo(tmp_path, EXAM, before.white))
    whole = analyse(first, bundle, rig.camera.name, context, burst=burst)
    assert whole.outcome is outcome
    assert assess(tmp_path, exam_with(before), press) == as_result(whole, bundle)
    assert shot.faults == check_pair(first) == ()


def test_only_one_whole_frame_waits_for_the_analysis(tmp_path, bundle):
    rig, frames = make_rig(), []
    read = rig.camera.read

    def watched(*, preview=False):
        frame = read(preview=preview)
        frames.append(weakref.ref(frame.rgb))
        return frame

    rig.camera.read = watched
    _, press = shoot(rig, tmp_path, TICKET, 3, {}, bundle)
    assert len(press.sighting.pairs) == 3
    assert sum(frame() is not None for frame in frames) == 1


def test_a_failing_detector_does_not_cost_the_pictures(tmp_path, bundle):
    broken = replace(bundle, detector=Mock(**{"detect.side_effect": RuntimeError}))
    shot, press = shoot(make_rig(), tmp_path, TICKET, 3, {}, broken)
    assert [load_photo(tmp_path, EXAM, photo).shape for photo in shot.photos] == [(360, 480, 3)] * 2
    assert assess(tmp_path, exam_with(), press).reasons == ("FAILED",)


def test_nor_does_a_failure_to_cut_the_green(tmp_path, bundle, monkeypatch):
    monkeypatch.setattr(shooting, "with_green", Mock(side_effect=MemoryError))
    shot, press = shoot(make_rig(), tmp_path, TICKET, 3, {}, bundle)
    assert len(shot.photos) == 2
    assert assess(tmp_path, exam_with(), press).reasons == ("FAILED",)


def test_a_press_that_sees_no_green_leaves_no_picture_and_no_light(tmp_path, bundle):
    rig = make_rig()
    rig.ring.strength[Light.GREEN] = 0
    with pytest.raises(HardwareError):
        shoot(rig, tmp_path, TICKET, 3, {}, bundle)
    assert not list(tmp_path.rglob("*.jpg"))
    assert rig.ring.shining_at(rig.clock.monotonic() + 1) is Light.OFF

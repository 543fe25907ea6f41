"""A whole exam obeys the same rule for a low as `colpo analyse`."""

from dataclasses import replace

import msgspec
import pytest

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.app.settings import Settings
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.record import Step
from colpo.device.records.photos import exam_folder
from colpo.hw.sim.anatomy import Grade

LOW = Outcome.LOW, ()


def brief(before_acid):
    steps = {"before_acid": before_acid, "iodine": "off", "swede": "off"}
    return Settings(protocol=Protocol(ask=(), pairs_at_s=(60,), burst=1, **steps))


@pytest.mark.parametrize("before_acid", ["required", "off"])
@pytest.mark.parametrize(
    ("strength", "verdict"), [(1, LOW), (0.3, (Outcome.NOT_ASSESSED, (Reason.NO_ACID,)))]
)
def test_an_exam_with_spent_acid_is_never_low(open_station, before_acid, strength, verdict):
    station = open_station(settings=brief(before_acid), grade=Grade.NORMAL)
    station.rig.camera.acid_strength = strength
    assert station.play().verdict == verdict


def test_an_exam_with_an_older_bundle_is_never_low(open_station, bundle):
    card = msgspec.structs.replace(bundle.card, format=1, inspection=msgspec.UNSET)
    older = replace(bundle, card=card, inspector=None)
    station = open_station(bundle=older, settings=brief("required"), grade=Grade.NORMAL)
    assert station.play().verdict == (Outcome.NOT_ASSESSED, (Reason.NO_INSPECTOR,))


@pytest.mark.parametrize(
    ("grade", "outcome"), [(Grade.NORMAL, Outcome.NOT_ASSESSED), (Grade.CIN3, Outcome.HIGH)]
)
def test_a_damaged_picture_before_acid_bars_a_low_and_not_a_high(open_station, grade, outcome):
    station = open_station(settings=brief("required"), grade=grade)

    def damage():
        if station.exam.step is Step.APPLY_ACID:
            for path in exam_folder(station.data, station.exam.id).glob("*.jpg"):
                path.write_bytes(b"damaged")

    assert station.play(watch=damage).verdict[0] is outcome

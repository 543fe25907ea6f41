import msgspec
import pytest

from colpo.device.analysis.outcome import Outcome
from colpo.device.clinic import verdict
from colpo.device.clinic.verdict import Result


def result(outcome):
    return Result(outcome, (), "bundle", "1.0", 0.25, (0, 0, 8, 6), 0.01, [[0.5]])


@pytest.mark.parametrize("outcome", Outcome)
def test_a_doubt_voids_a_low_and_nothing_else(outcome):
    given = result(outcome)
    for doubted in (
        verdict.with_faults(given, ("BLURRED",)),
        verdict.with_before_lost(given),
        verdict.with_study_lost(given, studied_before=True),
    ):
        if outcome is Outcome.LOW:
            assert (doubted.outcome, doubted.activation) == (Outcome.NOT_ASSESSED, None)
        else:
            assert doubted == given
    assert verdict.with_faults(given, ()) == given
    assert verdict.with_study_lost(given, studied_before=False) == given


def test_a_low_without_its_picture_before_acid_keeps_its_score_for_research():
    assert msgspec.json.encode(verdict.with_before_lost(result(Outcome.LOW))) == (
        b'{"outcome":"not_assessed","reasons":["FAILED"],"bundle":"bundle","software":"1.0",'
        b'"raw_score":0.25,"glare_fraction":0}'
    )

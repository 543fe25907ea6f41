"""Who counts as eligible for ablation."""

import pytest

from colpo.device.clinic import rules
from colpo.device.clinic.terms import Adequacy, Answers, Decision, Impression, Junction

POSITIVE = {
    "adequacy": Adequacy.ADEQUATE,
    "junction": Junction.VISIBLE,
    "zone_type": 1,
    "impression": Impression.POSITIVE,
}


@pytest.mark.parametrize(
    ("answers", "eligible"),
    [
        ({"decision": Decision.RESCREEN}, True),
        ({"decision": Decision.RESCREEN, "lesion_small": False}, False),
        ({"decision": Decision.RESCREEN, "pregnant": True}, False),
        ({"decision": Decision.REFER}, False),
    ],
)
def test_a_woman_sent_home_with_no_checklist_is_not_left_out_of_the_indicator(answers, eligible):
    assert rules.counts_as_eligible(Answers(**POSITIVE, **answers)) is eligible

"""What she is told."""

import dataclasses
import random
import re
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from colpo.device import language
from colpo.device.clinic.entries import (
    Histology,
    HistologyResult,
    HpvResult,
    Need,
    Person,
    Treatment,
)
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.plan import plan
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.referral import referral
from colpo.device.clinic.slip import her_language, long_date, once_closed, slip
from colpo.device.clinic.terms import (
    Abandonment,
    Cytology,
    Decision,
    Hiv,
    Hpv,
    Impression,
    Method,
    Status,
)
from support.histories_to_tell import DAY, any_history, entry, exam

CARE = Intervals()
WELL = {"impression": Impression.NEGATIVE, "decision": Decision.RESCREEN}
ABLATED = {"impression": Impression.POSITIVE, "decision": Decision.ABLATE, "treatment": Status.DONE}
BIOPSIED = exam(impression=Impression.POSITIVE, decision=Decision.BIOPSY)


def told(*history, today=DAY, code="en"):
    return slip(history, CARE, today, code)


def histology(found):
    return entry(HistologyResult, histology=found, of=BIOPSIED.id)


@pytest.mark.parametrize(
    ("history", "result", "step", "when"),
    [
        ([exam(**WELL)], "no sign of disease", "next check", "4 March 2030"),
        ([exam(**ABLATED)], "have cancer. You have had treatment", "next check", "4 March 2028"),
        ([exam(impression=Impression.POSITIVE)], "not mean", "treatment", "By 4 September 2027"),
        ([exam(impression=Impression.CANCER)], "may be serious", "hospital", "Now. Do not wait."),
        ([exam(abandoned=Abandonment.DISCOMFORT)], "not give a result", "an exam", "1 April 2027"),
        ([exam(**WELL, cytology=Cytology.AGC)], "closer look", "has named", "By 1 April 2027"),
        ([BIOPSIED], "Changes were found", "result of your biopsy", "1 April 2027"),
        ([BIOPSIED, histology(Histology.CIN3)], "not cancer", "treatment", "By 4 September 2027"),
        (
            [BIOPSIED, histology(Histology.CANCER)],
            "serious change",
            "hospital",
            "Now. Do not wait.",
        ),
        ([BIOPSIED, histology(Histology.NORMAL)], "was normal", "next check", "4 March 2028"),
        ([entry(HpvResult, hpv=Hpv.TYPE_16)], "a common virus", "an exam", "1 April 2027"),
        ([entry(Person)], "no result yet", "No visit", ""),
    ],
)
def test_her_result_step_and_date(history, result, step, when):
    hers = told(*history)
    assert result in hers.result
    assert step in hers.step
    assert hers.when == when


def test_hiv_status_changes_nothing_but_the_date():
    needs_differed = dates_differed = 0
    for seed in range(600):
        history, today = any_history(random.Random(seed))
        code = list(language.NAMES)[seed % 3]
        twins = [
            [replace(r, answers=replace(r.answers, hiv=hiv)) if isinstance(r, Exam) else r
             for r in history]
            for hiv in (*Hiv, None)
        ]  # fmt: skip
        slips = [slip(twin, CARE, today, code) for twin in twins]
        assert len({dataclasses.replace(one, when="") for one in slips}) == 1, seed
        assert not re.search(r"HIV|VIH|month|year|mois|\bans?\b(?! exam)|meses|años", repr(slips))
        assert len({referral(twin, CARE, today) for twin in twins}) == 1, seed
        plans = [found for twin in twins if (found := plan(twin, CARE))]
        needs_differed += len({one.need for one in plans}) > 1
        dates_differed += len({one.due for one in plans}) > 1
    assert needs_differed > 0, "no woman had a second check for her HIV status"
    assert dates_differed > 30


def test_good_news_never_stands_alone_while_a_finding_needs_care():
    grave = Need.CANCER_CARE, Need.REFERRAL, Need.TREATMENT
    seen = 0
    for seed in range(600):
        history, today = any_history(random.Random(seed))
        history = [record for record in history if not isinstance(record, Treatment)]
        ahead, result = plan(history, CARE), told(*history, today=today).result
        if ahead and ahead.need in grave and re.search("no sign|normal|no HPV", result):
            assert "still needs follow-up" in result, seed
            seen += 1
        if ahead and ahead.need is Need.CANCER_CARE:
            assert not re.search("not cancer|not mean", result), seed
    assert seen > 10


@pytest.mark.parametrize(
    ("record", "until"),
    [
        (exam(**ABLATED), "1 April 2027"),
        (BIOPSIED, "11 March 2027"),
        (entry(Treatment, status=Status.STOPPED, method=Method.THERMAL), "1 April 2027"),
        (entry(Treatment, status=Status.DONE, method=Method.LLETZ), "15 April 2027"),
    ],
)
def test_while_she_heals_she_is_told_what_to_avoid_and_watch_for(record, until):
    advice = " ".join(told(record).advice)
    assert f"Until {until}: no sex" in advice
    assert "fever" in advice
    assert told(record).healing
    assert "no sex" not in " ".join(told(record, today=DAY + timedelta(42)).advice)


def test_a_treatment_that_was_not_given_brings_no_aftercare():
    struck = entry(Treatment, status=Status.DONE, struck=True)
    hers = told(
        exam(impression=Impression.POSITIVE), struck, entry(Treatment, status=Status.DECLINED)
    )
    assert "no sex" not in " ".join(hers.advice)
    assert "had treatment" not in hers.result


def test_the_exam_under_way_counts_as_finished():
    open_exam = replace(exam(**ABLATED), step=Step.SUMMARY)
    for history in ([], [open_exam]):
        assert told(*once_closed(history, open_exam)) == told(exam(**ABLATED))


def test_it_is_in_her_language_and_the_device_keeps_its_own():
    assert her_language([entry(Person, language="es")], "fr") == "es"
    assert her_language([entry(Person)], "fr") == her_language([], "fr") == "fr"
    assert her_language([entry(Person, language="sw")], "fr") == "fr"
    assert told(exam(**WELL), code="es").when == "4 de marzo de 2030"
    assert "aucun signe" in told(exam(**WELL), code="fr").result
    assert long_date(date(2027, 8, 12), "fr") == "12 août 2027"
    assert language._("Back") == "Back"


def test_a_referral_gives_the_finding_that_calls_for_it_and_says_what_is_unknown():
    later = DAY + timedelta(90)
    history = [exam(impression=Impression.CANCER, positions=(4, 5)), exam(later, **WELL)]
    sheet = referral(history, CARE, later)
    assert "Suspected cancer (4 March 2027)" in sheet.reason
    assert "URGENT" in sheet.urgency
    findings = dict(sheet.findings)
    assert findings["Clock positions"] == "4, 5"
    assert findings["HPV"] == findings["Swede score"] == "Unknown"
    assert [day for day, _line in sheet.lines] == ["2 June 2027", "4 March 2027"]
    assert referral([exam(**WELL)], CARE, DAY) is None

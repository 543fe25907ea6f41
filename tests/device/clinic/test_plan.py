"""The care plan, case by case. Every history begins on 15 January 2027."""

from datetime import date

import pytest
from msgspec.structs import replace

from colpo.device.clinic.entries import (
    CareGiven,
    Closing,
    Closure,
    Contact,
    CytologyResult,
    Histology,
    HistologyResult,
    HpvResult,
    Merge,
    Need,
    Person,
    Reschedule,
    Treatment,
)
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.plan import plan
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import (
    Abandonment,
    Adequacy,
    Cytology,
    Decision,
    Hiv,
    Hpv,
    Impression,
    Method,
    Referral,
    Status,
)
from support import histories
from support.programme import made_up

DAY, MARCH = "2027-01-15", "2027-03-01"


def exam(day=DAY, stop=None, **answers):
    return replace(made_up("7", day, **answers), abandoned=stop)


def entry(kind, day=DAY, **fields):
    return histories.entry(kind, "7", day=date.fromisoformat(day), **fields)


def histology(found, of=None):
    return entry(HistologyResult, histology=found, of=of.id if of else "")


def treatment(status=Status.DONE, day=MARCH, **fields):
    return entry(Treatment, day, status=status, **fields)


def step(*history, **intervals):
    found = plan(history, Intervals(**intervals))
    return found and f"{found.need.value} {found.due}"


def keys(*history):
    return plan(history, Intervals()).keys


def closed(*history, reason=Closing.UNTRACEABLE, day=MARCH):
    return *history, entry(Closure, day, reason=reason, settles=keys(*history))


POSITIVE = exam(positive=True)
BIOPSIED = exam(positive=True, decision=Decision.BIOPSY)
ABLATE = {"positive": True, "decision": Decision.ABLATE}
CANCER = {"impression": Impression.CANCER, "decision": Decision.REFER}
SUSPECT = exam(impression=Impression.CANCER, decision=Decision.BIOPSY)
AT_ONCE, IN_SIX_MONTHS = f"cancer care {DAY}", "treatment 2027-07-15"
REPEAT = "repeat exam 2027-02-12"

INTERVALS = {  # what was found; and what follows, without HIV and with it
    "negative HPV": ({"hpv": Hpv.NEGATIVE}, "rescreen 2032-01-15", "rescreen 2030-01-15"),
    "negative exam": ({}, *["rescreen 2030-01-15"] * 2),
    "negative cytology": ({"cytology": Cytology.NILM}, *["rescreen 2030-01-15"] * 2),
    "HPV, exam negative": ({"hpv": Hpv.TYPE_16}, "rescreen 2029-01-15", "rescreen 2028-01-15"),
    "ablation": (ABLATE, *["check after treatment 2028-01-15"] * 2),
    "positive exam": ({"positive": True}, IN_SIX_MONTHS, IN_SIX_MONTHS),
    "HSIL": ({"cytology": Cytology.HSIL}, IN_SIX_MONTHS, IN_SIX_MONTHS),
    "suspected cancer": (CANCER, AT_ONCE, AT_ONCE),
    "inadequate": ({"adequacy": Adequacy.BLEEDING}, REPEAT, REPEAT),
    "stopped": ({"stop": Abandonment.DISCOMFORT}, REPEAT, REPEAT),
}


@pytest.mark.parametrize(("found", "without", "with_hiv"), INTERVALS.values(), ids=INTERVALS)
def test_the_default_intervals_and_that_unknown_hiv_takes_the_shorter(found, without, with_hiv):
    assert step(exam(hiv=Hiv.NEGATIVE, **found)) == without
    assert step(exam(hiv=Hiv.POSITIVE, **found)) == step(exam(**found)) == with_hiv


CASES = {
    "suspected cancer sent for biopsy": ([SUSPECT], AT_ONCE),
    "and the biopsy was normal": ([SUSPECT, histology(Histology.NORMAL, SUSPECT)], AT_ONCE),
    "suspected cancer in a stopped exam": ([exam(stop=Abandonment.BLEEDING, **CANCER)], AT_ONCE),
    "under a wrong number": ([exam(stop=Abandonment.WRONG_NUMBER, **CANCER)], AT_ONCE),
    "cannot be reached": ([exam(referral=Referral.LOST, **CANCER)], AT_ONCE),
    "declined her referral": ([exam(referral=Referral.DECLINED, **CANCER)], AT_ONCE),
    "a failed call": ([SUSPECT, entry(Contact, MARCH, visit=False, reached=False)], AT_ONCE),
    "a visit that found her": ([SUSPECT, entry(Contact, MARCH, visit=True, reached=True)], AT_ONCE),
    "a treatment is not cancer care": ([SUSPECT, treatment(elsewhere=True)], AT_ONCE),
    "a biopsy with no result": ([BIOPSIED], "biopsy result 2027-02-12"),
    **{
        f"{found.value} on histology": ([BIOPSIED, histology(found, BIOPSIED)], then)
        for found, then in {
            Histology.CANCER: AT_ONCE,
            Histology.AIS: AT_ONCE,
            Histology.CIN3: IN_SIX_MONTHS,
            Histology.HSIL: IN_SIX_MONTHS,
            Histology.CIN2: IN_SIX_MONTHS,
            Histology.INSUFFICIENT: IN_SIX_MONTHS,  # her positive exam still stands
            Histology.CIN1: "rescreen 2028-01-15",
            Histology.NORMAL: "rescreen 2028-01-15",
        }.items()
    },
    "a biopsy may miss HSIL": (
        [exam(cytology=Cytology.HSIL), histology(Histology.NORMAL)],
        IN_SIX_MONTHS,
    ),
    "CIN3 after a negative exam": ([exam(), histology(Histology.CIN3)], IN_SIX_MONTHS),
    "cancer found after ablation": ([exam(**ABLATE), histology(Histology.CANCER)], AT_ONCE),
    "positive, then negative": ([POSITIVE, exam(MARCH)], IN_SIX_MONTHS),
    "an exam stopped in ablation": ([exam(stop=Abandonment.DISCOMFORT, **ABLATE)], IN_SIX_MONTHS),
    **{
        f"ablation {status.value} in the exam": ([exam(treatment=status, **ABLATE)], IN_SIX_MONTHS)
        for status in (Status.POSTPONED, Status.DECLINED, Status.STOPPED)
    },
    **{
        f"treatment {status.value}": ([POSITIVE, treatment(status)], "treatment 2027-03-29")
        for status in (Status.POSTPONED, Status.DECLINED, Status.STOPPED)
    },
    "treated later": ([POSITIVE, treatment()], "check after treatment 2028-03-01"),
    "treated where she was referred": (
        [
            exam(positive=True, decision=Decision.REFER),
            treatment(method=Method.LLETZ, elsewhere=True),
        ],
        "check after treatment 2028-03-01",
    ),
    "seen there, but not treated": (
        [exam(positive=True, decision=Decision.REFER, referral=Referral.ATTENDED)],
        IN_SIX_MONTHS,
    ),
    "a treatment entered in error": ([POSITIVE, treatment(struck=True)], IN_SIX_MONTHS),
    "a treatment before the finding": ([POSITIVE, treatment(day="2027-01-14")], IN_SIX_MONTHS),
    "an exam dated by a slow clock": ([treatment(), POSITIVE], IN_SIX_MONTHS),
    "HPV from a sample taken at home": ([entry(HpvResult, hpv=Hpv.TYPE_16)], REPEAT),
    "HPV that comes late": ([exam(), entry(HpvResult, hpv=Hpv.TYPE_16)], "rescreen 2028-01-15"),
    "AGC": ([exam(), entry(CytologyResult, cytology=Cytology.AGC)], "referral 2027-02-12"),
    "a repeat that was done": ([exam(adequacy=Adequacy.SCAR), exam(MARCH)], "rescreen 2030-03-01"),
    "HIV once is HIV for good": (
        [exam(hiv=Hiv.POSITIVE), exam(MARCH, hiv=Hiv.NEGATIVE, hpv=Hpv.NEGATIVE)],
        "rescreen 2030-03-01",
    ),
    "the month's last day": ([exam("2027-08-31", positive=True)], "treatment 2028-02-29"),
    "a wrong number, and nothing found": ([exam(stop=Abandonment.WRONG_NUMBER)], None),
    "a wrong number, and an ablation": (
        [exam(stop=Abandonment.WRONG_NUMBER, **ABLATE, ablated=True)],
        "check after treatment 2028-01-15",
    ),
    "that exam, merged into her own": (
        [exam(stop=Abandonment.WRONG_NUMBER), entry(Merge, into="8"), exam(MARCH)],
        "rescreen 2030-03-01",
    ),
    "an exam under way": ([replace(POSITIVE, step=Step.DECISION)], None),
    "a name alone": ([entry(Person, name="Amina")], None),
}


@pytest.mark.parametrize(("history", "expected"), CASES.values(), ids=CASES)
def test_her_next_step(history, expected):
    assert step(*history) == expected


@pytest.mark.parametrize(
    ("hiv", "second"),
    [(Hiv.NEGATIVE, "rescreen 2031-01-20"), (None, "check after treatment 2029-01-20")],
)
def test_she_is_checked_once_after_treatment_or_twice_with_hiv(hiv, second):
    history = [exam(hiv=hiv, **ABLATE), exam(MARCH)]
    assert step(*history) == "check after treatment 2028-01-15"  # too soon to count
    assert step(*history, exam("2028-01-20")) == second
    assert step(*history, exam("2028-01-20"), exam("2029-01-20")) == "rescreen 2032-01-20"


def test_a_visit_is_listed_from_its_date_care_at_once_and_both_are_overdue_after_28_days():
    routine, care = plan([exam()], Intervals()), plan([POSITIVE], Intervals())
    assert [routine.listed(date(2030, 1, day)) for day in (14, 15)] == [False, True]
    assert [routine.overdue(date(2030, 2, day)) for day in (11, 12)] == [False, True]
    assert care.listed(date(2027, 1, 15))
    assert [care.overdue(date(2027, 8, day)) for day in (11, 12)] == [False, True]


def test_the_intervals_are_the_programmes():
    assert step(POSITIVE, treatment_months=1) == "treatment 2027-02-15"
    assert step(exam(hiv=Hiv.NEGATIVE), after_visual_months=(60, 12)) == "rescreen 2032-01-15"


def test_a_changed_date_never_puts_off_a_later_finding():
    moved = entry(Reschedule, moves=keys(POSITIVE), due=date(2028, 1, 1), reason="pregnant")
    assert step(POSITIVE, moved) == "treatment 2028-01-01"
    assert step(POSITIVE, moved, histology(Histology.CIN3)) == IN_SIX_MONTHS


def test_care_or_a_closure_settles_only_what_was_known():
    cared = SUSPECT, entry(CareGiven, MARCH, need=Need.CANCER_CARE, settles=keys(SUSPECT))
    for history in (cared, closed(SUSPECT)):
        assert step(*history) == "biopsy result 2027-02-12"
        assert step(*history, histology(Histology.CANCER, SUSPECT)) == AT_ONCE


def test_only_a_final_closure_ends_her_visits_and_only_until_she_comes_again():
    assert step(*closed(POSITIVE)) == "rescreen 2028-03-01"
    moved_away = closed(POSITIVE, reason=Closing.TRANSFERRED)
    assert step(*moved_away) is None
    assert step(*moved_away, exam("2029-01-15")) == "rescreen 2032-01-15"


def test_a_supervisor_can_close_a_check_and_she_is_then_recalled_soon():
    once = exam(**ABLATE), exam("2028-01-20")
    assert step(*closed(*once, day="2028-06-01")) == "rescreen 2029-06-01"
    again = *closed(*once, day="2028-06-01"), treatment(day="2028-07-01")
    assert step(*again) == "check after treatment 2029-07-01"

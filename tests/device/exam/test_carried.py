"""What an exam takes from her history, and what it must ask again."""

from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from colpo.device.clinic import carried, corrections, machine
from colpo.device.clinic.entries import (
    CareGiven,
    CytologyResult,
    Histology,
    HistologyResult,
    HpvResult,
    Need,
    Person,
    Treatment,
)
from colpo.device.clinic.events import Abandon, Answer, AnswerTogether, Renumber
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import CONSENTS, Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Abandonment, Cytology, Hiv, Hpv, Status, VisitType
from support.clinic import MORNING
from support.histories import DAY, entry, exam

BLANK = Exam("e", "1", "AB", "", "phantom", True, MORNING)
HERS = {Step.AGE: 40, Step.HIV: Hiv.POSITIVE, Step.HPV: Hpv.TYPE_16, Step.CYTOLOGY: Cytology.LSIL}


def known(*history, days_later=30):
    return carried.known(history, Intervals(), DAY + timedelta(days_later))


def seen(**answers):
    made = exam("1")
    return replace(made, answers=replace(made.answers, **answers))


def begun(known, *events):
    state = machine.State(machine.with_history(BLANK, known), Protocol())
    for event in (AnswerTogether(CONSENTS["Yes to all three"]), *events):
        state, _ = machine.advance(state, event, 0)
    return state.exam


def test_nothing_is_known_of_a_new_woman():
    assert known() == {}


@pytest.mark.parametrize(("today", "age"), [(date(2030, 1, 3), 32), (date(2030, 1, 4), 33)])
def test_her_age_grows_by_whole_years(today, age):
    assert carried.known([seen(age=30)], Intervals(), today)[Step.AGE] == age


@pytest.mark.parametrize(("born", "age"), [(1987, 40), (2002, None), (2009, None), (2010, 17)])
def test_a_birth_year_gives_her_age_unless_her_birthday_decides_an_ablation(born, age):
    assert known(entry(Person, "1", birth_year=born)).get(Step.AGE) == age


def test_only_a_positive_hiv_status_stands():
    assert Step.HIV not in known(seen(hiv=Hiv.NEGATIVE))
    assert known(seen(hiv=Hiv.POSITIVE), seen(hiv=None))[Step.HIV] is Hiv.POSITIVE


def test_the_type_of_visit_follows_from_what_was_done():
    treated = entry(Treatment, "1", status=Status.DONE)
    assert known(seen())[Step.VISIT_TYPE] is VisitType.RESCREEN
    assert known(exam("1", True), treated)[Step.VISIT_TYPE] is VisitType.FOLLOW_UP
    assert Step.VISIT_TYPE not in known(exam("1", abandoned=Abandonment.OTHER))


def test_a_result_is_carried_only_while_it_is_news():
    hpv = entry(HpvResult, "1", hpv=Hpv.TYPE_16)
    hsil = entry(CytologyResult, "1", cytology=Cytology.HSIL)
    assert known(hpv, hsil) == {Step.HPV: Hpv.TYPE_16, Step.CYTOLOGY: Cytology.HSIL}
    assert known(seen(), hpv)[Step.HPV] is Hpv.TYPE_16
    assert Step.HPV not in known(hpv, seen())
    assert known(hpv, days_later=400) == known(replace(hpv, struck=True)) == {}
    assert Step.CYTOLOGY not in known(hsil, entry(Treatment, "1", status=Status.DONE))


def test_cancer_on_histology_bars_ablation_even_once_her_care_has_begun():
    cancer = entry(HistologyResult, "1", histology=Histology.CANCER)
    assert begun(known(cancer)).answers.cancer_referral_open
    care = entry(CareGiven, "1", need=Need.CANCER_CARE, settles=(f"{cancer.id} cancer care",))
    assert begun(known(cancer, care)).answers.cancer_referral_open
    assert not begun(known(replace(cancer, struck=True))).answers.cancer_referral_open


@pytest.mark.parametrize(
    "found", [seen(cytology=Cytology.AGC), entry(CytologyResult, "1", cytology=Cytology.AGC)]
)
def test_glandular_cells_are_carried_until_she_has_been_seen_for_them(found):
    assert known(found, seen())[Step.CYTOLOGY] is Cytology.AGC
    care = entry(CareGiven, "1", need=Need.REFERRAL, settles=(f"{found.id} referral",))
    assert Step.CYTOLOGY not in known(found, seen(), care)


def test_pages_that_her_record_fills_are_passed_over():
    assert begun(HERS).step is Step.VISIT_TYPE
    said = Answer(Step.PREGNANT, False), Answer(Step.VISIT_TYPE, None)
    assert begun(HERS, *said).step is Step.BEFORE_ACID


def test_another_womans_answers_do_not_follow_an_exam_to_its_right_number():
    typed = Answer(Step.AGE, 51)
    moved = (
        begun(HERS, typed, Renumber("2", {})),
        begun(HERS, typed, Abandon(Abandonment.WRONG_NUMBER)),
        corrections.renumbered(begun(HERS, typed, Abandon(Abandonment.OTHER)), "2"),
    )
    for answers in (one.answers for one in moved):
        assert (answers.age, answers.hiv, answers.hpv, answers.cytology) == (51, None, None, None)

"""No way through the exam, and no correction after it, reaches a record that the exam refuses."""

import random

import pytest
from msgspec.structs import replace

from colpo.device.clinic import corrections, machine, steps
from colpo.device.clinic.events import Abandon, Act, Answer, Move
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import QUESTIONS, Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import (
    Abandonment,
    Adequacy,
    Cytology,
    Decision,
    Impression,
    Junction,
    Method,
    Referral,
    Status,
)
from colpo.device.errors import BadInput
from colpo.hw.parts import Reagent
from support.clinic import MORNING
from support.programme import ELIGIBLE, made_up

BLANK = Exam("e", "007", "AB", "", "phantom", True, MORNING)
LIKELY = {  # or ablation would hardly ever be reached
    Step.CONSENT_CARE: True,
    Step.PREGNANT: False,
    Step.CYTOLOGY: None,
    Step.ADEQUACY: Adequacy.ADEQUATE,
    Step.JUNCTION: Junction.VISIBLE,
    Step.ZONE_TYPE: 1,
    Step.IMPRESSION: Impression.POSITIVE,
    **dict.fromkeys(steps.CHECKLIST, True),
    Step.GLANDULAR: False,
    Step.DECISION: Decision.ABLATE,
    Step.TREATMENT: Status.DONE,
}


def any_answer(step, exam, rng, bias=0.7):
    if step is Step.POSITIONS:
        return (rng.randint(1, 12),)
    if rng.random() < bias and steps.accepts(step, exam, LIKELY.get(step, "")):
        return LIKELY[step]
    return rng.choice(steps.choices(step, exam))


def blind(state):
    """As if the camera had failed, so that no pictures are needed."""
    return replace(state, capture_failed=True)


def wander(rng):
    state = blind(machine.State(BLANK, Protocol()))
    while not (exam := state.exam).closed:
        moves = sorted(machine.moves(state) - {Move.CAPTURE}, key=lambda move: move.value)
        asked = steps.shown(exam, state.protocol)
        if rng.random() < (0.2 if exam.step is Step.SUMMARY else 0.004):
            event = Abandon(rng.choice(list(Abandonment)), rng.random() < 0.5)
        elif Move.ABLATE in moves and rng.random() < 0.7:
            event = Act(exam.step, Move.ABLATE)
        elif asked and (rng.random() < 0.7 or not moves):
            step = rng.choice(state.unanswered or asked)
            event = Answer(step, any_answer(step, exam, rng))
        else:
            weights = [5 if move is Move.FORWARD else 1 for move in moves]
            event = Act(exam.step, rng.choices(moves, weights)[0])
        state, _ = machine.advance(state, event, 0)
        assert_safe(state.exam)
    return exam


def replayed(exam):
    """A new exam, given the record's answers. It fails where the exam refuses one."""
    state = blind(machine.State(BLANK, Protocol(swede="required")))
    while not state.exam.closed:
        step = Step.DECISION if state.exam.step is Step.RESULT else state.exam.step
        if step is Step.DECISION and exam.answers.decision is Decision.ABLATE:
            assert state.exam.answers.glandular is None, "the checklist refuses the ablation"
            event = Act(state.exam.step, Move.ABLATE)
        elif step in QUESTIONS:
            value = steps.given(exam, step)
            if value is None and step in (*steps.SWEDE, Step.TREATMENT, Step.METHOD):
                value = steps.choices(step, state.exam)[0]  # a record may lack these
            event = Answer(step, value)
        elif step is Step.APPLY_ACID and exam.reagent is Reagent.SALINE:
            state, _ = machine.advance(state, Act(step, Move.NO_ACID), 0)
            event = Act(Step.POSITIONS, Move.BACK)  # to the impression
        else:
            event = Act(step, Move.FORWARD)
        if Move.IODINE in machine.moves(state) and exam.reagent is Reagent.IODINE:
            event = Act(step, Move.IODINE)
        before, (state, _) = state, machine.advance(state, event, 0)
        assert state != before, f"the exam refuses {event}"
    return state.exam


def unasked(exam):
    """What a correction may hold, though the replay has no cause to ask it."""
    ablating = exam.answers.decision is Decision.ABLATE
    return {Step.NO_PICTURES, *(() if ablating else (*steps.CHECKLIST, Step.METHOD))}


def assert_safe(exam):
    """The clinic's rules, written out apart from the product's."""
    said = exam.answers
    if said.junction in (Junction.PARTLY, Junction.HIDDEN):
        assert said.zone_type == 3
    if said.impression is Impression.NEGATIVE:
        assert said.adequacy is Adequacy.ADEQUATE
    if said.impression is Impression.CANCER or said.cytology is Cytology.CARCINOMA:
        assert said.decision in (None, Decision.BIOPSY, Decision.REFER)
        assert exam.referral_open or said.referral or not exam.closed
    if said.decision is Decision.ABLATE:
        assert (said.adequacy, said.junction) == (Adequacy.ADEQUATE, Junction.VISIBLE)
        assert (said.glandular, said.lesion_visible, said.lesion_small) == (False, True, True)
        assert said.zone_type == 1 or (said.zone_type == 2 and said.within_reach)
        assert said.pregnant is False or (said.pregnant is None and said.pregnancy_excluded)
        assert (said.age or 0) >= 25 or (said.old_enough and (said.age or 18) >= 18)
        assert said.cytology not in (Cytology.AGC, Cytology.AIS)
    else:
        assert said.treatment is None
    if said.decision is not Decision.BIOPSY:
        assert (said.biopsy_hour, said.specimen) == (None, None)


@pytest.mark.parametrize("seed", range(3))
def test_no_answers_and_corrections_reach_a_record_that_the_exam_would_refuse(seed):
    rng, displaced = random.Random(seed), 0
    for _ in range(100):
        exam = wander(rng)
        for _ in range(8):
            step, correction = rng.choice(corrections.correctable(exam)), {}
            while step:
                correction[step] = any_answer(step, corrections.draft(exam, correction), rng, 0.3)
                step = corrections.next_question(exam, correction)
            before, exam = exam, corrections.corrected(exam, correction)
            assert_safe(exam)
            denied = correction.get(Step.TREATMENT, Status.DONE) is not Status.DONE
            if before.ablated and not denied and correction.get(Step.ABLATED) is not False:
                assert exam.ablated
                displaced += exam.answers.decision is not Decision.ABLATE
            if exam.completed:
                again = replayed(exam)
                for step in set(QUESTIONS[: QUESTIONS.index(Step.ABLATED)]) - unasked(exam):
                    assert steps.given(exam, step) in (steps.given(again, step), None)
    assert displaced


def asked(exam, step, value, replies):
    correction = {step: value}
    while following := corrections.next_question(exam, correction):
        correction[following] = replies[following]
    assert list(correction)[1:] == list(replies)
    return corrections.corrected(exam, correction)


ABLATED = made_up("1", "2027-01-04", True, age=40, decision=Decision.ABLATE, **ELIGIBLE)
UNASKED = {"consent_review": False, "consent_training": False, "positions": (3,)}


def test_a_negative_corrected_to_cancer_asks_where_and_what_now():
    exam = made_up("1", "2027-01-04")
    with pytest.raises(BadInput):
        corrections.corrected(exam, {Step.IMPRESSION: Impression.CANCER})
    replies = {Step.POSITIONS: (3,), Step.DECISION: Decision.BIOPSY}
    replies |= {Step.BIOPSY_HOUR: 3, Step.SPECIMEN: "S-17"}
    assert asked(exam, Step.IMPRESSION, Impression.CANCER, replies).referral_open


def test_a_correction_does_not_rewrite_a_treatment_that_was_given():
    exam = asked(ABLATED, Step.IMPRESSION, Impression.CANCER, {Step.DECISION: Decision.REFER})
    assert (exam.ablated, exam.referral_open) == (True, True)


@pytest.mark.parametrize("given", [True, False])
def test_changing_the_decision_itself_asks_whether_she_was_ablated(given):
    assert asked(ABLATED, Step.DECISION, Decision.REFER, {Step.ABLATED: given}).ablated is given


def test_a_consent_that_was_refused_by_a_slip_is_given_back():
    stopped = replace(ABLATED, abandoned=Abandonment.NO_CONSENT)
    stopped = replace(stopped, answers=replace(stopped.answers, ablated=True, **UNASKED))
    assert asked(stopped, Step.CONSENT_CARE, True, {}).completed
    bare = replace(BLANK, step=Step.CLOSED, abandoned=Abandonment.NO_CONSENT)
    assert asked(bare, Step.CONSENT_CARE, True, {}).stopped is Abandonment.OTHER


def test_newly_suspected_cancer_opens_a_referral_that_had_ended():
    exam = made_up("1", "2027-01-04", True, decision=Decision.REFER, referral=Referral.DECLINED)
    assert asked(exam, Step.CYTOLOGY, Cytology.CARCINOMA, {}).referral_open


def test_a_record_from_under_older_rules_is_asked_only_what_the_change_touches():
    old = replace(ABLATED, answers=replace(ABLATED.answers, junction=Junction.HIDDEN))
    assert asked(old, Step.CONSENT_TRAINING, False, {}).answers.decision is Decision.ABLATE
    assert asked(old, Step.IMPRESSION, Impression.CANCER, {Step.DECISION: Decision.REFER}).ablated


DONE = replace(
    ABLATED, answers=replace(ABLATED.answers, treatment=Status.DONE, method=Method.CRYOTHERAPY)
)


def test_an_ablation_keeps_its_method_when_its_grounds_are_corrected():
    exam = asked(DONE, Step.IMPRESSION, Impression.CANCER, {Step.DECISION: Decision.REFER})
    assert (exam.ablated, exam.answers.method) == (True, Method.CRYOTHERAPY)
    replies = {Step.WITHIN_REACH: True, Step.DECISION: Decision.ABLATE}
    exam = asked(DONE, Step.ZONE_TYPE, 2, replies)
    assert exam.answers == replace(DONE.answers, zone_type=2, within_reach=True)


def test_an_ablation_corrected_to_postponed_was_not_given():
    for exam in (DONE, ABLATED):
        exam = asked(exam, Step.TREATMENT, Status.POSTPONED, {})
        assert (exam.ablated, exam.answers.method) == (False, None)


def test_only_a_referral_that_has_an_answer_is_corrected_in_the_exam():
    lost = made_up("1", "2027-01-04", True, decision=Decision.REFER, referral=Referral.LOST)
    assert asked(lost, Step.REFERRAL, Referral.ATTENDED, {}).answers.referral is Referral.ATTENDED
    referred = made_up("1", "2027-01-04", True, decision=Decision.REFER)
    assert Step.REFERRAL not in corrections.correctable(referred)

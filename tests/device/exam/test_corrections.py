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
    Referral,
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
        if rng.random() < (0.2 if exam.step is Step.SUMMARY else 0.004):
            event = Abandon(rng.choice(list(Abandonment)), rng.random() < 0.5)
        elif exam.step in QUESTIONS and (rng.random() < 0.7 or not moves):
            event = Answer(exam.step, any_answer(exam.step, exam, rng))
        else:
            weights = [5 if move is Move.FORWARD else 1 for move in moves]
            event = Act(exam.step, rng.choices(moves, weights)[0])
        state, _ = machine.advance(state, event, 0)
        assert_safe(state.exam)
    return exam


def replayed(exam):
    """A new exam, given the record's answers. It fails where the exam refuses one."""
    state = blind(machine.State(BLANK, Protocol()))
    while not state.exam.closed:
        step = state.exam.step
        if step in QUESTIONS:
            value = steps.given(exam, step)
            skipped = value is None and not steps.accepts(step, state.exam, None)
            if skipped and step in steps.SWEDE + steps.CHECKLIST and is_filled_in_later(exam, step):
                value, skipped = steps.choices(step, state.exam)[0], False
            event = Act(step, Move.SKIP) if skipped else Answer(step, value)
        elif step is Step.APPLY_ACID and exam.reagent is Reagent.SALINE:
            state, _ = machine.advance(state, Act(step, Move.NO_ACID), 0)
            event = Act(Step.POSITIONS, Move.BACK)  # to the impression
        elif step is Step.APPLY_IODINE and exam.reagent is not Reagent.IODINE:
            event = Act(step, Move.SKIP)
        else:
            event = Act(step, Move.FORWARD)
        state, _ = machine.advance(state, event, 0)
        assert state.exam.step is not step, f"the exam refuses {event}"
    return state.exam


def is_filled_in_later(exam, step):
    """Skip passes over the rest of a group, while a correction may fill in one item of it."""
    group = steps.SWEDE if step in steps.SWEDE else steps.CHECKLIST
    later = any(steps.given(exam, other) is not None for other in group[group.index(step) :])
    return later and (step in steps.SWEDE or exam.answers.impression is Impression.NEGATIVE)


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
            if before.ablated and correction.get(Step.ABLATED) is not False:
                assert exam.ablated
                displaced += exam.answers.decision is not Decision.ABLATE
            if exam.completed:
                again = replayed(exam)
                for step in QUESTIONS[: QUESTIONS.index(Step.ABLATED)]:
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

import itertools

import msgspec
import pytest
from msgspec.structs import replace

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.clinic import machine, steps
from colpo.device.clinic.events import (
    Act,
    Analysed,
    Answer,
    AnswerTogether,
    Beep,
    Capture,
    Move,
    Studied,
    StudyFailed,
    Tick,
)
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import CONSENTS, NO_TESTS, ZONES, Step
from colpo.device.clinic.record import Exam, Shot, Study
from colpo.device.clinic.terms import (
    Abandonment,
    Adequacy,
    Answers,
    Cytology,
    Decision,
    Hiv,
    Impression,
    Junction,
    NoPictures,
    Status,
)
from colpo.device.clinic.verdict import Result
from colpo.hw.parts import Reagent
from support.clinic import MORNING
from support.programme import PHOTO

EXAM = Exam("e", "007", "AB", "", "phantom", True, MORNING)
ELIGIBLE = Answers(
    age=38,
    pregnant=False,
    adequacy=Adequacy.ADEQUATE,
    junction=Junction.VISIBLE,
    zone_type=2,
    impression=Impression.POSITIVE,
    glandular=False,
    lesion_visible=True,
    lesion_small=True,
    within_reach=True,
)
LOW, BETWEEN, HIGH, NONE = Outcome


def at(step, protocol=None, **fields):
    return machine.State(replace(EXAM, step=step, **fields), protocol or Protocol())


def after(state, *events):
    for event in events:
        state, _ = machine.advance(state, event, 0)
    return state


def verdict(*shots, **answers):
    """Each shot is an outcome, perhaps with more fields."""
    made = []
    for number, shot in enumerate(shots):
        outcome, fields = shot if isinstance(shot, tuple) else (shot, {})
        fields = {"in_window": True, "result": Result(outcome, ()), **fields}
        made.append(Shot(number, Reagent.ACID, (PHOTO,), (), **fields))
    exam = replace(EXAM, shots=tuple(made), answers=replace(ELIGIBLE, **answers))
    return replace(exam, blind_impression=Impression.NEGATIVE).verdict


def test_low_needs_every_kept_pair_to_be_low():
    for outcomes in itertools.product(Outcome, repeat=3):
        assert (verdict(*outcomes)[0] is LOW) == (set(outcomes) == {LOW})


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        *(({"adequacy": why}, Reason.INADEQUATE) for why in list(Adequacy)[1:]),
        ({"junction": Junction.PARTLY}, Reason.ZONE_NOT_SEEN),
        ({"junction": Junction.HIDDEN}, Reason.ZONE_NOT_SEEN),
        ({"zone_type": 3}, Reason.ZONE_NOT_SEEN),
    ],
)
def test_an_exam_that_she_could_not_judge_is_never_low(answers, reason):
    assert verdict(LOW, LOW, **answers) == (NONE, (reason,))
    assert verdict(HIGH, **answers) == (HIGH, ())


def test_retaking_until_it_is_low_does_not_work():
    assert verdict((HIGH, {"retaken": True}), LOW) == (BETWEEN, (Reason.DISAGREEMENT,))
    assert verdict((NONE, {"retaken": True}), LOW) == (LOW, ())


def test_a_pair_outside_the_window_gives_no_outcome():
    assert verdict((LOW, {"in_window": False})) == (NONE, (Reason.OUTSIDE_WINDOW,))


def test_refusing_consent_ends_the_exam():
    exam = after(at(Step.CONSENT_CARE), Answer(Step.CONSENT_CARE, False)).exam
    assert (exam.closed, exam.abandoned) == (True, Abandonment.NO_CONSENT)


@pytest.mark.parametrize(
    "change",
    [
        {"impression": Impression.CANCER},
        {"adequacy": Adequacy.BLEEDING},
        {"zone_type": 3},
        {"zone_type": None},
        {"glandular": True},
        {"glandular": None},
        {"cytology": Cytology.AGC},
        {"lesion_visible": False},
        {"lesion_small": False},
        {"within_reach": False},
        {"pregnant": True},
        {"pregnant": None},
        {"pregnant": None, "pregnancy_excluded": False},
        {"junction": Junction.HIDDEN, "zone_type": 1},
        {"junction": Junction.PARTLY},
        {"age": 14, "old_enough": True},
        {"age": 22},
        {"age": None},
        {"cancer_referral_open": True},
        {"cytology": Cytology.AIS},
        {"cytology": Cytology.CARCINOMA},
    ],
)
def test_ablation_needs_the_whole_checklist(change):
    ablate = Answer(Step.DECISION, Decision.ABLATE)
    assert after(at(Step.DECISION, answers=ELIGIBLE), ablate).exam.step is Step.TREATMENT
    barred = at(Step.DECISION, answers=replace(ELIGIBLE, **change))
    assert after(barred, ablate) == barred
    asking = after(barred, Act(Step.DECISION, Move.ABLATE))
    assert after(asking, Act(asking.exam.step, Move.FORWARD)).exam.answers.decision is None


def test_unknown_pregnancy_and_a_young_age_are_asked_about_before_ablation():
    state = after(
        at(Step.DECISION, answers=replace(ELIGIBLE, age=22, pregnant=None)),
        Act(Step.DECISION, Move.ABLATE),
    )
    assert state.unanswered == [Step.PREGNANCY_EXCLUDED, Step.OLD_ENOUGH]
    state = after(state, Answer(Step.OLD_ENOUGH, True), Answer(Step.PREGNANCY_EXCLUDED, True))
    assert (state.exam.step, state.exam.answers.decision) == (Step.TREATMENT, Decision.ABLATE)


def test_a_junction_that_is_not_fully_visible_makes_the_zone_type_3():
    state = at(Step.JUNCTION, answers=ELIGIBLE, reagent=Reagent.ACID)
    exam = after(state, Answer(Step.JUNCTION, Junction.PARTLY)).exam
    assert (exam.answers.zone_type, exam.step) == (3, Step.IMPRESSION)
    assert exam.answers.lesion_small is None


def test_an_exam_resumed_at_a_question_that_no_longer_arises_goes_on():
    exam = at(Step.GLANDULAR, answers=replace(ELIGIBLE, junction=Junction.HIDDEN)).exam
    assert machine.resume(exam, Protocol()).exam.step is Step.DECISION


def test_the_swede_score_has_no_total_while_an_item_is_missing():
    items = {step.value: 1 for step in steps.SWEDE}
    assert Answers(**items).swede_score == 5
    assert Answers(**items | {"swede_iodine": None}).swede_score is None


def test_her_first_impression_is_kept_when_she_changes_her_mind():
    exam = after(
        at(Step.IMPRESSION, answers=ELIGIBLE, reagent=Reagent.ACID),
        Answer(Step.IMPRESSION, Impression.NEGATIVE),
        Act(Step.RESULT, Move.BACK),
        Answer(Step.IMPRESSION, Impression.POSITIVE),
        Answer(Step.POSITIONS, (3,)),
    ).exam
    assert exam.blind_impression is Impression.NEGATIVE
    assert exam.answers.impression is Impression.POSITIVE


def test_no_picture_can_be_taken_under_the_wrong_reagent():
    for step, reagent in itertools.product(steps.PICTURES, Reagent):
        allowed = Move.CAPTURE in machine.moves(at(step, reagent=reagent))
        assert allowed == (steps.PICTURES[step] is reagent)


def test_the_timer_beeps_once_at_each_mark():
    state, beeps = after(at(Step.APPLY_ACID), Act(Step.APPLY_ACID, Move.FORWARD)), {}
    for second in range(300):
        state, commands = machine.advance(state, Tick(), second)
        beeps |= dict.fromkeys([second] if commands else [], commands)
    assert beeps == {60: [Beep(2)], 80: [Beep(2)], 120: [Beep(2)], 180: [Beep(3)]}


def test_the_protocol_leaves_steps_out():
    brief = Protocol(ask=(), before_acid="off")
    state = after(at(Step.CONSENT_CARE, brief), AnswerTogether(CONSENTS["Yes to all three"]))
    assert state.exam.step is Step.APPLY_ACID
    assert Move.SKIP not in machine.moves(at(Step.APPLY_IODINE, Protocol(iodine="required")))


def test_suspected_cancer_stays_listed_when_the_exam_breaks_off():
    answers = Answers(impression=Impression.CANCER)
    assert at(Step.CLOSED, answers=answers, abandoned=Abandonment.BLEEDING).exam.referral_open


def test_a_stored_reason_that_is_not_known_is_refused_as_it_is_read():
    with pytest.raises(msgspec.ValidationError, match="reasons"):
        msgspec.json.decode(b'{"outcome": "low", "reasons": ["SMUDGED"]}', type=Result)


@pytest.mark.parametrize("outcome", [LOW, HIGH])
def test_a_low_does_not_outlive_the_answers_that_it_rested_on(outcome):
    shot = Shot(0, Reagent.ACID, (PHOTO,), (), in_window=True, result=Result(outcome, ()))
    first = at(Step.RESULT, answers=ELIGIBLE, shots=(shot,), blind_impression=Impression.NEGATIVE)
    studied = after(first, StudyFailed("e", first.exam.study_inputs)).exam
    assert studied.verdict[0] is outcome  # no study gave it

    changed = replace(first, exam=steps.answered(studied, Step.CYTOLOGY, Cytology.HSIL))
    failed = after(changed, StudyFailed("e", changed.exam.study_inputs))
    for state in (failed, machine.resume(changed.exam, Protocol())):
        assert state.exam.verdict[0] is (NONE if outcome is LOW else HIGH)
        assert not state.exam.analysing


@pytest.mark.parametrize(("outcome", "shown"), [(LOW, NONE), (HIGH, HIGH)])
def test_a_pair_that_she_was_told_is_poor_never_reads_low(outcome, shown):
    shot = Shot(0, Reagent.ACID, (PHOTO,), ("BLURRED",), in_window=True)
    state = at(Step.RESULT, answers=ELIGIBLE, shots=(shot,), blind_impression=Impression.NEGATIVE)
    result = Result(outcome, ())
    analysed = Analysed(Capture("e", 0, Reagent.ACID, 0, 0), result)
    for event in (analysed, Studied("e", Study(state.exam.study_inputs), {0: result})):
        assert after(state, event).exam.verdict == (shown, (Reason.BLURRED,) * (shown is NONE))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_rows_are_answered_in_any_order_and_unknown_is_an_answer(order):
    said = (
        Answer(Step.VISIT_TYPE, None),
        Answer(Step.HIV, Hiv.POSITIVE),
        Answer(Step.PREGNANT, None),
    )
    state = after(at(Step.VISIT_TYPE), *(said[place] for place in order[:2]))
    assert state.unanswered == [said[order[2]].step] == [state.exam.step]
    assert Move.FORWARD not in machine.moves(state)
    assert after(state, said[order[2]]).exam.step is Step.HPV


def test_a_page_that_she_comes_back_to_waits_while_she_changes_it():
    state = after(at(Step.HPV), AnswerTogether(NO_TESTS["No test results"]))
    state = after(state, Act(Step.BEFORE_ACID, Move.BACK), Answer(Step.CYTOLOGY, Cytology.LSIL))
    assert state.exam.step is Step.HPV
    assert after(state, Act(Step.HPV, Move.FORWARD)).exam.step is Step.BEFORE_ACID


def test_a_key_of_several_answers_counts_only_on_its_own_page():
    for answers in (CONSENTS | NO_TESTS | ZONES).values():
        state = at(Step.IMPRESSION, reagent=Reagent.ACID)
        assert after(state, AnswerTogether(answers)) == state


@pytest.mark.parametrize("step", [*steps.CHECKLIST, Step.DECISION])
def test_an_exam_resumed_in_the_checklist_does_not_decide_for_her(step):
    exam = machine.resume(at(step, answers=ELIGIBLE, reagent=Reagent.ACID).exam, Protocol()).exam
    assert (exam.step, exam.answers) == (Step.RESULT, ELIGIBLE)


def test_what_was_answered_unknown_before_a_restart_is_not_asked_again():
    assert machine.resume(at(Step.PREGNANT).exam, Protocol()).unanswered == [Step.PREGNANT]


@pytest.mark.parametrize("status", Status)
def test_only_an_ablation_that_was_done_counts_as_given(status):
    state = after(
        at(Step.DECISION, answers=ELIGIBLE),
        Answer(Step.DECISION, Decision.ABLATE),
        Answer(Step.TREATMENT, status),
    )
    begun = status in (Status.DONE, Status.STOPPED)
    assert state.exam.step is (Step.METHOD if begun else Step.SUMMARY)
    for stop in (None, Abandonment.BLEEDING):
        closed = replace(state.exam, step=Step.CLOSED, abandoned=stop)
        assert closed.ablated == (status is Status.DONE)


def test_no_picture_is_taken_against_her_wish():
    for step, reagent in steps.PICTURES.items():
        state = at(step, reagent=reagent, answers=Answers(no_pictures=NoPictures.WISH))
        assert not state.live
        assert machine.advance(state, Act(step, Move.CAPTURE), 0) == (state, ())


def test_pictures_that_were_taken_before_a_fault_keep_their_outcome():
    assert verdict(HIGH, no_pictures=NoPictures.FAULT) == (HIGH, ())
    assert verdict(no_pictures=NoPictures.FAULT) == (NONE, (Reason.NO_PICTURES_FAULT,))

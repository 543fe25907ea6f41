"""On the real screen: what was done to a woman outlives a change of mind, or of her number."""

import pytest

from colpo.device.clinic import entering
from colpo.device.clinic.entries import Need, Person
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Decision, Hiv, Method
from colpo.device.station.commands import Enter, Find
from support.clinic import MORNING


@pytest.fixture
def nurse(open_station, hire):
    return hire(open_station(bundle=None))


def by_eye(nurse, patient, impression="Positive", hiv="Negative"):
    """As far as her decision."""
    nurse.begin(patient)
    nurse.choose("Exam only, no pictures")
    if nurse.station.exam.step is Step.AGE:
        nurse.type("38")
        nurse.say(visit_type="First screen", hiv=hiv)
    nurse.say(pregnant="No")
    nurse.choose("No test results", "Acid is on: start the timer", "Next")
    nurse.choose("Adequate, zone type 1", impression, *["Done"] * (impression != "Negative"))


def ablate(nurse):
    nurse.ask_to_ablate()
    nurse.choose("Thermal ablation", "Done")


def correct_the_number(nurse, patient):
    nurse.choose("Stop the exam", "Correct the number, and carry on")
    nurse.type(patient)
    nurse.choose("Yes")


def find(nurse, patient):
    nurse.choose("Find a patient")
    nurse.type(patient)


def enter_cancer(nurse):
    nurse.choose("Enter the histology")
    nurse.choose(next(words for words in nurse.keys if words.startswith("2027")), "Cancer", "Save")


@pytest.mark.parametrize("given", [True, False])
def test_another_decision_after_an_ablation_asks_whether_it_was_given(nurse, given):
    by_eye(nurse, "1")
    ablate(nurse)
    nurse.choose("Back", "Back", "Refer")
    assert "Was she ablated at this visit?" in nurse.words
    nurse.choose(*(["Yes", "Next"] if given else ["No"]))
    assert ("aftercare" in nurse.words) == given
    nurse.choose("Finish")
    (exam,) = nurse.station.records.visits("1")
    assert (exam.answers.decision, exam.ablated) == (Decision.REFER, given)
    assert exam.answers.method is (Method.THERMAL if given else None)


def test_an_ablation_stays_on_record_when_an_earlier_answer_rules_it_out(nurse):
    by_eye(nurse, "1")
    ablate(nurse)
    nurse.choose("Back", "Back", "Back", "Back", "Suspected cancer", "Done")
    assert "Her ablation stays on record" in nurse.words
    assert nurse.station.exam.ablated


def test_an_ablation_stays_on_record_when_the_right_womans_history_rules_it_out(nurse):
    by_eye(nurse, "1", "Suspected cancer")
    nurse.choose("Refer", "Finish")
    by_eye(nurse, "2")
    ablate(nurse)
    correct_the_number(nurse, "1")
    assert "Ablate" not in nurse.keys
    assert (nurse.station.exam.ablated, nurse.station.exam.answers.method) == (True, Method.THERMAL)


def test_what_the_wrong_womans_record_answered_is_asked_of_the_right_one(nurse):
    by_eye(nurse, "1", "Suspected cancer", hiv="Positive")
    nurse.choose("Refer", "Finish")
    by_eye(nurse, "1")
    correct_the_number(nurse, "2")
    nurse.type("51")
    assert nurse.station.view.state.unanswered == [Step.VISIT_TYPE, Step.HIV]
    nurse.say(visit_type="First screen", hiv="Negative")
    nurse.choose("Next", "Next", "Adequate, zone type 1", "Positive", "Done")
    answers = nurse.station.exam.answers
    assert (answers.age, answers.hiv, "Ablate" in nurse.keys) == (51, Hiv.NEGATIVE, True)


def test_before_an_exam_is_moved_she_is_told_whose_number_it_is(nurse):
    nurse.station.send(Find("2"))
    nurse.station.send(Enter(Person(**entering.UNSTAMPED, day=MORNING.date(), name="Awa")))
    nurse.begin("1")
    nurse.choose("Stop the exam", "Correct the number, and carry on")
    nurse.type("2")
    assert "from patient 1 to patient 2 · Awa?" in nurse.words
    nurse.choose("Back", "Back")
    assert "Awa" not in nurse.words


def test_an_exam_stopped_for_its_number_keeps_nothing_of_the_other_womans_cancer(nurse):
    by_eye(nurse, "1", "Suspected cancer", hiv="Positive")
    nurse.choose("Refer", "Finish")
    by_eye(nurse, "1")
    nurse.choose("Stop the exam", "Wrong patient number")
    (exam,) = nurse.station.records.misnumbered()
    assert exam.answers.cancer_referral_open is None


def test_once_her_cancer_care_has_begun_she_is_neither_offered_ablation_nor_reassured(nurse):
    by_eye(nurse, "1")
    nurse.ask_to_ablate()
    nurse.choose("Postponed", "Finish")
    find(nurse, "1")
    nurse.choose("Record something else", "Biopsy", "OK", "3", "Save")
    enter_cancer(nurse)
    nurse.choose("Cancer care has begun", "OK", "Save")
    assert entering.CANCER_FOUND in nurse.words
    nurse.choose("Her slip")
    assert "serious change" in nurse.words
    assert "not mean" not in nurse.words


def test_after_an_unmerge_a_histology_is_with_the_woman_whose_biopsy_it_was(nurse):
    by_eye(nurse, "1")
    nurse.choose("Biopsy", "4", "No number", "Finish")
    by_eye(nurse, "2", "Negative")
    nurse.choose("Screen again later", "Finish")
    find(nurse, "1")
    nurse.choose("Record something else", "Merge with another number")
    nurse.type("2")
    nurse.choose("Merge", "Back")
    find(nurse, "2")
    enter_cancer(nurse)
    nurse.choose("1 merged into 2", "Unmerge")
    listed = nurse.station.records.worklist(nurse.station.view.today)
    assert [(one.patient, one.plan.need) for one in listed] == [("1", Need.CANCER_CARE)]

"""Exams that do not go to plan, and their corrections, on the real screen."""

import pytest

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.app.settings import Settings
from colpo.device.clinic.entries import Need
from colpo.device.clinic.terms import Decision, Impression
from colpo.device.station.commands import Begin, ChangeNumber
from colpo.device.usb.settings import Clinic, Quality
from colpo.hw.parts import Reagent
from colpo.hw.sim.anatomy import Grade


@pytest.fixture
def nurse(open_station, hire):
    return hire(open_station(grade=Grade.NORMAL))


def correct(nurse, patient, *keys):
    nurse.choose("Find a patient")
    nurse.type(patient)
    nurse.choose(next(words for words in nurse.keys if words.startswith("Exam")), "Correct")
    while keys[0] not in nurse.keys:
        nurse.choose("More")
    nurse.choose(*keys)


def needs(nurse):
    return [woman.plan.need for woman in nurse.station.records.worklist(nurse.station.view.today)]


def test_an_inadequate_exam_needs_no_result_and_is_not_low(nurse):
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.choose("Not adequate", "No: bleeding", "Fully visible", "Unknown")
    assert "Negative" not in nurse.keys
    nurse.choose("Cannot be judged")
    assert nurse.station.exam.verdict == (Outcome.NOT_ASSESSED, (Reason.INADEQUATE,))
    assert "The exam is inadequate" in nurse.words
    nurse.choose("Screen again later", "Finish")
    assert nurse.station.records.visits("1")[0].completed


def test_a_growth_is_referred_with_no_acid(nurse):
    nurse.intake("1")
    nurse.choose("Capture", "Growth or ulcer")
    nurse.mark()
    nurse.choose("Done")
    assert set(nurse.keys) == {"Biopsy", "Refer", "Back", "Stop the exam"}
    nurse.choose("Refer")
    assert "Clock positions: 6" in nurse.words
    nurse.choose("Finish")
    (exam,) = nurse.station.records.visits("1")
    assert needs(nurse) == [Need.CANCER_CARE]
    assert (exam.completed, exam.reagent) == (True, Reagent.SALINE)


def test_a_growth_stays_listed_after_a_stop_and_bars_a_later_ablation(nurse):
    nurse.intake("1")
    nurse.choose("Capture", "Growth or ulcer", "Stop the exam", "Bleeding")
    assert needs(nurse) == [Need.CANCER_CARE]
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.findings()
    assert "Ablate" not in nurse.keys
    assert "She needs cancer care" in nurse.words


def test_an_ablation_outlives_a_stop_and_a_wrong_number(nurse):
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.findings()
    nurse.ask_to_ablate()
    nurse.choose("Stop the exam", "Wrong patient number", "Yes")
    (exam,) = nurse.station.records.misnumbered()
    nurse.station.send(ChangeNumber(exam.id, "2"))
    (exam,) = nurse.station.records.visits("2")
    assert (exam.ablated, exam.completed) == (True, True)


def test_an_ablation_corrected_to_cancer_is_referred_and_stays_given(nurse):
    nurse.exam("1")
    correct(nurse, "1", "Impression: Positive", "Suspected cancer")
    assert "Her ablation stays on record" in nurse.words
    assert nurse.station.records.visits("1")[0].answers.impression is Impression.POSITIVE
    nurse.choose("Refer")
    (exam,) = nurse.station.records.visits("1")
    assert needs(nurse) == [Need.CANCER_CARE]
    assert (exam.ablated, exam.answers.decision) == (True, Decision.REFER)
    assert nurse.station.records.revisions(exam.id)[-1].change == "corrected impression, decision"


def test_an_ablation_corrected_to_postponed_puts_her_on_the_worklist(nurse):
    nurse.exam("1")
    assert needs(nurse) == []
    correct(nurse, "1", "Ablation: Done", "Postponed")
    assert needs(nurse) == [Need.TREATMENT]


def test_every_page_of_corrections_shows_the_answers_as_they_stand(nurse):
    nurse.station.play("1")
    nurse.wait(1)
    correct(nurse, "1", "Cytology: Unknown", "LSIL")
    assert "Cytology: LSIL" in nurse.keys
    nurse.choose("Cytology: LSIL")
    assert nurse.keys["LSIL"].ticked


def test_a_wrong_number_is_corrected_during_the_exam_or_after_it(nurse):
    records = nurse.station.records
    nurse.intake("1")
    nurse.choose("Stop the exam", "Correct the number, and carry on")
    nurse.type("2")
    nurse.choose("Yes")
    assert "Patient 2" in nurse.words
    nurse.choose("Stop the exam", "Wrong patient number")
    assert records.visits("1") == records.visits("2") == []

    nurse.choose("Find a patient", "Stopped for a wrong number")
    nurse.choose(next(words for words in nurse.keys if words.startswith("2\n")))
    nurse.type("3")
    nurse.choose("Yes")
    correct(nurse, "3", "Patient number: 3")
    nurse.type("4")
    nurse.choose("Yes")
    (exam,) = records.visits("4")
    trail = [r.exam.patient for r in records.revisions(exam.id) if r.change == "corrected patient"]
    assert (trail, records.visits("3"), records.misnumbered()) == (["2", "3", "4"], [], [])


@pytest.mark.parametrize("shared", [False, True])
def test_a_device_that_moves_shows_no_other_sites_woman_as_her(open_station, shared):
    def at(site):
        return open_station(settings=Settings(clinic=Clinic(site), qa=Quality(shared)))

    first = at("Hill").play("007")
    (lake := at("Lake")).send(Begin("007"))
    assert [visit.id for visit in lake.view.register.visits] == [first.id] * shared

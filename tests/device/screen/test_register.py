"""The worklist and the woman's page, on the real screen."""

import sqlite3
import uuid
from datetime import date, timedelta
from unittest import mock

import pytest

from colpo.device.app.demo_women import add_women
from colpo.device.app.scripted_nurse import PIN
from colpo.device.app.settings import Settings
from colpo.device.clinic.entering import UNSTAMPED
from colpo.device.clinic.entries import (
    CareGiven,
    Closing,
    Closure,
    Contact,
    Histology,
    HistologyResult,
    Merge,
    Need,
    Person,
    Reschedule,
    Treatment,
)
from colpo.device.clinic.events import Abandon
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import (
    Abandonment,
    Adequacy,
    Answers,
    Decision,
    Hiv,
    Impression,
    Junction,
    Method,
    Status,
)
from colpo.device.errors import BadInput
from colpo.device.screen.widgets import ListRow
from colpo.device.station.commands import (
    ChangeNumber,
    Do,
    Enrol,
    Enter,
    EnterPin,
    Find,
    ShowList,
    Strike,
)
from colpo.device.usb.settings import Clinic
from support.clinic import MORNING

TODAY = MORNING.date()
SEEN = {
    "consent_care": True,
    "age": 38,
    "hiv": Hiv.POSITIVE,
    "pregnant": False,
    "adequacy": Adequacy.ADEQUATE,
    "junction": Junction.VISIBLE,
    "zone_type": 1,
}
NEGATIVE = {"impression": Impression.NEGATIVE, "decision": Decision.RESCREEN}
POSITIVE = {"impression": Impression.POSITIVE, "decision": Decision.RESCREEN}
ELIGIBLE = {**POSITIVE, "glandular": False, "lesion_visible": True, "lesion_small": True}
BIOPSIED = {**POSITIVE, "decision": Decision.BIOPSY, "specimen": "S9", "biopsy_hour": 4}
CANCER = {"impression": Impression.CANCER, "decision": Decision.BIOPSY}
by_touch_and_buttons = pytest.mark.parametrize("buttons", [False, True])


@pytest.fixture
def station(open_station):
    return open_station(bundle=None, settings=Settings(clinic=Clinic("Hill")))


def examined(station, patient, answers, days_ago=10, site="Hill", stopped=None):
    started, answers = MORNING - timedelta(days_ago), Answers(**SEEN, **answers)
    who = uuid.uuid4().hex, patient, "AB", site, "phantom", True
    exam = Exam(*who, started, Step.CLOSED, answers, abandoned=stopped)
    station.records.save(exam, MORNING, "AB", "closed")
    station.send(ShowList(0))
    return exam


def named(station, patient, name, **more):
    station.send(Find(patient))
    station.send(Enter(Person(**UNSTAMPED, day=TODAY, name=name, **more)))


def rows(nurse):
    shown = filter(ListRow.isVisible, nurse.window.page.findChildren(ListRow))
    return [(row.label.text(), row.detail.text()) for row in shown]


def needs(station):
    return {one.patient: one.plan.need for one in station.records.worklist(station.view.today)}


def last_entry(station):
    return list(station.records.all_entries())[-1][2]


def test_home_lists_the_most_urgent_first_and_then_todays_women(station, hire):
    for number in "1234":
        examined(station, number, POSITIVE, days_ago=int(number))
    examined(station, "5", CANCER, days_ago=40)
    examined(station, "6", BIOPSIED)
    examined(station, "7", NEGATIVE, days_ago=0)
    examined(station, "8", NEGATIVE)
    nurse = hire(station)
    assert [title for title, _ in rows(nurse)] == list("56432")
    assert nurse.words.count("Overdue") == 1
    assert "To follow up: 6. Seen today: 1." in nurse.words
    nurse.choose("Down")
    assert rows(nurse) == [("1", "Treatment"), ("7", "Rescreen · Seen today")]
    nurse.choose("Up", "Today", "7")
    assert "Rescreen: from 2030-03-01" in nurse.words
    assert "HIV" not in nurse.words


def test_the_list_is_read_again_at_midnight_and_not_on_a_tick(station, hire):
    examined(station, "1", NEGATIVE, days_ago=(TODAY - date(2024, 3, 2)).days)
    nurse, statements = hire(station), []
    station.records.database.set_trace_callback(statements.append)
    nurse.wait(60)
    assert (statements, "Nobody is waiting" in nurse.words) == ([], True)
    station.rig.clock.sleep(15 * 3600)
    station.send(Do.TOUCH)
    nurse.wait()
    assert rows(nurse) == [("1", "Rescreen")]


def test_after_an_exam_and_while_locked_the_screen_names_nobody(station, hire):
    examined(station, "41", CANCER)
    named(station, "41", "AMA")
    nurse = hire(station)
    nurse.scan("52")
    assert (station.exam.patient, station.view.register.worklist) == ("52", None)
    station.send(Abandon(Abandonment.OTHER))
    nurse.wait(1)
    assert "The exam is saved" in nurse.words
    assert not any(word in nurse.words for word in ("AMA", "41", "52", "Cancer"))
    assert station.view.register.woman is None
    nurse.choose("Lock", "DEMO")
    nurse.scan(PIN)
    nurse.wait()
    nurse.choose("Show the worklist")
    assert rows(nurse)[0] == ("41 · AMA", "Cancer care")
    nurse.choose("Lock")
    assert "AMA" not in nurse.words
    with pytest.raises(BadInput, match="Sign in"):
        station.send(Find("41"))


def test_records_that_cannot_be_read_are_no_empty_list_and_stop_no_exam(station, hire):
    examined(station, "1", CANCER)
    broken = mock.Mock(side_effect=sqlite3.OperationalError("disk I/O error"))
    with mock.patch.multiple(station.records, count_listed=broken, history=broken):
        station.send(ShowList(0))
        nurse = hire(station)
        assert "Women may be waiting" in nurse.words
        nurse.scan("1")
        assert station.exam.patient == "1"
        station.send(Abandon(Abandonment.OTHER))
        nurse.wait(1)
    nurse.choose("Try again")
    assert rows(nurse)[0] == ("1", "Cancer care")


@by_touch_and_buttons
def test_suspected_cancer_is_listed_until_her_care_begins(station, hire, buttons):
    examined(station, "1", CANCER)
    nurse = hire(station, buttons=buttons)
    nurse.choose("1", "Call or visit", "Called: not reached", "Save", "Back")
    assert rows(nurse) == [("1", "Cancer care · Not reached on 2027-03-01")]
    nurse.choose("1", "Cancer care has begun", "OK", "Save", "Back")
    assert rows(nurse) == [("1", "Biopsy result")]


@by_touch_and_buttons
def test_cin3_on_a_biopsy_is_shown_back_and_calls_for_treatment(station, hire, buttons):
    exam = examined(station, "1", BIOPSIED)
    nurse = hire(station, buttons=buttons)
    nurse.choose("1", "Enter the histology", "2027-02-19\nSpecimen S9 · 4 o'clock", "CIN3")
    assert "Histology: CIN3" in nurse.words
    assert "After this: Treatment" in nurse.words
    assert not list(station.records.all_entries())
    nurse.choose("Save")
    result = last_entry(station)
    assert (result.of, result.specimen, result.hour) == (exam.id, "S9", 4)
    assert (result.day, result.operator, result.simulated) == (date(2027, 2, 19), "DEMO", True)
    nurse.choose("Record the treatment", "Done elsewhere", "LLETZ (LEEP)", "OK", "Save")
    assert "Check after treatment: from 2028-03-01" in nurse.words
    treatment = "LLETZ (LEEP): Done · Elsewhere"
    nurse.choose(treatment, "Strike out")
    assert needs(station) == {"1": Need.TREATMENT}
    nurse.choose(treatment, "Bring back")
    assert needs(station) == {}


def test_a_result_may_come_before_any_exam(station, hire):
    nurse = hire(station)
    nurse.choose("Find a patient")
    nurse.scan("77")
    nurse.choose("Use as a new number", "Record something else", "HPV", "16", "OK", "Save")
    assert needs(station) == {"77": Need.REPEAT_EXAM}
    nurse.choose("Record something else", "Cytology", "HSIL", "OK", "Save")
    assert needs(station) == {"77": Need.TREATMENT}
    nurse.choose("Record something else", "Biopsy")
    nurse.scan("B5")
    nurse.choose("7", "Save")
    assert (last_entry(station).specimen, last_entry(station).hour) == ("B5", 7)
    nurse.choose("Enter the histology", "Taken elsewhere", "Cancer", "OK", "Save")
    assert needs(station) == {"77": Need.CANCER_CARE}


def test_a_stopped_ablation_or_one_dated_before_her_exam_keeps_her_listed(station, hire):
    examined(station, "1", ELIGIBLE, days_ago=0)
    nurse = hire(station)
    nurse.choose("1")
    assert "Her last exam allows ablation" in nurse.words
    nurse.choose("Record the treatment", "Stopped", "Thermal ablation", "Save")
    assert "Treatment: due 2027-03-29" in nurse.words
    nurse.choose("Record the treatment", "Done here", "Cryotherapy")
    assert "⚠" not in nurse.words
    nurse.choose("Date", "Yesterday", "OK")
    assert "before the finding" in nurse.words
    assert "does not meet her next step" in nurse.words
    nurse.choose("Save")
    assert needs(station) == {"1": Need.TREATMENT}
    nurse.choose("Record the treatment", "Done here", "Cryotherapy", "Save")
    assert (needs(station), last_entry(station).by) == ({}, "DEMO")


@pytest.mark.parametrize(
    ("earlier", "last", "warning"),
    [(CANCER, ELIGIBLE, "cancer care is still open"), (ELIGIBLE, POSITIVE, "does not show")],
)
def test_an_ablation_against_the_rules_is_warned_of_and_still_recorded(
    station, hire, earlier, last, warning
):
    examined(station, "1", earlier, days_ago=20)
    examined(station, "1", last)
    nurse = hire(station)
    nurse.choose("1", "Record something else", "Treatment")
    assert warning in nurse.words
    nurse.choose("Done here", "Thermal ablation")
    assert warning in nurse.words
    nurse.choose("Save")
    assert last_entry(station).method is Method.THERMAL
    assert needs(station) == ({"1": Need.CANCER_CARE} if earlier is CANCER else {})


def test_a_date_is_changed_with_a_reason(station, hire):
    examined(station, "1", POSITIVE)
    nurse = hire(station)
    nurse.choose("1", "Record something else", "Change the date", "Today", "OK", "Another reason")
    nurse.choose("OK")
    assert "Give a reason" in nurse.words
    nurse.scan("<b>Harvest</b>")
    nurse.choose("Save")
    assert "Treatment: due 2027-03-01" in nurse.words
    assert "Date changed to 2027-03-01 · <b>Harvest</b>" in nurse.keys


def test_only_a_supervisor_closes_a_step_or_undoes_that(station, hire):
    examined(station, "1", CANCER)
    station.send(Enrol("NURSE", "5678", supervisor=False))
    station.send(EnterPin("NURSE", "5678"))
    nurse = hire(station)
    nurse.choose("1", "Record something else", "Close this step", "She has died", "Save")
    nurse.scan("5678")
    assert ("Wrong PIN" in nurse.words, needs(station)) == (True, {"1": Need.CANCER_CARE})
    nurse.scan(PIN)
    closure = last_entry(station)
    assert (closure.operator, needs(station), "No next step" in nurse.words) == ("DEMO", {}, True)
    for pin in (None, EnterPin("NURSE", "5678"), EnterPin("GONE", PIN)):
        with pytest.raises(BadInput, match="supervisor's PIN"):
            station.send(Strike(closure.id, supervisor=pin))
    nurse.choose("Closed: She has died", "Strike out")
    nurse.scan(PIN)
    assert needs(station) == {"1": Need.CANCER_CARE}
    for command in (Enter(closure), Strike(closure.id, struck=False)):
        with pytest.raises(BadInput, match="supervisor's PIN"):
            station.send(command)


def test_two_numbers_are_compared_merged_and_unmerged(station, hire):
    examined(station, "1", POSITIVE)
    examined(station, "2", BIOPSIED)
    named(station, "2", "AMA", birth_year=1988)
    nurse = hire(station)
    nurse.choose("1", "Record something else", "Merge with another number")
    for number, refusal in (("1", "hers already"), ("3", "No woman has that number")):
        nurse.scan(number)
        assert refusal in nurse.words
    nurse.scan("2")
    assert all(words in nurse.words for words in ("2 · AMA", "Born 1988", "Treatment", "Biopsy"))
    nurse.choose("Merge")
    assert ("Also 2" in nurse.words, needs(station)) == (True, {"2": Need.BIOPSY_RESULT})
    nurse.choose("1 merged into 2", "Unmerge")
    assert needs(station) == {"1": Need.TREATMENT, "2": Need.BIOPSY_RESULT}


def test_her_details_are_taken_searched_and_shown_before_her_next_exam(station, hire, caplog):
    nurse = hire(station)
    nurse.choose("New exam", "9", "Add her details", "Name")
    nurse.type("ZOÉ B")
    nurse.choose("Year of birth")
    nurse.scan("88")
    assert "four digits" in nurse.words
    nurse.scan("1988")
    nurse.choose("Phone")
    nurse.scan("0771234567")
    nurse.choose("Her language", "Français", "Save", "Start the exam")
    assert station.view.register.woman.person.language == "fr"
    station.send(Abandon(Abandonment.OTHER))
    nurse.wait(1)
    for text in ("zoe", "1234"):
        nurse.choose("Find a patient")
        nurse.scan(text)
        nurse.wait()
        assert [title for title, _ in rows(nurse)] == ["9 · ZOÉ B"]
        nurse.choose("Back")
    nurse.scan("9")
    assert station.exam is None
    for words in ("9 · ZOÉ B", "Born 1988", "Last visit: 2027-03-01", "Repeat exam"):
        assert words in nurse.words
    nurse.press()
    assert station.exam.patient == "9"
    assert "ZO" not in caplog.text + str(station.records.health())


def test_a_programme_of_numbers_only_asks_and_shows_no_name(station, open_station, hire):
    examined(station, "1", POSITIVE)
    named(station, "1", "AMA", birth_year=1988, phone="0771234567")
    station = open_station(bundle=None, settings=Settings(clinic=Clinic("Hill", names=False)))
    nurse, seen = hire(station), []
    nurse.watch = lambda: seen.append(nurse.words)
    nurse.choose("1", "Her details", "Cancel", "Back", "New exam", "Back", "Find a patient")
    nurse.scan("ama")
    assert "Nobody was found" in nurse.words
    for words in ("AMA", "1988", "0771", "Name", "Phone", "Add her details"):
        assert words not in "".join(seen)
    with pytest.raises(BadInput, match="numbers only"):
        named(station, "1", "AMA")


def test_a_finding_under_a_wrong_number_is_listed_until_it_has_its_woman(station, hire):
    examined(station, "1", CANCER, stopped=Abandonment.WRONG_NUMBER)
    nurse = hire(station)
    ((title, detail),) = rows(nurse)
    assert (title[:3], detail) == ("1 ?", "Cancer care · wrong number")
    nurse.choose(title, "Give the right number")
    nurse.scan("2")
    nurse.choose("Yes")
    assert rows(nurse) == [("2", "Cancer care")]


def test_a_woman_of_another_site_opens_under_that_site(station, hire):
    examined(station, "1", POSITIVE, site="Lake")
    examined(station, "1", NEGATIVE)
    nurse = hire(station)
    assert rows(nurse) == [("1", "Treatment · Lake")]
    nurse.choose("1", "Record the treatment", "Done elsewhere", "Unknown", "OK", "Save")
    assert (last_entry(station).site, needs(station)) == ("Lake", {})
    assert "Seen at Lake" in nurse.words
    assert "Start the exam" not in nurse.keys


def test_the_station_refuses_what_cannot_be_true(station):
    examined(station, "1", POSITIVE)
    examined(station, "2", POSITIVE)
    station.send(Find("1"))
    keys, now = station.view.register.woman.plan.keys, {**UNSTAMPED, "day": TODAY}
    refused = {
        "future": Contact(**UNSTAMPED, day=TODAY + timedelta(1), visit=False, reached=True),
        "too long": Person(**now, name="A" * 61),
        "cannot be shown": Person(**now, name="A\x00"),
        "how she was treated": Treatment(**now, status=Status.DONE),
        "not waiting": HistologyResult(**now, histology=Histology.NORMAL, of="f" * 32),
        "no longer": CareGiven(**now, need=Need.TREATMENT, settles=keys),
        "next step": Closure(**now, reason=Closing.REFUSES, settles=("other",)),
        "from today": Reschedule(**now, moves=keys, due=TODAY - timedelta(1), reason="A"),
        "Compare": Merge(**now, into="2"),
    }
    for words, entry in refused.items():
        with pytest.raises(BadInput, match=words):
            station.send(Enter(entry, EnterPin("DEMO", PIN)))
    assert not list(station.records.all_entries())


def test_an_entry_that_the_card_refuses_is_not_called_saved(station, hire):
    examined(station, "1", POSITIVE)
    nurse = hire(station)
    nurse.choose("1", "Record the treatment", "Done here", "LLETZ (LEEP)")
    with mock.patch.object(station.records, "save", side_effect=OSError("no room")):
        nurse.choose("Save")
    assert ("Not saved" in nurse.words, needs(station)) == (True, {"1": Need.TREATMENT})
    nurse.choose("Save")
    assert needs(station) == {}


def test_the_demonstrations_women_are_added_once_and_never_to_real_records(station, open_station):
    for _time in range(2):
        add_women(station)
    add_women(open_station(bundle=None, real=True))
    entries = [entry for _, _, entry in station.records.all_entries()]
    assert len(needs(station)) == sum(isinstance(entry, Person) for entry in entries) == 5
    assert all(entry.simulated for entry in entries)


def test_a_biopsys_histology_follows_its_exam_to_the_right_number(station):
    exam = examined(station, "1", BIOPSIED, days_ago=0)
    station.send(Find("1"))
    biopsy = {"day": TODAY, "of": exam.id, "specimen": "S9", "hour": 4}
    station.send(Enter(HistologyResult(**UNSTAMPED, **biopsy, histology=Histology.CANCER)))
    station.send(ChangeNumber(exam.id, "2"))
    assert needs(station) == {"2": Need.CANCER_CARE}

"""Whole exams on the real screen."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import msgspec
import pytest

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.app.scripted_nurse import ANSWERS
from colpo.device.app.settings import Settings
from colpo.device.clinic import steps
from colpo.device.clinic.entries import Need
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.plan import plan
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import QUESTIONS, Step
from colpo.device.clinic.terms import Decision, Hiv, Hpv, Impression, Method, NoPictures
from colpo.device.records.verify import verify
from colpo.device.screen.widgets import OutcomeShape, PictureView
from colpo.device.station.commands import Do
from colpo.hw.parts import Light
from colpo.hw.sim.anatomy import Grade
from support.clinic import MORNING, photos_of


@pytest.fixture
def nurse(open_station, hire):
    return hire(open_station())


@pytest.mark.parametrize(
    ("size", "buttons"), [((800, 480), False), ((1280, 720), False), ((1280, 720), True)]
)
def test_a_whole_exam(open_station, hire, buttons, size):
    station = open_station()
    nurse = hire(station, size=size, buttons=buttons)
    seen = []
    nurse.watch = lambda: seen.append(nurse.words)
    nurse.exam("007-B")

    (exam,) = station.records.visits("007-B")
    answers = exam.answers
    assert (answers.age, answers.hiv, answers.hpv) == (38, None, Hpv.TYPE_16)
    assert (answers.consent_review, answers.consent_training) == (True, False)
    assert (answers.positions, answers.decision) == ((6,), Decision.ABLATE)
    assert (exam.ablated, answers.method) == (True, Method.THERMAL)
    assert exam.verdict == (Outcome.HIGH, ())
    assert [shot.in_window for shot in exam.shots] == [False, True, True]
    assert list(station.rig.buzzer.history) == [1, 2, 1, 2, 1]
    assert all("SIMULATED" in words for words in seen)
    assert "The exam is saved" in nurse.words
    assert "Patient 007" not in nurse.words
    assert not nurse.pictures
    assert station.rig.ring.light is Light.OFF
    assert verify(station.data) == []


@pytest.mark.parametrize("buttons", [False, True], ids=["touch", "buttons"])
@pytest.mark.parametrize(("grade", "touches"), [(Grade.NORMAL, 14), (Grade.CIN3, 21)])
def test_the_touches_of_a_first_screen_from_home_to_home(
    open_station, hire, buttons, grade, touches
):
    """There must never be more than 17 for a negative screen, or 26 with ablation."""
    nurse = hire(open_station(grade=grade), buttons=buttons)
    nurse.begin("1")
    nurse.choose("Yes to all three")
    nurse.type("38")
    nurse.say(visit_type="First screen", hiv="Negative", pregnant="No")
    nurse.choose("No test results")
    nurse.pictures_with_acid()
    if ablation := grade is Grade.CIN3:
        nurse.findings()
        nurse.ask_to_ablate()
        nurse.choose("Thermal ablation", "Done", "Finish")
    else:
        nurse.findings("Negative")
        nurse.choose("Screen again later", "Finish")

    assert "New exam" in nurse.keys
    (exam,) = nurse.station.records.visits("1")
    assert (exam.completed, exam.ablated, len(exam.shots)) == (True, ablation, 3)
    unasked = exam.answers.hpv, exam.answers.swede_whitening, exam.answers.within_reach
    assert unasked == (None, None, None)
    typed = len("1" + "38")
    assert nurse.touches == (0 if buttons else typed + touches)


def test_the_model_speaks_after_her_and_never_over_suspected_cancer(open_station, hire):
    nurse = hire(open_station(grade=Grade.NORMAL))
    nurse.intake("1")
    nurse.pictures_with_acid()
    assert not nurse.window.findChildren(OutcomeShape)
    nurse.findings("Suspected cancer")
    assert nurse.window.findChild(OutcomeShape).outcome is Outcome.LOW
    assert "whatever the model says" in nurse.words
    assert set(nurse.keys) == {"Biopsy", "Refer", "Back", "Stop the exam", "Measurements"}


def test_another_camera_gets_no_score_and_no_heat_map(open_station, hire):
    nurse = hire(open_station(real=True))
    nurse.choose("This is today")
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.findings()
    assert "Not assessed" in nurse.words
    assert "not validated for this camera" in nurse.words
    assert len(nurse.pictures) == 2
    assert nurse.station.exam.shots[1].result.raw_score > 0.5


def test_a_double_touch_answers_one_question(nurse):
    nurse.intake("1")
    nurse.pictures_with_acid()
    key = nurse.keys["Adequate, zone type 1"]
    place = key.mapTo(nurse.window, key.rect().center())
    for _ in range(2):
        nurse.touch(nurse.window, place)
        nurse.wait(0.1)
    assert (nurse.station.exam.step, nurse.station.exam.answers.impression) == (
        Step.IMPRESSION,
        None,
    )
    nurse.wait()
    nurse.touch(nurse.window, place)
    assert nurse.station.exam.answers.impression is Impression.NEGATIVE  # so a key does lie there


@pytest.mark.parametrize("buttons", [False, True], ids=["touch", "buttons"])
def test_the_pedal_captures_but_answers_nothing(open_station, hire, buttons):
    nurse = hire(open_station(), buttons=buttons)

    def pedal():
        if (exam := nurse.station.exam) and exam.step in (*QUESTIONS, Step.RESULT):
            on_a_keypad = nurse.window.page.typed
            if not (on_a_keypad or exam.step is Step.POSITIONS):  # where a press is a keystroke
                nurse.station.rig.clock.sleep(0.4)
                nurse.press()
                assert nurse.station.exam == exam
                tried.add(steps.page_of(exam.step)[0])

    tried, nurse.watch = set(), pedal
    nurse.exam("1")
    assert tried >= {Step.CONSENT_CARE, Step.HPV, Step.RESULT, Step.GLANDULAR, Step.TREATMENT}
    nurse.intake("2")
    nurse.press()
    nurse.wait()
    assert len(nurse.station.exam.shots) == 1


def test_a_barcode_starts_an_exam_and_is_ignored_within_one(nurse):
    nurse.scan("<b>A 007&")
    assert "Patient <b>A 007&" in nurse.words
    nurse.scan("B 8")
    assert (nurse.station.exam.patient, nurse.station.exam.step) == ("<b>A 007&", Step.CONSENT_CARE)


def test_a_barcode_that_is_too_long_is_not_cut_short(nurse):
    nurse.scan("1" * 50)
    assert nurse.station.exam is None
    assert "too long" in nurse.words


def test_live_view_has_green_light_zoom_and_advice(nurse):
    nurse.intake("1")
    assert "⚠" not in nurse.words  # it gives no advice on a picture that is still settling
    nurse.wait(2)
    assert "Good view" in nurse.words
    nurse.station.rig.camera.blur = 0.02
    nurse.wait(2)
    assert "Out of focus" in nurse.words
    (whole,) = nurse.pictures
    nurse.choose("Green light", "Zoom 1×")
    (close,) = nurse.pictures
    assert whole[..., 0].mean() > whole[..., 1].mean()
    assert close[..., 1].mean() > max(3 * close[..., 0].mean(), whole[..., 1].mean())


def test_a_blurred_pair_names_the_fix_and_is_kept_on_record(nurse):
    nurse.intake("1")
    nurse.station.rig.camera.blur = 0.02
    nurse.choose("Capture")
    assert "Adjust the distance" in nurse.words
    nurse.station.rig.camera.blur = 0
    nurse.press()
    nurse.wait()
    nurse.choose("Capture")
    assert [shot.retaken for shot in nurse.station.exam.shots] == [True, False]


def test_a_good_pair_needs_no_touch_but_can_be_retaken_and_an_early_one_is_reviewed(nurse):
    nurse.intake("1")
    nurse.choose("Capture")
    assert nurse.pictures
    nurse.choose("Retake", "Capture", "Acid is on: start the timer", "Capture")
    assert "Not within the acid's time window" in nurse.words
    nurse.choose("Retake")
    nurse.wait(61)
    nurse.choose("Capture", "Last pictures")
    assert "Good pictures" in nurse.words
    nurse.choose("Retake", "Capture")
    assert [shot.retaken for shot in nurse.station.exam.shots] == [True, False, True, True, False]


def test_iodine_and_the_swede_score_are_a_key_away(nurse):
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.choose("Apply iodine", "Iodine is applied", "Capture", "Adequate, zone type 2")
    nurse.choose("Swede score", "1: milky", "0: diffuse", "1: absent", "0: under 5 mm", "0: brown")
    assert (nurse.station.exam.answers.swede_score, nurse.station.exam.step) == (2, Step.IMPRESSION)


def test_a_biopsy_has_its_site_and_its_specimen(nurse):
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.findings()
    nurse.choose("Biopsy")
    nurse.mark()
    nurse.choose("Done")
    nurse.scan("<b>S 17")
    assert {"Biopsy site: 6", "Specimen: <b>S 17"} <= set(nurse.words.splitlines())


def test_by_her_wish_a_whole_exam_is_done_with_no_picture_and_no_light(nurse):
    lights = set()
    nurse.watch = lambda: lights.add(nurse.station.rig.ring.light)
    nurse.begin("1")
    nurse.choose("Exam only, no pictures", "Unknown")
    nurse.say(visit_type="First screen", hiv="Negative", pregnant="No")
    nurse.choose("No test results", "Acid is on: start the timer")
    nurse.wait(61)
    assert list(nurse.station.rig.buzzer.history) == [2]
    nurse.choose("Next", "Adequate, zone type 1", "Positive", "3", "Done")
    assert "She wished for no pictures" in nurse.words
    nurse.ask_to_ablate()
    nurse.say(old_enough="Yes", treatment="Postponed")
    nurse.choose("Finish")
    (exam,) = history = nurse.station.records.history("", "1")
    assert (exam.completed, exam.shots, exam.ablated, lights) == (True, (), False, {Light.OFF})
    assert (exam.answers.no_pictures, exam.answers.positions) == (NoPictures.WISH, (3,))
    assert plan(history, Intervals()).need is Need.TREATMENT


def test_a_returning_woman_is_not_asked_what_her_record_says_and_is_seen_beside_today(nurse):
    nurse.station.play("007", ANSWERS | {Step.HIV: Hiv.POSITIVE})
    nurse.wait()
    nurse.wait()
    nurse.begin("7")
    nurse.choose("Yes to all three", "Unknown")
    assert "Earlier visits: 1" not in nurse.keys
    assert not any(key.ticked for key in nurse.keys.values())
    nurse.choose("Stop the exam", "Wrong patient number")

    nurse.begin("007")
    nurse.choose("Yes to all three")
    assert "From her record: Age, Visit, HIV" in nurse.words
    assert {words for words, key in nurse.keys.items() if key.ticked} == {"Rescreen", "Positive"}
    nurse.choose("Age: 38", "Delete")
    nurse.type("9")
    assert "From her record: Visit, HIV" in nurse.words
    assert {"Age: 39", "Earlier visits: 1"} <= set(nurse.keys)
    nurse.say(pregnant="No")
    nurse.choose("No test results")
    nurse.pictures_with_acid()
    nurse.choose("Last visit", "Compare")
    assert "2027-03-01" in nurse.words
    assert len(nurse.pictures) == 2


def test_answers_are_corrected_by_appending(nurse):
    nurse.exam("42", "Refer")
    nurse.choose("Find a patient")
    nurse.type("42")
    visit = next(words for words in nurse.keys if words.startswith("Exam"))
    nurse.choose(visit, "Correct", "HIV: Unknown", "Positive")
    (exam,) = nurse.station.records.visits("42")
    *_, before, last = nurse.station.records.revisions(exam.id)
    assert (before.exam.answers.hiv, exam.answers.hiv) == (None, Hiv.POSITIVE)
    assert (last.operator, last.change) == ("DEMO", "corrected hiv")
    assert last.at > before.at


def test_an_idle_screen_locks_and_the_pin_brings_the_exam_back(nurse):
    nurse.intake("55")
    nurse.wait(301)
    nurse.wait()
    assert "55" not in nurse.words
    assert not nurse.pictures
    assert nurse.station.rig.ring.light is Light.OFF
    nurse.choose("DEMO")
    nurse.type("1111")
    assert "Wrong PIN" in nurse.words
    nurse.type("1234")
    assert "Patient 55" in nurse.words


def test_a_new_device_enrols_a_supervisor_and_asks_the_date(open_station, hire):
    station = open_station(real=True, date=datetime(1970, 1, 1, tzinfo=timezone.utc))
    station.device.access.operators.remove("DEMO")
    station.send(Do.LOCK)
    nurse = hire(station, buttons=True)
    nurse.choose("Add the first supervisor")
    for entry in ("AB", "4321", "4321"):
        nurse.type(entry)
    nurse.choose("AB")
    nurse.type("4321")
    nurse.choose("+", "This is today")  # the last + is the year's
    nurse.scan("9")
    assert (station.exam.operator, f"{station.exam.started:%F}") == ("AB", "2027-01-01")
    assert "SIMULATED" not in nurse.words


def test_after_a_cut_the_exam_resumes_and_the_timer_says_it_is_lost(open_station, hire):
    nurse = hire(open_station())
    nurse.intake("8")
    nurse.choose("Capture", "Acid is on: start the timer")
    nurse = hire(open_station(date=MORNING + timedelta(minutes=5)))
    assert "The timer was lost" in nurse.words
    nurse.wait(70)
    nurse.choose("Capture", "Keep")
    assert photos_of(nurse.station.exam)[-1].seconds_since_acid is None
    nurse.choose("Acid again", "Yes")
    nurse.wait(70)
    nurse.choose("Capture", "Next")
    nurse.findings()
    assert nurse.station.exam.verdict == (Outcome.HIGH, ())


def test_with_a_dead_camera_she_finishes_by_eye(nurse):
    nurse.intake("9")
    nurse.station.rig.camera.unplugged = True
    nurse.choose("Capture")
    assert "The camera is not working" in nurse.words
    nurse.choose("Next", "Acid is on: start the timer", "Next")
    nurse.findings("Negative")
    assert "Not assessed" in nurse.words
    assert "A fault prevented the pictures" in nurse.words
    nurse.station.rig.camera.unplugged = False
    nurse.wait(3)
    nurse.choose("Screen again later", "Finish")
    assert "The camera is not working" not in nurse.words
    assert nurse.station.records.visits("9")[0].answers.impression is Impression.NEGATIVE


def test_low_storage_is_announced_before_an_exam(open_station, hire, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 115e6}))
    assert "pictures of 3" in hire(open_station()).words


def test_the_ring_the_map_and_the_outline_and_a_touch_that_moves_the_os(open_station, hire):
    nurse = hire(open_station(settings=Settings(protocol=Protocol(film=False))))
    nurse.intake("1")
    nurse.pictures_with_acid()
    nurse.findings()
    study = nurse.station.exam.study
    assert [seconds // 60 for seconds, _ in study.curve] == [1, 2]
    assert set(study.lesion_hours) & set(study.suspect_hours)
    assert study.raw_scores.keys() > {"network", "sectors", "radiomics", "pocket"}
    assert "acetic_iodine" not in study.raw_scores  # she skipped the iodine
    nurse.choose("Measurements")
    assert "Red: sectors" in nurse.words
    nurse.touch(nurse.window.page.findChild(PictureView))
    nurse.wait()
    nurse.wait()
    assert nurse.station.exam.study.opening == pytest.approx((0.5, 0.5), abs=0.01)
    assert nurse.station.exam.study.ring != study.ring
    nurse.choose("Lesion outline")
    assert "% of the cervix" in nurse.words


def test_with_no_validated_model_whitening_is_shown_and_nothing_that_a_model_drew(
    open_station, hire
):
    nurse = hire(open_station(real=True))
    nurse.choose("This is today")
    nurse.intake("1")
    nurse.choose("Capture", "Acid is on: start the timer")
    nurse.wait(56, ticks=8)
    nurse.wait_for_the_pair()
    nurse.choose("Next")
    nurse.findings()
    nurse.choose("Measurements")
    assert "All that whitened" in nurse.words
    assert "Red" not in nurse.words
    assert "Lesion outline" not in nurse.keys


@pytest.mark.parametrize("iodine", ["optional", "off"])
def test_a_classical_method_gives_the_outcome_once_it_has_its_pictures(
    open_station, bundle, iodine
):
    card = msgspec.structs.replace(bundle.card, outcome_by="clinical")
    settings = Settings(protocol=Protocol(iodine=iodine))
    exam = open_station(bundle=replace(bundle, card=card), settings=settings).play()
    missing = (Outcome.NOT_ASSESSED, (Reason.MISSING_VIEW,))
    assert exam.verdict == (missing if iodine == "off" else (Outcome.HIGH, ()))

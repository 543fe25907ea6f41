"""Whole exams on the real screen."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import msgspec
import pytest

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.app.settings import Settings
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Decision, Hiv, Hpv, Impression, Referral
from colpo.device.records.verify import verify
from colpo.device.screen.widgets import OutcomeShape, PictureView
from colpo.device.station.commands import Do
from colpo.hw.parts import Light
from colpo.hw.sim.anatomy import Grade
from support.clinic import MORNING, photos_of


@pytest.fixture
def nurse(open_station, hire):
    return hire(open_station())


@pytest.mark.parametrize("buttons", [False, True], ids=["touch", "buttons"])
@pytest.mark.parametrize("size", [(800, 480), (1280, 720)])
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
    assert (answers.positions, answers.decision) == ((5, 6), Decision.ABLATE)
    assert exam.verdict == (Outcome.HIGH, ())
    assert [shot.in_window for shot in exam.shots] == [False, True, True]
    assert list(station.rig.buzzer.history) == [1, 2, 1, 2, 1]
    assert all("SIMULATED" in words for words in seen)
    assert "The exam is saved" in nurse.words
    assert "007" not in nurse.words
    assert not nurse.pictures
    assert station.rig.ring.light is Light.OFF
    assert verify(station.data) == []


def test_the_model_speaks_after_her_and_never_over_suspected_cancer(open_station, hire):
    nurse = hire(open_station(grade=Grade.NORMAL))
    nurse.intake("1")
    nurse.pictures_with_acid()
    assert not nurse.window.findChildren(OutcomeShape)
    nurse.findings("Suspected cancer")
    assert nurse.window.findChild(OutcomeShape).outcome is Outcome.LOW
    assert "whatever the model says" in nurse.words
    nurse.choose("Next")
    assert set(nurse.keys) == {"Biopsy", "Refer", "Back", "Stop the exam"}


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
    nurse.choose("New exam")
    nurse.type("1")
    for _ in range(2):
        nurse.touch(nurse.keys["Yes"])
        nurse.wait(0.1)
    assert nurse.station.exam.step is Step.CONSENT_REVIEW


def test_the_pedal_captures_but_answers_nothing(nurse):
    nurse.intake("1")
    nurse.choose("Back")
    nurse.press()
    assert nurse.station.exam.step is Step.CYTOLOGY
    nurse.choose("Unknown")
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
    nurse.choose("Capture", "Keep")
    assert [shot.retaken for shot in nurse.station.exam.shots] == [True, False]


def test_a_returning_woman_is_seen_beside_today(nurse):
    nurse.exam("007", "Refer")
    nurse.choose("New exam")
    nurse.type("7")
    assert "Earlier visits: 1" not in nurse.keys
    nurse.choose("Stop the exam", "Wrong patient number")
    nurse.intake("007")
    nurse.choose("Capture", "Keep", "Earlier visits: 1", *["Other picture"] * 3)
    assert len(nurse.pictures) == 2
    assert "The referral is still open" in nurse.words


def test_referrals_are_closed_and_answers_corrected_by_appending(nurse):
    nurse.exam("42", "Refer")
    nurse.choose("Open referrals", "42\n2027-03-01", "She attended")
    assert "There are none" in nurse.words
    nurse.choose("Back", "Find a patient")
    nurse.type("42")
    nurse.choose("Correct", "HIV: Unknown", "Positive")
    (exam,) = nurse.station.records.visits("42")
    *_, before, attended, last = nurse.station.records.revisions(exam.id)
    assert (before.exam.answers.hiv, exam.answers.hiv) == (None, Hiv.POSITIVE)
    assert attended.exam.answers.referral is Referral.ATTENDED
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
    nurse.choose("Capture", "Keep", "Start the timer")
    nurse = hire(open_station(date=MORNING + timedelta(minutes=5)))
    assert "The timer was lost" in nurse.words
    nurse.wait(70)
    nurse.choose("Capture", "Keep")
    assert photos_of(nurse.station.exam)[-1].seconds_since_acid is None
    nurse.choose("Acid again", "Yes")
    nurse.wait(70)
    nurse.choose("Capture", "Keep", "Next")
    nurse.findings()
    assert nurse.station.exam.verdict == (Outcome.HIGH, ())


def test_with_a_dead_camera_she_finishes_by_eye(nurse):
    nurse.intake("9")
    nurse.station.rig.camera.unplugged = True
    nurse.choose("Capture")
    assert "The camera is not working" in nurse.words
    nurse.choose("Next", "Start the timer", "Next")
    nurse.findings("Negative")
    assert "Not assessed" in nurse.words
    nurse.station.rig.camera.unplugged = False
    nurse.wait(3)
    nurse.choose("Next", "Skip", "Screen again later", "Finish")
    assert "The camera is not working" not in nurse.words
    assert nurse.station.records.visits("9")[0].answers.impression is Impression.NEGATIVE


def test_low_storage_is_announced_before_an_exam(open_station, hire, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 115e6}))
    assert "pictures of 3" in hire(open_station()).words


def test_the_ring_the_map_and_the_outline_and_a_touch_that_moves_the_os(nurse):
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
    nurse.pictures_with_acid()
    nurse.findings()
    nurse.choose("Measurements")
    assert "Blue: whitened" in nurse.words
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

"""Practice, on a device that passes for real."""

import math
import tempfile
from contextlib import closing
from dataclasses import replace
from itertools import count

import msgspec
import numpy as np
import pytest

from colpo.device import language
from colpo.device.app import scripted_nurse
from colpo.device.app.feedback import feedback
from colpo.device.app.practice import WithPractice
from colpo.device.app.scripted_nurse import OPERATOR, PIN
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Impression
from colpo.device.errors import BadInput
from colpo.device.station.commands import Begin, ConfirmDate, Do, EnterPin, StickJob, UseStick
from colpo.hw.parts import Light
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support.histories_to_tell import exam

TINY = (160, 120)
CIN3 = next(seed for seed in count() if Phantom([seed, 1], size=TINY).grade is Grade.CIN3)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def station(open_station):
    station = open_station(real=True)
    station.send(ConfirmDate(station.view.date_guess))
    return station


@pytest.fixture
def controls(station, scratch):
    with closing(WithPractice(station, threaded=False, seeds=lambda: CIN3)) as controls:
        controls.rig = station.rig  # for the nurse
        yield controls


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def go_to(controls, step):
    def stop():
        if controls.view.state.exam.step is step:
            raise StopIteration

    with pytest.raises(StopIteration):
        scripted_nurse.carry_on(controls, controls.rig.clock, watch=stop)


def test_a_whole_exam_with_no_camera_leaves_no_trace(station, controls, scratch):
    station.rig.camera.unplugged = True
    station.tick(), station.tick()
    before, views = files(station.data), []
    controls.send(Do.PRACTISE)
    played = scripted_nurse.carry_on(
        controls, station.rig.clock, watch=lambda: views.append(controls.view)
    )
    assert all(view.practising and not view.feedback for view in views)
    assert not any(view.condition.faults for view in views)
    assert played.simulated
    assert sum(shot.in_window for shot in played.shots) == 2
    told = controls.view.feedback
    assert (told.grade, told.agreed, told.hers.shape) == ("CIN3", True, told.truth.shape)
    assert files(scratch)
    controls.send(Do.END_PRACTICE)
    assert not list(scratch.iterdir())
    assert files(station.data) == before
    assert all(light is Light.OFF for _since_s, light in station.rig.ring.history)
    assert station.rig.buzzer.history
    assert not (controls.view.practising or controls.view.simulated or controls.view.just_saved)
    assert "camera" in controls.view.condition.faults  # and no phantom has stood in for it


def test_the_wait_for_the_acid_is_short_and_then_time_runs_true(controls):
    def seconds():
        return controls.view.state.seconds_since_acid(controls.view.now_s)

    def stop():
        if controls.view.state.acid_s is not None:
            raise StopIteration

    clock, send = controls.rig.clock, controls.send
    controls.send(Do.PRACTISE)
    go_to(controls, Step.APPLY_ACID)
    controls.send = lambda command: (send(command), stop())  # before her script sleeps
    with pytest.raises(StopIteration):
        scripted_nurse.carry_on(controls, clock)
    began_s = clock.monotonic()
    while seconds() < 60:
        clock.sleep(1.5)  # a slow board, whose every tick skips more than a camera may stall
        controls.tick()
        assert not controls.view.condition.faults
    assert clock.monotonic() - began_s < 12
    assert (due_s := seconds()) < 62
    clock.sleep(5)
    controls.tick()
    assert seconds() == pytest.approx(due_s + 5, abs=0.5)


@pytest.mark.parametrize("idle", [False, True])
def test_locking_ends_it(station, controls, scratch, idle):
    controls.send(Do.PRACTISE)
    for _minute in range(10):  # while she is there, it stays open
        station.rig.clock.sleep(60)
        controls.send(Do.TOUCH)
        controls.tick()
    assert controls.view.practising
    station.rig.clock.sleep(301) if idle else controls.send(Do.LOCK)
    controls.tick()
    assert not (controls.view.operator or list(scratch.iterdir()))
    with pytest.raises(BadInput, match="Sign in"):
        controls.send(Do.PRACTISE)
    controls.send(EnterPin(OPERATOR, PIN))
    assert not (controls.view.practising or controls.view.state)


def test_it_never_mixes_with_real_work(station, controls, tmp_path):
    controls.send(Do.PRACTISE)
    assert station.restart_is_due(wanted=True)
    for command in (Begin("7"), UseStick(StickJob.EXPORT, tmp_path)):
        with pytest.raises(BadInput, match="End the practice"):
            controls.send(command)
    controls.send(Do.END_PRACTICE)
    controls.send(Begin("7"))
    with pytest.raises(BadInput, match="Finish the exam"):
        controls.send(Do.PRACTISE)
    assert controls.view.state.exam.patient == "7"


def test_with_no_room_it_says_so(controls, scratch):
    scratch.rmdir()
    with pytest.raises(BadInput, match="no room"):
        controls.send(Do.PRACTISE)
    assert not controls.view.practising


def test_a_model_for_another_camera_is_not_used(station, controls, bundle):
    card = msgspec.structs.replace(bundle.card, cameras=("imx708/standard",))
    station.device.bundle = replace(bundle, card=card)
    controls.send(Do.PRACTISE)
    assert not controls.view.condition.model


@pytest.mark.parametrize("buttons", [False, True])
def test_through_the_screen_in_the_language_that_she_chose(controls, hire, buttons):
    language.speak("fr")
    nurse = hire(controls, buttons=buttons)
    nurse.choose("Practice", "Start")
    assert nurse.window.header.mark.text() == "EXERCICE"
    nurse.choose("Stop the exam", "Another reason")
    assert "La réponse\N{NO-BREAK SPACE}: CIN3" in nurse.words
    nurse.choose("Practise again", "Stop the exam", "Another reason", "End practice")
    assert not nurse.window.header.mark.text()
    assert language._("New exam") in nurse.keys


@pytest.mark.parametrize(
    ("impression", "agreeing"),
    [
        (Impression.NEGATIVE, {Grade.NORMAL, Grade.CIN1}),
        (Impression.POSITIVE, {Grade.CIN1, Grade.CIN2, Grade.CIN3}),
        (Impression.CANCER, {Grade.CANCER}),
        (Impression.UNJUDGED, set()),
    ],
)
def test_which_impressions_agree(tmp_path, impression, agreeing):
    hers = exam(impression=impression)
    assert {g for g in Grade if feedback(tmp_path, hers, Phantom(0, g, TINY)).agreed} == agreeing


@pytest.mark.parametrize("seed", range(8))
def test_the_true_hours_and_outline_lie_on_the_lesion(tmp_path, seed):
    phantom = Phantom(seed, Grade.CIN2, (400, 300))
    told, (x, y) = feedback(tmp_path, exam(), phantom), phantom.opening
    rows, columns = np.nonzero(phantom.lesion_mask)
    turn = math.degrees(math.atan2(rows.mean() - y, columns.mean() - x))  # from three o'clock
    middle = (round(turn / 30) + 2) % 12 + 1
    assert middle in told.hours
    assert (middle + 5) % 12 + 1 not in told.hours
    black = np.argwhere(told.truth.max(2) == 0)
    assert math.dist(black.mean(0), (rows.mean(), columns.mean())) < 20
    assert feedback(tmp_path, exam(), Phantom(seed, Grade.NORMAL, TINY)).hours == ()

"""One owner of the state, and a restart that loses nothing."""

import dataclasses
import time
from contextlib import closing

import pytest

from colpo.device.app.settings import Settings
from colpo.device.clinic.events import Act, Answer, Move
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.records.photos import exam_folder
from colpo.device.records.verify import verify
from colpo.device.station.commands import Begin, Correct, Do, FitPictures, OpenVisit
from support.clinic import StationUnderTest, make_rig, signed_in
from support.damage import spoil_row
from support.owner import drivers_of, trespasses


def finish_jobs(station):
    while any(worker.busy for worker in station.device.workers) and station.view.condition.testing:
        time.sleep(0.001)
        station.tick()


def test_a_view_is_frozen_and_outlives_the_next(open_station):
    station = open_station()
    before = station.view
    station.send(Begin("1"))
    assert (before.state, station.view.state.exam.patient) == (None, "1")
    with pytest.raises(dataclasses.FrozenInstanceError):
        before.operator = "AB"


def test_a_locked_view_holds_nothing_of_any_woman(open_station):
    station = open_station()
    station.play("1")
    for command in (Begin("1"), Do.LIST_MISNUMBERED, Do.LOCK):
        station.send(command)
    view = station.view
    assert (view.state, view.album, view.register) == (None, None, type(view.register)())


def test_workers_write_no_state_and_one_thread_drives_the_ring(tmp_path, bundle):
    rig = make_rig()
    drivers = drivers_of(rig.ring)
    station = StationUnderTest(rig, tmp_path, load=lambda: bundle, threaded=True)
    with trespasses() as found, closing(station):
        for command in (Do.CALIBRATE, Do.SELF_TEST):
            station.send(command)
            finish_jobs(station)
        rig.camera.unplugged = True  # so that the station's thread wants the ring dark too
        while "camera" not in station.view.condition.faults:
            rig.clock.sleep(0.1)
            station.tick()
        assert station.view.condition.calibrated
        assert (found, len(drivers)) == ([], 1)
        station.device.model_worker.submit(
            lambda: setattr(station.device, "bundle", None), bool, bool
        )
        while station.device.model_worker.busy:
            station.tick()
        assert found == [("Device", "bundle")]  # so the check can fail


def test_a_restart_for_a_damaged_database_keeps_what_it_would_not_take(tmp_path):
    with closing(signed_in(StationUnderTest(make_rig(), tmp_path))) as station:
        station.send(Begin("1"))
        assert not station.restart_is_due()
        with (tmp_path / "records.sqlite").open("r+b") as database:
            database.write(bytes(4096))
        station.send(Answer(Step.CONSENT_CARE, True))
        assert station.view.unsaved
        assert station.restart_is_due()
    for _restart in range(2):
        with closing(signed_in(StationUnderTest(make_rig(), tmp_path))) as station:
            assert station.records.exam(station.exam.id).answers.consent_care
            station.send(Answer(Step.CONSENT_REVIEW, False))
    assert station.exam.answers.consent_review is False
    assert verify(tmp_path) == []


def test_a_restart_waits_for_the_acids_time_window(open_station):
    station = open_station(settings=Settings(protocol=Protocol(ask=(), before_acid="off")))
    station.send(Begin("1"))
    for step in list(Step)[:3]:
        station.send(Answer(step, True))
    station.send(Act(Step.APPLY_ACID, Move.FORWARD))
    assert not station.restart_is_due(wanted=True)
    station.rig.clock.sleep(181)
    assert station.restart_is_due(wanted=True)


def test_another_womans_damaged_row_does_not_unsay_a_correction(open_station):
    station = open_station()
    other, hers = (station.play(patient) for patient in "12")
    spoil_row(station.data, station.records.last_revision(other.id).number)
    station = open_station()
    station.send(OpenVisit(hers.id))
    station.send(Correct(hers.id, {Step.CONSENT_REVIEW: False}))
    assert station.view.register.opened.answers.consent_review is False


def test_a_damaged_picture_is_logged_once(open_station):
    station = open_station(bundle=None)

    def damage():
        if station.exam.step is Step.APPLY_ACID:
            green = station.exam.shots[0].photos[1].file
            (exam_folder(station.data, station.exam.id) / green).write_bytes(b"damaged")
            station.send(FitPictures((300, 200)))  # so that it is read again

    station.play(watch=damage)
    assert [entry.kind for entry in station.records.health()] == ["fault", "recovered"]


def test_a_calibration_that_cannot_start_does_not_report_the_last_one(open_station):
    station = open_station()
    station.send(Do.CALIBRATE)
    station.tick()
    assert "Calibrated" in station.view.condition.calibration_words
    station.send(Do.SELF_TEST)
    station.send(Do.CALIBRATE)
    assert not station.view.condition.calibration_words


def test_a_stick_that_has_gone_is_not_blamed_on_the_card(open_station, tmp_path):
    station = open_station(sticks=[tmp_path / "gone"])
    station.send(Do.FIND_STICKS)
    assert not station.view.condition.faults

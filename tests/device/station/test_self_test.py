import sqlite3
import threading
from contextlib import closing

import pytest

from colpo.device.records.verify import verify
from colpo.device.station.commands import Begin, Do
from colpo.hw.absent import Reconnecting
from colpo.hw.parts import HardwareError, Light, Part
from support.clinic import StationUnderTest, make_rig, photos_of
from support.damage import spoil_row


def test_calibration_sets_each_light_and_later_notices_a_dim_one(open_station, hire):
    station = open_station()
    station.rig.ring.strength = {Light.WHITE: 1.5, Light.GREEN: 0.7}
    nurse = hire(station)
    nurse.choose("Supervisor")
    nurse.type("1234")
    nurse.choose("Calibrate the lights", "Start")
    assert "Calibrated" in nurse.words
    white, green = (photo.exposure for photo in photos_of(station.play())[:2])
    assert green.microseconds / white.microseconds == pytest.approx(1.5 / 0.7, rel=0.08)
    assert white.blue_gain / white.red_gain == pytest.approx(1.6 / 1.8 * 122 / 106, rel=0.06)

    station = open_station()
    station.rig.ring.strength = {Light.WHITE: 1.5, Light.GREEN: 0.4}
    station.send(Do.SELF_TEST)
    nurse = hire(station)
    assert "the green light is at 5" in nurse.words
    nurse.choose("Carry on")
    assert "A light is dim or dead" in nurse.words


@pytest.mark.parametrize("dead", [Light.WHITE, Light.GREEN, None])
def test_the_self_test_sees_both_lights(open_station, hire, dead):
    station = open_station(bundle=None)
    station.rig.ring.dead = {dead}
    station.send(Do.SELF_TEST)
    words = hire(station).words
    assert (f"no {dead.value} light" if dead else "The self-test passed") in words
    assert station.device.bundle
    assert station.rig.ring.light is Light.OFF


def test_calibration_refuses_a_view_that_is_not_the_card(open_station):
    station = open_station()
    station.rig.camera.next_patient()
    station.send(Do.CALIBRATE)
    station.tick()
    assert "Not calibrated" in station.view.condition.calibration_words
    assert not station.device.calibration


def test_the_ring_rests_after_its_longest_on_time(open_station, hire):
    nurse = hire(open_station())
    nurse.intake("1")
    nurse.wait(250)
    nurse.wait(6)
    assert nurse.station.rig.ring.light is Light.OFF
    assert "The light is resting" in nurse.words
    nurse.choose("Zoom 1×")
    assert nurse.station.rig.ring.light is Light.WHITE


def test_a_hung_camera_shows_darkens_the_ring_and_starves_the_watchdog(tmp_path):
    rig, stuck = make_rig(), threading.Event()
    with closing(StationUnderTest(rig, tmp_path, threaded=True)) as station:
        station.device.camera_worker.submit(stuck.wait, bool, print)
        rig.ring.show(Light.WHITE)
        rig.clock.sleep(9)
        station.tick()
        assert "camera" in station.view.condition.faults
        assert (rig.ring.light, station.view.condition.progressing) == (Light.OFF, True)
        rig.clock.sleep(30)
        station.tick()
        assert not station.view.condition.progressing
        stuck.set()


def test_a_camera_that_returns_is_opened_again():
    opened = []
    camera = Reconnecting(lambda: opened.append(make_rig().camera) or opened[-1])
    camera.read()
    opened[0].unplugged = True
    with pytest.raises(HardwareError):
        camera.read()
    assert camera.read().rgb.shape == (360, 480, 3)
    assert len(opened) == 2


@pytest.mark.parametrize("harm", ["header", "gone", "emptied", "one row"])
def test_a_damaged_database_is_rebuilt_with_every_revision(open_station, harm):
    station = open_station()
    exams = [station.play(patient) for patient in "12"]
    before = [station.records.revisions(exam.id) for exam in exams]
    data = (path := station.data / "records.sqlite").read_bytes()
    if harm == "one row":
        spoil_row(station.data, before[0][-1].number)
        station = open_station()
        station.send(Begin("1"))
        assert station.view.register.visits == ()
        assert station.device.health.rebuild_wanted
    elif harm == "gone":
        path.unlink()
    else:
        path.write_bytes(b"" if harm == "emptied" else bytes(100) + data[100:])
    station = open_station()
    assert [station.records.revisions(exam.id) for exam in exams] == before
    assert [exam for *_, exam in station.records.all_exams()][:2] == exams
    assert verify(station.data) == []


def test_a_busy_database_is_not_taken_for_a_damaged_one(open_station):
    station = open_station()
    station.device.health.fail(sqlite3.OperationalError("database is locked"), Part.STORAGE)
    assert not station.device.health.rebuild_wanted

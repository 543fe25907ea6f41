import sqlite3
import threading

import pytest

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app import scripted_nurse
from colpo.device.records.verify import verify
from colpo.device.station.self_test import SelfTest
from colpo.device.station.worker import Worker
from colpo.hw.absent import Reconnecting
from colpo.hw.parts import HardwareError, Light, Part
from support.clinic import make_rig, photos_of
from support.programme import made_up


def test_calibration_sets_each_light_and_later_notices_a_dim_one(open_station, hire):
    station = open_station()
    station.rig.ring.strength = {Light.WHITE: 1.5, Light.GREEN: 0.7}
    nurse = hire(station)
    nurse.choose("Supervisor")
    nurse.type("1234")
    nurse.choose("Calibrate the lights", "Start")
    assert "Calibrated" in nurse.words
    white, green = (photo.exposure for photo in photos_of(scripted_nurse.play(station))[:2])
    assert green.microseconds / white.microseconds == pytest.approx(1.5 / 0.7, rel=0.08)
    assert white.blue_gain / white.red_gain == pytest.approx(1.6 / 1.8 * 122 / 106, rel=0.06)

    station = open_station()
    station.rig.ring.strength = {Light.WHITE: 1.5, Light.GREEN: 0.4}
    (upkeep := SelfTest(station, load_bundle)).self_test()
    nurse = hire(station, upkeep=upkeep)
    assert "the green light is at 5" in nurse.words
    nurse.choose("Carry on")
    assert "A light is dim or dead" in nurse.words


@pytest.mark.parametrize("dead", [Light.WHITE, Light.GREEN, None])
def test_the_self_test_sees_both_lights(open_station, hire, dead):
    station = open_station(bundle=None)
    station.rig.ring.dead = {dead}
    (upkeep := SelfTest(station, load_bundle)).self_test()
    words = hire(station, upkeep=upkeep).words
    assert (f"no {dead.value} light" if dead else "The self-test passed") in words
    assert station.bundle
    assert station.rig.ring.light is Light.OFF


def test_calibration_refuses_a_view_that_is_not_the_card(open_station):
    station = open_station()
    station.rig.camera.next_patient()
    (upkeep := SelfTest(station, load_bundle)).calibrate()
    station.tick()
    assert "Not calibrated" in upkeep.message
    assert not station.calibration


def test_the_ring_rests_after_its_longest_on_time(open_station, hire):
    nurse = hire(open_station())
    nurse.intake("1")
    nurse.wait(250)
    nurse.wait(6)
    assert nurse.station.rig.ring.light is Light.OFF
    assert "The light is resting" in nurse.words
    nurse.choose("Zoom 1×")
    assert nurse.station.rig.ring.light is Light.WHITE


def test_a_hung_camera_shows_darkens_the_ring_and_starves_the_watchdog(open_station):
    station, stuck = open_station(), threading.Event()
    clock, upkeep = station.rig.clock, SelfTest(station, load_bundle)
    worker = station.viewfinder._worker = Worker(clock, threaded=True)
    station.workers = (worker,)
    worker.submit(stuck.wait, bool, print)
    station.rig.ring.show(Light.WHITE)
    clock.sleep(9)
    station.tick()
    assert Part.CAMERA in station.health.faults
    assert (station.rig.ring.light, upkeep.progressing) == (Light.OFF, True)
    clock.sleep(30)
    assert not upkeep.progressing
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
    exams = [scripted_nurse.play(station, patient) for patient in "12"]
    before = [station.records.revisions(exam.id) for exam in exams]
    data = (path := station.data / "records.sqlite").read_bytes()
    if harm == "one row":
        path.write_bytes(data.replace(b'"patient":"1"', b'"patient":"3"'))
        station = open_station()
        assert station.earlier_visits(made_up("1", "2027-01-01")) == []
        assert station.health.rebuild_wanted
    elif harm == "gone":
        path.unlink()
    else:
        path.write_bytes(b"" if harm == "emptied" else bytes(100) + data[100:])
    station = open_station()
    assert [station.records.revisions(exam.id) for exam in exams] == before
    assert [exam for *_, exam in station.records.all_exams()] == exams
    assert verify(station.data) == []


def test_a_busy_database_is_not_taken_for_a_damaged_one(open_station):
    station = open_station()
    station.health.fail(sqlite3.OperationalError("database is locked"), Part.STORAGE)
    assert not station.health.rebuild_wanted

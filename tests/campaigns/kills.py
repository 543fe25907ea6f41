"""Kill the device at random moments, and fill its disk at each write.

    python -m campaigns.kills [KILLS]      from the tests folder

A kill leaves the page cache alone; test_durability.py checks the order of writes and syncs.
"""

import itertools
import logging
import os
import random
import resource
import signal
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import msgspec

from colpo.device.clinic.record import Exam
from colpo.device.records import photos
from colpo.device.records.store import Records
from colpo.device.records.verify import verify
from support.clinic import make_station

SMALL = (240, 180)


def run_exams(data, report):
    """Report each exam whenever the station would call it saved."""
    station = make_station(data, size=SMALL)

    def watch():
        if station.view.state and not station.view.unsaved:
            os.write(report, msgspec.json.encode(station.view.state.exam) + b"\n")

    for number in itertools.count():
        exam = station.play(str(number), watch=watch)
        assert station.view.just_saved
        os.write(report, msgspec.json.encode(exam) + b"\n")


def assert_kept(data, exams):
    assert verify(data) == []
    with closing(Records(data)) as records:
        kept = {i: [r.exam for r in records.revisions(i)] for i in {exam.id for exam in exams}}
    assert all(exam in kept[exam.id] for exam in exams)


def kill_at_random(kills, folder):
    rng, checked = random.Random(0), 0
    for kill in range(kills):
        data, log = folder / f"killed-{kill // 20}", folder / "reported"
        report = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        if not (child := os.fork()):
            try:
                run_exams(data, report)
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0, 0.4))
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "the device failed by itself"
        os.close(report)
        exams = [
            msgspec.json.decode(line, type=Exam) for line in log.read_bytes().split(b"\n")[:-1]
        ]
        if (data / "records.sqlite").exists():
            assert_kept(data, exams)
        checked += len(exams)
    return checked


def fill_at(write, data):
    """From this write on, the kernel refuses to let files grow. False if there is no such write."""
    station, count, saved = make_station(data, size=SMALL), itertools.count(), []
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)

    def failing(function):
        def wrapper(*arguments):
            if next(count) == write:
                limit = (0, 3000, 20_000)[write % 3]  # so that some writes fail half way
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, unlimited[1]))
            return function(*arguments)

        return wrapper

    def watch():
        if not station.view.unsaved:
            saved.append(station.view.state.exam)

    real_write, photos.write_file = photos.write_file, failing(photos.write_file)
    station.records.save = failing(station.records.save)
    try:
        station.play(watch=watch)
    finally:
        photos.write_file = real_write
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    filled = next(count) > write
    assert station.view.just_saved != filled, "an exam was called saved on a full disk"
    assert_kept(data, saved)
    station.rig.clock.sleep(3)  # with room again, what was held in memory is stored
    station.settle()
    assert station.view.just_saved
    assert station.records.visits("DEMO-001")[0].completed
    station.close()
    return filled


def main(kills):
    logging.disable()
    cv2.setNumThreads(0)  # threads do not survive a fork
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        writes = 0
        while fill_at(writes, folder / f"full-{writes}"):
            writes += 1
        checked = kill_at_random(kills, folder)
    print(f"Nothing lost: a full disk at {writes} writes, {kills} kills, {checked} saved states.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)

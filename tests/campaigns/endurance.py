"""Thousands of simulated exams in one process, with random faults.

    python -m campaigns.endurance [EXAMS]      from the tests folder

Most exams are brief and use the detector and classifier alone, to keep the run short. Every
twenty-fifth is a whole one, with every method, a full film and the real screen. The workers have
real threads. In every fifth exam they race: each job is delayed at random, and commands of every
kind arrive while it runs. In the others, simulated time waits for them. Throughout, only the
station's own thread may write its state, and only one thread may drive the ring.
"""

import gc
import logging
import os
import random
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from unittest import mock

import msgspec

from colpo.device.analysis.bundle import BUILT_IN, load_bundle
from colpo.device.analysis.outcome import Outcome
from colpo.device.app.settings import Settings
from colpo.device.clinic.events import Act, Answer, Move, PlaceOpening
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.errors import BadInput
from colpo.device.records.photos import exam_folder
from colpo.device.records.verify import verify
from colpo.device.screen.event_loop import application
from colpo.device.screen.window import Window
from colpo.device.station.commands import (
    Begin,
    ConfirmDate,
    Do,
    Find,
    StickJob,
    SwitchLight,
    UseStick,
)
from colpo.device.station.view import Press
from colpo.device.station.worker import Worker
from colpo.hw.parts import HardwareError, Light, Part
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support.clinic import MORNING, StationUnderTest, make_rig, signed_in
from support.owner import drivers_of, trespasses

BRIEF = Protocol(ask=(), before_acid="off", iodine="off", swede="off", pairs_at_s=(60,), burst=1)
BLINDING = ("unplugged", "stalled", "dead LED", "out of focus", "damaged bundle")
FAULTS = (*BLINDING, "stuck button", "full disk", "damaged picture", "clock jump", "power cut")
SIZE = (320, 240)


class PowerCut(Exception):
    pass


class Paced(Worker):
    racing, delays = False, random.Random(0)

    def submit(self, job, done, failed):
        before, after = (self.delays.expovariate(100) * self.racing for _ in range(2))

        def delayed():
            time.sleep(before)
            try:
                return job()
            finally:
                time.sleep(after)

        super().submit(delayed, done, failed)

    def poll(self):
        while self._unreported > len(self._finished):
            time.sleep(0.0002)
            if self.racing:
                break
        super().poll()


@cache
def phantom(grade):
    made = Phantom(3, grade, SIZE)
    made.scene = cache(made.scene)
    return made


class Clinic:
    def __init__(self, folder):
        self.data, self.broken_bundle = folder / "data", folder / "bundle"
        shutil.copytree(BUILT_IN, self.broken_bundle)
        (self.broken_bundle / "classifier.onnx").write_bytes(b"damaged")
        self.whole = load_bundle()
        self.lean = replace(self.whole, outliner=None, methods={})
        self.rng, self.damaged, self.window, self.grade = random.Random(0), set(), None, Grade.CIN3
        self.meddling, self.raced, self.bundle_is_damaged = random.Random(1), 0, False
        self.stick = folder
        self.switch_on(MORNING)

    def switch_on(self, date):
        if self.window:
            assert len(self.drivers) <= 1, self.drivers
            self.station.close()
            self.window.deleteLater()
        rig = make_rig(size=SIZE, date=date)
        rig = replace(rig, sticks=lambda: [self.stick])
        rig.camera._phantom, self.drivers = lambda _: phantom(self.grade), drivers_of(rig.ring)
        with mock.patch("colpo.device.station.device.Worker", Paced):
            station = StationUnderTest(
                rig, self.data, None, self.lean, load=self.load, threaded=True
            )
        self.station = signed_in(station)
        station.send(ConfirmDate(date.date()))
        self.window = Window(station, (800, 480))
        self.window.show()

    def load(self):
        return load_bundle(self.broken_bundle) if self.bundle_is_damaged else self.lean

    def race(self, mend):
        """From now until it is mended, a tick with a job running may bring any command."""
        station, rng, tick = self.station, self.meddling, self.station.tick
        commands = [
            *(Do.TOUCH, Do.ZOOM, Do.MEASURE, Do.SELF_TEST, Do.CALIBRATE, Do.AGREE),
            *(SwitchLight(Light.GREEN), PlaceOpening(0.4, 0.6), Begin("other"), Find("0")),
            *(Act(Step.ACID, Move.CAPTURE), Answer(Step.CONSENT_CARE, True)),
            UseStick(StickJob.EXPORT, self.stick),
        ]

        def meddle():
            if station.view.state and station.view.working and rng.random() < 0.02:
                self.raced += 1
                with suppress(BadInput):
                    station.send(rng.choice(commands))
            tick()

        def finish():
            del station.tick
            Paced.racing = False
            station.tick()

        Paced.racing, station.tick = True, meddle
        mend.callback(finish)

    def strike(self, fault, mend):
        station, rig = self.station, self.station.rig

        def set_for_now(part, name, value):
            mend.callback(setattr, part, name, getattr(part, name))
            setattr(part, name, value)

        def stall(**_):
            rig.clock.sleep(2)
            raise HardwareError(Part.CAMERA, "no picture is coming.")

        if fault == "unplugged":
            set_for_now(rig.camera, "unplugged", True)
        elif fault == "stalled":
            set_for_now(rig.camera, "read", stall)
        elif fault == "dead LED":
            set_for_now(rig.ring, "dead", {self.rng.choice([Light.WHITE, Light.GREEN])})
        elif fault == "out of focus":
            set_for_now(rig.camera, "blur", 0.02)
        elif fault == "damaged bundle":
            set_for_now(self, "bundle_is_damaged", True)
            station.send(Do.SELF_TEST)
            station.tick()
            mend.callback(station.device.health.clear, Part.BUNDLE)
        elif fault == "stuck button":
            self.window.press(Press(1, rig.clock.monotonic()))
            for _ in range(200):
                rig.clock.sleep(0.01)
                self.window.press(Press(0, rig.clock.monotonic()))
        elif fault == "full disk":
            limits = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
            mend.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        elif fault == "damaged picture":
            for path in list(exam_folder(self.data, station.exam.id).glob("*.jpg"))[:1]:
                path.write_bytes(path.read_bytes()[:999])
                self.damaged.add(str(path))
        elif fault == "clock jump":
            rig.clock.date += timedelta(days=self.rng.randint(-400, 400))
        elif fault == "power cut":
            raise PowerCut

    def exam(self, number, fault):
        """A diseased cervix must never be low. Nor may a healthy one that could not be seen."""
        station, whole = self.station, number % 25 == 0
        racing = number % 5 == 3
        blinded = fault in BLINDING and self.rng.random() < 0.5
        self.grade = Grade.NORMAL if blinded else Grade.CIN3
        station.rig.camera._scene.cache_clear()
        station.device.bundle = self.whole if whole else self.lean
        station.device.settings = Settings() if whole else Settings(protocol=BRIEF)
        steps = [Step.APPLY_ACID, Step.ACID, Step.ADEQUACY, Step.RESULT, Step.SUMMARY]
        pending = {steps[0] if blinded else self.rng.choice(steps): fault}

        def watch():
            self.strike(pending.pop(station.view.state.exam.step, None), mend)
            if whole:
                self.window.tick()
                application().processEvents()
                application().sendPostedEvents(None, 52)  # the pages that were left

        try:
            with ExitStack() as mend:
                if racing:
                    self.race(mend)
                exam = station.play(str(number), watch=watch, filming=whole)
        except PowerCut:
            before = station.view.state.exam
            self.switch_on(station.device.calendar.now())
            assert self.station.exam == before
            return self.exam(number, None)
        for _ in range(3):
            station.rig.clock.sleep(2.1)
            station.tick()
        assert station.view.just_saved
        assert station.rig.ring.light is Light.OFF
        assert exam.verdict[0] is not Outcome.LOW, (number, fault, self.grade, exam)
        assert (
            fault
            or racing
            or (exam.verdict[0] is Outcome.HIGH and not station.device.health.faults)
        ), (
            number,
            exam,
        )
        return station.records.exam(exam.id)


def footprint():
    """Without Qt's pool for scaling pictures, whose threads end after 30 idle seconds."""
    gc.collect()
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    files = len(list(Path("/proc/self/fd").iterdir()))
    names = [task.read_text().strip() for task in Path("/proc/self/task").glob("*/comm")]
    threads = len(names) - names.count("Thread (pooled)")
    return int(status["VmRSS"].split()[0]) // 1024, threads, files


def main(exams, folder):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    logging.disable()
    application()
    clinic, faults, saved, marks = Clinic(folder), Counter(), {}, []
    for number in range(exams):
        fault = clinic.rng.choice(FAULTS) if clinic.rng.random() < 0.3 else None
        exam = clinic.exam(number, fault)
        saved[exam.id] = hash(msgspec.json.encode(exam))
        faults[fault] += 1
        if number in (exams // 20, exams // 2):
            with (clinic.data / "records.sqlite").open("r+b") as database:
                database.write(bytes(4096))
            clinic.switch_on(clinic.station.device.calendar.now())
            faults["damaged database"] += 1
        if (number + 1) % (exams // 5) == 0:
            marks.append(footprint())
            print(
                "{} exams: {} MB, {} threads, {} files".format(number + 1, *marks[-1]),
                flush=True,
            )
    kept = {e.id: hash(msgspec.json.encode(e)) for *_, e in clinic.station.records.all_exams()}
    assert saved.items() <= kept.items()
    assert {problem.split(": ")[0] for problem in verify(clinic.data)} == clinic.damaged
    assert marks[-1][0] <= 1.1 * marks[1][0]
    assert marks[-1][1:] == marks[1][1:]
    assert clinic.raced
    assert len(clinic.drivers) == 1
    faults["command during a job"] = clinic.raced
    print("Clean, through", ", ".join(f"{n} × {name}" for name, n in faults.items() if name))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, trespasses() as found:
        main(int(sys.argv[1]) if sys.argv[1:] else 5000, Path(scratch))
    assert not found, found

"""The running device: live view during analysis, and records as they grow."""

import os
import random
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks import full_size
from benchmarks.measuring import Result, race
from benchmarks.pipeline import Presses
from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.demo import simulated_rig
from colpo.device.app.settings import Settings
from colpo.device.clinic.events import Answer
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Decision, Impression
from colpo.device.records.store import Records, Revision
from colpo.device.station.commands import Begin
from colpo.hw.clock import Clock
from support.clinic import MORNING, StationUnderTest, make_station, signed_in


def run():
    with tempfile.TemporaryDirectory() as scratch:
        yield live_view(Path(scratch, "live"))
        yield from growing(Path(scratch))


def live_view(data, seconds=6):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from colpo.device.screen.event_loop import application
    from colpo.device.screen.window import Window

    app, bundle = application(), load_bundle(full_size.write(data / "bundle"))
    press, failures = partial(Presses(data), bundle), []
    data = data / "station"
    brief = Settings(protocol=Protocol(ask=()))
    station = StationUnderTest(simulated_rig(Clock()), data, brief, bundle, threaded=True)
    with closing(signed_in(station)):
        station.send(Begin("1"))
        for consent in list(Step)[:3]:
            station.send(Answer(consent, True))
        window = Window(station, (1280, 720))
        window.show()
        shown, analyses, last, end = [], [], None, time.perf_counter() + seconds
        while time.perf_counter() < end:
            if not station.device.model_worker.busy:
                station.device.model_worker.submit(press, analyses.append, failures.append)
            window.tick()
            app.processEvents()
            if station.view.live.picture is not last:
                last = station.view.live.picture
                shown.append(time.perf_counter())
            time.sleep(0.012)
        window.close()
    assert analyses and not failures, failures
    rate = (len(shown) - 1) / (shown[-1] - shown[0])
    detail = f"a 30 fps camera at 1280×720, through {len(analyses)} default presses"
    return Result("live view during analysis", rate, " fps", detail, at_least=25)


def growing(folder, due=300):
    """Each woman has two exams. As many need treatment in the small register as in the large."""
    with closing(make_station(folder / "one")) as station:
        exam = station.play()
    clear, untreated = (
        replace(exam.answers, impression=impression, decision=Decision.RESCREEN)
        for impression in (Impression.NEGATIVE, Impression.POSITIVE)
    )
    stores, planning, today = [], [], exam.started.date()
    for count in (10_000, 100_000):
        records, women = Records(folder / str(count), simulated=True, create=True), count // 2
        ill = set(random.Random(0).sample(range(women, count), due))
        with records.database:
            for number in range(count):
                visit = replace(
                    exam,
                    id=f"{number:032x}",
                    patient=str(number % women),
                    started=exam.started - timedelta((count - number) // (count // 300)),
                    answers=untreated if number in ill else clear,
                )
                records.append(Revision(number + 1, MORNING, "AB", "summary", visit))
        start = time.perf_counter()
        records.govern(Intervals(), exam.site, False)
        planning.append(time.perf_counter() - start)
        records.close()
        stores.append(records.folder)

    def worklist(data):
        with closing(Records(data, simulated=True)) as records:
            assert len(records.worklist(today)) == sum(records.count_listed(today).values()) == due

    few, many = race([partial(worklist, data) for data in stores], [()] * 20)
    detail = f"{many:.2f} ms, {few:.2f} ms, {due} due; "
    detail += "making all plans takes {1:.1f} s, {0:.1f} s".format(*planning)
    yield Result(
        "opening the worklist, 100,000 exams to 10,000", many / few, "×", detail, at_most=2
    )
    with ExitStack() as opened:
        stores = [opened.enter_context(closing(Records(data, simulated=True))) for data in stores]
        patients = [(exam.site, str(number)) for number in range(0, 5000, 10)]
        few, many = race([records.history for records in stores], patients)
    detail = f"{many:.3f} ms, {few:.3f} ms"
    yield Result("opening a patient, 100,000 exams to 10,000", many / few, "×", detail, at_most=2)

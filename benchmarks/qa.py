"""Exports and reports as they grow."""

import tempfile
import time
from contextlib import closing, redirect_stdout
from datetime import timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.measuring import Result, peak_megabytes
from colpo.device import script
from colpo.device.analysis.outcome import Outcome
from colpo.device.qa import facts, indicators, keys, layout
from colpo.device.qa.parcel import Packing
from colpo.device.records.photos import exam_folder
from colpo.device.settings import Quality
from support.clinic import make_station
from support.programme import NOW, colpo, made_up, store


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        programme = keys.make_keys(folder / "keys")
        few, many = (export_memory(folder, programme, exams) for exams in (50, 500))
        detail = f"{many:.0f} MB, {few:.0f} MB"
        yield Result("export memory, 3,500 pictures to 350", many / few, "×", detail, at_most=1.1)
        write_sticks(folder, programme)
        few, many = (report_seconds(folder, sticks) for sticks in (1, 10))
        detail = f"{many:.1f} s, {few:.1f} s, with the key"
        yield Result("report, 1,000,000 exams to 100,000", many / few, "×", detail, at_most=12)


def export_memory(folder, programme, count):
    data, stick = folder / f"data-{count}", folder / f"stick-of-{count}"
    with closing(make_station(data, size=(800, 600))) as station:
        exam = script.play(station)
    copies = [replace(exam, id=f"{number:032x}") for number in range(1, count)]
    for copy in copies:
        exam_folder(data, copy.id).parent.mkdir(exist_ok=True)
        exam_folder(data, copy.id).symlink_to(exam_folder(data, exam.id))
    store(data, copies)
    keys.enrol(data, programme)
    stick.mkdir()
    return peak_megabytes("device", "qa", "export", stick, "--data", data)


def write_sticks(folder, programme):
    """Ten sticks of 100 devices of 1,000 exams. The devices share their totals' figures."""
    days = [(NOW - timedelta(days=400 - n // 3)).date().isoformat() for n in range(1000)]
    exams = [made_up("@@@@" + str(n), day, n % 9 == 0, Outcome.LOW) for n, day in enumerate(days)]
    exams = [replace(exam, id=f"aaaaaaaa{n:024x}") for n, exam in enumerate(exams)]
    slim = [facts.facts(n, n + 1, exam) for n, exam in enumerate(exams)]
    facts.assign_months(slim, NOW.date())
    rows = msgspec.json.encode([layout.Row(n, n + 1, exam) for n, exam in enumerate(exams)])
    figures = {"cells": indicators.tally(slim), "drift": indicators.drift(slim), "health": []}
    for number in range(1000):
        (stick := folder / f"stick-{number // 100}").mkdir(exist_ok=True)
        name, tag = f"device-{number:08x}", f"{number:08x}".encode()
        head = {"device": name, "revision": 1000, "exported": NOW, "exams": 1000, "encrypted": True}
        totals = indicators.Totals(**head, exams_left=9, quality=Quality(), **figures)
        own = rows.replace(b"aaaaaaaa", tag).replace(b"@@@@", tag).replace(b"Hill", tag)
        for place, file, data in (
            (name, layout.TOTALS, msgspec.json.encode(totals)),
            (f"{name}/batch-00001000-0000", layout.ROWS, programme.encrypt(own)),
        ):
            packing = Packing(stick / layout.EXPORTS / place, stick)
            packing.add(file, data)
            packing.seal()


def report_seconds(folder, count):
    sticks = [str(folder / f"stick-{number}") for number in range(count)]
    options = ["--key", str(folder / "keys" / keys.SECRET), "--out", str(folder / "report.html")]
    start = time.process_time()
    with redirect_stdout(None):
        colpo("qa", "report", *sticks, *options)
    return time.process_time() - start

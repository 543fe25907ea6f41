"""Exports and reports as they grow."""

import tempfile
import time
from contextlib import closing, redirect_stdout
from datetime import timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.measuring import Result, peak_megabytes
from colpo.device.analysis.outcome import Outcome
from colpo.device.clinic.entries import Treatment
from colpo.device.clinic.terms import Status
from colpo.device.files.hashed_folder import FolderWriter
from colpo.device.records.photos import exam_folder
from colpo.device.usb import digest, keys, layout, totals
from colpo.device.usb.register import Entered, Entries
from colpo.device.usb.settings import Quality
from colpo.device.usb.signatures import Purpose, seal
from support.clinic import make_station
from support.histories import entry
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
        exam = station.play()
    copies = [replace(exam, id=f"{number:032x}") for number in range(1, count)]
    for copy in copies:
        exam_folder(data, copy.id).parent.mkdir(exist_ok=True)
        exam_folder(data, copy.id).symlink_to(exam_folder(data, exam.id))
    store(data, copies)
    keys.enrol(data, programme)
    stick.mkdir()
    return peak_megabytes("device.app", "qa", "export", stick, "--data", data)


def write_sticks(folder, programme):
    """Ten sticks of 100 devices of 1,000 exams."""
    days = [(NOW - timedelta(days=400 - n // 3)).date().isoformat() for n in range(1000)]
    exams = [made_up(str(n), day, n % 9 == 0, Outcome.LOW) for n, day in enumerate(days)]
    for number in range(1000):
        (stick := folder / f"stick-{number // 100}").mkdir(exist_ok=True)
        name = f"device-{number:08x}"
        own = [replace(e, id=f"{number:08x}{n:024x}", site=name) for n, e in enumerate(exams)]
        rows = [layout.Row(n, n + 1, exam) for n, exam in enumerate(own)]
        slim = [digest.digest(row.number, row.revision, row.exam) for row in rows]
        head = {"device": name, "exported": NOW, "encrypted": True, "exams_left": 9, "health": []}
        clear = totals.Totals(**head, quality=Quality(), begun=totals.begun(slim, NOW.date()))
        writer = FolderWriter(stick / layout.EXPORTS / name, stick)
        writer.add(layout.TOTALS, msgspec.json.encode(clear))
        writer.add(layout.DIGESTS, programme.encrypt(msgspec.json.encode(slim)))
        writer.add(layout.ENTRIES, programme.encrypt(msgspec.json.encode(treatments(own))))
        (data := folder / name).mkdir()
        seal(writer, data, name, Purpose.EXPORT)
        writer = FolderWriter(writer.folder / "batch-00001000-0000", stick)
        writer.add(layout.ROWS, programme.encrypt(msgspec.json.encode(rows)))
        seal(writer, data, name, Purpose.BATCH)


def treatments(exams):
    """Of half the women who were positive."""
    shared = []
    for place, exam in list(enumerate(exams))[::18]:
        hers = {"site": exam.site, "day": exam.started.date(), "status": Status.DONE}
        shared.append(Entered(place + 1, place, 1, entry(Treatment, exam.patient, **hers)))
    return Entries(shared=shared)


def report_seconds(folder, count):
    sticks = [str(folder / f"stick-{number}") for number in range(count)]
    options = ["--key", str(folder / "keys" / keys.SECRET), "--out", str(folder / "report.html")]
    start = time.process_time()
    with redirect_stdout(None):
        colpo("qa", "report", *sticks, *options)
    return time.process_time() - start

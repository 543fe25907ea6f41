"""From the device to a stick: totals in the clear; rows and pictures only encrypted (rule 7)."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from colpo.device.errors import BadInput
from colpo.device.exam.record import Exam
from colpo.device.exam.terms import Abandonment, Answers
from colpo.device.qa import facts, indicators, keys, report
from colpo.device.qa.indicators import Totals
from colpo.device.qa.layout import AUDIT, BATCH, ROWS, TOTALS, Row, device_folder, picture_name
from colpo.device.qa.parcel import HASHES, Packing
from colpo.device.qa.spreadsheets import spreadsheets
from colpo.device.records.durable import read_json, write_file
from colpo.device.records.photos import exams_left, photo_bytes
from colpo.device.records.store import EXPORTED, Records
from colpo.device.settings import Quality

_BATCH = 25  # exams; a full or pulled stick loses no more work than this

Progress = Callable[[int, int], object]
"""Called with how many are done, of how many."""


class _Mark(msgspec.Struct, frozen=True):
    """How far exports have been read back from a stick."""

    encrypt_to: str = ""
    revision: int = 0


@dataclass(frozen=True)
class Exported:
    exams: int  # encrypted on this stick
    encrypted: bool
    damaged_pictures: int


def export(
    data: Path,
    stick: Path,
    quality: Quality,
    now: datetime,
    *,
    everything: bool = False,
    progress: Progress = lambda done, total: None,
) -> Exported:
    """Only what is new since the last export, unless `everything` is asked for."""
    with closing(Records(data)) as records:
        folder, programme = device_folder(stick, data), keys.enrolled(data)
        _write_totals(
            Packing(folder, stick), _totals(records, folder.name, quality, now, programme)
        )
        if not programme:
            return Exported(0, False, 0)
        for leftover in folder.iterdir():
            if BATCH.fullmatch(leftover.name) and not (leftover / HASHES).exists():
                shutil.rmtree(leftover)
        mark = read_json(data / EXPORTED, _Mark, _Mark())
        since = mark.revision if mark.encrypt_to == programme.encrypt_to and not everything else 0
        total, done, damaged = records.count_closed_since(since), 0, 0
        while batch := records.closed_since(since, _BATCH):
            packing = Packing(folder / f"batch-{batch[-1][1]:08}-{secrets.token_hex(2)}", stick)
            rows = [Row(number, revision, _consented(exam)) for number, revision, exam in batch]
            for row in rows:
                damaged += _pack_pictures(packing, data, row.exam, programme)
                progress(done := done + 1, total)
            audit = [entry for row in rows for entry in _audit(records, row.exam)]
            packing.add(ROWS, programme.encrypt(msgspec.json.encode(rows)))
            packing.add(AUDIT, programme.encrypt(msgspec.json.encode(audit)))
            packing.seal()
            since = rows[-1].revision
            with suppress(OSError):  # a full device must still export; it will merely repeat itself
                write_file(data / EXPORTED, msgspec.json.encode(_Mark(programme.encrypt_to, since)))
    return Exported(done, True, damaged)


def _totals(
    records: Records, device: str, quality: Quality, now: datetime, programme: keys.Programme | None
) -> Totals:
    exams = [facts.facts(*row) for row in records.all_exams() if row[2].closed]
    facts.assign_months(exams, now.date())
    return Totals(
        device=device,
        revision=max((exam.revision for exam in exams), default=0),
        exported=now,
        exams=len(exams),
        encrypted=bool(programme),
        exams_left=exams_left(records.folder),
        quality=quality,
        cells=indicators.tally(exams),
        drift=indicators.drift(exams),
        health=records.health(),
    )


def _write_totals(packing: Packing, totals: Totals) -> None:
    page = report.render(report.Sources([totals]))
    files = spreadsheets(totals) | {
        TOTALS: msgspec.json.encode(totals),
        "report.html": page.encode(),
    }
    for name, content in files.items():
        packing.add(name, content)
    packing.seal()


def _consented(exam: Exam) -> Exam:
    """With no consent to care, only the fact of a visit leaves the device."""
    if exam.answers.consent_care and exam.abandoned is not Abandonment.NO_CONSENT:
        return exam
    return replace(exam, patient="", answers=Answers(consent_care=False), shots=())


def _pack_pictures(packing: Packing, data: Path, exam: Exam, programme: keys.Programme) -> int:
    """Returns how many are damaged on the device. They must not hold up the rest."""
    damaged = 0
    if exam.answers.consent_review or exam.answers.consent_training:
        for photo in (photo for shot in exam.shots for photo in shot.photos):
            try:
                encoded = photo_bytes(data, exam.id, photo)
            except BadInput:
                damaged += 1
            else:
                packing.add(picture_name(photo), programme.encrypt(encoded))
    return damaged


def _audit(records: Records, exam: Exam) -> list[dict[str, object]]:
    """Who did what and when, with each answer that it changed."""
    entries, before = [], dict[str, object]()
    for revision in records.revisions(exam.id) if exam.patient else ():
        after = msgspec.to_builtins(revision.exam.answers)
        changed = sorted(key for key in before.keys() | after if before.get(key) != after.get(key))
        entries.append(
            {
                "exam": exam.id,
                "revision": revision.number,
                "at": revision.at,
                "operator": revision.operator,
                "change": revision.change,
                "answers": {
                    key: {"from": before.get(key), "to": after.get(key)} for key in changed
                },
            }
        )
        before = after
    return entries

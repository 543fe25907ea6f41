"""Saving an exam in the vault and outside it, on one ext4 image. It needs root."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks.measuring import Result, real_pictures
from colpo.device.records.conversion import convert
from colpo.device.records.folders import private
from colpo.device.records.photos import Still, save_photo
from colpo.device.records.recovery import open_records
from colpo.device.records.recovery_code import Code
from colpo.hw import fscrypt
from colpo.hw.parts import STANDARD_SIZE, Exposure, Frame, Light
from support.cards import Card, why_not
from support.programme import made_up

_PICTURES, _REVISIONS, _EXAMS = 8, 32, 15


def run():
    if reason := why_not():
        raise SystemExit(f"The vault's benchmark {reason}.")
    frames = (Frame(rgb, 0, Exposure(9000, 1)) for rgb in real_pictures(*STANDARD_SIZE, _PICTURES))
    stills = [Still.of(frame).encoded() for frame in frames]
    with tempfile.TemporaryDirectory() as folder, closing(Card(Path(folder), 1024)) as card:
        convert(card.data, Code.draw())
        cipher = fscrypt.policy_of(private(card.data)).cipher.name
        with (
            closing(open_records(card.data, simulated=False)) as encrypted,
            closing(open_records(card.root / "plain", simulated=False)) as plain,
        ):
            turns = [
                {side: _save(side, stills) for side in (encrypted, plain)[:: (-1) ** turn]}
                for turn in range(_EXAMS)
            ]
    ratio = statistics.median(turn[encrypted] / turn[plain] for turn in turns)
    ours, theirs = (statistics.median(turn[side] for turn in turns) for side in (encrypted, plain))
    megabytes = sum(len(still.jpeg) for still in stills) / 1e6
    detail = f"{1000 * ours:.0f} ms, {1000 * theirs:.0f} ms; {megabytes:.1f} MB, {cipher}"
    yield Result("an exam's saving, encrypted against not", ratio, "×", detail, at_most=1.2)


def _save(records, stills):
    """The pictures are already encoded: that would cost both sides the same."""
    exam, began_s = made_up("001", "2026-03-02"), time.perf_counter()
    for step in range(_REVISIONS):
        if step < len(stills):
            photo = save_photo(records.folder, exam.id, stills[step], Light.WHITE, 70)
            exam = replace(exam, shots=(*exam.shots, replace(exam.shots[0], photos=(photo,))))
        records.save(exam, exam.started, "AB", f"step {step}")
    return time.perf_counter() - began_s

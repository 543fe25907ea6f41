"""Saving an exam in the vault and outside it, on one ext4 image. It needs root."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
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
    ours, theirs = (np.median([turn[side] for turn in turns], 0) for side in (encrypted, plain))
    megabytes = sum(len(still.jpeg) for still in stills) / 1e6
    for clock, our_s, their_s in zip(("time", "processor time"), ours, theirs, strict=True):
        detail = f"{1000 * our_s:.0f} ms, {1000 * their_s:.0f} ms; {megabytes:.1f} MB, {cipher}"
        work = f"an exam's saving, encrypted against not: {clock}"
        yield Result(work, our_s / their_s, "×", detail, at_most=1.2)


def _save(records, stills):
    """The pictures are already encoded: that would cost both sides the same."""
    exam, began_s = made_up("001", "2026-03-02"), _clocks()
    for step in range(_REVISIONS):
        if step < len(stills):
            photo = save_photo(records.folder, exam.id, stills[step], Light.WHITE, 70)
            exam = replace(exam, shots=(*exam.shots, replace(exam.shots[0], photos=(photo,))))
        records.save(exam, exam.started, "AB", f"step {step}")
    return _clocks() - began_s


def _clocks():
    """A slow disk would hide the cipher's cost, so the processor's time is given too."""
    return np.array([time.perf_counter(), time.process_time()])

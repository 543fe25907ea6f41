"""Checking and training, at ten times the pictures."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import Result, peak_megabytes, race
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.export.checking import check
from support.shared import photographs
from support.workbench import manifest_of, tiny


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = Path(scratch), []
        for number, path in enumerate(photographs("train")):
            for turns in (0, 1):
                write_picture(
                    white := folder / f"{number}-{turns}.jpg", np.rot90(read_picture(path), turns)
                )
                rows.append(
                    {"patient": white.stem, "histology": ("normal", "CIN3")[turns], "white": white}
                )
        few, many = (manifest_of(folder, rows[:count], f"{count}.csv") for count in (160, 1600))
        (short,), (long,) = (race([check], [(manifest,)], repeats=2) for manifest in (few, many))
        yield Result(
            "check, 1,600 pictures to 160",
            long / short,
            "×",
            f"{long:.0f} ms, {short:.0f} ms",
            at_most=12,
        )
        options = tiny(folder, preprocessing={"crop_size": 256}, classifier={"epochs": 1})
        small, large = (
            peak_megabytes("export", "train", m, "--out", folder / m.stem, *options)
            for m in (few, many)
        )
        detail = f"{large:.0f} MB, {small:.0f} MB"
        yield Result(
            "training's memory, 1,600 pictures to 160", large / small, "×", detail, at_most=1.15
        )

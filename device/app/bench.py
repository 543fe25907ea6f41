"""`colpo bench`: how long each stage takes on this board, with the bundle that it would use."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.measuring import Stopwatch
from colpo.device.analysis.pictures import encode_jpeg
from colpo.device.analysis.preprocessing import Pair
from colpo.device.app.settings import CameraSettings
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import resample

_RUNS = 5


def bench(folder: Path, camera: CameraSettings) -> Iterator[str]:
    """Lines of a table: the median milliseconds of each stage, at each number of threads."""
    phantom = Phantom(0, Grade.CIN3)
    views = [(Light.WHITE, reagent) for reagent in Reagent] + [(Light.GREEN, Reagent.ACID)]
    before, white, iodine, green = (
        resample(phantom.scene(*view, 90), camera.width, camera.height) for view in views
    )
    counts, columns = range(1, min(os.cpu_count() or 1, 4) + 1), []
    for threads in counts:
        bundle, runs = load_bundle(folder, threads), []
        for _ in range(1 + _RUNS):  # the first loads the kernels
            with (timed := Stopwatch())("saving a picture"):
                encode_jpeg(white)
            found = analyse(Pair(white, green), bundle, None, Context(before, iodine))
            runs.append({**found.timings_ms, **timed.ms})
        columns.append(
            {stage: statistics.median(run[stage] for run in runs[1:]) for stage in runs[-1]}
        )
    yield f"Milliseconds for a phantom at {camera.width}×{camera.height}, with {bundle.identity}"
    yield f"{'threads':<18}" + "".join(f"{threads:>8}" for threads in counts)
    for stage in columns[0]:
        yield f"{stage:<18}" + "".join(f"{column[stage]:8.1f}" for column in columns)

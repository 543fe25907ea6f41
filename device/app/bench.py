"""`colpo bench`: how long each stage takes on this board, with the bundle that it would use."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.bundle import Bundle, load_bundle
from colpo.device.analysis.measuring import Stopwatch
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.pictures import encode_jpeg
from colpo.device.analysis.preprocessing import Pair
from colpo.device.app.settings import CameraSettings
from colpo.device.errors import BadInput
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import resample

_RUNS = 5


class Bench:
    """A phantom's pictures, at the camera's size."""

    def __init__(self, camera: CameraSettings) -> None:
        phantom = Phantom(0, Grade.CIN3)
        views = [(Light.WHITE, reagent) for reagent in Reagent] + [(Light.GREEN, Reagent.ACID)]
        before, white, iodine, green = (
            resample(phantom.scene(*view, 90), camera.width, camera.height) for view in views
        )
        self._pair, self._context = Pair(white, green), Context(before, iodine)

    def time(self, bundle: Bundle, runs: int = _RUNS) -> dict[str, float]:
        """The median milliseconds of each stage."""
        _, *timed = (self._run(bundle) for _ in range(1 + runs))  # the first loads the kernels
        return {stage: statistics.median(run[stage] for run in timed) for stage in timed[0]}

    def _run(self, bundle: Bundle) -> dict[str, float]:
        with (timed := Stopwatch())("saving a picture"):
            encode_jpeg(self._pair.white)
        found = analyse(self._pair, bundle, None, self._context)
        if Reason.FAILED in found.reasons:
            raise BadInput(f"bundle {bundle.identity} loads, but its analysis of a phantom failed.")
        return {**found.timings_ms, **timed.ms}


def bench(folder: Path, camera: CameraSettings) -> Iterator[str]:
    """Lines of a table: the median milliseconds of each stage, at each number of threads."""
    counts, columns, phantom = range(1, min(os.cpu_count() or 1, 4) + 1), [], Bench(camera)
    for threads in counts:
        columns.append(phantom.time(bundle := load_bundle(folder, threads)))
    yield f"Milliseconds for a phantom at {camera.width}×{camera.height}, with {bundle.identity}"
    yield f"{'threads':<18}" + "".join(f"{threads:>8}" for threads in counts)
    for stage in columns[0]:
        yield f"{stage:<18}" + "".join(f"{column[stage]:8.1f}" for column in columns)

"""Peak memory through a filmed exam at 5 MP, with built-in and with full-size networks."""

import tempfile
from pathlib import Path

from benchmarks import full_size
from benchmarks.measuring import Result, peak_of
from colpo.device.analysis.bundle import BUILT_IN
from colpo.device.station.kernel_cache import warm_kernels

# Numba imports SciPy wherever it finds it, and a device has none.
EXAM = "import sys; sys.modules['scipy'] = None; from benchmarks.large_exam import main; main()"


def run():
    warm_kernels()  # as the installer does; compiling them would take 100 MB more
    with tempfile.TemporaryDirectory() as scratch:
        bundles = {"built-in": BUILT_IN, "full-size": full_size.write(Path(scratch, "bundle"))}
        for networks, bundle in bundles.items():
            data = Path(scratch, networks)
            megabytes = peak_of(EXAM, data, bundle, MALLOC_ARENA_MAX="2")  # as the service has it
            work = f"peak memory through a filmed exam at 5 MP, {networks}"
            yield Result(work, megabytes, " MB", "", at_most=400)

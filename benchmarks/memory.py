"""Peak memory through an exam at 5 MP, with full-size networks."""

import tempfile
from pathlib import Path

from benchmarks import full_size
from benchmarks.measuring import Result, peak_of

# Numba imports SciPy wherever it finds it, and a device has none.
EXAM = "import sys; sys.modules['scipy'] = None; from benchmarks.large_exam import main; main()"


def run():
    with tempfile.TemporaryDirectory() as scratch:
        full_size.write(Path(scratch, "bundle"))
        megabytes = peak_of(EXAM, scratch, MALLOC_ARENA_MAX="2")  # as the service has it
    yield Result("peak memory through an exam at 5 MP", megabytes, " MB", "", at_most=400)

"""Run the benchmarks: `python -m benchmarks [NAME...]`."""

import argparse
import importlib
import os
import sys
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # read as the libraries load
    os.environ[variable] = "1"
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

USUAL = ("kernels", "glare", "pipeline", "film", "device", "memory", "start")
NAMES = (
    *USUAL,
    "qa",
    "office",
    "workbench",
    "radiomics",
    "mucosa",
    "gate",
    "deep",
    "hard",
    "marks",
    "unlabelled",
    "arms",
    "vault",
)

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
names = parser.parse_args().names or USUAL
if unknown := set(names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

importlib.import_module("cv2").setNumThreads(1)
print(importlib.import_module("benchmarks.measuring").heading())
missed = 0
for name in names:
    for result in importlib.import_module(f"benchmarks.{name}").run():
        print(result, flush=True)
        missed += not result.met
sys.exit(bool(missed))

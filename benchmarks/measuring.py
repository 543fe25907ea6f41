"""Timing, reporting, and the real photographs that are timed."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass

import cv2

from colpo.device.analysis.pictures import read_picture
from support.shared import photographs


@dataclass(frozen=True)
class Result:
    work: str
    figure: float
    unit: str
    detail: str
    at_least: float = 0
    at_most: float = float("inf")

    @property
    def met(self):
        return self.at_least <= self.figure <= self.at_most

    def __str__(self):
        goal = f">= {self.at_least:g}" if self.at_least else f"<= {self.at_most:g}"
        verdict = "met" if self.met else "MISSED"
        figure = f"{self.figure:.{2 if self.unit else 4}f}{self.unit}"
        return f"{self.work:<58}{figure:>11}  {goal:<7}{verdict:<7}{self.detail}"


def race(contenders, cases, repeats=3):
    """Mean milliseconds per case for each contender. They take turns; the best repeat counts."""
    totals = [0.0] * len(contenders)
    for case in cases:
        for index, contender in enumerate(contenders):
            totals[index] += min(_seconds(contender, case) for _ in range(repeats))
    return [1000 * total / len(cases) for total in totals]


def speed_up(work, ours, peer, cases, at_least, repeats=3):
    ours_ms, peer_ms = race([ours, peer], cases, repeats)
    return Result(work, peer_ms / ours_ms, "×", f"{ours_ms:.2f} ms, {peer_ms:.2f} ms", at_least)


def peak_megabytes(program, *arguments):
    """Of `colpo` (device) or `colpo-export` (export), in a process of its own."""
    return peak_of(f"from colpo.{program}.cli import main; assert not main()", *arguments)


def peak_of(code, *arguments):
    code += "; print(open('/proc/self/status').read())"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    status = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return int(re.search(r"VmHWM:\s*(\d+)", status.stdout)[1]) / 1024


def real_pictures(width, height, count):
    paths = photographs()[:count]
    if not paths:
        raise SystemExit("The benchmarks need the photographs in ../shared/data/mucosa.")
    size = (width, height)
    return [cv2.resize(read_picture(path), size, interpolation=cv2.INTER_CUBIC) for path in paths]


def _seconds(function, case):
    start = time.perf_counter()
    function(*case)
    return time.perf_counter() - start

"""Timing, reporting, and the real photographs that are timed."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass

import cv2
import numpy as np

from colpo.device.analysis.pictures import read_picture
from support.shared import photographs

_INSTRUCTIONS = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")


@dataclass(frozen=True)
class Result:
    work: str
    figure: float
    unit: str
    detail: str
    at_least: float = 0
    at_most: float = float("inf")
    papers: float | None = None  # how many times as fast as the papers' stack
    papers_at_least: float = 0

    @property
    def met(self):
        ahead = self.papers is None or self.papers >= self.papers_at_least
        return ahead and self.at_least <= self.figure <= self.at_most

    def __str__(self):
        goal = f">= {self.at_least:g}" if self.at_least else f"<= {self.at_most:g}"
        figure = f"{self.figure:.{2 if self.unit else 4}f}{self.unit}"
        papers = "" if self.papers is None else f"{self.papers:.1f}×"
        papers += f" >= {self.papers_at_least:g}" if self.papers_at_least else ""
        return _row(self.work, figure, goal, papers, "met" if self.met else "MISSED", self.detail)


def heading():
    """int8 gains most where the processor has instructions for it, so they are named."""
    described = subprocess.getoutput("LC_ALL=C lscpu")
    facts = dict(re.findall(r"^\s*([^:\n]+):\s*(.*)$", described, re.MULTILINE))
    flags = [flag for flag in _INSTRUCTIONS if flag in facts.get("Flags", "").split()]
    processor = f"{facts.get('Model name', 'Unknown processor')}, {os.cpu_count()} threads"
    columns = _row("work", "figure", "goal", "papers' stack", "", "ours, theirs")
    return f"{processor}, with {', '.join(flags) or 'nothing for int8'}\n{columns}"


def _row(work, figure, goal, papers, verdict, detail):
    return f"{work:<58}{figure:>11}  {goal:<8}{papers:<15}{verdict:<7}{detail}"


def race(contenders, cases, repeats=3, clock=time.perf_counter):
    """Mean milliseconds per case for each contender. They take turns; the best repeat counts."""
    totals = np.zeros(len(contenders))
    for case in cases:
        turns = [[_seconds(each, case, clock) for each in contenders] for _ in range(repeats)]
        totals += np.min(turns, axis=0)
    return (1000 * totals / len(cases)).tolist()


def speed_up(work, ours, peer, cases, at_least, repeats=3):
    ours_ms, peer_ms = race([ours, peer], cases, repeats)
    return Result(work, peer_ms / ours_ms, "×", f"{ours_ms:.2f} ms, {peer_ms:.2f} ms", at_least)


def peak_megabytes(program, *arguments):
    """Of `colpo` (device) or `colpo-export` (export), in a process of its own."""
    return peak_of(f"from colpo.{program}.cli import main; assert not main()", *arguments)


def peak_of(code, *arguments, **variables):
    code += "; print(open('/proc/self/status').read())"
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    status = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert not status.returncode, status.stderr
    return int(re.search(r"VmHWM:\s*(\d+)", status.stdout)[1]) / 1024


def real_pictures(width, height, count):
    paths = photographs()[:count]
    if not paths:
        raise SystemExit("The benchmarks need the photographs in ../shared/data/mucosa.")
    size = (width, height)
    return [cv2.resize(read_picture(path), size, interpolation=cv2.INTER_CUBIC) for path in paths]


def _seconds(function, case, clock):
    start = clock()
    function(*case)
    return clock() - start

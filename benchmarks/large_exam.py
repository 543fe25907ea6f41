"""One whole exam at 5 MP on the real screen. It runs in a process of its own, to be measured."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cache, lru_cache
from multiprocessing import get_context
from pathlib import Path

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.demo import simulated_rig
from colpo.device.screen.event_loop import application
from colpo.device.screen.window import Window
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.parts import SimulatedClock
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import resample
from support.clinic import StationUnderTest, signed_in


def main():
    """The phantom is painted in another process: a device holds only its camera's frames."""
    with ProcessPoolExecutor(1, get_context("fork")) as painter:
        painter.submit(int).result()  # it forks now, before there are any threads
        _examine(lru_cache(2)(lambda *view: painter.submit(_scene, *view).result()))


@cache
def _phantom(patient):
    return Phantom([0, patient], Grade.CIN3)


def _scene(patient, *view):
    return _phantom(patient).scene(*view)


def _examine(scene):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    data, bundle = map(Path, sys.argv[1:])
    app, rig = application(), simulated_rig(SimulatedClock())
    small, rig.camera._scene = rig.camera.read, scene

    def read(*, preview=False):
        frame = small(preview=preview)
        return frame if preview else replace(frame, rgb=resample(frame.rgb, 2592, 1944))

    rig.camera.read = read
    with closing(signed_in(StationUnderTest(rig, data, bundle=load_bundle(bundle)))) as station:
        window = Window(station, (1280, 720))
        window.show()
        exam = station.play(watch=lambda: (window.tick(), app.processEvents()), filming=True)
        assert exam.study.curve and exam.film.whitened_share is not None, exam.film
        assert all(shot.result.raw_score is not None for shot in exam.shots[1:3])

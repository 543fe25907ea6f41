"""One whole exam at 5 MP on the real screen. It runs in a process of its own, to be measured."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.demo import simulated_rig
from colpo.device.screen.event_loop import application
from colpo.device.screen.window import Window
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.parts import SimulatedClock
from colpo.kernels import resample
from support.clinic import StationUnderTest, signed_in


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    folder, app, rig = (
        Path(sys.argv[1]),
        application(),
        simulated_rig(SimulatedClock(), grade=Grade.CIN3),
    )
    small = rig.camera.read

    def read(*, preview=False):
        frame = small(preview=preview)
        return frame if preview else replace(frame, rgb=resample(frame.rgb, 2592, 1944))

    rig.camera.read = read
    with closing(
        signed_in(StationUnderTest(rig, folder / "data", bundle=load_bundle(folder / "bundle")))
    ) as station:
        window = Window(station, (1280, 720))
        window.show()
        exam = station.play(watch=lambda: (window.tick(), app.processEvents()))
        assert exam.study.curve
        assert all(shot.result.raw_score is not None for shot in exam.shots[1:3])

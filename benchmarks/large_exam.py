"""One whole exam at 5 MP on the real screen. It runs in a process of its own, to be measured."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app import scripted_nurse
from colpo.device.app.demo import simulated_rig, simulated_station
from colpo.device.app.settings import Settings
from colpo.device.screen.event_loop import application
from colpo.device.screen.window import Window
from colpo.device.station.self_test import SelfTest
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.parts import SimulatedClock
from colpo.kernels import resample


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
        simulated_station(rig, folder / "data", Settings(), load_bundle(folder / "bundle"))
    ) as station:
        window = Window(SelfTest(station, load_bundle), (1280, 720))
        window.show()
        exam = scripted_nurse.play(station, watch=lambda: (window.tick(), app.processEvents()))
        assert exam.study.curve
        assert all(shot.result.raw_score is not None for shot in exam.shots[1:3])

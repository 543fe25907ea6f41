"""A camera whose 5 MP frames are made beforehand, so that a press is timed and the simulator not.

It uses nothing that the last release lacks, since that is timed with it too.
"""

from itertools import cycle

import cv2
import numpy as np

from colpo.hw.parts import Exposure, Frame, Light
from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedClock

SIZE = (2592, 1944)
EXAM = "0" * 32
_EXPOSURE = Exposure(8000, 1, 1.5, 1.5, 5)


def burst_of(scene, count, seed):
    """Each frame a little shifted, with a sensor's noise, which is what a JPEG costs most for."""
    cv2.setRNGSeed(seed)
    large, noise = cv2.resize(scene, SIZE), np.empty((SIZE[1], 3 * SIZE[0]), np.int8)
    return [
        cv2.add(np.roll(large, 3 * n, 1), cv2.randn(noise, 0, 2).reshape(large.shape), dtype=0)
        for n in range(count)
    ]


class RecordedCamera:
    """It is its own ring."""

    simulated = True

    def __init__(self, name, bursts):
        self.name, self._clock, self._light = name, SimulatedClock(), Light.OFF
        self._bursts = {light: cycle(burst) for light, burst in bursts.items()}
        self._preview = cv2.resize(bursts[Light.WHITE][0], (640, 480))
        self.rig = Rig(self, self, None, None, self._clock)

    def show(self, light):
        self._light = light

    def lock(self, exposure):
        return _EXPOSURE

    def read(self, *, preview=False):
        self._clock.sleep(0.1)
        rgb = self._preview if preview else next(self._bursts[self._light])
        return Frame(rgb, self._clock.monotonic(), _EXPOSURE)

"""What the simulated cameras share: a frame rate, a queue's lag, a rolling shutter, and a cable."""

from abc import ABC, abstractmethod

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.hw.clock import Clock
from colpo.hw.parts import Exposure, Frame, HardwareError, Light, Part, Reagent
from colpo.hw.sim.optics import Picture, relight
from colpo.hw.sim.parts import SimulatedRing
from colpo.hw.sim.sensor import NOMINAL, Sensor

_PERIOD_S = 1 / 30
_CARD = (122, 112, 106)  # a little off, for the calibration to put right
_READOUT_S = 0.02  # from the first row to the last
_MEMORY_FRAMES = 150  # what the sensor did before these no longer matters


class SimulatedCamera(ABC):
    name: str
    simulated = True

    def __init__(self, ring: SimulatedRing, clock: Clock, seed: int = 0) -> None:
        self.unplugged = False
        self._ring, self._clock = ring, clock
        self._rng = np.random.default_rng(seed)
        self._sensor = Sensor()
        self._due_s = 0.0
        self._patient, self._docked = 0, False
        self._reagent, self._acid_s = Reagent.SALINE, 0.0

    def next_patient(self) -> None:
        self._patient += 1
        self._reagent, self._docked = Reagent.SALINE, False

    def dock(self) -> None:
        self._docked = True

    def apply(self, reagent: Reagent) -> None:
        self._reagent, self._acid_s = reagent, self._clock.monotonic()

    def read(self, *, preview: bool = False) -> Frame:
        if self.unplugged:
            raise HardwareError(Part.CAMERA, "no picture is coming. Plug it in again.")
        last_s, self._due_s = self._due_s, max(self._due_s + _PERIOD_S, self._clock.monotonic())
        self._clock.sleep(self._due_s - self._clock.monotonic())
        # Like a real queue, it hands over what was exposed a frame or two ago.
        began_s = self._due_s - _PERIOD_S * int(self._rng.integers(1, 3))
        sensor, passed = self._sensor, round((self._due_s - last_s) / _PERIOD_S)
        for ago in reversed(range(min(passed, _MEMORY_FRAMES))):  # it runs on while nobody reads
            light = self._ring.shining_at(began_s - ago * _PERIOD_S)
            sensor.advance(light, self._ring.strength.get(light, 1))
        first, last = (self._ring.shining_at(began_s + late_s) for late_s in (0, _READOUT_S))
        rgb = self._expose(first, began_s, preview)
        if last is not first:
            row = len(rgb) // 2
            rgb = np.vstack([rgb[:row], self._expose(last, began_s, preview)[row:]])
        return Frame(rgb, began_s, sensor.exposure, sensor.settling, sensor.focused)

    def lock(self, exposure: Exposure | None) -> Exposure:
        return self._sensor.lock(exposure)

    def describe(self) -> dict[str, str]:
        return {"driver": "simulator", "mode": f"{1 / _PERIOD_S:.0f} fps"}

    def close(self) -> None:
        self.unplugged = True

    def _expose(self, light: Light, began_s: float, preview: bool) -> Picture:
        if self._docked:
            rgb = relight(np.full((120, 160, 3), _CARD, np.uint8), light)
        else:
            rgb = self._render(light, max(began_s - self._acid_s, 0), preview)
        if (side := round(self._sensor.defocus * len(rgb) / 20)) > 1:
            rgb = np.asarray(cv2.blur(rgb, (side, side)))
        if light is Light.OFF:  # no gain brings up what no light reaches
            return rgb
        gains = _sensitivity(self._sensor.exposure) / _sensitivity(NOMINAL)
        gains *= self._ring.strength.get(light, 1)
        return rgb if (gains == 1).all() else np.asarray(cv2.transform(rgb, np.diag(gains)))

    @abstractmethod
    def _render(self, light: Light, seconds_since_acid: float, preview: bool) -> Picture: ...


def _sensitivity(exposure: Exposure) -> NDArray[np.float64]:
    colours = np.array([exposure.red_gain, 1, exposure.blue_gain], float)
    return np.asarray(colours * (exposure.microseconds or 1) * (exposure.gain or 1))

"""What the simulated cameras share: a frame rate, a queue's lag, and a cable to pull."""

from abc import ABC, abstractmethod

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.hw.clock import Clock
from colpo.hw.parts import Exposure, Frame, HardwareError, Light, Part, Reagent
from colpo.hw.sim.optics import Picture, relight
from colpo.hw.sim.parts import SimulatedRing

_PERIOD_S = 1 / 30
_CARD = (122, 112, 106)  # a little off, for the calibration to put right
_AUTOMATIC = Exposure(microseconds=10_000, gain=1.0, red_gain=1.8, blue_gain=1.6)


class SimulatedCamera(ABC):
    name: str
    simulated = True

    def __init__(self, ring: SimulatedRing, clock: Clock, seed: int = 0) -> None:
        self.unplugged = False
        self._ring, self._clock = ring, clock
        self._rng = np.random.default_rng(seed)
        self._exposure = _AUTOMATIC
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
        self._due_s = max(self._due_s + _PERIOD_S, self._clock.monotonic())
        self._clock.sleep(self._due_s - self._clock.monotonic())
        # Like a real queue, it hands over what was exposed a frame or two ago.
        began_s = self._due_s - _PERIOD_S * int(self._rng.integers(1, 3))
        light = self._ring.shining_at(began_s)
        if self._docked:
            rgb = relight(np.full((120, 160, 3), _CARD, np.uint8), light)
        else:
            rgb = self._render(light, max(began_s - self._acid_s, 0), preview)
        gains = _sensitivity(self._exposure) / _sensitivity(_AUTOMATIC)
        gains *= self._ring.strength.get(light, 1)
        if (gains != 1).any():
            rgb = np.asarray(cv2.transform(rgb, np.diag(gains)))
        return Frame(rgb, began_s, self._exposure)

    def lock(self, exposure: Exposure | None) -> Exposure:
        self._exposure = exposure or _AUTOMATIC
        return exposure or Exposure()

    def describe(self) -> dict[str, str]:
        return {"driver": "simulator"}

    def close(self) -> None:
        self.unplugged = True

    @abstractmethod
    def _render(self, light: Light, seconds_since_acid: float, preview: bool) -> Picture: ...


def _sensitivity(exposure: Exposure) -> NDArray[np.float64]:
    colours = np.array([exposure.red_gain, 1, exposure.blue_gain], float)
    return np.asarray(colours * (exposure.microseconds or 1) * (exposure.gain or 1))

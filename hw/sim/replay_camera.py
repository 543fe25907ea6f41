"""A camera that shows a folder of photographs, one for each patient, under the ring's light."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from colpo.hw.clock import Clock
from colpo.hw.parts import HardwareError, Light, Part
from colpo.hw.sim.camera import SimulatedCamera
from colpo.hw.sim.optics import Picture, relight
from colpo.hw.sim.parts import SimulatedRing

_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")


class ReplayCamera(SimulatedCamera):
    name = "replay"

    def __init__(
        self, ring: SimulatedRing, clock: Clock, folder: Path, read: Callable[[Path], Picture]
    ) -> None:
        super().__init__(ring, clock)
        self.paths = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
        )
        if not self.paths:
            raise HardwareError(Part.CAMERA, f"{folder} holds no JPEG, PNG or TIFF pictures")
        photograph = lru_cache(1)(read)
        self._view = lru_cache(2)(lambda path, light: relight(photograph(path), light))

    def _render(self, light: Light, seconds_since_acid: float, preview: bool) -> Picture:
        return self._view(self.paths[self._patient % len(self.paths)], light)

"""A camera held by hand in front of one phantom after another."""

from functools import lru_cache

import numpy as np

from colpo.hw.clock import Clock
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.camera import SimulatedCamera
from colpo.hw.sim.optics import Picture, Pose, photograph
from colpo.hw.sim.parts import SimulatedRing
from colpo.hw.sim.phantom import CAMERA, SIZE, Phantom

_SCENE_STEP_S = 4  # whitening changes too slowly to be worth painting for every frame
# While the acid acts her arm sways, across and down, and she steadies it at each minute.
_SWAY, _SWAY_S = np.array([0.05, 0.02]), np.array([40, 24])


class PhantomCamera(SimulatedCamera):
    name = CAMERA

    def __init__(
        self,
        ring: SimulatedRing,
        clock: Clock,
        seed: int = 0,
        grade: Grade | None = None,
        size: tuple[int, int] = SIZE,
    ) -> None:
        super().__init__(ring, clock, seed)
        self.blur = 0.0005  # in picture heights; raise it to lose focus
        self.acid_strength = 1.0  # lower it for spent or watered acid
        self._offset = np.zeros(2)
        self._phantom = lru_cache(1)(lambda patient: Phantom([seed, patient], grade, size))
        self._scene = lru_cache(2)(lambda patient, *view: self._phantom(patient).scene(*view))

    @property
    def phantom(self) -> Phantom:
        return self._phantom(self._patient)

    def _render(self, light: Light, seconds_since_acid: float, preview: bool) -> Picture:
        step = self._rng.normal(0, 0.0009, 2)  # the hand wanders, and blurs as it moves
        self._offset = 0.97 * self._offset + step
        tired = seconds_since_acid * (self._reagent is Reagent.ACID)
        right, down = self._offset + _SWAY * np.sin(2 * np.pi * tired / _SWAY_S) ** 3
        pose = Pose(right, down, self.blur + 0.3 * float(np.hypot(*step)))
        seconds = seconds_since_acid // _SCENE_STEP_S * _SCENE_STEP_S
        seconds *= self._reagent is Reagent.ACID
        scene = self._scene(self._patient, light, self._reagent, seconds, self.acid_strength)
        return photograph(scene, pose, self._rng)

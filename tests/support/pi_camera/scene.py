"""What is in front of the lens: the grey card or a phantom, in the ring's light and the room's."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.phantom import SIZE, Phantom
from support.pi_camera.tuning import GAMMA

_SCENE_STEP_S = 4  # whitening changes too slowly to be worth painting for every frame
_ZONES = (32, 24)
_PLAIN = (128, 96)  # a plain card needs few pixels
_CARD = 128  # 18%, through the gamma curve
_GLARE = 3  # a wet highlight is brighter than any white


def _linear(codes):
    return np.interp(np.asarray(codes) * 257, GAMMA[1], GAMMA[0]) / 65535


class View(NamedTuple):
    """The subject at one moment. Patient None is the card."""

    patient: int | None
    reagent: Reagent = Reagent.SALINE
    seconds_since_acid: float = 0


class Scene:
    """Any of the drawn values may be given instead, or changed later.

    full_scale_us  the exposure, at gain 1 and unbinned, that takes a white to full scale
    ambient        the room's light, as a part of the ring's
    focus          the subject's distance in dioptres: the right lens position
    marked_card    the card bears a printed cross, by which a lens can focus
    detail         the size at which the phantom is painted
    """

    def __init__(
        self,
        ring,
        clock,
        seed,
        *,
        grade=None,
        detail=SIZE,
        full_scale_us=None,
        ambient=None,
        focus=None,
        marked_card=False,
    ):
        rng = np.random.default_rng([seed, 1])
        drawn = np.exp(rng.uniform(np.log([4000, 1e-4]), np.log([20_000, 5e-3])))
        self.full_scale_us = full_scale_us or float(drawn[0])
        self.ambient = float(drawn[1]) if ambient is None else ambient
        nearness, warmth, tint = rng.uniform([4, -0.15, -0.02], [9, 0.15, 0.02])
        self.focus = float(nearness) if focus is None else focus
        self.led_colour = np.exp([warmth, tint, -warmth])
        self.marked_card = marked_card
        self._room_colour = np.exp(rng.uniform(-0.1, 0.4) * np.array([1, 0, -1]))
        self._ring, self._clock, self._detail = ring, clock, detail
        self._patient, self._docked = 0, True
        self._reagent, self._acid_s = Reagent.SALINE, 0.0
        self._phantom = lru_cache(1)(lambda patient: Phantom([seed, patient], grade, detail))
        self.picture = lru_cache(4)(self._picture)
        self.zones = lru_cache(8)(self._zones)

    def next_patient(self):
        self._patient += 1
        self._reagent, self._docked = Reagent.SALINE, False

    def dock(self):
        self._docked = True

    def apply(self, reagent):
        self._reagent, self._acid_s = reagent, self._clock.monotonic()

    @property
    def phantom(self):
        return self._phantom(self._patient)

    @property
    def has_detail(self):
        return self.marked_card or not self._docked

    def view(self, moment_s):
        if self._docked:
            return View(None)
        seconds = max(moment_s - self._acid_s, 0) // _SCENE_STEP_S * _SCENE_STEP_S
        return View(self._patient, self._reagent, seconds * (self._reagent is Reagent.ACID))

    def spells(self, first_s, last_s):
        """Each light that shone between two moments: (light, its strength, from, until)."""
        edges = [last_s]
        for since_s, _ in reversed(self._ring.history.copy()):
            if since_s <= first_s:
                break
            if since_s < edges[-1]:
                edges.append(since_s)
        edges = [first_s, *reversed(edges)]
        lights = [self._ring.shining_at(since_s) for since_s in edges[:-1]]
        strengths = [self._ring.strength.get(light, 1) for light in lights]
        return list(zip(lights, strengths, edges, edges[1:], strict=False))

    def radiance(self, light, strength):
        """For each code of `picture` and each channel, its linear light in a microsecond."""
        lit, by_room = _reflected(light)
        total = lit * self.led_colour * strength + by_room * self._room_colour * self.ambient
        return (total / self.full_scale_us).astype(np.float32)

    def _picture(self, view, light):
        """The phantom's own picture, which a neutral camera exposed for the card gives back."""
        if light is Light.OFF:
            return self.picture(view, Light.WHITE)
        if view.patient is not None:
            return self._phantom(view.patient).scene(light, view.reagent, view.seconds_since_acid)
        width, height = self._detail if self.marked_card else _PLAIN
        card = np.full((height, width, 3), np.rint(_CARD * np.array(light.colour)), np.uint8)
        if self.marked_card:
            cv2.drawMarker(card, (width // 2, height // 2), (0, 0, 0), markerSize=height // 8)
        return card

    def _zones(self, view, light):
        return cv2.resize(self.picture(view, light), _ZONES, interpolation=cv2.INTER_NEAREST)


@lru_cache
def _reflected(light):
    codes = np.repeat(np.arange(256.0)[:, None], 3, axis=1)
    colour = (Light.WHITE if light is Light.OFF else light).colour
    lit = np.where(codes == 255, _GLARE, _linear(codes)) * (light is not Light.OFF)
    return lit, _linear(codes / colour)

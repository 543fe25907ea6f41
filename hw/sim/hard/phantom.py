"""A hard phantom: one woman's cervix, under any light and reagent, at any moment."""

import numpy as np
from numpy.typing import NDArray

from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.canvas import Canvas, paint
from colpo.hw.sim.hard.cervix import grow
from colpo.hw.sim.hard.clutter import Clutter
from colpo.hw.sim.hard.texture import mottle
from colpo.hw.sim.hard.women import Woman
from colpo.hw.sim.optics import Picture, illuminate
from colpo.hw.sim.phantom import ACETOWHITE, MAHOGANY, MUSTARD, vessel_colour

SIZE = (640, 480)


class HardPhantom:
    def __init__(self, woman: Woman, rng: np.random.Generator) -> None:
        canvas = self._canvas = Canvas(rng, *SIZE)
        cervix = self._cervix = grow(canvas, woman)
        clutter = self._clutter = Clutter(canvas, cervix, woman)
        texture = 1 + (mottle(canvas) - 1) * (1 - clutter.steel)
        self._through, self._over = texture * clutter.clear, texture * clutter.colour
        x, y = canvas.between(-0.25, 0.25), canvas.between(-0.2, 0.2)  # where the light points
        falling = canvas.between(0.15, 0.6) * (np.square(canvas.x - x) + np.square(canvas.y - y))
        self._shade = clutter.shade / (1 + falling)
        self._glare = (3.5 * (clutter.wet - canvas.between(2.3, 3.1))).clip(0, 1)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The cervix, as x0, y0, x1, y1, with any part that is hidden."""
        site, pixel = self._cervix.site, self._canvas.pixel
        return (
            *pixel(site.x - site.radius, site.y - site.half_height),
            *pixel(site.x + site.radius, site.y + site.half_height),
        )

    @property
    def patch_mask(self) -> NDArray[np.bool_]:
        """What can be seen of her lesion or, if she has none, of what looks most like one."""
        return (self._cervix.patch > 0.5) & (self._clutter.clear > 0.2)

    @property
    def clutter(self) -> tuple[str, ...]:
        return self._clutter.found

    def scene(self, light: Light, reagent: Reagent, seconds_since_acid: float = 0) -> Picture:
        """What a perfect camera, held still, would see."""
        cervix, colour = self._cervix, self._cervix.colour.copy()
        if reagent is Reagent.ACID:
            shown = [full * course.share(seconds_since_acid) for full, course in cervix.whitenings]
            paint(colour, ACETOWHITE, np.minimum(sum(shown[1:], shown[0]), 1))
        vessels = cervix.green_vessels if light is Light.GREEN else cervix.vessels
        paint(colour, vessel_colour(light), vessels)
        if reagent is Reagent.IODINE:
            paint(colour, MUSTARD, 0.8 * cervix.patch)
            paint(colour, MAHOGANY, 0.96 * cervix.glycogen)
        colour *= self._through
        colour += self._over
        return illuminate(colour, self._shade, self._glare, light)

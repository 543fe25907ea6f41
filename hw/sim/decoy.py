"""Scenes with no cervix in them, which teach a detector to say so."""

import cv2
import numpy as np

from colpo.hw.parts import Light
from colpo.hw.sim.canvas import Canvas, Field, inside, paint
from colpo.hw.sim.optics import Picture, illuminate


def decoy(rng: np.random.Generator, size: int) -> Picture:
    """Mostly wet tissue with folds, lumps and hollows; sometimes shapes of any colour."""
    canvas = Canvas(rng, size, size)
    between = canvas.between
    tissue = rng.random() < 0.85

    def any_colour() -> list[float]:
        if not tissue:
            return [between(0, 1) for _ in range(3)]
        red = between(0.6, 1.0)
        green = red * between(0.35, 0.85)
        return [red, green, green * between(0.5, 1.15)]

    def any_shape(smallest: float, largest: float) -> Field:
        radius = between(smallest, largest)
        place = rng.normal(0, 0.2, 2).tolist()
        shape = canvas.ellipse(place[0], place[1], radius, radius * between(0.6, 1.5))
        return shape + between(0, 0.15) * canvas.noise(between(3, 9))

    colour = canvas.flat(any_colour())
    folds = np.sin(any_shape(0.2, 0.6) * between(3, 20) + canvas.noise(4))
    shade = 0.8 + between(0, 0.2) * canvas.noise(3) + between(0, 0.2) * folds
    if rng.random() < 0.5:
        shade *= 1 - between(0.5, 1) * inside(any_shape(0.04, 0.3), between(0.1, 1.5))
    for _ in range(rng.integers(4)):
        lump = any_shape(0.05, 0.45)
        cover = inside(lump, between(0.02, 0.2))
        shade *= 1 - between(0, 0.7) * np.exp(-(((lump - 1.05) / 0.15) ** 2))
        shade += (1 - between(0.1, 0.5) * lump**2 - shade) * cover
        paint(colour, any_colour(), cover * between(0, 1))
    blotches = np.clip(canvas.noise(between(4, 30)) - between(0.5, 2), 0, 1)
    paint(colour, any_colour(), blotches)
    colour[1:] *= 1 + between(0, 0.1) * canvas.noise(between(10, 80))
    ripples = 0.75 * canvas.noise(between(20, 75)) + 0.55 * canvas.noise(7)
    glare = np.clip(4 * (ripples - between(1.6, 3)), 0, 1)
    if rng.random() < 0.4:  # the round field of an endoscope
        field = inside(canvas.ellipse(0, 0, *[between(0.48, 0.62)] * 2), 0.02)
        shade, glare = shade * field, glare * field
    scene = illuminate(colour, shade.clip(0), glare, Light.WHITE)
    return np.asarray(cv2.GaussianBlur(scene, (0, 0), between(0.3, 1)))

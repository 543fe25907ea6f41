"""`glare_mask`: its speed against the same rule in OpenCV and NumPy, and what it finds."""

import time

import numpy as np

from benchmarks.measuring import Result, race, real_pictures
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.optics import relight
from colpo.hw.sim.phantom import Phantom
from colpo.kernels import glare_mask, specular_mask
from support import glare
from support.tones import exposed

SIZES = ((256, 256, 20), (640, 480, 20), (2592, 1944, 4))


def run():
    for width, height, count in SIZES:
        whites = real_pictures(width, height, count)
        cases = [(rgb,) for white in whites for rgb in (white, relight(white, Light.GREEN))]
        if not all((glare_mask(rgb) == glare.glare_mask(rgb)).all() for (rgb,) in cases):
            raise SystemExit("glare_mask and its peer give different masks.")
        work = f"glare_mask, {width}×{height}, to OpenCV and NumPy"
        ours, peer = race([glare_mask, glare.glare_mask], cases, 15, time.process_time)
        yield Result(work, peer / ours, "×", f"{ours:.2f} ms, {peer:.2f} ms", 3)

    photographs = [rgb for rgb in real_pictures(352, 352, 100) if specular_mask(rgb).any()]
    phantoms = [Phantom(seed, list(Grade)[1 + seed % 4]) for seed in range(200, 224)]
    for light in (Light.WHITE, Light.GREEN):
        found = [
            100 * glare_mask(exposed(relight(rgb, light), 0.75))[specular_mask(rgb)].mean()
            for rgb in photographs
        ]
        work = f"glare found at 0.75 in {light.value} light, median picture"
        yield Result(
            work, np.median(found), "%", f"lowest tenth {np.quantile(found, 0.1):.0f}%", 80
        )
        masked = [
            100 * glare_mask(phantom.scene(light, Reagent.ACID, 90))[phantom.lesion_mask].mean()
            for phantom in phantoms
        ]
        work = f"lesion masked in {light.value} light, with its own glare"
        yield Result(work, np.mean(masked), "%", f"worst {max(masked):.1f}%", at_most=2)

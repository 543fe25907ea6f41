"""Each kernel against the library that the papers' stack would use, and as its input grows."""

import numpy as np

from benchmarks.measuring import Result, race, real_pictures, speed_up
from colpo.device.analysis.measuring import texture_and_colour
from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels import colour_features, haralick, infill, specular_mask
from colpo.kernels.parallel import in_parallel
from support import references


def run():
    colours = [(rgb,) for rgb in real_pictures(905, 866, 10)]
    greys = [(to_grey(rgb),) for (rgb,) in colours]
    yield speed_up("haralick, 905×866, to scikit-image", haralick, references.haralick, greys, 14)
    work = "colour_features, 905×866, to NumPy and scikit-image"
    yield speed_up(work, colour_features, references.colour_features, colours, 14)
    glary = [(rgb, specular_mask(rgb)) for rgb in real_pictures(256, 256, 100)]
    yield speed_up("infill, 256×256, to SciPy's splu", infill, references.infill, glary, 9)

    def both(threads):
        return lambda rgb: texture_and_colour(rgb, None, threads)

    def twice(rgb):
        in_parallel(both(1), [rgb, rgb], 2)

    # A virtual machine's two threads may share a core, so also time two whole, separate jobs.
    one, two, separate = race([both(1), both(2), twice], colours, repeats=15)
    detail = f"{two:.2f} ms, {one:.2f} ms; separate jobs gain {2 * one / separate:.2f}×"
    yield Result("texture and colour, two threads to one", one / two, "×", detail, at_least=1.6)

    def all_three(rgb):
        haralick(to_grey(rgb)), colour_features(rgb), infill(rgb, specular_mask(rgb))

    tiled = [np.tile(rgb, (2, 5, 1)) for (rgb,) in colours[:4]]
    (small,), (large,) = (
        race([all_three], colours[:4]),
        race([all_three], [(rgb,) for rgb in tiled]),
    )
    detail = f"{large:.0f} ms, {small:.0f} ms"
    yield Result("the kernels, ten times the pixels", large / small, "×", detail, at_most=12)
    nearly_all = np.random.default_rng(0).random((256, 256)) > 0.001
    yield speed_up(
        "infill, 99.9% glare, to splu", infill, references.infill, [(glary[0][0], nearly_all)], 1
    )

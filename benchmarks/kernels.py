"""Each kernel against the library that the papers' stack would use."""

import cv2

from benchmarks.measuring import real_pictures, speed_up
from colpo.kernels import haralick, infill, specular_mask
from support import references


def run():
    greys = [(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY),) for rgb in real_pictures(905, 866, 10)]
    yield speed_up("haralick, 905×866, to scikit-image", haralick, references.haralick, greys, 8)
    glary = [(rgb, specular_mask(rgb)) for rgb in real_pictures(256, 256, 100)]
    yield speed_up("infill, 256×256, to SciPy's splu", infill, references.infill, glary, 4)

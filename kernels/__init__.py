"""Image kernels: uint8 arrays in, arrays or numbers out. Colour is in R, G, B order."""

from colpo.kernels.colour import colour_features
from colpo.kernels.glare import glare_mask, specular_mask
from colpo.kernels.ibsi import radiomics
from colpo.kernels.laplace import infill
from colpo.kernels.resample import resample
from colpo.kernels.texture import haralick

__all__ = [
    "colour_features",
    "glare_mask",
    "haralick",
    "infill",
    "radiomics",
    "resample",
    "specular_mask",
]

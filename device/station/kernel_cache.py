"""Loading every compiled kernel before it is needed, and rebuilding a damaged cache."""

import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from colpo import kernels
from colpo.kernels import detail

log = logging.getLogger(__name__)


def warm_kernels() -> None:
    if not (cache := os.getenv("NUMBA_CACHE_DIR")):
        return _exercise()
    # Damaged machine code can kill the process outright. The mark tells the next one so.
    folder, mark = Path(cache), Path(cache + ".loading")
    if mark.exists():
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # a full disk must not cost the model
        mark.touch()
    try:
        _exercise()
    except Exception:
        log.warning("the kernel cache is damaged; rebuilding it")
        shutil.rmtree(folder, ignore_errors=True)
        _exercise()
    return mark.unlink(missing_ok=True)


def _exercise() -> None:
    """First those that a bundle's known-answer test waits for."""
    rgb = np.zeros((2, 400, 3), np.uint8)
    rgb[:, 1:] = 255
    kernels.resample(rgb, 1, 1)
    kernels.glare_mask(rgb)
    mask = kernels.specular_mask(rgb)
    kernels.infill(rgb, mask)  # so long a spot reaches the multigrid too
    detail.curvatures(np.zeros((3, 3), np.float32))
    detail.grain(rgb[..., 0])
    kernels.haralick(rgb[..., 0], [1], mask)
    kernels.radiomics(rgb[..., 0], mask)
    kernels.colour_features(rgb, mask)

"""The strongest rivals that we could write with OpenCV, NumPy, SciPy and PyTorch.

The papers' stack, which is the plain way with scikit-image, is in `tests/support/references.py`.
"""

import copy
import sys
import warnings
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import torch
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from skimage.transform import resize

from colpo import kernels
from colpo.device.analysis import pictures
from support import references

_LEVELS = np.arange(256.0)
_GAP = np.abs(_LEVELS[:, None] - _LEVELS).ravel()
_WEIGHTS = np.stack([_GAP**2, _GAP, 1 / (1 + _GAP**2)])
_WIDEST_BAND = 64  # beyond it, SuperLU is the faster


def haralick(grey, distances=(1, 5, 10, 15)):
    """A co-occurrence matrix is the joint histogram of two slices."""
    (height, width), features = grey.shape, {}
    for distance in distances:
        slant, angles = round(distance / 2**0.5), []
        for down, right in ((0, distance), (slant, slant), (distance, 0), (slant, -slant)):
            left, right = max(-right, 0), max(right, 0)
            slices = grey[: height - down, left : width - right], grey[down:, right : width - left]
            counts = cv2.calcHist(slices, [0, 1], None, [256, 256], [0, 256, 0, 256])
            shares = cv2.add(counts, cv2.transpose(counts), dtype=cv2.CV_64F)
            shares /= 2 * slices[0].size
            contrast, dissimilarity, homogeneity = _WEIGHTS @ shares.ravel()
            asm, margin = np.vdot(shares, shares), shares.sum(0)
            correlation = 1 - contrast / (2 * margin @ (_LEVELS - margin @ _LEVELS) ** 2)
            angles.append((asm, contrast, correlation, dissimilarity, asm**0.5, homogeneity))
        for name, mean in zip(references.PROPERTIES, np.mean(angles, 0), strict=True):
            features[f"{name.lower()}_d{distance}"] = mean
    return features


def colour_features(rgb):
    """Every statistic comes from a histogram."""
    features = {}
    for names, picture in references.colour_spaces(rgb).items():
        for index, name in enumerate(names.split()):
            counts = cv2.calcHist([picture], [index], None, [256], [0, 256]).ravel().astype(float)
            below, weight = counts.cumsum(), (counts * _LEVELS).cumsum()
            n, mean = below[-1], weight[-1] / below[-1]
            between = (mean * below - weight) ** 2 / np.maximum(below * (n - below), 1)
            features |= {
                f"{name}_mean": mean,
                f"{name}_median": below.searchsorted([(n - 1) // 2, n // 2], "right").mean(),
                f"{name}_mode": counts.argmax(),
                f"{name}_sd": (counts @ (_LEVELS - mean) ** 2 / n) ** 0.5,
                f"{name}_otsu": between.argmax(),
            }
    return features


def infill(rgb, mask):
    """Spots are small, so once they are in order the equations make a narrow band for Cholesky.

    `cv2.inpaint` is no rival, since it solves another problem.
    """
    out, (height, width) = rgb.copy(), mask.shape
    if not 0 < len(places := np.flatnonzero(mask)) < mask.size:
        return out
    rows, columns = np.divmod(places, width)
    steps = np.array([[1], [-1], [width], [-width]])
    within = np.stack([columns < width - 1, columns > 0, rows < height - 1, rows > 0])
    others = places + steps * within
    unknown = mask.ravel()[others]
    known = (rgb.reshape(-1, 3)[others] * ~unknown[..., None]).sum(0, float)
    first, second = np.nonzero(unknown & within)[1], places.searchsorted(others[unknown & within])
    links = sparse.csr_array((np.ones(len(first)), (first, second)), (len(places),) * 2)
    order = reverse_cuthill_mckee(links, symmetric_mode=True)
    rank = order.argsort()
    offsets = rank[first] - rank[second]
    if (widest := offsets.max(initial=1)) <= _WIDEST_BAND and len(places) > 1:
        band = np.zeros((widest + 1, len(places)), order="F")
        band[0], band[offsets[offsets > 0], rank[second][offsets > 0]] = within.sum(0)[order], -1
        levels = solveh_banded(band, known[order], True, True, True, False)[rank]
    else:
        matrix = sparse.csc_array(sparse.diags_array(within.sum(0, float)) - links)
        levels = splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(known)
    out.reshape(-1, 3)[places] = np.rint(levels)
    return out


def resample(rgb, width, height, box=None):
    part = _part(rgb, box)
    shrinking = part.shape[0] >= height and part.shape[1] >= width
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(part, (width, height), interpolation=method)


def specular_mask(rgb, threshold=220):
    return cv2.inRange(rgb, (threshold + 1,) * 3, (255,) * 3) > 0


def encode_jpeg(rgb):
    colour = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 95, *colour])[1].tobytes()


OPENCV = {
    kernels.resample: resample,
    kernels.infill: infill,
    kernels.specular_mask: specular_mask,
    pictures.encode_jpeg: encode_jpeg,
}
PAPERS = OPENCV | {
    kernels.resample: lambda rgb, width, height, box=None: _bytes(
        resize(_part(rgb, box), (height, width), preserve_range=True)
    ),
    kernels.infill: lambda rgb, mask: _bytes(references.infill(rgb, mask)),
    kernels.specular_mask: lambda rgb, threshold=220: (rgb > threshold).all(2),
}


@contextmanager
def in_place_of_ours(stack):
    """The device's own steps, and so the same work, with a library's function for each of ours."""
    modules = [module for name, module in sys.modules.items() if name.startswith("colpo.device")]
    with ExitStack() as undo:
        for ours, theirs in stack.items():
            for module in modules:
                if getattr(module, ours.__name__, None) is ours:
                    undo.enter_context(patch.object(module, ours.__name__, theirs))
        yield


class TorchSession:
    """A float32 module that answers as an ONNX Runtime session does.

    Tuned, it is channels last and frozen, which folds its batch norms, and takes whole batches.
    """

    def __init__(self, module, example, *, tuned):
        self._module, self._example, self._tuned = module, example, tuned
        if tuned:
            module = copy.deepcopy(module).to(memory_format=torch.channels_last)
            with warnings.catch_warnings(), torch.no_grad():
                warnings.simplefilter("ignore")  # that tracing is old, and fixes the sizes
                traced = torch.jit.trace(module, _tensors(example), check_trace=False)
                self._module = torch.jit.optimize_for_inference(torch.jit.freeze(traced))

    def get_inputs(self):
        return [SimpleNamespace(shape=batch.shape) for batch in self._example.values()]

    @torch.inference_mode()
    def run(self, _, feed):
        batches = _tensors(feed)
        parts = [batches] if self._tuned else zip(*(b.split(1) for b in batches), strict=True)
        answers = [self._module(*part) for part in parts]
        answers = [each if isinstance(each, tuple) else (each,) for each in answers]
        return [torch.cat(rows).numpy() for rows in zip(*answers, strict=True)]


def _tensors(feed):
    return tuple(map(torch.from_numpy, feed.values()))


def _part(rgb, box):
    return rgb[box[1] : box[3], box[0] : box[2]] if box else rgb


def _bytes(levels):
    return np.rint(levels).astype(np.uint8)

"""The kernels, written plainly with NumPy, SciPy and scikit-image. Benchmarks time these too."""

import platform

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import threshold_otsu

PROPERTIES = ("ASM", "contrast", "correlation", "dissimilarity", "energy", "homogeneity")


def haralick(grey, distances=(1, 5, 10, 15), mask=None):
    angles = np.arange(4) * np.pi / 4
    if mask is None:
        matrices = graycomatrix(grey, distances, angles, 256, symmetric=True)
    else:  # pixels outside get a level of their own, whose row and column are dropped
        levels = np.where(mask, grey.astype(np.uint16), 256)
        matrices = graycomatrix(levels, distances, angles, 257, symmetric=True)[:256, :256]
    return {
        f"{name.lower()}_d{distance}": value
        for name in PROPERTIES
        for distance, value in zip(distances, graycoprops(matrices, name).mean(1), strict=True)
    }


def infill(rgb, mask):
    """Unrounded, by a direct sparse solve."""
    out = rgb.astype(float)
    rows, columns = np.nonzero(mask)
    count = len(rows)
    if not count:
        return out
    index = np.full(mask.shape, -1)
    index[rows, columns] = own = np.arange(count)
    degree, known, first, second = np.zeros(count), np.zeros((count, 3)), [], []
    for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        y, x = rows + down, columns + right
        within = (y >= 0) & (y < mask.shape[0]) & (x >= 0) & (x < mask.shape[1])
        y, x, me = y[within], x[within], own[within]
        unknown = mask[y, x]
        degree[me] += 1
        known[me[~unknown]] += rgb[y[~unknown], x[~unknown]]
        first.append(me[unknown])
        second.append(index[y[unknown], x[unknown]])
    values = np.concatenate([degree, -np.ones(sum(map(len, first)))])
    places = np.concatenate([own, *first]), np.concatenate([own, *second])
    out[rows, columns] = splu(sparse.csc_array((values, places), (count, count))).solve(known)
    return out


def hsv(rgb):
    """OpenCV's result on x86. On Arm, OpenCV is now and then a level away from itself."""
    if platform.machine() == "x86_64":
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    (r, g, b), value, span = (
        np.moveaxis(rgb.astype(int), -1, 0),
        rgb.max(-1),
        np.ptp(rgb, -1).astype(int),
    )
    sixths = np.select([value == r, value == g], [g - b, b - r + 2 * span], r - g + 4 * span)
    hue = np.floor(sixths * np.rint(4096 * 30 / span.clip(1)) / 4096 + 0.5) % 180
    saturation = np.floor(span * np.rint(4096 * 255 / value.clip(1).astype(int)) / 4096 + 0.5)
    return np.dstack([hue, saturation, value]).astype(np.uint8)


def colour_spaces(rgb):
    return {
        "rgb_r rgb_g rgb_b": rgb,
        "hsv_h hsv_s hsv_v": hsv(rgb),
        "grey": cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None],
        "lab_l lab_a lab_b": cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab),
        "ycbcr_y ycbcr_cr ycbcr_cb": cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb),
    }


def colour_features(rgb, mask=None):
    features = {}
    for names, picture in colour_spaces(rgb).items():
        for index, name in enumerate(names.split()):
            levels = picture[..., index].ravel() if mask is None else picture[..., index][mask]
            features |= {
                f"{name}_mean": levels.mean(),
                f"{name}_median": np.median(levels),
                f"{name}_mode": np.bincount(levels).argmax(),
                f"{name}_sd": levels.std(),
                f"{name}_otsu": threshold_otsu(levels),
            }
    return features

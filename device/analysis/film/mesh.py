"""A grid of points on the film's square, which bends as a thin plate does.

A mesh is where those points lie in a frame: a row of x and y for each, in pixels.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Floats, Picture
from colpo.kernels.geometry import Affine

Mesh = NDArray[np.float64]

NODES = 8  # along each side
_ALONG = (np.arange(NODES) + 0.5) / NODES
GRID = np.stack(np.meshgrid(_ALONG, _ALONG), -1).reshape(-1, 2)  # in shares of the square
_FLAT = np.column_stack([GRID, np.ones(len(GRID))])
_FIT = np.linalg.pinv(_FLAT)
_PADDED = np.pad(np.eye(NODES), ((1, 1), (0, 0)), "reflect", reflect_type="odd")
_ONWARDS = np.kron(_PADDED, _PADDED)  # from the nodes, to those with one more at each edge


def _stiffness() -> NDArray[np.float64]:
    """The energy of bending, and a little for any departure from flat, which bounds the edges."""
    same, slope, curve = (np.diff(np.eye(NODES), order, axis=0) for order in range(3))
    terms = np.kron(same, curve), np.kron(curve, same), np.sqrt(2) * np.kron(slope, slope)
    unflat = np.eye(len(GRID)) - _FLAT @ _FIT
    return np.asarray(0.03 * sum(term.T @ term for term in terms) + 0.004 * unflat)


_STIFFNESS = _stiffness()


def nearest_affine(mesh: Mesh) -> Affine:
    matrix = np.eye(3)
    matrix[:2] = (_FIT @ mesh).T
    return matrix


def fitted(targets: Mesh, weights: NDArray[np.float64]) -> Mesh:
    """Drawn to each target by its weight, from 0 to 1. Where that is 0, it follows the rest."""
    pull = weights + 1e-6
    return np.asarray(np.linalg.solve(_STIFFNESS + np.diag(pull), pull[:, None] * targets))


def places(mesh: Mesh, side: int) -> Floats:
    """The frame's x and y for each pixel of a square, whose side is a multiple of NODES.

    Linear between nodes, and onwards past the last. A matrix product of this size would wake
    BLAS's threads, which then spin for longer than the whole frame takes.
    """
    nodes = (_ONWARDS @ mesh).astype(np.float32).reshape(NODES + 2, NODES + 2, 2)
    block = side // NODES
    spread = cv2.resize(nodes, None, fx=block, fy=block)
    return np.asarray(spread[block:-block, block:-block], np.float32)


def steadied(rgb: Picture, mesh: Mesh, side: int) -> Picture:
    """The square, as this frame shows it. Black where it lies outside the frame."""
    span = np.sqrt(abs(np.linalg.det(nearest_affine(mesh))))
    while span > 2 * side and min(rgb.shape[:2]) > 1:  # or fine patterns would alias
        small = halved(rgb)
        mesh = (mesh + 0.5) * np.divide(small.shape[1::-1], rgb.shape[1::-1]) - 0.5
        rgb, span = small, span / 2
    return np.asarray(cv2.remap(rgb, places(mesh, side), None, cv2.INTER_LINEAR))


def halved(rgb: Picture) -> Picture:
    return np.asarray(cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2)))

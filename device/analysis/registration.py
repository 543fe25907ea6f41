"""Laying one picture of a cervix over another. Bae et al. did this by hand."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.kernels import glare_mask, infill, resample
from colpo.kernels.arrays import Box, Picture

Matrix = NDArray[np.float64]
"""3×3, from (x, y, 1) in the fixed picture to the same tissue in the moving one."""

_SIDE = 288  # of the box, as it is worked on
_SLACK = 20  # how far off a guess may be, in those pixels
_MIN_MATCHES = 8
_MIN_SIMILARITY = 0.4
_MAX_ZOOM = 1.6
_MIN_TRACKED = 0.7  # the share of the grid that must move as one


def register(
    moving: Picture, fixed: Picture, box: Box, guess: Matrix | None = None
) -> Matrix | None:
    """A shift, turn and scale that fits within `box` of `fixed`; None if none really does.

    A guess, from shares of `fixed`'s width and height to shares of `moving`'s, only says where to
    look first. What is found there meets the same tests, so a wrong guess costs time alone.
    """
    zoom = min(_SIDE / max(box[2] - box[0], box[3] - box[1]), 1024 / max(fixed.shape))
    near, to_near = _view(fixed, box, zoom)
    whole = (0, 0, moving.shape[1], moving.shape[0])
    far, to_far = _view(moving, whole, zoom * max(fixed.shape) / max(moving.shape))
    if min(*near.shape[:2], *far.shape[:2]) < 64:
        return None
    near_detail, found = _detail(near), None
    if guess is not None:
        start = np.linalg.inv(_to_shares(far)) @ guess @ _to_shares(fixed) @ np.linalg.inv(to_near)
        found = _refine(near_detail, far, start)
    if found is None:
        found = _search(near_detail, _detail(far))
    return None if found is None else np.asarray(np.linalg.inv(to_far) @ found @ to_near)


def aligned(moving: Picture, matrix: Matrix, box: Box, size: int) -> Picture:
    """The part of `moving` that shows the fixed picture's box. Black where it shows nothing."""
    side = max(box[2] - box[0], box[3] - box[1]) * np.hypot(*matrix[0, :2])
    zoom = min(1.5 * size / side, 1)
    small, to_small = _view(moving, (0, 0, moving.shape[1], moving.shape[0]), zoom)
    path = to_small @ matrix @ np.linalg.inv(_scaling(box, size, size))
    return _warped(small, path, size, size)


def _view(rgb: Picture, box: Box, zoom: float) -> tuple[Picture, Matrix]:
    width, height = (max(round((box[axis + 2] - box[axis]) * zoom), 1) for axis in (0, 1))
    return resample(rgb, width, height, box), _scaling(box, width, height)


def _scaling(box: Box, width: int, height: int) -> Matrix:
    x, y = width / (box[2] - box[0]), height / (box[3] - box[1])
    return np.array([[x, 0, (0.5 - box[0]) * x - 0.5], [0, y, (0.5 - box[1]) * y - 0.5], [0, 0, 1]])


def _to_shares(rgb: Picture) -> Matrix:
    x, y = 1 / rgb.shape[1], 1 / rgb.shape[0]
    return np.array([[x, 0, x / 2], [0, y, y / 2], [0, 0, 1]])


def _refine(near: Picture, far_rgb: Picture, start: Matrix) -> Matrix | None:
    height, width = near.shape
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]], float)
    with np.errstate(all="ignore"):
        there = (moved := corners @ start.T)[:, :2] / moved[:, 2:]
    if not np.isfinite(there).all():
        return None
    # The nearest shift, turn and scale, from a view with a margin to search in.
    turn, shift = np.polyfit((corners[:, :2] + _SLACK) @ [1, 1j], there @ [1, 1j], 1)
    path = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    if not _plausible(path):
        return None
    far = _detail(_warped(far_rgb, path, width + 2 * _SLACK, height + 2 * _SLACK))
    if (rest := _track(near, far)) is None or not _agree(near, far, rest):
        return None
    found = _square(path) @ _square(rest)
    return found if _plausible(found) else None


def _search(near: Picture, far: Picture) -> Matrix | None:
    if (found := _track(near, far)) is None:
        found = _match(near, far)
    if found is None or not (_plausible(found) and _agree(near, far, found)):
        return None
    return _square(found)


def _plausible(matrix: NDArray[Any]) -> bool:
    return bool(1 / _MAX_ZOOM < np.hypot(*matrix[0, :2]) < _MAX_ZOOM)


def _agree(near: Picture, far: Picture, matrix: NDArray[Any]) -> bool:
    """Matches can come from a lens's rim or from lettering, so the tissue itself must agree."""
    laid = _warped(far, matrix, *near.shape[::-1])
    both = (laid > 0) & (near > 0)
    return bool(both.mean() >= 0.3 and np.corrcoef(laid[both], near[both])[0, 1] >= _MIN_SIMILARITY)


def _warped(picture: Picture, matrix: NDArray[Any], width: int, height: int) -> Picture:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix[:2], (width, height), flags=flags))


def _square(affine: NDArray[Any]) -> Matrix:
    return np.vstack([affine, [0, 0, 1]])


def _detail(rgb: Picture) -> Picture:
    """Local contrast, which outlasts whitening and exposure. Zero on glare and in the dark."""
    glare = cv2.dilate(glare_mask(rgb).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    levels = cv2.GaussianBlur(infill(rgb, glare)[..., 1].astype(np.float32), (0, 0), 1)
    detail = levels - cv2.GaussianBlur(levels, (0, 0), 5)
    detail /= np.sqrt(cv2.blur(detail**2, (21, 21)).clip(0) + 1)
    dark = cv2.dilate((rgb[..., 0] < 30).view(np.uint8), np.ones((15, 15), np.uint8)) > 0
    return np.asarray((128 + 45 * detail).clip(1, 255) * ~(glare | dark), np.uint8)


def _track(near: Picture, far: Picture) -> NDArray[Any] | None:
    """A short cut for a probe that has hardly turned: find the shift, then follow a grid."""
    height, width = near.shape
    if far.shape[0] < height or far.shape[1] < width:
        return None
    near, far = (np.where(detail > 0, detail, np.uint8(128)) for detail in (near, far))
    fits = cv2.matchTemplate(cv2.pyrDown(far), cv2.pyrDown(near), cv2.TM_CCOEFF_NORMED)
    _, similarity, _, (x, y) = cv2.minMaxLoc(fits)
    if similarity < _MIN_SIMILARITY:
        return None
    x, y = min(2 * x, far.shape[1] - width), min(2 * y, far.shape[0] - height)
    across, down = (np.linspace(0.1, 0.9, 9) * side for side in (width, height))
    here = np.stack(np.meshgrid(across, down), -1).reshape(-1, 2).astype(np.float32)
    window = far[y : y + height, x : x + width].copy()
    there, *_ = cv2.calcOpticalFlowPyrLK(near, window, here, here.copy(), maxLevel=1)
    matrix, agreeing = cv2.estimateAffinePartial2D(
        here, there + np.array([x, y], np.float32), ransacReprojThreshold=1
    )
    return matrix if matrix is not None and agreeing.mean() >= _MIN_TRACKED else None


def _match(near: Picture, far: Picture) -> NDArray[Any] | None:
    sift, found = cv2.SIFT.create(nfeatures=900), []
    for detail in (near, far):
        filled = np.where(detail > 0, detail, np.uint8(128))
        found.append(sift.detectAndCompute(filled, detail))
    (near_points, near_looks), (far_points, far_looks) = found
    if min(len(near_points), len(far_points)) < _MIN_MATCHES:
        return None
    rivals = cv2.BFMatcher().knnMatch(near_looks, far_looks, 2)
    matches = [best for best, second in rivals if best.distance < 0.85 * second.distance]
    if len(matches) < _MIN_MATCHES:
        return None
    here = np.array([near_points[match.queryIdx].pt for match in matches])
    there = np.array([far_points[match.trainIdx].pt for match in matches])
    matrix, agreeing = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=2.5)
    return matrix if matrix is not None and agreeing.sum() >= _MIN_MATCHES else None

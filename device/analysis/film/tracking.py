"""Finding the film's square in a frame.

Each frame is matched to the square as it was first seen, and never to the frame before, so that
errors do not add up.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from colpo.device.analysis.film import mesh as meshes
from colpo.device.analysis.film.detail import Detail
from colpo.device.analysis.film.mesh import GRID, NODES, Mesh
from colpo.kernels.arrays import Picture

SIDE = 128  # of the square, as it is tracked
_POINTS = (GRID * SIDE - 0.5).astype(np.float32)
_PIXELS = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1).astype(np.float32)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05)
_ALIKE = 0.5  # the correlation from which a block is the same tissue
_MIN_ALIKE = 12  # blocks
_SETTLED = 0.7  # pixels
_SEARCHED = 64  # the square's side, as it is searched for
_FAR = (45, 1), (-45, 1), (0, 1.7), (0, 0.6), (90, 1), (-90, 1)

Pose = tuple[float, float]
"""A turn in degrees and a zoom, from where the square was last seen."""


def poses(attempt: int) -> list[Pose]:
    """Those to try at this attempt of a search: near the last, and every other time far from it."""
    turned, zoomed = _FAR[attempt // 2 % len(_FAR)] if attempt % 2 else (0, 1)
    turns, zooms = (0, -9, 9, -18, 18), (1, 0.88, 1.14, 0.77, 1.3)
    return [(turned + turn, zoomed * zoom) for turn in turns for zoom in zooms]


@dataclass(frozen=True, eq=False)
class Sighting:
    mesh: Mesh
    alike: int  # how many blocks match


class Landmarks:
    """The square's pattern at the baseline."""

    def __init__(self, detail: Detail) -> None:
        self.detail, self._levels = detail, detail.levels

    @property
    def enough(self) -> bool:
        return int((self.detail.likeness(self.detail, NODES) > 0.9).sum()) >= _MIN_ALIKE

    def follow(self, rgb: Picture, mesh: Mesh, rounds: int = 4) -> Sighting | None:
        """From a mesh that is within a few hundredths of the square's side."""
        for attempt in range(rounds):
            detail = Detail.of(meshes.steadied(rgb, mesh, SIDE))
            moved, found, _ = cv2.calcOpticalFlowPyrLK(
                self._levels,
                detail.levels,
                _POINTS,
                _POINTS.copy(),
                winSize=(16, 16),
                maxLevel=1,
                criteria=_STOP,
            )
            shifts = (moved - _POINTS) * found
            likeness = self.detail.likeness(_shifted(detail, shifts), NODES).ravel() * found.ravel()
            weights = ((likeness - 0.3) / 0.5).clip(0, 1).astype(float) ** 2
            if (likeness > _ALIKE).sum() < _MIN_ALIKE // 2:
                return None
            to_frame = meshes.nearest_affine(mesh)[:2, :2] / SIDE
            targets, pixel = mesh + shifts @ to_frame.T, np.sqrt(abs(np.linalg.det(to_frame)))
            # A block on a swab's edge may match by chance, but does not move with the rest.
            trust = weights
            for reach in (2.0, 1.0):
                misses = np.hypot(*(meshes.fitted(targets, 0.2 * trust) - targets).T) / pixel
                trust = weights / (1 + (misses / reach) ** 4)
            last, mesh = mesh, meshes.fitted(targets, trust)
            if not _plausible(mesh):
                return None
            alike = int(((likeness > _ALIKE) & (misses < 1.5)).sum())
            step = np.average(np.hypot(*(mesh - last).T), weights=trust) / pixel
            sure = alike >= 0.6 * (detail.seen.mean() * len(GRID))
            if alike >= _MIN_ALIKE and step < (3 * _SETTLED if sure and not attempt else _SETTLED):
                return Sighting(mesh, alike)
        return None

    def search(self, rgb: Picture, last: Mesh, tried: list[Pose]) -> Sighting | None:
        """Anywhere in the frame."""
        guesses = sorted(self._guesses(rgb, last, tried), key=lambda guess: -guess[0])
        for _, mesh in guesses[:2]:
            if sighting := self.follow(rgb, mesh, rounds=6):
                return sighting
        return None

    def _guesses(self, rgb: Picture, last: Mesh, tried: list[Pose]) -> Iterator[tuple[float, Mesh]]:
        shape = meshes.nearest_affine(last)[:2, :2]
        scale = SIDE / np.sqrt(np.linalg.det(shape))
        if not 32 < scale * min(rgb.shape[:2]) < 6 * SIDE:
            return
        small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        margin = _SEARCHED // 4
        scene = np.pad(cv2.pyrDown(Detail.of(np.asarray(small, np.uint8)).pattern), margin)
        pattern, scale = cv2.pyrDown(self.detail.pattern), scale / 2
        side = min(_SEARCHED * 7 // 8, *scene.shape)
        for turn, zoom in tried:
            turned = cv2.getRotationMatrix2D((0, 0), turn, zoom)[:, :2] @ shape
            linear = turned * scale / _SEARCHED
            offset = (side - 1) / 2 - linear @ np.full(2, (_SEARCHED - 1) / 2)
            sought = cv2.warpAffine(pattern, np.column_stack([linear, offset]), (side, side))
            _, fit, _, corner = cv2.minMaxLoc(cv2.matchTemplate(scene, sought, cv2.TM_CCORR))
            middle = (np.array(corner) - margin + (side - 1) / 2 + 0.25) / scale - 0.5
            yield fit / (np.linalg.norm(sought) + 1e-6), middle + (GRID - 0.5) @ turned.T


def _shifted(detail: Detail, shifts: Mesh) -> Detail:
    """Each block moved by its own shift."""
    flow = shifts.astype(np.float32).reshape(NODES, NODES, 2)
    places = cv2.resize(flow, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST) + _PIXELS
    pattern = cv2.remap(detail.pattern, places, None, cv2.INTER_LINEAR)
    return Detail(np.asarray(pattern, np.float32), detail.seen)


def _plausible(mesh: Mesh) -> bool:
    """Neither mirrored, nor squeezed more than a tilt of 50° would."""
    shape = meshes.nearest_affine(mesh)[:2, :2]
    return bool(2 * np.linalg.det(shape) > 0.9 * (shape**2).sum())

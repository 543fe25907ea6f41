"""Following the cervix through live frames, and keeping what the film needs of them."""

import math
from dataclasses import dataclass

import numpy as np

from colpo.device.analysis.film import mesh as meshes
from colpo.device.analysis.film import reel
from colpo.device.analysis.film.detail import Detail
from colpo.device.analysis.film.developing import develop
from colpo.device.analysis.film.film import CELLS, Film
from colpo.device.analysis.film.mesh import Mesh
from colpo.device.analysis.film.tracking import SIDE, Landmarks, poses
from colpo.device.analysis.framing import find_cervix
from colpo.kernels.arrays import Picture, as_rgb
from colpo.kernels.geometry import Affine

_SHORT_SIDE = 360  # a frame is halved while it stays at least this large
_SEARCH_EVERY_S = 0.45  # a wide search costs as much as ten frames
_FALSE_START_S = 1.0


@dataclass(frozen=True, eq=False)
class Fix:
    """Where the film's square lies in one frame, in shares of that frame's width and height."""

    tracked: bool
    matrix: Affine | None = None  # from shares of the square
    motion: float = math.inf  # shares of the width per second
    mesh: Mesh | None = None  # where `mesh.GRID` lies, with the bending that `matrix` leaves out


class Filming:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._landmarks: Landmarks | None = None
        self._reel = reel.Reel()
        self._mesh = meshes.GRID  # as last seen, in shares of the frame
        self._seen_s = self._searched_s = self._last_s = -math.inf
        self._frames = self._tracked = self._searches = 0

    def add(self, rgb: Picture, seconds: float) -> Fix:
        """A white light frame, and the seconds since the acid, which are negative before it.

        The frames before the acid, and else the first ones, are the baseline.
        """
        rgb, seconds = _reduced(rgb), float(seconds)
        mesh = self._find(rgb, seconds)
        if mesh is None and self._may_start(seconds):
            mesh = self._start(rgb)
        self._last_s = seconds
        self._frames += seconds >= 0
        if mesh is None or self._landmarks is None:
            return Fix(False)
        self._tracked += seconds >= 0
        if self._reel.wants(seconds):
            self._reel.keep(meshes.steadied(rgb, mesh, reel.SIDE), seconds, self._landmarks.detail)
        moved = float(np.hypot(*(mesh - _in_pixels(self._mesh, rgb)).T).mean()) / rgb.shape[1]
        elapsed_s = seconds - self._seen_s
        self._mesh, self._seen_s = _in_shares(mesh, rgb), seconds
        motion = moved / elapsed_s if 0 < elapsed_s < 2 else math.inf
        return Fix(True, meshes.nearest_affine(self._mesh), motion, self._mesh)

    def place(self, rgb: Picture) -> Affine | None:
        """From shares of the film's square to shares of this still. The track is not changed."""
        if self._landmarks is None:
            return None
        rgb = _reduced(rgb)
        last = _in_pixels(self._mesh, rgb)
        found = self._landmarks.follow(rgb, last) or self._landmarks.search(rgb, last, poses(0))
        return meshes.nearest_affine(_in_shares(found.mesh, rgb)) if found else None

    def finish(self) -> Film:
        """The film so far. Filming may go on afterwards."""
        return develop(self._reel, self._tracked / max(self._frames, 1), self._last_s)

    def _find(self, rgb: Picture, seconds: float) -> Mesh | None:
        if self._landmarks is None:
            return None
        last = _in_pixels(self._mesh, rgb)
        found = self._landmarks.follow(rgb, last)
        if not found and self._seen_s == self._last_s:
            found = self._landmarks.search(rgb, last, [(0, 1)])
        if not found and abs(seconds - self._searched_s) >= _SEARCH_EVERY_S:
            found = self._landmarks.search(rgb, last, poses(self._searches))
            self._searched_s, self._searches = seconds, self._searches + 1
        if found:
            self._searches = 0
        return found.mesh if found else None

    def _may_start(self, seconds: float) -> bool:
        """Again, if the first view did not last and a new one would still come before the acid."""
        if self._landmarks is None:
            return True
        began_s = self._reel.baseline[0].seconds
        brief = began_s >= 0 and self._seen_s - began_s < _FALSE_START_S
        in_time = seconds < 0 or (brief and seconds < reel.LATEST_BASELINE_S)
        return in_time and seconds - self._seen_s >= _FALSE_START_S

    def _start(self, rgb: Picture) -> Mesh | None:
        if min(rgb.shape[:2]) < CELLS:  # enlarging it would only make up a pattern
            return None
        mesh = _around_cervix(rgb)
        landmarks = Landmarks(Detail.of(meshes.steadied(rgb, mesh, SIDE)))
        if not landmarks.enough:
            return None
        self._landmarks, self._reel = landmarks, reel.Reel()
        self._seen_s, self._tracked = -math.inf, 0
        return mesh


def _around_cervix(rgb: Picture) -> Mesh:
    """A square that holds it, within the frame."""
    (near, far), size = np.reshape(find_cervix(rgb), (2, 2)), np.array(rgb.shape[1::-1])
    side = min((far - near).max(), size.min())
    middle = np.clip((near + far) / 2, side / 2, size - side / 2)
    return np.asarray((meshes.GRID - 0.5) * side + middle - 0.5)


def _reduced(rgb: Picture) -> Picture:
    rgb = as_rgb(rgb)
    while min(rgb.shape[:2]) >= 2 * _SHORT_SIDE:
        rgb = meshes.halved(rgb)
    return rgb


def _in_pixels(mesh: Mesh, rgb: Picture) -> Mesh:
    return np.asarray(mesh * rgb.shape[1::-1] - 0.5)


def _in_shares(mesh: Mesh, rgb: Picture) -> Mesh:
    return np.asarray((mesh + 0.5) / rgb.shape[1::-1])

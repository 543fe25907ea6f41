"""Following the cervix through live frames, and keeping what the film needs of them."""

import math
from dataclasses import dataclass

import numpy as np

from colpo.device.analysis.film import mesh as meshes
from colpo.device.analysis.film import reel
from colpo.device.analysis.film.detail import Detail, sharpness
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
_FORGOTTEN_S = 30  # for which a view is sought, while a rival is followed
_SHARPER = 2.0  # times


@dataclass(frozen=True, eq=False)
class Fix:
    """Where the film's square lies in one frame, in shares of that frame's width and height."""

    tracked: bool
    matrix: Affine | None = None  # from shares of the square
    motion: float = math.inf  # shares of the width per second
    mesh: Mesh | None = None  # where `mesh.GRID` lies, with the bending that `matrix` leaves out


class _Track:
    """One view, from the frame in which it was first seen."""

    def __init__(self, square: Picture, landmarks: Landmarks, seconds: float) -> None:
        self.landmarks, self.reel, self.began_s = landmarks, reel.Reel(), seconds
        self.mesh = meshes.GRID  # as last seen, in shares of the frame
        self.seen_s = self._searched_s = -math.inf
        self.frames = self.misses = self._searches = 0
        self._sharpness = sharpness(square)

    def find(self, rgb: Picture, seconds: float, last_s: float) -> Mesh | None:
        last = _in_pixels(self.mesh, rgb)
        found = self.landmarks.follow(rgb, last)
        if not found and self.seen_s == last_s:
            found = self.landmarks.search(rgb, last, [(0, 1)])
        if not found and abs(seconds - self._searched_s) >= _SEARCH_EVERY_S:
            found = self.landmarks.search(rgb, last, poses(self._searches))
            self._searched_s, self._searches = seconds, self._searches + 1
        if found:
            self._searches = 0
        self.misses += not found
        return found.mesh if found else None

    def began_blurred(self, rgb: Picture, mesh: Mesh) -> bool:
        """Against such a baseline, whatever is pale would seem to whiten as it came into focus."""
        return sharpness(meshes.steadied(rgb, mesh, SIDE)) > _SHARPER * self._sharpness

    def keep(self, rgb: Picture, mesh: Mesh, seconds: float) -> Fix:
        self.frames += seconds >= 0
        if self.reel.wants(seconds):
            self.reel.keep(meshes.steadied(rgb, mesh, reel.SIDE), seconds, self.landmarks.detail)
        moved = float(np.hypot(*(mesh - _in_pixels(self.mesh, rgb)).T).mean()) / rgb.shape[1]
        elapsed_s = seconds - self.seen_s
        self.mesh, self.seen_s = _in_shares(mesh, rgb), seconds
        motion = moved / elapsed_s if 0 < elapsed_s < 2 else math.inf
        return Fix(True, meshes.nearest_affine(self.mesh), motion, self.mesh)


class Filming:
    """For one thread at a time.

    A film with no frames from before the acid may open on something other than the cervix. So a
    view that is lost while there is still time for a baseline gets a rival. The earlier has the
    first claim on each frame, since a swab may only have hidden it; the longer seen is the film.
    """

    def __init__(self) -> None:
        self._tracks: list[_Track] = []  # the earliest first
        self._last_s, self._frames = -math.inf, 0

    def add(self, rgb: Picture, seconds: float) -> Fix:
        """A white light frame, and the seconds since the acid, which are negative before it.

        The frames before the acid, and else the first ones, are the baseline.
        """
        rgb, seconds = _reduced(rgb), float(seconds)
        found = self._find(rgb, seconds) or self._start(rgb, seconds)
        self._last_s = seconds
        self._frames += seconds >= 0
        if found is None:
            return Fix(False)
        track, mesh = found
        fix = track.keep(rgb, mesh, seconds)
        if track is not self._longest:
            return Fix(False)
        self._tracks = [one for one in self._tracks if seconds - one.seen_s < _FORGOTTEN_S]
        return fix

    def place(self, rgb: Picture) -> Affine | None:
        """From shares of the film's square to shares of this still. The track is not changed."""
        if (track := self._longest) is None:
            return None
        rgb = _reduced(rgb)
        last = _in_pixels(track.mesh, rgb)
        found = track.landmarks.follow(rgb, last) or track.landmarks.search(rgb, last, poses(0))
        return meshes.nearest_affine(_in_shares(found.mesh, rgb)) if found else None

    def finish(self) -> Film:
        """The film so far. Filming may go on afterwards."""
        if (track := self._longest) is None:
            return develop(reel.Reel(), 0, self._last_s)
        return develop(track.reel, track.frames / max(self._frames, 1), self._last_s)

    @property
    def _longest(self) -> _Track | None:
        """A rival counts only if it has been seen more often than not."""
        rivals = [track for track in self._tracks[1:] if track.frames > track.misses]
        return max([*self._tracks[:1], *rivals], key=lambda track: track.frames, default=None)

    def _find(self, rgb: Picture, seconds: float) -> tuple[_Track, Mesh] | None:
        for track in self._tracks:
            mesh = track.find(rgb, seconds, self._last_s)
            replaceable = self._in_time(seconds) or track is not self._tracks[-1]
            if mesh is not None and not (replaceable and track.began_blurred(rgb, mesh)):
                return track, mesh
        return None

    def _in_time(self, seconds: float) -> bool:
        """For another baseline. One from before the acid gives way to none from after it."""
        late = all(track.began_s >= 0 for track in self._tracks)
        return seconds < (reel.LATEST_BASELINE_S if late else 0)

    def _start(self, rgb: Picture, seconds: float) -> tuple[_Track, Mesh] | None:
        lost = all(seconds - track.seen_s >= _FALSE_START_S for track in self._tracks)
        if self._tracks and not (lost and self._in_time(seconds)):
            return None
        if min(rgb.shape[:2]) < CELLS:  # enlarging it would only make up a pattern
            return None
        mesh = _around_cervix(rgb)
        square = meshes.steadied(rgb, mesh, SIDE)
        if not (landmarks := Landmarks(Detail.of(square))).enough:
            return None
        rivals = [t for t in self._tracks if 0 <= t.began_s <= t.seen_s - _FALSE_START_S]
        self._tracks = [*rivals, _Track(square, landmarks, seconds)]
        return self._tracks[-1], mesh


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

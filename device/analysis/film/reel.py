"""What is kept of the frames while filming. It never outgrows a few megabytes."""

from dataclasses import dataclass

import cv2
import numpy as np

from colpo.device.analysis.film.detail import Detail
from colpo.device.analysis.film.film import CELLS
from colpo.device.analysis.pictures import encode_jpeg
from colpo.kernels import glare_mask
from colpo.kernels.arrays import Picture

SIDE = 4 * CELLS  # of the square, as it is sampled
LATEST_BASELINE_S = 8  # since the acid
_MAX_SAMPLES, _MAX_STILLS, _MAX_BASELINE = 200, 48, 7
_BASELINE_S = 1.5  # of a film that has no frames from before the acid


@dataclass(frozen=True, eq=False)
class Sample:
    seconds: float
    colours: Picture  # of each cell, without its glare; black where it is not seen
    likeness: Picture  # of each cell's pattern to the baseline's, in hundredths


class Reel:
    def __init__(self) -> None:
        self.baseline: list[Sample] = []
        self.samples: list[Sample] = []
        self.stills: list[tuple[float, bytes]] = []
        self._interval_s = 0.45

    def wants(self, seconds: float) -> bool:
        kept = self.samples or self.baseline
        return not kept or seconds - kept[-1].seconds >= self._interval_s

    def keep(self, square: Picture, seconds: float, landmarks: Detail) -> None:
        sample = Sample(seconds, _colours(square), _likeness(square, landmarks))
        began_s = self.baseline[0].seconds if self.baseline else seconds
        if seconds < 0 or 0 <= began_s > seconds - _BASELINE_S:
            self.baseline = [*self.baseline[1 - _MAX_BASELINE :], sample]
            if not self.stills:
                self.stills.append((seconds, _jpeg(square)))
            return
        self.samples.append(sample)
        if len(self.samples) > _MAX_SAMPLES:
            self.samples, self._interval_s = self.samples[::2], 2 * self._interval_s
        if seconds - self.stills[-1][0] > seconds / (2 * _MAX_STILLS):
            self.stills.append((seconds, _jpeg(square)))
        if len(self.stills) > _MAX_STILLS:  # the one that leaves the shortest gap goes
            times = np.array([taken_s for taken_s, _ in self.stills]).clip(0)
            del self.stills[1 + int((times[2:] - times[:-2]).argmin())]


def _jpeg(square: Picture) -> bytes:
    return encode_jpeg(np.asarray(cv2.resize(square, (224, 224))), 60)


def _colours(square: Picture) -> Picture:
    # Video smears colour, so black tints what lies near it.
    black = cv2.dilate((square[..., 0] < 20).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    hidden = glare_mask(square) | black
    clear = cv2.dilate(hidden.view(np.uint8), np.ones((5, 5), np.uint8)) == 0
    sums, shares = (
        cv2.resize(plane.astype(np.float32), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        for plane in (cv2.copyTo(square, clear.view(np.uint8)), clear)
    )
    return np.asarray(sums * ((shares > 0.4) / shares.clip(0.4))[..., None] + 0.5, np.uint8)


def _likeness(square: Picture, landmarks: Detail) -> Picture:
    small = cv2.resize(square, landmarks.seen.shape, interpolation=cv2.INTER_AREA)
    blocks = landmarks.likeness(Detail.of(np.asarray(small)), CELLS // 4)
    return np.asarray(100 * cv2.resize(blocks, (CELLS, CELLS)).clip(0, 1), np.uint8)

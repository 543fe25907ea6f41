"""Finding the cervix, and cutting each picture down to it, so that whole frames can be let go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from colpo.device.analysis import quality
from colpo.device.analysis.boxes import move_box
from colpo.device.analysis.models import Detection
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.preprocessing import Crop, Pair, Preprocessing, crop
from colpo.kernels.arrays import Box, Picture

_MIN_SIDE = 128  # pixels across the cervix


@dataclass(frozen=True, eq=False)
class Cut:
    """All that is needed of one picture."""

    crop: Crop
    judged: Picture  # the quality checks' region; or the box as it is, if that has fewer pixels


@dataclass(frozen=True, eq=False)
class CutPair:
    white: Cut
    green: Cut | None = None

    @cached_property
    def faults(self) -> tuple[Reason, ...]:
        height, width = self.white.judged.shape[:2]
        if min(height, width) < _MIN_SIDE:
            return (Reason.TOO_SMALL,)
        pair = Pair(self.white.judged, self.green.judged if self.green else None)
        return quality.check_pair(pair, (0, 0, width, height))


@dataclass(frozen=True, eq=False)
class Sighting:
    white: Picture  # of the first pair, whole
    box: Box  # within it
    detection: Detection | None
    pairs: tuple[CutPair, ...]


def cut(rgb: Picture, box: Box, settings: Preprocessing, *, green: bool = False) -> Cut:
    made, (x0, y0, x1, y1) = crop(rgb, box, settings, green=green), box
    if min(x1 - x0, y1 - y0) < quality.SIZE:
        return Cut(made, rgb[y0:y1, x0:x1].copy())
    alike = settings.crop_size == quality.SIZE
    return Cut(made, made.original if alike else quality.region(rgb, box))


def cut_pair(pair: Pair, box: Box, settings: Preprocessing) -> CutPair:
    green = None if pair.green is None else _cut_green(pair.green, pair.white, box, settings)
    return CutPair(cut(pair.white, box, settings), green)


def with_green(sighting: Sighting, greens: Sequence[Picture], settings: Preprocessing) -> Sighting:
    """For a sighting that was made before there were any."""
    pairs = (
        CutPair(pair.white, _cut_green(green, sighting.white, sighting.box, settings))
        for pair, green in zip(sighting.pairs, greens, strict=False)
    )
    return replace(sighting, pairs=tuple(pairs))


def _cut_green(green: Picture, white: Picture, box: Box, settings: Preprocessing) -> Cut:
    return cut(green, move_box(box, white, green), settings, green=True)

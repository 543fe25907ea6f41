"""Training examples: prepared once by the device's own functions, then streamed from disk."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from colpo.device.analysis.boxes import move_box
from colpo.device.analysis.measuring import Instruments, crops
from colpo.device.analysis.models import locate
from colpo.device.analysis.pictures import read_picture
from colpo.device.analysis.preprocessing import crop, overview
from colpo.export import veils
from colpo.export.manifest import Visit
from colpo.export.marks import marks_of
from colpo.export.masks import read_mask
from colpo.export.recipe import ClassifierPlan
from colpo.hw.parts import Light
from colpo.hw.sim.decoy import decoy
from colpo.kernels import resample
from colpo.kernels.arrays import Box, Picture

Example = tuple[NDArray[Any], ...]
"""A network's inputs, then the truth."""

# Each array's type, shape and bytes. Reading npz took a sixth of a small network's training.
_STORED = msgspec.msgpack.Decoder(list[tuple[str, list[int], bytearray]])
_PLAIN = ClassifierPlan()


@dataclass(frozen=True)
class Guess:
    """The teacher's, for a visit with no label."""

    lesion: Picture  # its chance over the crop, from 0 to 255
    chance: float  # of disease

    @property
    def sick(self) -> bool:
        return self.chance >= 0.5

    @property
    def outlines(self) -> bool:
        return bool(self.lesion.max() > 127)

    def drawn(self, size: int) -> Picture:
        return np.asarray(cv2.resize(self.lesion, (size, size)))


class Examples(ABC):
    """A file of arrays for each example, under a folder that the caller clears away."""

    def __init__(self, scratch: Path, made: Iterable[Example]) -> None:
        self._folder, self._count = Path(mkdtemp(dir=scratch)), 0
        for arrays in made:
            stored = [(each.dtype.str, each.shape, each.tobytes()) for each in arrays]
            (self._folder / str(self._count)).write_bytes(msgspec.msgpack.encode(stored))
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Example]:
        return (self[index] for index in range(self._count))

    def __getitem__(self, index: int) -> Example:
        stored = _STORED.decode((self._folder / str(index)).read_bytes())
        return tuple(np.frombuffer(data, kind).reshape(shape) for kind, shape, data in stored)

    @abstractmethod
    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        """A random variation with the same meaning, perhaps at another size."""


class Overviews(Examples):
    """Whole pictures, each with its box as shares of the width and height."""

    def __init__(
        self, scratch: Path, visits: Sequence[Visit], tools: Instruments, decoys: float
    ) -> None:
        def make(visit: Visit) -> Example:
            white = read_picture(visit.white)
            box = np.divide(visit.box or (), 2 * white.shape[1::-1], dtype=np.float32)
            return overview(white, tools.settings), box

        super().__init__(scratch, map(make, _progress(visits)))
        self._decoys = decoys

    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        picture, box = example
        side = len(picture)
        if rng.random() < self._decoys:
            picture, box = decoy(rng, side), np.zeros(4, np.float32)
        if rng.random() < 0.5:
            picture, box = np.ascontiguousarray(picture.swapaxes(0, 1)), box[[1, 0, 3, 2]]
        for spread in (1, 0.5, 0):  # less and less, until the box stays in view
            scale = np.exp(spread * (rng.normal(0, 0.2) + rng.normal(0, 0.1, 2)))
            scale *= rng.choice([-1, 1], 2)
            shift = 0.5 - scale / 2 + spread * rng.normal(0, 0.08, 2)
            corners = np.sort(box.reshape(2, 2) * scale + shift, axis=0)
            seen = corners.clip(0, 1)
            if np.ptp(seen, axis=0).prod() >= 0.7 * np.ptp(corners, axis=0).prod():
                break
        matrix = np.column_stack([np.diag(scale), shift * side + (scale - 1) / 2])
        border = cv2.BORDER_REPLICATE if rng.random() < 0.6 else cv2.BORDER_CONSTANT
        picture = np.asarray(cv2.warpAffine(picture, matrix, (side, side), borderMode=border))
        return tint(picture, rng, 0.15), (seen.ravel() * box.any()).astype(np.float32)


class Pairs(Examples):
    """White and green crops with their glare filled, where they are clear, and the label."""

    def __init__(
        self,
        scratch: Path,
        labelled: dict[Visit, int],
        tools: Instruments,
        plan: ClassifierPlan = _PLAIN,
    ) -> None:
        made = (_pair(visit, labelled[visit], tools) for visit in _progress(list(labelled)))
        super().__init__(scratch, made)
        self.visits, self._plan = list(labelled), plan

    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        return _varied_pair(example, rng, size, self._plan)


class GuessedPairs(Examples):
    """As `Pairs`, and then the teacher's chance of disease: not a number, if there is a label."""

    def __init__(
        self,
        scratch: Path,
        visits: Sequence[Visit],
        labelled: Mapping[Visit, int],
        guesses: Mapping[Visit, Guess],
        tools: Instruments,
        plan: ClassifierPlan = _PLAIN,
    ) -> None:
        def make(visit: Visit) -> Example:
            white, green, clear, label = _pair(visit, labelled.get(visit, 0), tools)
            if not (guess := guesses.get(visit)):
                return white, green, clear, label, np.array(np.nan, np.float32)
            clear = clear if visit.mask else 255 - guess.drawn(len(white))
            return white, green, clear, label, np.array(guess.chance, np.float32)

        super().__init__(scratch, map(make, _progress(visits)))
        self._plan = plan

    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        return *_varied_pair(example, rng, size, self._plan), example[4]


class Outlines(Examples):
    """White crops, each with its lesion and with where that is known, from 0 to 255."""

    def __init__(
        self,
        scratch: Path,
        visits: Sequence[Visit],
        tools: Instruments,
        guesses: Mapping[Visit, Guess] | None = None,
    ) -> None:
        def make(visit: Visit) -> Example:
            white, size = read_picture(visit.white), tools.settings.outline_size
            box, _ = locate(white, tools.detector, tools.settings)
            small = resample(crop(white, box, tools.settings).filled, size, size)
            blank = np.zeros((size, size), np.uint8)
            if guesses and visit in guesses:
                return small, guesses[visit].drawn(size), ~blank
            if marks := marks_of(visit):
                return small, *marks.drawn(small, box)
            if not visit.mask:
                return small, blank, blank
            return small, lesion_mask(visit, white, box, size), ~blank

        super().__init__(scratch, map(make, _progress(visits)))

    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        picture, lesion, known = turn(example, rng, 0.15, size)
        return tint(picture, rng, 0.15), lesion, known


def lesion_mask(visit: Visit, white: Picture, box: Box, size: int) -> Picture:
    assert visit.mask
    lesion = np.dstack([read_mask(visit.mask, visit.white) * np.uint8(255)] * 3)
    return np.asarray(resample(lesion, size, size, move_box(box, white, lesion)).max(2))


def _pair(visit: Visit, label: int, tools: Instruments) -> Example:
    pair, size = visit.pair(), tools.settings.crop_size
    box, _ = locate(pair.white, tools.detector, tools.settings)
    white, green = crops(pair, box, tools.settings)
    clear = np.zeros((size, size), np.uint8)
    if visit.mask:
        clear = 255 - lesion_mask(visit, pair.white, box, size)
    return white.filled, (green or white).filled, clear, np.array(label)


def _varied_pair(
    example: Example, rng: np.random.Generator, size: int | None, plan: ClassifierPlan
) -> Example:
    white, green, clear = turn(example[:3], rng, 0.03, size)
    lesion, veiled = (255 - clear) * clear.any(), plan.veils
    # Never on a negative: that would teach it that a patch with no vessels is healthy.
    if veiled and example[3] and lesion.any() and rng.random() < 1.3 * veiled:
        share = max(rng.uniform(-1, 1), 0)  # which softens the rim that a film leaves
        weaker = [veils.faded(rgb, share) for rgb in (white, green)]
        white, green = veils.levelled(weaker, lesion, rng)
    elif veiled and rng.random() < veiled:
        white, green = _obscured(white, green, lesion, rng)
    if plan.retakes and rng.random() < plan.retakes:
        white, green = _refocused((white, green), rng)
    return tint(white, rng, 0.06), tint(green, rng, 0.06), clear > 127, example[3]


def _obscured(
    white: Picture, green: Picture, lesion: Picture, rng: np.random.Generator
) -> Sequence[Picture]:
    """Too slightly for the inspector to be sure of it, so the classifier must see through it."""
    if (kind := rng.random()) < 0.35:
        share = rng.uniform(0.15, 1)
        return veils.faded(white, share), veils.faded(green, share)
    if kind < 0.45:
        blur = rng.uniform(0.002, 0.006) * len(white)
        return [np.asarray(cv2.GaussianBlur(rgb, (0, 0), blur)) for rgb in (white, green)]
    lit = (white, Light.WHITE), (green, Light.GREEN)
    both = veils.veiled(lit, veils.any_shape(rng, lesion, fitting=0.7), rng, most=0.5)
    return both[0], both[1] if rng.random() < 0.7 else green


def _refocused(crops: Sequence[Picture], rng: np.random.Generator) -> list[Picture]:
    """How dark a fine vessel looks depends on the camera, so only their pattern may count."""
    gain, scale = np.exp(rng.uniform(-0.5, 1.2)), rng.uniform(0.003, 0.006) * len(crops[0])
    return [
        np.asarray(cv2.addWeighted(rgb, gain, cv2.GaussianBlur(rgb, (0, 0), scale), 1 - gain, 0))
        for rgb in crops
    ]


def _progress(visits: Sequence[Visit]) -> Iterable[Visit]:
    return tqdm(visits, "preparing", mininterval=1)


def turn(pictures: Example, rng: np.random.Generator, zoom: float, size: int | None) -> Example:
    """One turn, mirror, zoom and shift for them all. Half the turns are right angles."""
    side = len(pictures[0])
    size = size or side
    angle = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4)
    scale = size / side * np.exp(rng.normal(0, zoom))
    matrix = cv2.getRotationMatrix2D((0, 0), float(angle), scale)
    matrix[:, 0] *= rng.choice([-1, 1])
    middle = (size - 1) / 2 + rng.normal(0, zoom / 3 * size, 2)
    matrix[:, 2] = middle - matrix[:, :2].sum(1) * (side - 1) / 2
    border = cv2.BORDER_REFLECT
    return tuple(cv2.warpAffine(p, matrix, (size, size), borderMode=border) for p in pictures)


def tint(rgb: Picture, rng: np.random.Generator, spread: float) -> Picture:
    gains = np.exp(rng.normal(0, spread) + rng.normal(0, spread / 3, 3))
    return np.asarray(cv2.transform(rgb, np.diag(gains)))

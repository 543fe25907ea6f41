"""Training examples: prepared once by the device's own functions, then streamed from disk."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from colpo.device.analysis.models import Detector, locate
from colpo.device.analysis.pictures import read_picture
from colpo.device.analysis.preprocessing import Preprocessing, crop, move_box, overview
from colpo.device.errors import BadInput
from colpo.export.manifest import Visit
from colpo.hw.sim.decoy import decoy
from colpo.kernels import resample
from colpo.kernels.arrays import Box, Mask, Picture

Example = tuple[NDArray[Any], ...]
"""A network's inputs, then the truth."""


class Examples(ABC):
    """A file of arrays for each example, in a folder that the caller clears away."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder, self._count = folder, 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Example]:
        return (self[index] for index in range(self._count))

    def __getitem__(self, index: int) -> Example:
        with np.load(self._folder / f"{index}.npz") as arrays:
            return tuple(arrays.values())

    def add(self, *arrays: NDArray[Any]) -> None:
        np.savez(self._folder / f"{self._count}.npz", *arrays)
        self._count += 1

    @abstractmethod
    def vary(self, example: Example, rng: np.random.Generator) -> Example:
        """A random variation with the same meaning."""


class Overviews(Examples):
    """Whole pictures, each with its box as shares of the width and height."""

    def __init__(self, folder: Path, visits: Sequence[Visit], settings: Preprocessing) -> None:
        super().__init__(folder)
        for visit in tqdm(visits, "reading pictures"):
            if visit.box:
                white = read_picture(visit.white)
                box = np.divide(visit.box, 2 * white.shape[1::-1], dtype=np.float32)
                if box.max() > 1.01:
                    raise BadInput(f"{visit.white}: its box {visit.box} leaves the picture")
                self.add(overview(white, settings), box)

    def vary(self, example: Example, rng: np.random.Generator) -> Example:
        picture, box = example
        size = len(picture)
        if rng.random() < 0.35:
            picture, box = decoy(rng, size), np.zeros(4, np.float32)
        if rng.random() < 0.7:
            scale = np.exp(rng.normal(0, 0.17) + rng.normal(0, 0.1, 2)) * rng.choice([-1, 1], 2)
            shift = 0.5 - scale / 2 + rng.normal(0, 0.07, 2)
            corners = np.sort(box.reshape(2, 2) * scale + shift, axis=0)
            seen = corners.clip(0, 1)
            if np.ptp(seen, axis=0).prod() >= 0.7 * np.ptp(corners, axis=0).prod():
                matrix = np.column_stack([np.diag(scale), shift * size + (scale - 1) / 2])
                border = cv2.BORDER_REPLICATE if rng.random() < 0.7 else cv2.BORDER_CONSTANT
                picture = cv2.warpAffine(picture, matrix, (size, size), borderMode=border)
                box = (seen.ravel() * box.any()).astype(np.float32)
        return _tint(picture, rng, 0.15), box


class Pairs(Examples):
    """White and green crops with their glare filled, each with where it is clear, and its label."""

    def __init__(
        self,
        folder: Path,
        visits: Sequence[Visit],
        detector: Detector | None,
        settings: Preprocessing,
    ) -> None:
        super().__init__(folder)
        for visit in tqdm(visits, "cropping"):
            if visit.green:
                white, green = read_picture(visit.white), read_picture(visit.green)
                box, _ = locate(white, detector, settings)
                self.add(
                    crop(white, box, settings).filled,
                    crop(green, move_box(box, white, green), settings, green=True).filled,
                    _clear(visit, white, box, settings.crop_size),
                    np.array(visit.positive),
                )

    def vary(self, example: Example, rng: np.random.Generator) -> Example:
        *pictures, positive = example
        turns, mirror = int(rng.integers(4)), int(rng.choice([-1, 1]))
        *crops, clear = (np.ascontiguousarray(np.rot90(p, turns)[::mirror]) for p in pictures)
        return *(_tint(rgb, rng, 0.06) for rgb in crops), clear, positive


def _clear(visit: Visit, white: Picture, box: Box, size: int) -> Mask:
    if not visit.mask:
        return np.zeros((size, size), bool)
    mask = read_picture(visit.mask)
    return resample(mask, size, size, move_box(box, white, mask))[..., 0] < 128


def _tint(rgb: Picture, rng: np.random.Generator, spread: float) -> Picture:
    gains = np.exp(rng.normal(0, spread) + rng.normal(0, spread / 3, 3))
    return np.asarray(cv2.transform(rgb, np.diag(gains)))

"""From pictures to the networks' input. Training and the device both call this (safety rule 5)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import cv2
import msgspec
import numpy as np

from colpo.kernels import glare_mask, infill, resample, specular_mask
from colpo.kernels.arrays import Box, Mask, Picture

_Size = Annotated[int, msgspec.Meta(ge=32, le=1024)]


class Preprocessing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Travels in the bundle. The crop and the confidence are Skerrett et al.'s."""

    detector_size: _Size = 160
    crop_size: _Size = 256
    outline_size: _Size = 128
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.6
    centre_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.8  # cropped when it is unsure
    # With a threshold, glare is the paper's fixed rule; with none, it is `glare_mask`.
    glare_threshold: Annotated[int, msgspec.Meta(ge=0, le=255)] | None = None
    # A spot's bright rim lies just under the threshold; filling from it would keep the spot.
    glare_margin: Annotated[int, msgspec.Meta(ge=0, le=16)] = 2


@dataclass(frozen=True, eq=False)
class Pair:
    white: Picture
    green: Picture | None = None


@dataclass(frozen=True, eq=False)
class Crop:
    """The cervix under one light, at the classifier's size."""

    original: Picture
    glare: Mask  # what was filled, by the bundle's own rule
    filled: Picture

    @cached_property
    def highlights(self) -> Mask:
        """That, and the real glare which a fixed threshold misses. Neither shows tissue."""
        return self.glare | _with_rim(glare_mask(self.original), Preprocessing().glare_margin)


def overview(rgb: Picture, settings: Preprocessing) -> Picture:
    """The whole picture, as the detector takes it."""
    return resample(rgb, settings.detector_size, settings.detector_size)


def crop(rgb: Picture, box: Box, settings: Preprocessing, *, green: bool = False) -> Crop:
    original = resample(rgb, settings.crop_size, settings.crop_size, box)
    glare = _with_rim(glare_of(original, settings, green=green), settings.glare_margin)
    return Crop(original, glare, infill(original, glare))


def glare_of(rgb: Picture, settings: Preprocessing, *, green: bool = False) -> Mask:
    """What a bundle's models were trained to take for glare."""
    if (threshold := settings.glare_threshold) is None:
        return glare_mask(rgb)
    # Under green light, red and blue stay dark even in glare, so green alone decides.
    return cv2.extractChannel(rgb, 1) > threshold if green else specular_mask(rgb, threshold)


def to_grey(rgb: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def _with_rim(spots: Mask, margin: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin + 1,) * 2)
    return cv2.dilate(spots.view(np.uint8), disc).view(np.bool_)

"""The inspector's examples and limits. Neither needs a label that a programme lacks.

A picture before acid shows none of its effect and the one after shows all of it, so a mixture of
the two shows weak acid. Covers are made up, in `veils`.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from colpo.device.analysis import quality, surface, whitening
from colpo.device.analysis.clearance import Limits, brightness
from colpo.device.analysis.measuring import Instruments, crops
from colpo.device.analysis.models import Inspector, locate
from colpo.device.analysis.pictures import read_picture
from colpo.device.analysis.preprocessing import crop
from colpo.device.errors import BadInput
from colpo.export import veils
from colpo.export.examples import Example, Examples, lesion_mask, tint, turn
from colpo.export.manifest import Visit
from colpo.hw.parts import Light
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_FAINTEST = 3  # grey levels: a veil that changes less is taught neither way
# Limits follow the tuning pictures only so far. An inspector that cannot tell a clean cervix
# within these bounds then refuses many, and validation fails, rather than passing everything.
_COVER_BOUNDS, _ACID_BOUNDS = (0.3, 0.7), (0.6, 0.85)
_REFUSED = 0.02  # the share of clean tuning pictures that each limit may cost
_ACID_MARGIN = 0.03
_MAX_FOOLED = 0.05  # the share of pictures before acid that may pass for ones after it


class Inspections(Examples):
    """Crops with their glare (white, green, and before acid) and the lesion; which of them exist,
    and whether she is positive; and the white one's grain and discolouration."""

    def __init__(
        self, scratch: Path, visits: Sequence[Visit], tools: Instruments, size: int, dry: float = 0
    ) -> None:
        settings = tools.settings

        def make(visit: Visit) -> Example:
            pair = visit.pair()
            box, _ = locate(pair.white, tools.detector, settings)
            white, green = crops(pair, box, settings)
            before = laid = None
            if visit.before:
                rgb = read_picture(visit.before)
                before = laid = whitening.lay_over(rgb, pair.white, box, settings)
                if not laid and quality.light_matches(rgb, channel=0):
                    before = crop(rgb, locate(rgb, tools.detector, settings)[0], settings)
            views = (resample((c or white).original, size, size) for c in (white, green, before))
            lesion = np.zeros((size, size), np.uint8)
            if visit.mask:
                lesion = lesion_mask(visit, pair.white, box, size)
            flags = np.array([bool(green), bool(before), bool(laid), visit.positive])
            odd = surface.discolouration(white, whitening.find_opening(white.filled))
            return *views, lesion, flags, np.array([surface.least_grain(white), odd])

        super().__init__(scratch, map(make, tqdm(visits, "preparing", mininterval=1)))
        self._dry = dry

    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        """A picture; what is hidden in it, and where that is sure; its acid, and if that is."""
        white, green, before, lesion, (has_green, has_before, laid, positive), _ = example
        light, acid, known, draw = Light.WHITE, 1.0, has_before, rng.random()
        patchy = None
        if laid and rng.random() < self._dry * (2.5 if positive else 1):
            patchy = _half_wetted(white, before, lesion, positive, rng)
        if patchy is not None:
            picture, acid = patchy, 0
        elif draw < 0.2 and has_green:
            picture, light, known = green, Light.GREEN, False
        elif laid:
            # Spread beyond 1 too: if many were exactly 1, it would round half strength up to that.
            acid = max(rng.uniform(-0.25, 1.3) if draw < 0.7 else rng.normal(1, 0.15), 0)
            picture = np.asarray(cv2.addWeighted(white, acid, before, 1 - acid, 0))
        elif has_before and draw < 0.5:
            picture, acid = before, 0
        else:
            picture = white
        picture, lesion = turn((picture, lesion), rng, 0.04, size)
        hidden = np.zeros(lesion.shape, np.float32)
        sure = np.ones(lesion.shape, np.bool_)
        if veil := patchy is None and rng.random() < (0.85 if positive else 0.45):
            shape = veils.any_shape(rng, lesion, fitting=0.7 if positive else 0.4)
            most = 0.6 if rng.random() < 0.35 else 1  # thin films take the longest to learn
            bare, (picture,) = picture, veils.veiled([(picture, light)], shape, rng, most)
            change = cv2.blur(cv2.absdiff(bare, picture).max(2), (len(bare) // 16 + 1,) * 2)
            hidden = np.asarray(shape > 0.4, np.float32)
            sure = (shape < 0.1) | ((shape > 0.4) & (change >= _FAINTEST))
        if positive:  # to call a bare lesion clear is no use, and one under a film looks like it
            sure &= (hidden > 0) | (cv2.dilate(lesion, np.ones((7, 7), np.uint8)) == 0)
        if cut := rng.random() < 0.07:
            picture, hidden, sure = _cut_off(picture, hidden, sure, rng)
        known = known and (acid < 0.3 or not (veil or cut))  # a veil may hide the evidence
        return _retaken(picture, rng), hidden, sure, np.array(acid, "f4"), np.array(known, "f4")

    def trials(self) -> Iterator[Example]:
        """Each example varied, in the same way on every call."""
        rng = np.random.default_rng(0)
        return (self.vary(example, rng) for example in self)


def limits(inspector: Inspector, tuning: Inspections) -> Limits:
    """From clean pictures that it never learnt from."""
    clean, after, before, whites, greens = [], [], [], [], []
    for white, green, saline, _, (has_green, has_before, _, positive), measured in tuning:
        found = inspector.inspect(white, green if has_green else None)
        whites.append(brightness(white))
        if has_green:
            greens.append(brightness(green))
        if not positive:
            clean.append([*measured, found.cover])
        if has_before:
            after.append(found.acid)
            before.append(inspector.inspect(saline, None).acid)
    if not clean:
        raise BadInput("the inspector needs tuning visits without CIN2 or worse")
    (grain, _, _), (_, odd, cover) = np.quantile(clean, [_REFUSED, 1 - _REFUSED], axis=0).tolist()
    usual = Limits()  # which are widened only where real tissue varies more than a phantom
    made = Limits(
        min(grain, usual.min_grain),
        max(odd, usual.max_discolouration),
        float(np.clip(cover, *_COVER_BOUNDS)),
        min_white=_dimmest(whites, usual.min_white),
        min_green=_dimmest(greens, usual.min_green),
    )
    if after:
        least = float(np.clip(np.quantile(after, _REFUSED) - _ACID_MARGIN, *_ACID_BOUNDS))
        if np.mean(np.array(before) >= least) <= _MAX_FOOLED:
            return replace(made, min_acid=least)
    print(
        "The pictures in the column `before` are too few to learn what acid does. This bundle "
        "will read low only where a picture before acid shows the change.",
        file=sys.stderr,
    )
    return made


def _dimmest(levels: Sequence[float], usual: float) -> float:
    return min(float(np.quantile(levels, _REFUSED)), usual) if levels else usual


def _half_wetted(
    white: Picture, before: Picture, lesion: Picture, positive: bool, rng: np.random.Generator
) -> Picture | None:
    """With no acid on one side. None if that leaves no sign, and so nothing to learn."""
    y, x = np.mgrid[: len(white), : len(white)] / len(white) - 0.5
    angle = rng.uniform(0, 2 * np.pi)
    if positive and lesion.any():  # its vessels show without acid
        angle = np.arctan2(y[lesion > 0].mean(), x[lesion > 0].mean()) + rng.normal(0, 0.2)
    past = x * np.cos(angle) + y * np.sin(angle) - rng.uniform(-0.08, 0.14)
    dry = (0.5 + past / rng.uniform(0.03, 0.2)).clip(0, 1)
    missed = dry * (cv2.blur(cv2.subtract(white, before)[..., 1], (5, 5)) > 15)
    if (missed if positive else missed * (lesion == 0)).mean() < 0.003:
        return None
    return veils.as_picture(white + (before.astype(np.float32) - white) * dry[..., None])


def _cut_off(
    picture: Picture, hidden: np.ndarray, sure: np.ndarray, rng: np.random.Generator
) -> Example:
    """The crop of a detector that saw only part of the cervix. The cut edge counts as hidden."""
    side, turns = len(picture), int(rng.integers(4))
    kept = round(side * rng.uniform(0.5, 0.86))

    def cut(each: np.ndarray) -> np.ndarray:
        return cv2.resize(np.rot90(each, turns)[:kept].copy(), (side, side))

    hidden, sure = cut(hidden), cut(sure.astype(np.uint8)) > 0
    sure[-side // 3 :] = False
    edge = np.s_[-side // 7 :, side // 4 : -side // 4]
    hidden[edge] = sure[edge] = 1
    return cut(picture), hidden, sure


def _retaken(rgb: Picture, rng: np.random.Generator) -> Picture:
    """With another focus, exposure, flare and grain, none of which is a cover or is acid."""
    if rng.random() < 0.3:
        rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 0.7)))
    levels = tint(rgb, rng, 0.06).astype(np.float32)
    if rng.random() < 0.3:
        levels += (levels.max((0, 1)) - levels) * np.float32(rng.uniform(-0.06, 0.08))
    grain = rng.standard_normal(rgb.shape, np.float32) * np.float32(2 * rng.random() ** 2)
    return veils.as_picture(levels + grain)

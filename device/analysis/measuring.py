"""Everything that is measured on a visit's pictures. Training calls this too (safety rule 5)."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import cv2

from colpo.device.analysis import lesion, quality, whitening
from colpo.device.analysis.assessment import Context
from colpo.device.analysis.boxes import move_box
from colpo.device.analysis.gabor import gabor_region
from colpo.device.analysis.lesion import Lesion
from colpo.device.analysis.models import Detection, Detector, Outliner, locate
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.preprocessing import Crop, Pair, Preprocessing, crop, glare_of, to_grey
from colpo.device.analysis.sighting import Sighting, cut_pair
from colpo.device.analysis.whitening import Point, Whitening
from colpo.kernels import colour_features, glare_mask, haralick, radiomics
from colpo.kernels.arrays import Box, Mask, Picture
from colpo.kernels.parallel import in_parallel

_POCKET_TEXTURE = ("homogeneity_d1", "energy_d1", "contrast_d1", "correlation_d1")


class Stopwatch:
    def __init__(self) -> None:
        self.ms: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.ms[stage] = 1000 * (time.perf_counter() - start)


@dataclass(frozen=True)
class Instruments:
    settings: Preprocessing = field(default_factory=Preprocessing)
    detector: Detector | None = None
    outliner: Outliner | None = None
    gabor: bool = False  # whether any model wants the Pocket's features
    threads: int = 1
    features: bool = True  # without them: no texture, colour or sectors


@dataclass(frozen=True, eq=False)
class Measurements:
    box: Box
    detection: Detection | None
    white: Crop
    green: Crop | None
    faults: tuple[Reason, ...]
    remarks: tuple[Reason, ...]  # they do not bar an outcome
    glare_fraction: float
    features: dict[str, float]
    opening: Point
    whitening: Whitening | None
    lesion: Lesion | None


def sight(pairs: Sequence[Pair], tools: Instruments, timed: Stopwatch) -> Sighting:
    """The cervix is looked for in the first pair, and the others are cut at the same place."""
    with timed("detect"):
        box, detection = locate(pairs[0].white, tools.detector, tools.settings)
    with timed("crop"):
        cuts = tuple(cut_pair(pair, box, tools.settings) for pair in pairs)
    return Sighting(pairs[0].white, box, detection, cuts)


def measure(
    seen: Pair | Sighting, context: Context, tools: Instruments, timed: Stopwatch
) -> Measurements:
    seen = sight([seen], tools, timed) if isinstance(seen, Pair) else seen
    settings, remarks, change, outlined = tools.settings, [], None, None
    box, detection, first = seen.box, seen.detection, seen.pairs[0]
    white, green = first.white.crop, first.green.crop if first.green else None
    if detection and detection.confidence <= settings.min_confidence:
        remarks.append(Reason.CENTRE_CROPPED)
    with timed("quality"):
        faults = first.faults
    with timed("features"):
        glare_fraction, features = _at_full_size(seen.white, box, tools)
        features |= context.history
        opening = context.opening or whitening.find_opening(white.filled)
    if context.iodine is not None:
        with timed("iodine"):
            stained = move_box(box, seen.white, context.iodine)
            if quality.check_region(quality.region(context.iodine, stained), iodine=True):
                remarks.append(Reason.POOR_IODINE)
            elif tools.features:
                features |= _prefixed("iodine", _at_full_size(context.iodine, stained, tools)[1])
    if context.before is not None:
        with timed("whitening"):
            if change := whitening_of(seen, context, opening, tools):
                features["whitened_share"] = change.share
            else:
                remarks.append(Reason.NOT_REGISTERED)
    if tools.outliner:
        with timed("outline"):
            outlined = lesion.describe(tools.outliner.outline(white.filled, settings), opening)
            features |= _prefixed("lesion", _radiomics(white, outlined))
    if tools.gabor:
        with timed("gabor"):
            features |= _prefixed("gabor_white", _pocket(white.filled))
            features |= _prefixed("gabor_green", _pocket(green.filled) if green else {})
    return Measurements(
        box,
        detection,
        white,
        green,
        faults,
        tuple(remarks),
        glare_fraction,
        features,
        opening,
        change,
        outlined,
    )


def crops(pair: Pair, box: Box, settings: Preprocessing) -> tuple[Crop, Crop | None]:
    white = crop(pair.white, box, settings)
    if pair.green is None:
        return white, None
    return white, crop(pair.green, move_box(box, pair.white, pair.green), settings, green=True)


def whitening_of(
    seen: Sighting, context: Context, opening: Point, tools: Instruments
) -> Whitening | None:
    """None if there is no picture before acid, or if it does not match."""
    if context.before is None:
        return None
    guess, after = context.before_guess, seen.pairs[0].white.crop
    before = whitening.lay_over(context.before, seen.white, seen.box, tools.settings, guess)
    return whitening.compare(before, after, opening, by_sector=tools.features) if before else None


def texture_and_colour(rgb: Picture, mask: Mask | None, threads: int) -> dict[str, float]:
    """Side by side: the thread that has done the colour then helps with the texture."""
    jobs = (
        lambda: colour_features(rgb, mask),
        lambda: haralick(to_grey(rgb), mask=mask, threads=threads),
    )
    colour, texture = in_parallel(lambda job: job(), jobs, threads)
    return dict(texture | colour)


def _at_full_size(rgb: Picture, box: Box, tools: Instruments) -> tuple[float, dict[str, float]]:
    """The share of glare in the crop, and the texture and colour of the rest."""
    x0, y0, x1, y1 = box
    inner = rgb[y0:y1, x0:x1].copy()
    glare = glare_mask(inner)
    share = cv2.countNonZero(glare.view("u1")) / glare.size
    if not tools.features:
        return share, {}
    tissue = ~(glare if tools.settings.glare_threshold is None else glare_of(inner, tools.settings))
    return share, texture_and_colour(inner, tissue, tools.threads)


def _radiomics(white: Crop, outlined: Lesion) -> dict[str, float]:
    """In 32 levels. Where nothing is outlined, the whole crop stands in."""
    mask = outlined.mask | (not outlined.area)
    return {"area": outlined.area, **radiomics(to_grey(white.filled) // 8 + 1, mask)}


def _pocket(rgb: Picture) -> dict[str, float]:
    region = gabor_region(rgb)
    texture = haralick(to_grey(rgb), [1], region)
    return {name: texture[name] for name in _POCKET_TEXTURE} | colour_features(rgb, region)


def _prefixed(prefix: str, features: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in features.items()}

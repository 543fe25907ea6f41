"""What a press sets going: frames to a saved shot, and the shot to a result."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from colpo.device import __version__
from colpo.device.analysis import quality
from colpo.device.analysis.analyse import FAILED, conclude, instruments_of, may_decide
from colpo.device.analysis.assessment import Assessment, Context
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.measuring import Stopwatch, sight
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.registration import Matrix
from colpo.device.analysis.sighting import Sighting, with_green
from colpo.device.clinic import verdict
from colpo.device.clinic.events import Capture
from colpo.device.clinic.record import Exam, Photo, Shot
from colpo.device.clinic.verdict import Result
from colpo.device.errors import BadInput
from colpo.device.records.photos import Still, load_photo_again, save_photo
from colpo.device.station.capture import by_sharpness, expose
from colpo.hw.parts import LIGHTS, Exposure, Frame, HardwareError, Light, Part, Reagent
from colpo.hw.rig import Rig
from colpo.kernels.arrays import Picture

# Half of 5 MP's width. A cervix that fills a fifth of it still has a crop's worth of pixels.
LAID_OVER_WIDTH = 1296

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Press:
    """What the analysis needs of a burst. Of its frames, only the saved white one is whole."""

    bundle: Bundle | None
    camera: str
    sighting: Sighting | None  # none if it is not an acid pair, or if its analysis has failed


def shoot(
    rig: Rig,
    data: Path,
    ticket: Capture,
    burst: int,
    calibration: Mapping[Light, Exposure],
    bundle: Bundle | None,
) -> tuple[Shot, Press]:
    """Save the sharpest frames. White is worked on while green is exposed, but nothing is written
    until every light has been seen."""
    lights = [Light.WHITE] if ticket.reagent is Reagent.IODINE else LIGHTS
    exposing = expose(rig.camera, rig.ring, rig.clock, lights, burst, calibration)
    with ThreadPoolExecutor(1, "white") as aside, closing(exposing) as bursts:
        _, whites = next(bursts)
        camera = rig.camera.name  # only now: one that was plugged in again may be another
        read = (burst if may_decide(bundle, camera) else 1) * (ticket.reagent is Reagent.ACID)
        started = aside.submit(_start, whites, read, bundle)
        del whites  # or 45 MB would wait for the green
        others = {light: by_sharpness(taken) for light, taken in dict(bursts).items()}
        stills = {light: ranked[0].encoded() for light, ranked in others.items()}
        white, sighting = started.result()

    def save(light: Light, still: Still) -> Photo:
        seconds = None if ticket.acid_s is None else round(still.frame.began_s - ticket.acid_s, 1)
        return save_photo(data, ticket.exam, still, light, seconds)

    try:
        photos = tuple(save(*each) for each in ({Light.WHITE: white} | stills).items())
    except OSError as error:
        raise HardwareError(Part.STORAGE, f"a picture was not saved ({error.strerror}).") from error
    sighting = _finish(sighting, others[Light.GREEN], bundle) if sighting else None
    faults = tuple(fault.name for fault in _faults(white, stills.get(Light.GREEN), sighting))
    return Shot(ticket.number, ticket.reagent, photos, faults), Press(bundle, camera, sighting)


def _start(
    whites: Sequence[Frame], read: int, bundle: Bundle | None
) -> tuple[Still, Sighting | None]:
    ranked, sighting = by_sharpness(whites), None
    try:
        if pairs := [Pair(still.frame.rgb) for still in ranked[:read]]:
            sighting = sight(pairs, instruments_of(bundle), Stopwatch())
    except Exception:  # a model's fault must not cost the pictures
        log.exception("the analysis failed")
    return ranked[0].encoded(), sighting


def _finish(sighting: Sighting, greens: Sequence[Still], bundle: Bundle | None) -> Sighting | None:
    try:
        pictures = [still.frame.rgb for still in greens]
        return with_green(sighting, pictures, instruments_of(bundle).settings)
    except Exception:
        log.exception("the analysis failed")
        return None


def _faults(white: Still, green: Still | None, sighting: Sighting | None) -> tuple[Reason, ...]:
    """Of the middle, whatever a detector says. Only under iodine is there no green."""
    x0, _, x1, _ = box = centre_box(white.frame.rgb)
    if x1 - x0 < quality.SIZE:
        pair = Pair(white.frame.rgb, green.frame.rgb if green else None)
        return quality.check_pair(pair, iodine=not green)
    if sighting and sighting.box == box:
        return sighting.pairs[0].faults
    return quality.check_regions(white.centre, green.centre if green else None, iodine=not green)


def assess(data: Path, exam: Exam, press: Press, before_guess: Matrix | None = None) -> Result:
    """With the exam's picture before acid, which can no longer change. So a low has met the
    whole rule when it is first saved, and does not wait on a study that might never finish."""
    bundle, before, lost = press.bundle, None, False
    if not press.sighting:
        return as_result(FAILED, bundle)
    if may_decide(bundle, press.camera):
        try:
            before = picture_before(data, exam)
        except BadInput:
            lost = True
    context = Context(before, before_guess=before_guess)
    result = as_result(conclude(press.sighting, bundle, press.camera, context), bundle)
    return verdict.with_before_lost(result) if lost else result


def kept_photo(exam: Exam, reagent: Reagent) -> Photo | None:
    """In white light."""
    shot = exam.best_shot(reagent)
    return shot.white if shot and not shot.retaken else None


def picture_before(data: Path, exam: Exam) -> Picture | None:
    """Raises BadInput if its file is damaged."""
    photo = kept_photo(exam, Reagent.SALINE)
    return load_photo_again(data, exam.id, photo, LAID_OVER_WIDTH) if photo else None


def as_result(assessment: Assessment, bundle: Bundle | None) -> Result:
    """Features are not kept: `colpo-export features` measures them again from the pictures."""
    activation = assessment.activation
    return Result(
        assessment.outcome,
        tuple(reason.name for reason in assessment.reasons),
        bundle=bundle.identity if bundle else None,
        software=__version__,
        raw_score=assessment.raw_score,
        box=assessment.box,
        glare_fraction=round(assessment.glare_fraction, 5),
        activation=None if activation is None else activation.astype(float).round(1).tolist(),
    )

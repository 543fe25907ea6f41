"""What a press sets going: frames to a saved shot, and the shot to a result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from colpo.device import __version__
from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Assessment, Context
from colpo.device.analysis.bundle import NETWORK, Bundle
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.quality import check_pair
from colpo.device.analysis.registration import Matrix
from colpo.device.clinic import verdict
from colpo.device.clinic.events import Capture
from colpo.device.clinic.record import Exam, Photo, Shot
from colpo.device.clinic.verdict import Result
from colpo.device.errors import BadInput
from colpo.device.records.photos import load_photo, save_photo
from colpo.device.station.capture import capture
from colpo.hw.parts import LIGHTS, Exposure, HardwareError, Light, Part, Reagent
from colpo.hw.rig import Rig
from colpo.kernels.arrays import Picture
from colpo.kernels.parallel import in_parallel, spare_cores


def shoot(
    rig: Rig, data: Path, ticket: Capture, burst: int, calibration: Mapping[Light, Exposure]
) -> tuple[Shot, list[Pair]]:
    """Save the sharpest frames. Also returns the burst's pairs, with the saved one first."""
    iodine = ticket.reagent is Reagent.IODINE
    lights = [Light.WHITE] if iodine else list(LIGHTS)
    bursts = capture(rig.camera, rig.ring, rig.clock, lights, burst, calibration)
    analysed = (bursts[light] for light in (Light.WHITE, Light.GREEN) if light in bursts)
    pairs = [Pair(*(frame.rgb for frame in frames)) for frames in zip(*analysed, strict=True)]

    def save(light: Light) -> Photo:
        frame = bursts[light][0]
        seconds = None if ticket.acid_s is None else round(frame.began_s - ticket.acid_s, 1)
        return save_photo(data, ticket.exam, frame, light, seconds)

    try:
        photos = in_parallel(save, lights, spare_cores())
    except OSError as error:
        raise HardwareError(Part.STORAGE, f"a picture was not saved ({error.strerror}).") from error
    faults = tuple(fault.name for fault in check_pair(pairs[0], iodine=iodine))
    return Shot(ticket.number, ticket.reagent, tuple(photos), faults), pairs


def assess(
    data: Path,
    exam: Exam,
    pairs: list[Pair],
    bundle: Bundle | None,
    camera: str,
    before_guess: Matrix | None = None,
) -> Result:
    """With the exam's picture before acid, which can no longer change. So a low has met the
    whole rule when it is first saved, and does not wait on a study that might never finish."""
    if bundle and bundle.card.outcome_by == NETWORK:  # what only explains it can wait for the study
        bundle = replace(bundle, outliner=None, methods={})
    before, lost = None, False
    if bundle and bundle.valid_for(camera):
        try:
            before = kept_picture(data, exam, Reagent.SALINE)
        except BadInput:
            lost = True
    context = Context(before, before_guess=before_guess)
    result = as_result(analyse(pairs[0], bundle, camera, context, burst=pairs[1:]), bundle)
    return verdict.with_before_lost(result) if lost else result


def kept_picture(data: Path, exam: Exam, reagent: Reagent) -> Picture | None:
    """In white light. Raises BadInput if its file is damaged."""
    shot = exam.best_shot(reagent)
    return load_photo(data, exam.id, shot.white) if shot and not shot.retaken else None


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

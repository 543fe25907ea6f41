"""A practice exam, judged by what the phantom really had."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from colpo.device.analysis import overlays
from colpo.device.clinic import marks
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Impression
from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.photos import load_photo
from colpo.device.station.view import Feedback
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from colpo.kernels.arrays import Picture

_WHITEST_S = 90
_LEAST_SHARE = 0.04  # of the lesion, for an hour to count as its own
_GRADES = {
    Grade.NORMAL: N_("Normal"),
    Grade.CIN1: N_("CIN1"),
    Grade.CIN2: N_("CIN2"),
    Grade.CIN3: N_("CIN3"),
    Grade.CANCER: N_("Cancer"),
}


def feedback(data: Path, exam: Exam, phantom: Phantom) -> Feedback:
    agreed, remark = _judged(exam.answers.impression, phantom.grade)
    grade, hours = _GRADES[phantom.grade], _hours(phantom)
    return Feedback(exam, _hers(data, exam), _outlined(phantom), grade, hours, agreed, remark)


def _judged(impression: Impression | None, grade: Grade) -> tuple[bool, str]:
    match impression, grade:
        case None | Impression.UNJUDGED, _:
            return False, N_("You did not judge this cervix. Here is the answer.")
        case Impression.NEGATIVE | Impression.POSITIVE, Grade.CIN1:
            return True, N_("A mild lesion, with faint whitening. Either impression is fair.")
        case Impression.NEGATIVE, _ if grade.high:
            return False, N_("You missed a lesion. Look for dense white with a sharp edge.")
        case Impression.POSITIVE, Grade.CANCER:
            return False, N_("You saw the lesion, but it is cancer: refer, and never ablate.")
        case Impression.POSITIVE | Impression.CANCER, Grade.NORMAL:
            return False, N_("There is no lesion. Healthy tissue pales a little under acid too.")
        case Impression.CANCER, _ if grade is not Grade.CANCER:
            return False, N_("There is a lesion, but it is not cancer.")
    return True, N_("Your impression agrees with the answer.")


def _hours(phantom: Phantom) -> tuple[int, ...]:
    (rows, columns), (x, y) = np.nonzero(phantom.lesion_mask), phantom.opening
    hours = np.rint(np.arctan2(columns - x, y - rows) * 6 / np.pi) % 12
    least = _LEAST_SHARE * len(hours)
    return tuple(hour for hour in marks.HOURS if np.count_nonzero(hours == hour % 12) > least)


def _outlined(phantom: Phantom) -> Picture:
    picture = phantom.scene(Light.WHITE, Reagent.ACID, _WHITEST_S)
    mask = phantom.lesion_mask.astype(np.uint8)
    outlines, _tree = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for colour, thickness in (((0, 0, 0), 7), ((255, 255, 255), 3)):  # as her own marks are
        cv2.polylines(picture, outlines, True, colour, thickness, cv2.LINE_AA)
    (x, y), (width, height) = phantom.opening, phantom.size
    return overlays.with_marks(picture, (), opening=(x / width, y / height))


def _hers(data: Path, exam: Exam) -> Picture | None:
    with suppress(BadInput):
        if shot := marks.shot_to_mark(exam):
            picture = load_photo(data, exam.id, shot.white)
            return marks.drawn_on(picture, exam) if marks.marked_shot(exam) else picture
    return None

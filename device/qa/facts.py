"""The little of each exam that indicators need, so that a million fit in memory."""

import bisect
import sys
from collections.abc import Sequence
from datetime import date

import msgspec

from colpo.device.analysis.outcome import Outcome
from colpo.device.exam.record import Exam
from colpo.device.exam.terms import Answers, Impression
from colpo.device.station.calendar import EARLIEST
from colpo.hw.parts import Reagent

UNKNOWN_MONTH = "unknown"
MEASURES = ("exposure", "red_to_green", "blue_to_green", "focus", "score")


class Facts(msgspec.Struct, gc=False):
    id: str
    number: int
    revision: int
    patient: str
    day: date
    site: str
    operator: str
    simulated: bool
    completed: bool
    referral_open: bool
    answers: Answers
    blind_impression: Impression | None
    outcome: Outcome | None
    pictures: tuple[int, ...]  # the counts that `indicators.PICTURES` names
    measures: tuple[float | None, ...]  # MEASURES of its best pair after acid
    month: str = UNKNOWN_MONTH

    @property
    def woman(self) -> tuple[bool, str]:
        return self.simulated, self.patient.upper()

    @property
    def positive(self) -> bool:
        return self.answers.impression is not Impression.NEGATIVE


def facts(number: int, revision: int, exam: Exam) -> Facts:
    kept = [shot for shot in exam.shots if not shot.retaken]
    acid = [shot for shot in kept if shot.reagent is Reagent.ACID]
    faulty, late = sum(bool(shot.faults) for shot in kept), sum(not s.in_window for s in acid)
    measures: tuple[float | None, ...] = (None,) * len(MEASURES)
    if shot := exam.best_shot(Reagent.ACID):
        white, (red, green, blue) = shot.photos[0], shot.photos[0].colour
        exposure = white.exposure.microseconds
        exposure = exposure and exposure * (white.exposure.gain or 1) / 1000
        score = shot.result.raw_score if shot.result else None
        measures = exposure, red / (green or 1), blue / (green or 1), white.sharpness, score
    verdict = exam.verdict
    return Facts(
        exam.id,
        number,
        revision,
        exam.patient,
        exam.started.date(),
        sys.intern(exam.site),
        sys.intern(exam.operator),
        exam.simulated,
        exam.completed,
        exam.referral_open,
        exam.answers,
        exam.blind_impression,
        verdict[0] if verdict else None,
        (len(exam.shots), len(exam.shots) - len(kept), faulty, len(acid), late),
        measures,
    )


def assign_months(exams: Sequence[Facts], today: date) -> None:
    """Give one device's exams, in their order, the months that can be believed.

    A date is not believed if it lies in the future, or off the longest run of dates that never
    goes backwards. A wrong clock then spoils no month's figures.
    """
    for simulated in (False, True):
        plausible = [e for e in exams if e.simulated == simulated and EARLIEST <= e.day <= today]
        last_days: list[date] = []  # by length, the earliest day on which a run can end
        lengths = []
        for exam in plausible:
            lengths.append(length := bisect.bisect_right(last_days, exam.day))
            last_days[length : length + 1] = [exam.day]
        wanted = len(last_days) - 1
        for exam, length in zip(reversed(plausible), reversed(lengths), strict=True):
            if length == wanted:
                exam.month, wanted = sys.intern(exam.day.isoformat()[:7]), wanted - 1

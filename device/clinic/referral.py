"""What another clinic needs to know of her, with nothing that says who she is (safety rule 7).

Only what is listed here leaves: no age, HIV status, specimen number, or anything that was typed.
The model's outcome is left out too.
"""

from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from colpo.device.clinic import care_wording, marks, rules, wording
from colpo.device.clinic.entries import (
    Biopsy,
    CareGiven,
    HistologyResult,
    History,
    LabResult,
    Need,
    Record,
    Treatment,
    counts,
    day_of,
)
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.plan import plan
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.slip import ELSEWHERE, causes, long_date
from colpo.device.clinic.terms import Abandonment
from colpo.device.language import N_, _, spoken

_FINDINGS = (
    *(Step.IMPRESSION, Step.POSITIONS, Step.ADEQUACY, Step.JUNCTION, Step.ZONE_TYPE),
    *(Step.GLANDULAR, Step.LESION_VISIBLE, Step.LESION_SMALL),
    *(Step.HPV, Step.CYTOLOGY, Step.PREGNANT),
)
_PLAINER = {Step.LESION_VISIBLE: N_("Whole lesion seen")}  # for a reader who was not asked
_MOST_LINES = 6  # of her history, so that it keeps to one page


@dataclass(frozen=True)
class ReferralSheet:
    """In the screen's language, since the nurse signs it."""

    need: str
    reason: str
    urgency: str
    examined: str  # the day of the exam that the findings are from; empty if there is none
    findings: tuple[tuple[str, str], ...]
    lines: tuple[tuple[str, str], ...]  # the day, and what happened; the latest first
    left_off: int  # earlier lines
    pictured: Exam | None  # that exam, if it has pictures that she has agreed to share


def referral(history: History, intervals: Intervals, today: date) -> ReferralSheet | None:
    """None unless her next step may be elsewhere."""
    ahead = plan(history, intervals)
    if not ahead or ahead.need not in ELSEWHERE:
        return None
    told = sorted(filter(_may_tell, history), key=day_of)[::-1]
    calling = causes(history, intervals)
    behind = [record for record in told if record in calling]
    exams = [record for record in (*behind, *told) if isinstance(record, Exam)]
    exam = next((one for one in exams if one.answers.impression), next(iter(exams), None))
    urgent = ahead.need is Need.CANCER_CARE or ahead.due <= today
    by = _("Please see her by {date}.").format(date=_day(ahead.due))
    return ReferralSheet(
        need=_(care_wording.NEEDS[ahead.need]),
        reason=_reason(behind[0]) if behind else "",
        urgency=_("URGENT: please see her at once.") if urgent else by,
        examined=_day(day_of(exam)) if exam else "",
        findings=_findings(exam) if exam else (),
        lines=tuple((_day(day_of(record)), _line(record)) for record in told[:_MOST_LINES]),
        left_off=len(told[_MOST_LINES:]),
        pictured=exam if exam and _shares_pictures(exam, history) else None,
    )


def has_withdrawn(history: History) -> bool:
    """Whether her last word was that nothing of hers may leave the device."""
    last = _last_exam(history)
    return bool(last and last.stopped is Abandonment.NO_CONSENT)


def _last_exam(history: History) -> Exam | None:
    return next((r for r in reversed(history) if isinstance(r, Exam) and counts(r)), None)


def _shares_pictures(exam: Exam, history: History) -> bool:
    agreed = (rules.shares_pictures(one.answers) for one in (exam, _last_exam(history) or exam))
    return all(agreed) and marks.shot_to_mark(exam) is not None


def _may_tell(record: Record) -> bool:
    if isinstance(record, Exam):
        return counts(record) and record.stopped is not Abandonment.NO_CONSENT
    return counts(record) and isinstance(record, Treatment | Biopsy | LabResult | CareGiven)


def _reason(record: Record) -> str:
    reason = f"{_line(record)} ({_day(day_of(record))})"
    if isinstance(record, Exam) and record.answers.cytology:
        return f"{reason} · {wording.finding(record.answers, Step.CYTOLOGY)}"
    return reason


def _line(record: Record) -> str:
    match record:
        case Treatment():
            record = replace(record, by="")
        case Biopsy() | HistologyResult():
            record = replace(record, specimen="")
        case Exam(answers=answers):
            method = answers.method and _(care_wording.METHODS[answers.method])
            site = care_wording.sample(None, answers.biopsy_hour)
            bare = replace(record, answers=replace(answers, specimen=None))
            return " · ".join(filter(None, (care_wording.line(bare), method, site)))
    return care_wording.line(record)


def _findings(exam: Exam) -> tuple[tuple[str, str], ...]:
    answers, swede = exam.answers, exam.answers.swede_score
    names = {step: _PLAINER.get(step, step.question.name) for step in _FINDINGS}
    return (
        *((_(name), wording.answer(s, getattr(answers, s.value))) for s, name in names.items()),
        (_("Swede score"), _("Unknown") if swede is None else f"{swede} / 10"),
    )


def _day(day: date) -> str:
    return long_date(day, spoken())

"""When a woman who needs no care now should come back."""

from datetime import date

from colpo.device.clinic import rules
from colpo.device.clinic.claims import is_screen, is_treatment
from colpo.device.clinic.entries import (
    Biopsy,
    CareGiven,
    Closure,
    CytologyResult,
    Histology,
    HistologyResult,
    History,
    HpvResult,
    LabResult,
    Need,
    Record,
    Treatment,
    day_of,
)
from colpo.device.clinic.intervals import Intervals, months_after
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Cytology, Hiv, Hpv, Impression, Referral

_RECENT_MONTHS = 12  # findings this close to her last belong to one round of screening


def routine_visit(history: History, intervals: Intervals) -> tuple[Need, date, int] | None:
    """The visit, the day that it counts from, and the months to wait. Of records that count."""
    findings = [record for record in history if isinstance(record, Exam | LabResult)]
    dated = [day_of(r) for r in history if isinstance(r, Exam | LabResult | Biopsy | Treatment)]
    last = max(dated, default=date.min)
    if any(isinstance(r, Closure) and r.reason.final and r.day >= last for r in history):
        return None
    at_risk = hiv_status(history) is not Hiv.NEGATIVE  # unknown takes the shorter interval
    treated = max((day_of(record) for record in history if _is_care(record)), default=None)
    unchecked = False
    if treated:
        since, checks = treated, 0
        for day in sorted(day_of(record) for record in findings if _is_clear(record)):
            if day >= months_after(since, intervals.check_months // 2):
                since, checks = day, checks + 1
        unchecked = checks < 1 + at_risk
        closed = (key for r in history if isinstance(r, Closure) for key in r.settles)
        if unchecked and routine_key(Need.CHECK, since) not in closed:
            return Need.CHECK, since, intervals.check_months
    seen = (r for r in history if isinstance(r, Exam | LabResult | Biopsy | CareGiven | Closure))
    if not (latest := max(map(day_of, seen), default=None)):
        return None
    after = max(months_after(latest, -_RECENT_MONTHS), treated or date.min)
    recent = sorted((record for record in findings if day_of(record) > after), key=day_of)
    hpv = next(filter(None, map(_hpv, reversed(recent))), None)
    if unchecked or _in_doubt(recent) or (hpv and hpv.high_risk):
        return Need.RESCREEN, latest, intervals.after_doubt_months[at_risk]
    months = intervals.after_hpv_months if hpv else intervals.after_visual_months
    return Need.RESCREEN, latest, months[at_risk]


def routine_key(need: Need, since: date) -> str:
    return f"{since} {need.value}"


def hiv_status(history: History) -> Hiv | None:
    """Positive once is positive for good."""
    said = [r.answers.hiv for r in history if isinstance(r, Exam) and r.answers.hiv]
    return Hiv.POSITIVE if Hiv.POSITIVE in said else next(iter(said), None)


def _is_care(record: Record) -> bool:
    if isinstance(record, Exam) and rules.cancer_suspected(record.answers):
        return record.ablated or record.answers.referral is Referral.ATTENDED
    return is_treatment(record) or (
        isinstance(record, CareGiven) and record.need is Need.CANCER_CARE
    )


def _is_clear(record: Record) -> bool:
    if isinstance(record, Exam):
        return is_screen(record) and record.answers.impression is Impression.NEGATIVE
    return isinstance(record, HpvResult) and not record.hpv.high_risk


def _hpv(record: Record) -> Hpv | None:
    if isinstance(record, Exam):
        return record.answers.hpv
    return record.hpv if isinstance(record, HpvResult) else None


def _in_doubt(recent: History) -> bool:
    screened = max((day_of(record) for record in recent if is_screen(record)), default=date.min)
    plain = (None, Cytology.NILM, Cytology.UNSATISFACTORY)

    def worries(record: Record) -> bool:
        match record:
            case Exam(answers=answers):
                positive = bool(answers.impression and answers.impression.positive)
                return positive or answers.cytology not in plain or day_of(record) > screened
            case CytologyResult():
                return record.cytology not in plain
            case HistologyResult():
                return record.histology not in (Histology.NORMAL, Histology.INSUFFICIENT)
        return False

    return not recent or any(map(worries, recent))

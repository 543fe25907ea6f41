"""What her history already says, so that the exam need not ask it."""

from collections.abc import Mapping
from datetime import date

from msgspec.structs import replace

from colpo.device.clinic import rules, steps
from colpo.device.clinic.claims import Claim, is_screen, is_treatment, open_claims, shows_cancer
from colpo.device.clinic.entries import (
    CareGiven,
    CytologyResult,
    History,
    HpvResult,
    Need,
    counts,
    day_of,
    person,
)
from colpo.device.clinic.intervals import Intervals, months_after
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.routine import hiv_status, routine_visit
from colpo.device.clinic.terms import Cytology, Hiv, VisitType

_FRESH_MONTHS = 12  # an older result would pass for today's, and put off her next screen


def known(history: History, intervals: Intervals, today: date) -> dict[Step, object]:
    history = [record for record in history if counts(record)]
    claims = open_claims(history, intervals)
    awaited = any(claim.need is Need.CANCER_CARE for claim in claims)
    found: dict[Step, object] = {
        Step.AGE: _age(history, today),
        Step.VISIT_TYPE: _visit_type(history, intervals),
        Step.HIV: Hiv.POSITIVE if hiv_status(history) is Hiv.POSITIVE else None,
        Step.CANCER_REFERRAL_OPEN: awaited or any(map(shows_cancer, history)),
        Step.CYTOLOGY: Cytology.AGC if any(map(_for_glandular_cells, claims)) else None,
        **_results(history, today),
    }
    return {step: value for step, value in found.items() if value}


def carry(exam: Exam, known: Mapping[Step, object]) -> Exam:
    """In place of whatever was carried before. What the nurse has answered stands."""
    hers = [s for s in steps.INTAKE if steps.given(exam, s) is not None and s not in exam.carried]
    taken = [s for s in steps.INTAKE if s in known and steps.accepts(s, exam, known[s])]
    for step in (s for s in steps.INTAKE if s not in hers):
        exam = steps.answered(exam, step, known[step] if step in taken else None)
    exam = steps.answered(exam, Step.CANCER_REFERRAL_OPEN, known.get(Step.CANCER_REFERRAL_OPEN))
    return replace(exam, carried=tuple(step for step in taken if step not in hers))


def without_carried(exam: Exam) -> Exam:
    """Under a wrong number, these answers came from another woman's history."""
    for step in (*exam.carried, Step.CANCER_REFERRAL_OPEN):
        exam = steps.put(exam, step, None)
    return exam


def _for_glandular_cells(claim: Claim) -> bool:
    """They rule out ablation until she has been seen for them, whatever screens come between."""
    found = claim.record.answers if isinstance(claim.record, Exam) else claim.record
    return claim.need is Need.REFERRAL and getattr(found, "cytology", None) is Cytology.AGC


def _age(history: History, today: date) -> int | None:
    if (who := person(history)) and who.birth_year:
        age = today.year - who.birth_year
        # She is a year younger until her birthday, which at these ages decides an ablation.
        return None if age in (rules.ADULT, rules.SCREENING_AGE) else age
    exams = [r for r in history if isinstance(r, Exam) and r.answers.age is not None]
    # Counted from an age that she gave, or the parts of years would be lost at each visit.
    if not (asked := [exam for exam in exams if Step.AGE not in exam.carried]):
        return None
    then = day_of(asked[-1])
    years = today.year - then.year - ((today.month, today.day) < (then.month, then.day))
    return (asked[-1].answers.age or 0) + years


def _visit_type(history: History, intervals: Intervals) -> VisitType | None:
    """With no screen here, only she knows whether she had one elsewhere."""
    if not any(is_screen(record) or is_treatment(record) for record in history):
        return None
    visit = routine_visit(history, intervals)
    return VisitType.FOLLOW_UP if visit and visit[0] is Need.CHECK else VisitType.RESCREEN


def _results(history: History, today: date) -> dict[Step, object]:
    """The latest of each kind that no screen has followed, and no care has made stale."""
    found: dict[Step, object] = {}
    oldest = months_after(today, -_FRESH_MONTHS)
    cared = [day_of(r) for r in history if is_treatment(r) or isinstance(r, CareGiven)]
    for record in sorted(history, key=day_of):
        if is_screen(record):
            found = {}
        elif day_of(record) <= max([oldest, *cared]):
            continue
        elif isinstance(record, HpvResult):
            found[Step.HPV] = record.hpv
        elif isinstance(record, CytologyResult):
            found[Step.CYTOLOGY] = record.cytology
    return found

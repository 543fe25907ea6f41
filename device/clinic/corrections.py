"""Changing a closed exam. It obeys the exam's own rules, and asks what the change makes necessary.

A correction is a series of answers: first the one that she came to change, then one for each
question that `next_question` names. Nothing is saved until there is none left.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from colpo.device.clinic import carried, rules, steps
from colpo.device.clinic.questions import QUESTIONS, Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Abandonment, Decision
from colpo.device.errors import BadInput
from colpo.device.language import N_

Correction = Mapping[Step, object]


def correctable(exam: Exam) -> list[Step]:
    return [step for step in QUESTIONS if steps.is_open(step, exam)]


def draft(exam: Exam, correction: Correction) -> Exam:
    """The exam with the answers so far. A treatment that was given stays given."""
    changed = exam
    for step, value in correction.items():
        if not (exam.closed and steps.accepts(step, changed, value)):
            raise BadInput(N_("That cannot be changed."))
        changed = steps.answered(changed, step, value)
        changed = with_her_ablation(exam, changed, step)
    if rules.cancer_suspected(changed.answers) and not rules.cancer_suspected(exam.answers):
        # Whatever came of a referral before, it was not a referral for this.
        changed = steps.answered(changed, Step.REFERRAL, None)
    return changed


def next_question(exam: Exam, correction: Correction) -> Step | None:
    changed = draft(exam, correction)
    for step in correctable(changed):
        if step not in correction and _newly_needed(step, exam, changed, correction):
            return step
    return None


def corrected(exam: Exam, correction: Correction) -> Exam:
    if next_question(exam, correction):
        raise BadInput(N_("That cannot be changed."))
    changed = draft(exam, correction)
    consents = correction.get(Step.CONSENT_CARE) and exam.abandoned is Abandonment.NO_CONSENT
    return _without_its_stop(changed) if consents else changed


def renumbered(exam: Exam, patient: str) -> Exam:
    """An exam that was stopped for its wrong number now has a woman, and joins her history."""
    moved = _without_its_stop(exam) if exam.misnumbered else exam
    if patient == exam.patient:
        return moved
    return replace(carried.without_carried(moved), patient=patient)


def with_her_ablation(exam: Exam, changed: Exam, step: Step | None = None) -> Exam:
    """What was done in `exam` outlives the answers that it rested on. `step` was just answered."""
    answers, before = changed.answers, exam.answers
    if _ablation_displaced(exam, changed) and answers.ablated is None:
        answers = replace(answers, ablated=True, method=before.method)
    elif step is Step.DECISION and answers.decision is before.decision is Decision.ABLATE:
        answers = replace(answers, treatment=before.treatment, method=before.method)
        answers = replace(answers, ablated=before.ablated)
    elif step is Step.TREATMENT:
        answers = replace(answers, ablated=None)
    changed = replace(changed, answers=answers)
    return changed if steps.is_open(Step.METHOD, changed) else steps.put(changed, Step.METHOD, None)


def _without_its_stop(exam: Exam) -> Exam:
    """Its reason has gone. With every answer it is a whole exam; otherwise it stays stopped."""
    whole = replace(exam, abandoned=None)
    asked = QUESTIONS[: QUESTIONS.index(Step.DECISION) + 1]
    needed = (step for step in asked if _is_required(step, whole))
    answered = all(steps.accepts(step, whole, steps.given(whole, step)) for step in needed)
    outcome_known = exam.ablated or exam.answers.treatment is not None
    if answered and (outcome_known or exam.answers.decision is not Decision.ABLATE):
        return whole
    return replace(exam, abandoned=Abandonment.OTHER)


def _ablation_displaced(exam: Exam, changed: Exam) -> bool:
    was_given = exam.ablated and exam.answers.decision is Decision.ABLATE
    return was_given and changed.answers.decision is not Decision.ABLATE


def _newly_needed(step: Step, exam: Exam, changed: Exam, correction: Correction) -> bool:
    if step is Step.ABLATED:  # only she can say that "Ablate" itself was a slip
        slip = _ablation_displaced(exam, changed) and next(iter(correction)) is Step.DECISION
        return slip or (changed.answers.ablated is None and Step.DECISION in correction)
    if step in steps.CHECKLIST and exam.answers.decision is Decision.ABLATE:
        return steps.given(changed, step) is None and not steps.is_open(step, exam)
    if step in (Step.REFERRAL, Step.CANCER_REFERRAL_OPEN):
        return False
    if steps.given(changed, step) is None:
        dropped = steps.given(exam, step) is not None
        return dropped or (_is_required(step, changed) and not _is_required(step, exam))
    rests_on_another_impression = changed.answers.impression is not exam.answers.impression
    return step is Step.DECISION and rests_on_another_impression and not changed.ablated


def _is_required(step: Step, exam: Exam) -> bool:
    """An exam that was stopped never reached its later questions."""
    ablating = exam.answers.decision is Decision.ABLATE
    optional = step in steps.SWEDE or (step in (*steps.CHECKLIST, Step.METHOD) and not ablating)
    return not (exam.abandoned or optional) and steps.is_open(step, exam)

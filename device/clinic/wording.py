"""The words for answers, and for why an exam stopped."""

from collections.abc import Iterable
from enum import Enum

from colpo.device.clinic.questions import UNKNOWN, Step
from colpo.device.clinic.terms import Abandonment, Answers
from colpo.device.language import N_, _

STOPS = {
    Abandonment.NO_CONSENT: N_("Consent withdrawn"),
    Abandonment.WRONG_NUMBER: N_("Wrong patient number"),
    Abandonment.DISCOMFORT: N_("Pain or discomfort"),
    Abandonment.BLEEDING: N_("Bleeding"),
    Abandonment.EQUIPMENT: N_("Equipment"),
    Abandonment.OTHER: N_("Another reason"),
}

STAGES = {  # of an exam, each by its first step
    Step.CONSENT_CARE: N_("Consent"),
    Step.AGE: N_("Her history"),
    Step.BEFORE_ACID: N_("Examination"),
    Step.ADEQUACY: N_("Findings"),
    Step.GLANDULAR: N_("Decision"),
    Step.SUMMARY: N_("Summary"),
}

CANCER_COMES_FIRST = N_("Suspected cancer needs a biopsy or a referral, whatever the model says.")


def stage(step: Step) -> tuple[str, int]:
    """Its name, and its number, counting from 1."""
    order = list(Step)
    reached = [name for first, name in STAGES.items() if order.index(first) <= order.index(step)]
    return _(reached[-1]), len(reached)


def answer(step: Step, value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "–"
    if words := {**UNKNOWN, **step.question.choices}.get(value):
        return _(words)
    return str(value.value if isinstance(value, Enum) else value)


def finding(answers: Answers, step: Step) -> str:
    return f"{_(step.question.name)}: {answer(step, getattr(answers, step.value))}"


def findings(answers: Answers, steps: Iterable[Step]) -> list[str]:
    """Those that are known."""
    return [finding(answers, step) for step in steps if getattr(answers, step.value) is not None]

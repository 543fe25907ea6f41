"""The words for answers, stops and faults."""

from collections.abc import Iterable
from enum import Enum

from colpo.device.clinic.questions import UNKNOWN, Step
from colpo.device.clinic.terms import Abandonment, Answers
from colpo.device.language import N_, _
from colpo.hw.parts import Part

STOPS = {
    Abandonment.NO_CONSENT: N_("Consent withdrawn"),
    Abandonment.WRONG_NUMBER: N_("Wrong patient number"),
    Abandonment.DISCOMFORT: N_("Pain or discomfort"),
    Abandonment.BLEEDING: N_("Bleeding"),
    Abandonment.EQUIPMENT: N_("Equipment"),
    Abandonment.OTHER: N_("Another reason"),
}

CANCER_COMES_FIRST = N_("Suspected cancer needs a biopsy or a referral, whatever the model says.")

FAULTS = {
    Part.SETTINGS: N_("The settings file has an error. Call the technician."),
    Part.CAMERA: N_("The camera is not working. Check its cable."),
    Part.RING: N_("A light is dim or dead. Check the ring and its cable."),
    Part.BUTTONS: N_("The buttons are not working. Use the touch screen."),
    Part.BUZZER: N_("The beeper is not working. Watch the timer."),
    Part.DISPLAY: N_("The display is not working. Call the technician."),
    Part.STORAGE: N_("The storage is full or faulty. Tell your supervisor."),
    Part.BUNDLE: N_("The model did not load. Exams work without it."),
    Part.POWER: N_("The power is weak. Check the supply and its cable."),
    Part.COOLING: N_("The device is hot. Give it air and shade."),
}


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

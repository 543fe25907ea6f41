"""The words for questions, answers and faults."""

from collections.abc import Iterable
from enum import Enum

from colpo.device.exam import terms
from colpo.device.exam.record import Exam, Step
from colpo.device.language import N_, _
from colpo.hw.parts import Part

# Each question, and its short name.
QUESTIONS = {
    Step.CONSENT_CARE: (N_("Does she consent to the exam and pictures?"), N_("Consent to care")),
    Step.CONSENT_REVIEW: (N_("May a supervisor review her pictures?"), N_("Consent to review")),
    Step.CONSENT_TRAINING: (N_("May her pictures train models?"), N_("Consent to training")),
    Step.AGE: (N_("Her age in years"), N_("Age")),
    Step.VISIT_TYPE: (N_("Type of visit"), N_("Visit")),
    Step.HIV: (N_("HIV status"), N_("HIV")),
    Step.PREGNANT: (N_("Is she pregnant?"), N_("Pregnant")),
    Step.HPV: (N_("HPV test: choose the highest risk found"), N_("HPV")),
    Step.CYTOLOGY: (N_("Cytology"), N_("Cytology")),
    Step.ADEQUACY: (N_("Could the cervix be judged?"), N_("Adequacy")),
    Step.JUNCTION: (N_("Squamocolumnar junction"), N_("Junction")),
    Step.ZONE_TYPE: (N_("Transformation zone"), N_("Zone")),
    Step.SWEDE_WHITENING: (N_("Swede score: whitening"), N_("Whitening")),
    Step.SWEDE_MARGINS: (N_("Swede score: margins"), N_("Margins")),
    Step.SWEDE_VESSELS: (N_("Swede score: vessels"), N_("Vessels")),
    Step.SWEDE_SIZE: (N_("Swede score: size"), N_("Size")),
    Step.SWEDE_IODINE: (N_("Swede score: iodine"), N_("Iodine")),
    Step.IMPRESSION: (N_("Your impression"), N_("Impression")),
    Step.POSITIONS: (N_("Where is the lesion?"), N_("Clock positions")),
    Step.GLANDULAR: (N_("Ablation: is glandular disease suspected?"), N_("Glandular disease")),
    Step.LESION_VISIBLE: (
        N_("Ablation: is the lesion fully visible, and outside the canal?"),
        N_("Lesion visible"),
    ),
    Step.LESION_SMALL: (N_("Ablation: does it cover under 75% of the cervix?"), N_("Under 75%")),
    Step.WITHIN_REACH: (N_("Ablation: can the probe reach the whole zone?"), N_("Within reach")),
    Step.DECISION: (N_("Your decision"), N_("Decision")),
    Step.REFERRAL: (N_("What came of the referral?"), N_("Referral")),
}

_SCALES = {
    Step.ZONE_TYPE: (
        "",
        N_("Type 1: all on the ectocervix"),
        N_("Type 2: partly in the canal, all visible"),
        N_("Type 3: in the canal, not all visible"),
    ),
    Step.SWEDE_WHITENING: (N_("0: none or transparent"), N_("1: milky"), N_("2: opaque white")),
    Step.SWEDE_MARGINS: (
        N_("0: diffuse"),
        N_("1: sharp but jagged, or satellites"),
        N_("2: sharp and even, or raised"),
    ),
    Step.SWEDE_VESSELS: (N_("0: fine, regular"), N_("1: absent"), N_("2: coarse or atypical")),
    Step.SWEDE_SIZE: (
        N_("0: under 5 mm"),
        N_("1: 5 to 15 mm, or 2 quadrants"),
        N_("2: over 15 mm, 3 or 4 quadrants, or into the canal"),
    ),
    Step.SWEDE_IODINE: (N_("0: brown"), N_("1: faint or patchy yellow"), N_("2: distinct yellow")),
}

_TERMS: dict[Enum, str] = {
    terms.VisitType.FIRST: N_("First screen"),
    terms.VisitType.RESCREEN: N_("Rescreen"),
    terms.VisitType.FOLLOW_UP: N_("After treatment"),
    terms.Hiv.NEGATIVE: N_("Negative"),
    terms.Hiv.POSITIVE: N_("Positive"),
    terms.Hpv.NEGATIVE: N_("Negative"),
    terms.Hpv.LOW_RISK: N_("Low risk"),
    terms.Hpv.HIGH_RISK: N_("High risk, not typed"),
    terms.Adequacy.ADEQUATE: N_("Adequate"),
    terms.Adequacy.BLEEDING: N_("No: bleeding"),
    terms.Adequacy.INFLAMMATION: N_("No: inflammation"),
    terms.Adequacy.SCAR: N_("No: scar"),
    terms.Adequacy.OTHER: N_("No: other reason"),
    terms.Junction.VISIBLE: N_("Fully visible"),
    terms.Junction.PARTLY: N_("Partly visible"),
    terms.Junction.HIDDEN: N_("Not visible"),
    terms.Impression.NEGATIVE: N_("Negative"),
    terms.Impression.POSITIVE: N_("Positive"),
    terms.Impression.CANCER: N_("Suspected cancer"),
    terms.Decision.RESCREEN: N_("Screen again later"),
    terms.Decision.BIOPSY: N_("Biopsy"),
    terms.Decision.ABLATE: N_("Ablate"),
    terms.Decision.REFER: N_("Refer"),
    terms.Referral.ATTENDED: N_("She attended"),
    terms.Referral.DECLINED: N_("She declined"),
    terms.Referral.LOST: N_("She cannot be reached"),
    terms.Abandonment.NO_CONSENT: N_("Consent withdrawn"),
    terms.Abandonment.WRONG_NUMBER: N_("Wrong patient number"),
    terms.Abandonment.DISCOMFORT: N_("Pain or discomfort"),
    terms.Abandonment.BLEEDING: N_("Bleeding"),
    terms.Abandonment.EQUIPMENT: N_("Equipment"),
    terms.Abandonment.OTHER: N_("Another reason"),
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


def answer(step: Step | None, value: object) -> str:
    match value:
        case None:
            return _("Still open") if step is Step.REFERRAL else _("Unknown")
        case bool():
            return _("Yes") if value else _("No")
        case int() if step in _SCALES:
            return _(_SCALES[step][value])
        case Enum():
            return _(_TERMS.get(value, value.value))
        case tuple():
            return ", ".join(map(str, value)) or "–"
    return str(value)


def fact(exam: Exam, step: Step) -> str:
    return f"{_(QUESTIONS[step][1])}: {answer(step, getattr(exam.answers, step.value))}"


def facts(exam: Exam, steps: Iterable[Step]) -> list[str]:
    """Those that are known."""
    return [fact(exam, step) for step in steps if getattr(exam.answers, step.value) is not None]

"""Which steps an exam has, which may be skipped, and what each question takes for an answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from colpo.device.exam import terms
from colpo.device.exam.protocol import Protocol
from colpo.device.exam.record import Exam, Step
from colpo.device.exam.terms import Decision, Impression
from colpo.hw.parts import Reagent


def _between(first: Step, last: Step) -> list[Step]:
    steps = list(Step)
    return steps[steps.index(first) : steps.index(last) + 1]


ORDER = _between(Step.CONSENT_CARE, Step.CLOSED)
INTAKE = _between(Step.AGE, Step.CYTOLOGY)
SWEDE = _between(Step.SWEDE_WHITENING, Step.SWEDE_IODINE)
CHECKLIST = _between(Step.GLANDULAR, Step.WITHIN_REACH)
PICTURES = {Step.BEFORE_ACID: Reagent.SALINE, Step.ACID: Reagent.ACID, Step.IODINE: Reagent.IODINE}
QUESTIONS = [step for step in Step if step.value in terms.Answers.__struct_fields__]

_YES_OR_NO = (True, False)
_CHOICES: dict[Step, Sequence[object]] = {
    **dict.fromkeys([Step.CONSENT_CARE, Step.CONSENT_REVIEW, Step.CONSENT_TRAINING], _YES_OR_NO),
    **dict.fromkeys(CHECKLIST, _YES_OR_NO),
    **dict.fromkeys(SWEDE, (0, 1, 2)),
    Step.AGE: (*range(10, 111), None),
    Step.VISIT_TYPE: (*terms.VisitType, None),
    Step.HIV: (*terms.Hiv, None),
    Step.PREGNANT: (*_YES_OR_NO, None),
    Step.HPV: (*terms.Hpv, None),
    Step.CYTOLOGY: (*terms.Cytology, None),
    Step.ADEQUACY: tuple(terms.Adequacy),
    Step.JUNCTION: tuple(terms.Junction),
    Step.ZONE_TYPE: (1, 2, 3, None),
    Step.IMPRESSION: tuple(Impression),
    Step.REFERRAL: (*terms.Referral, None),
}


def choices(step: Step, exam: Exam) -> Sequence[object]:
    if step is not Step.DECISION:
        return _CHOICES.get(step, ())
    if exam.answers.impression is Impression.CANCER:
        return Decision.BIOPSY, Decision.REFER
    return [d for d in Decision if d is not Decision.ABLATE or exam.answers.eligible_for_ablation]


def accepts(step: Step, exam: Exam, value: object) -> bool:
    if step is Step.POSITIONS:
        return isinstance(value, tuple) and set(value) <= set(range(1, 13))
    return any(value == choice and type(value) is type(choice) for choice in choices(step, exam))


def answered(exam: Exam, step: Step, value: object) -> Exam:
    return replace(exam, answers=replace(exam.answers, **{step.value: value}))


def applies(step: Step, exam: Exam, protocol: Protocol) -> bool:
    answers, stained = exam.answers, exam.reagent is Reagent.IODINE
    if step in INTAKE:
        return step.value in protocol.ask
    if step in SWEDE:
        return protocol.swede != "off" and (step is not Step.SWEDE_IODINE or stained)
    if step in CHECKLIST:
        reach_matters = step is not Step.WITHIN_REACH or answers.zone_type == 2
        return reach_matters and not answers.ablation_ruled_out
    return {
        Step.BEFORE_ACID: protocol.before_acid != "off",
        Step.APPLY_ACID: exam.reagent is Reagent.SALINE,
        Step.APPLY_IODINE: protocol.iodine != "off" and not stained,
        Step.IODINE: stained,
        Step.POSITIONS: answers.impression is not Impression.NEGATIVE,
    }.get(step, True)


def skipped_with(step: Step, exam: Exam, protocol: Protocol) -> list[Step]:
    """The steps that Skip passes over from here; none if this one is required."""
    if step in SWEDE and protocol.swede == "optional":
        return _between(step, SWEDE[-1])
    if step in CHECKLIST and exam.answers.impression is Impression.NEGATIVE:
        return _between(step, CHECKLIST[-1])
    optional = {
        Step.BEFORE_ACID: protocol.before_acid == "optional",
        Step.APPLY_IODINE: protocol.iodine == "optional",
        Step.IODINE: protocol.iodine == "optional",
    }
    return [step] if optional.get(step) else []


def following(step: Step, exam: Exam, protocol: Protocol) -> Step:
    return next(s for s in ORDER[ORDER.index(step) + 1 :] if applies(s, exam, protocol))


def preceding(step: Step, exam: Exam, protocol: Protocol) -> Step:
    earlier = reversed(ORDER[: ORDER.index(step)])
    return next((s for s in earlier if applies(s, exam, protocol)), step)

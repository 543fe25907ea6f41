"""The way through an exam: which steps it has, what each question takes, and what follows."""

from collections.abc import Sequence

from msgspec.structs import replace

from colpo.device.clinic import marks, rules
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import QUESTIONS, Section, Step, section, with_acid
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Impression
from colpo.hw.parts import Reagent

ORDER = list(Step)[: list(Step).index(Step.CLOSED) + 1]
SWEDE, CHECKLIST = section(Section.SWEDE), section(Section.CHECKLIST)
PICTURES = {Step.BEFORE_ACID: Reagent.SALINE, Step.ACID: Reagent.ACID, Step.IODINE: Reagent.IODINE}


def given(exam: Exam, step: Step) -> object:
    return getattr(exam.answers, step.value)


def choices(step: Step, exam: Exam) -> Sequence[object]:
    """None at all where the question does not arise."""
    if step not in QUESTIONS or not step.question.when(exam):
        return ()
    offered = step.question.offered
    return tuple(offered(exam) if offered else step.question.choices)


def accepts(step: Step, exam: Exam, value: object) -> bool:
    offered = [(choice, type(choice)) for choice in choices(step, exam)]  # True is not 1
    if step is Step.POSITIONS:
        hours = value if isinstance(value, tuple) else (None,)
        return bool(offered) and all((hour, type(hour)) in offered for hour in hours)
    return (value, type(value)) in offered


def is_open(step: Step, exam: Exam) -> bool:
    """Whether there is anything to choose."""
    return len(choices(step, exam)) > 1


def answered(exam: Exam, step: Step, value: object) -> Exam:
    """Later answers that this one rules out are dropped, and those that it settles are given."""
    before, exam = exam, _with(exam, step, value)
    for later in QUESTIONS[QUESTIONS.index(step) + 1 :]:
        offered = choices(later, exam)
        if offered != choices(later, before) and not accepts(later, exam, given(exam, later)):
            exam = _with(exam, later, offered[0] if len(offered) == 1 else None)
    return marks.consistent(exam)


def applies(step: Step, exam: Exam, protocol: Protocol) -> bool:
    if step in QUESTIONS:
        wanted = {
            Section.INTAKE: step.value in protocol.ask,
            Section.HISTORY: False,
            Section.SWEDE: protocol.swede != "off",
        }
        return wanted.get(step.question.section, True) and is_open(step, exam)
    return {
        Step.BEFORE_ACID: protocol.before_acid != "off",
        Step.APPLY_ACID: not with_acid(exam),
        Step.ACID: with_acid(exam),
        Step.APPLY_IODINE: protocol.iodine != "off" and exam.reagent is Reagent.ACID,
        Step.IODINE: exam.reagent is Reagent.IODINE,
        Step.RESULT: with_acid(exam),
    }.get(step, True)


def is_needless(step: Step, exam: Exam) -> bool:
    """Whether the findings let her leave a question out, whatever the protocol."""
    if step in SWEDE:
        return rules.inadequate(exam.answers)
    return step in CHECKLIST and exam.answers.impression is Impression.NEGATIVE


def skipped_with(step: Step, exam: Exam, protocol: Protocol) -> list[Step]:
    """The steps that Skip passes over from here; none if this one is required."""
    if is_needless(step, exam) or (step in SWEDE and protocol.swede == "optional"):
        group = section(step.question.section)
        return group[group.index(step) :]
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


def _with(exam: Exam, step: Step, value: object) -> Exam:
    return replace(exam, answers=replace(exam.answers, **{step.value: value}))

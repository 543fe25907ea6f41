"""The way through an exam: which steps it has, what each question takes, and what follows."""

from collections.abc import Sequence

from msgspec.structs import replace

from colpo.device.clinic import marks, rules
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import (
    HER_HISTORY,
    QUESTIONS,
    SHARED_PAGES,
    Section,
    Step,
    section,
    with_acid,
)
from colpo.device.clinic.record import Exam
from colpo.device.clinic.woman import MAX_NUMBER_LENGTH
from colpo.hw.parts import Reagent

ORDER = list(Step)[: list(Step).index(Step.CLOSED) + 1]
SWEDE, CHECKLIST = section(Section.SWEDE), section(Section.CHECKLIST)
INTAKE = section(Section.INTAKE)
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
    if offered and step.question.typed and isinstance(value, str):
        return 0 < len(value) <= MAX_NUMBER_LENGTH and value.isprintable()
    return (value, type(value)) in offered


def is_open(step: Step, exam: Exam) -> bool:
    """Whether there is anything to choose."""
    offered = choices(step, exam)
    return len(offered) > 1 or (bool(offered) and step.question.typed)


def answered(exam: Exam, step: Step, value: object) -> Exam:
    """Later answers that this one rules out are dropped, and those that it settles are given."""
    before, exam = exam, put(exam, step, value)
    for later in QUESTIONS[QUESTIONS.index(step) + 1 :]:
        offered = choices(later, exam)
        if offered != choices(later, before) and not accepts(later, exam, given(exam, later)):
            exam = put(exam, later, offered[0] if len(offered) == 1 else None)
    return marks.consistent(exam)


def applies(step: Step, exam: Exam, protocol: Protocol) -> bool:
    """Whether it lies on her way. What is optional does not, until she asks for it."""
    if step in QUESTIONS:
        scoring = any(given(exam, item) is not None for item in SWEDE)
        wanted = {
            Section.PICTURES: False,
            Section.INTAKE: step.value in protocol.ask or given(exam, step) is not None,
            Section.HISTORY: False,
            Section.SWEDE: protocol.swede == "required" or scoring,
            Section.CHECKLIST: exam.step in CHECKLIST,
        }
        return wanted.get(step.question.section, True) and is_open(step, exam)
    by_eye = exam.answers.no_pictures is not None
    return {
        Step.BEFORE_ACID: protocol.before_acid != "off" and not by_eye,
        Step.APPLY_ACID: not with_acid(exam),
        Step.ACID: with_acid(exam),
        Step.APPLY_IODINE: protocol.iodine == "required" and exam.reagent is Reagent.ACID,
        Step.IODINE: exam.reagent is Reagent.IODINE and not by_eye,
        Step.RESULT: with_acid(exam),
    }.get(step, True)


def page_of(step: Step) -> tuple[Step, ...]:
    """The steps that may be shown with this one."""
    return next((page for page in SHARED_PAGES if step in page), (step,))


def shown(exam: Exam, protocol: Protocol) -> list[Step]:
    """The questions in front of her."""
    here = (step for step in page_of(exam.step) if step in QUESTIONS)
    return [step for step in here if step is exam.step or applies(step, exam, protocol)]


def skipped_with(step: Step, exam: Exam, protocol: Protocol) -> list[Step]:
    """The steps that Skip passes over from here; none if this one is required."""
    if step in SWEDE and (protocol.swede != "required" or rules.inadequate(exam.answers)):
        return SWEDE[SWEDE.index(step) :]
    optional = {
        Step.BEFORE_ACID: protocol.before_acid == "optional",
        Step.APPLY_IODINE: protocol.iodine == "optional",
        Step.IODINE: protocol.iodine == "optional",
    }
    return [step] if optional.get(step) else []


def following(step: Step, exam: Exam, protocol: Protocol) -> Step:
    """The first step of the next page."""
    later = ORDER[ORDER.index(page_of(step)[-1]) + 1 :]
    return next(s for s in later if applies(s, exam, protocol) and not _known(s, exam, protocol))


def preceding(step: Step, exam: Exam, protocol: Protocol) -> Step:
    """The first step of the page before."""
    if step in CHECKLIST:
        return Step.RESULT
    earlier = [s for s in ORDER[: ORDER.index(page_of(step)[0])] if applies(s, exam, protocol)]
    return next(s for s in earlier if s in page_of(earlier[-1])) if earlier else step


def put(exam: Exam, step: Step, value: object) -> Exam:
    """This answer alone, whatever follows from it."""
    answers = replace(exam.answers, **{step.value: value})
    return replace(exam, answers=answers, carried=tuple(s for s in exam.carried if s is not step))


def _known(step: Step, exam: Exam, protocol: Protocol) -> bool:
    """A page that her record has filled in is passed over, if her history's page shows it."""
    asked = (s for s in page_of(step) if applies(s, exam, protocol))
    told = step not in HER_HISTORY and any(applies(s, exam, protocol) for s in HER_HISTORY)
    return told and all(s in exam.carried for s in asked)

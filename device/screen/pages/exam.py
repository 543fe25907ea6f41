"""The page for each step of the exam."""

from functools import partial

from colpo.device.clinic import machine, steps
from colpo.device.clinic.events import Answer, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.language import _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages import camera, findings, forms, result
from colpo.device.screen.pages.exam_keys import footer, move_key
from colpo.device.screen.pages.lists import notice
from colpo.device.screen.pages.questions import question


def exam_page(host: Host, state: State) -> Page:
    exam, step = state.exam, state.exam.step
    if state.reviewing:
        return camera.review(host, state)
    if state.live:
        return camera.live(host, state)
    if state.has_rows:
        return forms.form(host, state)
    match step:
        case Step.ACID if Move.ACID_AGAIN in machine.moves(state):
            return camera.timer(host, state)
        case _ if step in steps.PICTURES:
            return camera.taken_earlier(host, state)
        case Step.APPLY_ACID:
            return camera.before_acid(host, state)
        case Step.APPLY_IODINE:
            words = _("Iodine hides the whitening. After it, no more acid pictures can be taken.")
            skip = move_key(host, state, _("Skip"), Move.SKIP)
            applied = move_key(host, state, _("Iodine is applied"), Move.FORWARD, "main", "drop")
            return notice(_("Lugol's iodine"), words, [*footer(host, state), *skip, *applied])
        case Step.RESULT | Step.DECISION:
            return result.decision(host, state)
        case Step.SUMMARY:
            return result.summary(host, state)
        case _ if step.question.picture:
            return findings.finding(host, state)
    return question(host, exam, step, partial(_give, host, step), footer(host, state))


def exam_situation(state: State) -> tuple[object, ...]:
    """The page is made again when this changes. An answer among rows leaves the page in place."""
    exam = state.exam
    place = (*steps.shown(exam, state.protocol),) if state.has_rows else exam.step
    by_eye = exam.answers.no_pictures
    camera = state.reviewing, state.capture_failed, state.acid_s, len(exam.shots), by_eye
    return exam.id, exam.patient, place, state.has_rows and not state.unanswered, *camera


def _give(host: Host, step: Step, value: object) -> None:
    host.do(Answer(step, value))

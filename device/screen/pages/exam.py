"""The page for each step of the exam."""

from functools import partial

from msgspec.structs import replace

from colpo.device.clinic import machine, steps, wording
from colpo.device.clinic.events import Abandon, Act, Answer, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import QUESTIONS, Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Abandonment
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages import camera, corrections, result, visit
from colpo.device.screen.pages.lists import menu, notice
from colpo.device.screen.pages.questions import question
from colpo.device.screen.widgets import Key

_FORWARD = {
    Step.APPLY_ACID: N_("Start the timer"),
    Step.APPLY_IODINE: N_("Iodine is applied"),
    Step.SUMMARY: N_("Finish"),
}


def exam_page(host: Host, state: State) -> Page:
    exam, step = state.exam, state.exam.step
    if state.reviewing:
        return camera.review(host, state)
    footer = _footer(host, state)
    if step in QUESTIONS:
        return question(host, exam, step, lambda v: host.do(Answer(step, v)), footer)
    if step in steps.PICTURES:
        return (camera.live if state.live else camera.taken_earlier)(host, state, footer)
    if step is Step.APPLY_ACID:
        words = _("Swab the cervix with 3 to 5% acetic acid, and start the timer at once.")
        words += "\n\n" + _("If you see a growth or an ulcer, apply no acid.")
        return notice(_("Acetic acid"), words, footer, footer[-1])
    if step is Step.APPLY_IODINE:
        words = _("Iodine hides the whitening. After it, no more acid pictures can be taken.")
        return notice(_("Lugol's iodine"), words, footer)
    return (result.result if step is Step.RESULT else result.summary)(host, exam, footer)


def _footer(host: Host, state: State) -> list[Key]:
    step = state.exam.step
    moves = machine.moves(replace(state, capturing=None))

    def key(words: str, move: Move, role: str) -> list[Key]:
        return [Key(words, partial(host.do, Act(step, move)), role)] if move in moves else []

    keys = key(_("Back"), Move.BACK, "quiet")
    keys.append(
        Key(_("Stop the exam"), partial(host.open, partial(_stop, exam=state.exam)), "quiet")
    )
    if visits := host.view.register.visits:
        words = _("Earlier visits: {count}").format(count=len(visits))
        keys.append(Key(words, partial(visit.open_visit, host, visits[0].id), "quiet"))
    keys += key(_("Growth or ulcer"), Move.NO_ACID, "")
    forward = key(_(_FORWARD.get(step, N_("Next"))), Move.FORWARD, "" if state.live else "main")
    return (
        keys
        + ([] if forward and step in steps.PICTURES else key(_("Skip"), Move.SKIP, ""))
        + forward
    )


def _stop(host: Host, exam: Exam) -> Page:
    def stop(reason: Abandonment) -> None:
        def give(ablated: object) -> None:
            host.do(Abandon(reason, bool(ablated)))

        if steps.is_open(Step.ABLATED, stopped := replace(exam, abandoned=reason)):
            host.swap(lambda host: question(host, stopped, Step.ABLATED, give, [back_key(host)]))
        else:
            host.do(Abandon(reason))

    keys = [Key(_(words), partial(stop, reason)) for reason, words in wording.STOPS.items()]
    carry_on = Key(_("Correct the number, and carry on"), partial(corrections.number, host, exam))
    return menu(_("Why does the exam stop?"), keys, [back_key(host), carry_on])

"""The keys that the pages of an exam share."""

from functools import partial

from msgspec.structs import replace

from colpo.device.clinic import machine, steps, wording
from colpo.device.clinic.events import Abandon, Act, AnswerTogether, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Shortcuts, Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Abandonment
from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages import corrections, visit
from colpo.device.screen.pages.lists import menu
from colpo.device.screen.pages.questions import question
from colpo.device.screen.widgets import Key


def move_key(
    host: Host, state: State, words: str, move: Move, role: str = "", icon: str = ""
) -> list[Key]:
    """None, where she may not make the move."""
    if move not in machine.moves(replace(state, capturing=None)):
        return []
    return [Key(words, partial(host.do, Act(state.exam.step, move)), role, icon)]


def next_key(host: Host, state: State, role: str = "main") -> list[Key]:
    return move_key(host, state, _("Next"), Move.FORWARD, role, "next")


def shortcut_keys(host: Host, shortcuts: Shortcuts) -> list[Key]:
    return [
        Key(_(words), partial(host.do, AnswerTogether(answers)))
        for words, answers in shortcuts.items()
    ]


def footer(host: Host, state: State, *, visits: bool = False) -> list[Key]:
    keys = move_key(host, state, _("Back"), Move.BACK, "quiet", "back")
    stop = partial(host.open, partial(_stop, exam=state.exam))
    keys.append(Key(_("Stop the exam"), stop, "quiet", "stop"))
    if visits and (earlier := host.view.register.visits):
        words = _("Earlier visits: {count}").format(count=len(earlier))
        keys.append(Key(words, partial(visit.open_visit, host, earlier[0].id), "quiet", "history"))
    return keys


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

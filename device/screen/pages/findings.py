"""What she finds, asked beside the picture that she judges by."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from colpo.device.clinic import steps, wording
from colpo.device.clinic.events import Answer, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import ZONES, Step
from colpo.device.clinic.record import Marking
from colpo.device.clinic.terms import Adequacy
from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.exam_keys import footer, move_key, shortcut_keys
from colpo.device.screen.pages.questions import answer_keys, beside, question
from colpo.device.screen.viewer import Viewer
from colpo.device.screen.widgets import Key, text

_MARKINGS = {Step.POSITIONS: Marking.LESION, Step.BIOPSY_HOUR: Marking.BIOPSY}


def finding(host: Host, state: State) -> Page:
    exam, step = state.exam, state.exam.step

    def give(value: object) -> None:
        host.do(Answer(step, value))

    if step in _MARKINGS:
        if exam.shots:
            return _marking(host, state)
        return question(host, exam, step, give, footer(host, state))
    keys = _views(host, state) if step is Step.ADEQUACY else answer_keys(exam, step, give)
    more = [
        *move_key(host, state, _("Apply iodine"), Move.IODINE, "quiet", "drop"),
        *move_key(host, state, _("Swede score"), Move.SWEDE, "quiet", "chart"),
        *move_key(host, state, _("Skip"), Move.SKIP, "quiet", "next"),
    ]
    return _page(host, state, keys, more, footer(host, state))


def _page(
    host: Host, state: State, keys: Sequence[QWidget], more: Sequence[Key], way_out: Sequence[Key]
) -> Page:
    exam, step = state.exam, state.exam.step
    picture = Viewer(host, step.question.picture, _MARKINGS.get(step)) if exam.shots else None
    page = beside(picture, _(step.question.words), keys, [more, way_out])
    if picture:
        page.refresh = picture.refresh
    return page


def _views(host: Host, state: State) -> list[Key]:
    """One key says all of a good view. Any other view takes its questions in turn."""
    exam = state.exam
    keys = shortcut_keys(host, ZONES)
    for key, answers in zip(keys, ZONES.values(), strict=True):
        key.tick(all(steps.given(exam, step) == value for step, value in answers.items()))
    adequate = partial(host.do, Answer(Step.ADEQUACY, Adequacy.ADEQUATE))
    other = Key(_("Adequate, type 3 or unsure"), adequate)
    other.tick(exam.answers.adequacy is Adequacy.ADEQUATE and exam.answers.zone_type not in (1, 2))
    poor = Key(_("Not adequate"), partial(host.open, partial(_why_not, state=state)))
    poor.tick(exam.answers.adequacy not in (None, Adequacy.ADEQUATE))
    return [*keys, other, poor]


def _why_not(host: Host, state: State) -> Page:
    keys = [
        Key(wording.answer(Step.ADEQUACY, why), partial(host.do, Answer(Step.ADEQUACY, why)))
        for why in Adequacy
        if why is not Adequacy.ADEQUATE
    ]
    return _page(host, state, keys, [], [back_key(host)])


def _marking(host: Host, state: State) -> Page:
    """Her touches on the picture have given the answer. This key only ends the marking."""
    step = state.exam.step

    def given() -> object:
        return steps.given((host.view.state or state).exam, step)

    def done() -> None:
        host.do(Answer(step, given() or (() if step is Step.POSITIONS else None)))

    hint, found = text(_("Touch the place on the picture."), "small"), text("", "label")
    parts = [hint, found, Key(_("Done"), done, "main", "tick")]
    page = _page(host, state, parts, [], footer(host, state))
    refresh_picture = page.refresh

    def refresh() -> None:
        refresh_picture()
        found.setText(f"{_(step.question.name)}: {wording.answer(step, given() or ())}")

    page.refresh = refresh
    return page

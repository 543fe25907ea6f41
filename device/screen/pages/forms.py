"""Questions that share a page, a row to each. She answers them in any order."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from colpo.device.clinic import steps, wording
from colpo.device.clinic.events import Answer
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import CONSENTS, HER_HISTORY, HER_TESTS, NO_TESTS, Section, Step
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.exam_keys import footer, next_key, shortcut_keys
from colpo.device.screen.pages.questions import question
from colpo.device.screen.widgets import NOTHING, Choices, Key, column, row, text

_HEADINGS = {  # a title, and a line beneath it
    Section.CONSENT: (
        N_("Ask for her consent"),
        N_("An exam includes pictures, unless she wishes for none."),
    ),
    Section.CARE: (N_("Her ablation"), N_("Treat her now, and then record how it went.")),
}
_MOST_IN_A_ROW = 5


def form(host: Host, state: State) -> Page:
    asked = steps.shown(state.exam, state.protocol)
    section = asked[0].question.section
    rows = {step: _rows(host, state, step) for step in asked}
    title, hint = map(_, _HEADINGS[section]) if section in _HEADINGS else ("", "")
    parts: list[QWidget | QLayout | None] = [text(hint, "small")] if hint else []
    for step, lines in rows.items():
        parts += [text(_(step.question.words), "label")] * (len(lines) > 1) + [*lines]
    keys = footer(host, state, visits=asked[0] in HER_HISTORY)
    no_tests = shortcut_keys(host, NO_TESTS) if asked[0] in HER_TESTS else []
    if section is Section.CONSENT:
        keys += shortcut_keys(host, CONSENTS)
    if asked[0] in HER_HISTORY:
        parts += _carried(host, state)
    keys += [*no_tests, *next_key(host, state)]
    page = Page(title, column(*parts), keys)

    def refresh() -> None:
        now = host.view.state or state
        for step, lines in rows.items():
            for line in lines:
                line.choose(steps.given(now.exam, step) if now.has_answered(step) else NOTHING)
        for key in no_tests:  # it must not wipe out a result
            key.setEnabled(all(steps.given(now.exam, step) is None for step in HER_TESTS))

    page.refresh = refresh
    return page


def _rows(host: Host, state: State, step: Step) -> Sequence[Choices]:
    """One, unless there are too many answers for it."""
    options = [(wording.answer(step, value), value) for value in steps.choices(step, state.exam)]

    def pick(value: object) -> bool:
        return host.do(Answer(step, value))

    if len(options) > _MOST_IN_A_ROW:
        half = len(options) // 2
        rows = [Choices("", part, NOTHING, pick) for part in (options[:half], options[half:])]
    else:
        rows = [Choices(_(step.question.words), options, NOTHING, pick)]
    for line in rows:
        line.setObjectName(step.value)
        wordy = step.question.section in (Section.CONSENT, Section.CHECKLIST)
        if wordy and isinstance(layout := line.layout(), QBoxLayout):
            layout.setStretch(0, 4)
    return rows


def _carried(host: Host, state: State) -> list[QWidget | QLayout]:
    """What her record has answered. Those with no row here have a key, to change them."""
    exam = state.exam
    if not exam.carried:
        return []
    names = ", ".join(_(step.question.name) for step in exam.carried)
    note = text(
        _("From her record: {answers}. Change what is wrong.").format(answers=names), "small"
    )
    keys = [
        Key(
            wording.finding(exam.answers, step),
            partial(host.open, partial(_change, state=state, step=step)),
            "quiet",
            "edit",
        )
        for step in steps.INTAKE
        if step not in HER_HISTORY and steps.given(exam, step) is not None
    ]
    return [note, row(*keys)]


def _change(host: Host, state: State, step: Step) -> Page:
    def give(value: object) -> None:
        if host.do(Answer(step, value)):
            host.back()

    return question(host, state.exam, step, give, [back_key(host)])

"""One question to a page, in an exam or in a correction."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.clinic import rules, steps, wording
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import menu
from colpo.device.screen.viewer import Viewer
from colpo.device.screen.widgets import Key, column, grid, row, text

_MOST_IN_A_COLUMN = 5


def question(
    host: Host, exam: Exam, step: Step, give: Callable[[object], object], footer: Sequence[Key]
) -> Page:
    title, given = _(step.question.words), steps.given(exam, step)
    if step is Step.AGE:
        unknown = Key(_("Unknown"), partial(give, None))
        entered = partial(_give_age, exam, give)
        return keypad(host, title, entered, [*footer, unknown], start=str(given or ""))
    if step.question.typed:
        keys = [*footer, Key(_("No number"), partial(give, None))]
        start = str(given or "")
        return keypad(
            host, title, lambda t: give(t.strip() or None), keys, start=start, letters=True
        )
    if step is Step.POSITIONS:
        clock = _ClockFace(exam.answers.positions or ())
        done = Key(_("Done"), lambda: give(clock.chosen), "main", "tick")
        return Page(title, _with_picture(host, exam, step, clock), [*footer, done])
    keys = answer_keys(exam, step, give)
    if step.question.picture:
        answers = grid(keys, 1 if len(keys) <= _MOST_IN_A_COLUMN else 3)
        return Page(title, _with_picture(host, exam, step, answers), footer)
    return menu(title, keys, footer, decision_note(exam) if step is Step.DECISION else "")


def answer_keys(exam: Exam, step: Step, give: Callable[[object], object]) -> list[Key]:
    given = steps.given(exam, step)
    return [
        Key(
            wording.answer(step, value),
            partial(give, value),
            "chosen" if given is not None and value == given else "",
        )
        for value in steps.choices(step, exam)
    ]


def beside(
    picture: QWidget | None,
    title: str,
    keys: Sequence[QWidget],
    small_keys: Sequence[Sequence[Key]],
    first: Key | None = None,
) -> Page:
    """The picture takes the display's whole height, and the keys a column at its side."""
    if picture is None:
        footer = [key for line in reversed(small_keys) for key in line]
        middle = column(None, *keys, None, shares=[1, *(9 * isinstance(k, Key) for k in keys), 1])
        return Page(title, row(None, middle, None, shares=(1, 3, 1)), footer, first)
    for key in (key for line in small_keys for key in line):
        key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    lines = [row(*line) for line in small_keys if line]
    shares = [0, *(9 * isinstance(key, Key) for key in keys), 1, *[0] * len(lines)]
    side = column(text(title, "strong"), *keys, None, *lines, shares=shares)
    side.setContentsMargins(0, 0, 0, 0)
    panel = QWidget()
    panel.setLayout(side)
    panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return Page("", row(picture, panel, shares=(7, 3)), first=first, edge_to_edge=True)


def _with_picture(host: Host, exam: Exam, step: Step, answers: QWidget | QLayout) -> QLayout:
    if not exam.shots:
        return row(None, answers, None, shares=(1, 2, 1))
    return row(Viewer(host, step.question.picture, exam=exam), answers, shares=(4, 3))


def _give_age(exam: Exam, give: Callable[[object], object], typed: str) -> None:
    if not (typed and steps.accepts(Step.AGE, exam, int(typed))):
        raise BadInput(N_("Enter an age from 10 to 110."))
    give(int(typed))


def decision_note(exam: Exam) -> str:
    answers = exam.answers
    notes = [_("Her ablation stays on record. What does she need now?")] * bool(answers.ablated)
    checked = exam.closed or answers.glandular is not None
    if rules.cancer_suspected(answers):
        notes.append(_(wording.CANCER_COMES_FIRST))
    elif answers.cancer_referral_open:
        notes.append(_("She needs cancer care. Do not ablate."))
    elif rules.ablation_ruled_out(answers) or (checked and not rules.may_ablate(answers)):
        notes.append(_("Ablation is not offered: its checklist is not met."))
    return "\n".join(notes)


class _ClockFace(QWidget):
    def __init__(self, chosen: Sequence[int]) -> None:
        super().__init__()
        self._hours = {hour: Key(str(hour), lambda: None) for hour in range(1, 13)}
        for hour, key in self._hours.items():
            key.setParent(self)
            key.setCheckable(True)
            key.setChecked(hour in chosen)

    @property
    def chosen(self) -> tuple[int, ...]:
        return tuple(hour for hour, key in self._hours.items() if key.isChecked())

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = self.window().height() * 52 // 480
        for hour, key in self._hours.items():
            angle = hour * math.pi / 6
            x = (self.width() - side) * (1 + 0.9 * math.sin(angle)) / 2
            y = (self.height() - side) * (1 - math.cos(angle)) / 2
            key.setGeometry(round(x), round(y), side, side)

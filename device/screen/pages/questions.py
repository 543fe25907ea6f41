"""One question to a page. Corrections use the same pages."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from colpo.device.clinic import rules, steps, wording
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import menu
from colpo.device.screen.widgets import Key, PictureView, grid, photo, row


def question(
    host: Host, exam: Exam, step: Step, give: Callable[[object], object], footer: Sequence[Key]
) -> Page:
    title, given = _(step.question.words), steps.given(exam, step)
    if step is Step.AGE:
        unknown = Key(_("Unknown"), partial(give, None))
        entered = partial(_give_age, exam, give)
        return keypad(host, title, entered, [*footer, unknown], start=str(given or ""))
    if step is Step.POSITIONS:
        clock = _ClockFace(exam.answers.positions or ())
        done = Key(_("OK"), lambda: give(clock.chosen), "main")
        return Page(title, row(_picture(host, exam, step), clock), [*footer, done])
    keys = []
    for value in steps.choices(step, exam):
        chosen = given is not None and value == given
        words = ("✓ " if chosen else "") + wording.answer(step, value)
        keys.append(Key(words, partial(give, value), "chosen" if chosen else ""))
    if step.question.picture:
        return Page(title, row(_picture(host, exam, step), grid(keys, 1)), footer)
    return menu(title, keys, footer, _decision_note(exam) if step is Step.DECISION else "")


def _picture(host: Host, exam: Exam, step: Step) -> PictureView:
    albums = (album for album in (host.view.album, host.view.register.opened) if album)
    return photo(next((a.beside(step) for a in albums if a.exam.id == exam.id), None))


def _give_age(exam: Exam, give: Callable[[object], object], typed: str) -> None:
    if not (typed and steps.accepts(Step.AGE, exam, int(typed))):
        raise BadInput(N_("Enter an age from 10 to 110."))
    give(int(typed))


def _decision_note(exam: Exam) -> str:
    notes = [_("Her ablation stays on record. What does she need now?")] * bool(
        exam.answers.ablated
    )
    if rules.cancer_suspected(exam.answers):
        notes.append(_(wording.CANCER_COMES_FIRST))
    elif exam.answers.cancer_referral_open:
        notes.append(_("An earlier referral for suspected cancer is still open. Do not ablate."))
    elif not rules.may_ablate(exam.answers):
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

"""Before a practice exam, and the phantom's truth after it."""

from functools import partial

from colpo.device.clinic import wording
from colpo.device.clinic.questions import Step
from colpo.device.language import _
from colpo.device.screen import style
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import notice
from colpo.device.screen.widgets import Icon, Key, column, photo, row, text
from colpo.device.station.commands import Do
from colpo.device.station.view import Feedback


def practice_key(host: Host, role: str = "quiet") -> Key:
    return Key(_("Practice"), partial(host.open, _introduction), role, "practice")


def _introduction(host: Host) -> Page:
    lines = (
        _("A whole exam on a drawn cervix, and then the answer. Nothing is kept or counted."),
        _("The probe stays off. While you wait for the acid, the timer runs fast."),
        _("Never use this with a patient."),
    )
    start = Key(_("Start"), partial(host.do, Do.PRACTISE), "main", "practice")
    return notice(_("Practice"), "\n\n".join(lines), [back_key(host), start])


def feedback(host: Host, feedback: Feedback) -> Page:
    def hours(marked: tuple[int, ...] | None) -> str:
        return f"{_(Step.POSITIONS.question.name)}: {wording.answer(Step.POSITIONS, marked or ())}"

    answers = feedback.exam.answers
    hers = column(
        text(f"{_('Your impression')}: {wording.answer(Step.IMPRESSION, answers.impression)}"),
        photo(feedback.hers),
        text(hours(answers.positions), "label"),
        shares=(0, 1, 0),
    )
    truth = column(
        text(_("The answer: {grade}").format(grade=_(feedback.grade))),
        photo(feedback.truth),
        text(hours(feedback.hours), "label"),
        shares=(0, 1, 0),
    )
    icon = Icon("done", 32) if feedback.agreed else Icon("warning", 32, style.CAUTION)
    remark = row(icon, text(_(feedback.remark), "strong"), shares=(0, 1))
    footer = [
        Key(_("End practice"), partial(host.do, Do.END_PRACTICE), "quiet", "home"),
        Key(_("Practise again"), partial(host.do, Do.PRACTISE), "main", "again"),
    ]
    return Page("", column(remark, row(hers, truth), shares=(0, 1)), footer, step=_("Practice"))

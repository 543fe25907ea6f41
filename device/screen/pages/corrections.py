"""Correcting an exam: its number, or an answer and whatever must then be asked."""

from functools import partial

from colpo.device.clinic import care_wording, corrections, wording
from colpo.device.clinic.corrections import Correction
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.woman import patient_number as checked_number
from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.keypad import patient_number
from colpo.device.screen.pages.lists import Entry, confirm, listed
from colpo.device.screen.pages.questions import question
from colpo.device.screen.widgets import Key
from colpo.device.station.commands import ChangeNumber, Correct, Identify


def whose(exam: Exam) -> str:
    return f"{exam.patient} ({_('wrong number')})" if exam.misnumbered else exam.patient


def answers(host: Host) -> Page:
    def opened() -> Exam:
        assert host.view.register.opened
        return host.view.register.opened

    def entries() -> list[Entry]:
        exam = opened()
        return [
            *(
                (wording.finding(exam.answers, step), partial(answer, host, exam, step))
                for step in corrections.correctable(exam)
            ),
            (f"{_('Patient number')}: {exam.patient}", partial(number, host, exam)),
        ]

    return listed(host, f"{opened().patient}: " + _("Which answer needs correcting?"), entries)


def answer(host: Host, exam: Exam, step: Step) -> None:
    host.open(partial(_ask, exam=exam, step=step, so_far={}))


def number(host: Host, exam: Exam) -> None:
    def entered(typed: str) -> None:
        patient = checked_number(typed)
        read = host.do(Identify(patient, exam.site or host.view.site))
        woman = host.view.register.identified if read else None
        words = _("Move this exam from patient {old} to patient {new}?").format(
            old=exam.patient, new=care_wording.who(patient, woman.person if woman else None)
        )
        action = partial(move, patient)
        host.swap(partial(confirm, title=_("Patient number"), words=words, action=action))

    def move(patient: str) -> None:
        if host.do(ChangeNumber(exam.id, patient)):
            host.home()  # the pages beneath are the other woman's

    host.open(partial(patient_number, entered=entered))


def _ask(host: Host, exam: Exam, step: Step, so_far: Correction) -> Page:
    def give(value: object) -> None:
        correction = {**so_far, step: value}
        if following := corrections.next_question(exam, correction):
            host.swap(partial(_ask, exam=exam, step=following, so_far=correction))
        elif host.do(Correct(exam.id, correction)):
            host.back()

    leave = Key(_("Cancel the correction"), host.back, "quiet") if so_far else back_key(host)
    page = question(host, corrections.draft(exam, so_far), step, give, [leave])
    page.title.setText(f"{whose(exam)}: {page.title.text()}")
    return page

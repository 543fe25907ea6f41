"""The model's result, and the summary before the exam closes."""

from collections.abc import Sequence
from functools import partial

from colpo.device.clinic import rules, wording
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.language import _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.lists import notice
from colpo.device.screen.pages.measurements import open_measurements
from colpo.device.screen.widgets import Key, OutcomeShape, column, photo, row, text


def result(host: Host, exam: Exam, footer: Sequence[Key]) -> Page:
    if not (album := host.view.album) or not exam.verdict or exam.analysing:
        return notice(_("The model's result"), _("Working…"), footer)
    outcome, reasons = exam.verdict
    if exam.study and exam.study.box:
        footer = [
            *footer[:-1],
            Key(_("Measurements"), partial(open_measurements, host)),
            footer[-1],
        ]
    hers = exam.answers.impression
    remarks = [_(reason.value) for reason in reasons[:2]]
    if rules.cancer_suspected(exam.answers):
        remarks = [_(wording.CANCER_COMES_FIRST)]
    verdict = column(
        text(_("The model's result"), "small"),
        text(_(outcome.words), "large", wrap=False),
    )
    impression = column(
        text(_("Your impression"), "small"), text(wording.answer(Step.IMPRESSION, hers), "title")
    )
    head = row(OutcomeShape(outcome), verdict, impression, shares=(0, 3, 2))
    note = text(
        "\n".join(remarks) or _("The decision is yours."), "warning" if remarks else "small"
    )
    return Page(
        "",
        column(
            head,
            row(*map(photo, album.result or [None])),
            note,
            shares=(0, 1, 0),
        ),
        footer,
        footer[-1],
    )


def summary(host: Host, exam: Exam, footer: Sequence[Key]) -> Page:
    main = Step.ZONE_TYPE, Step.IMPRESSION, Step.POSITIONS, Step.DECISION
    lines = wording.findings(exam.answers, main)
    if (swede := exam.answers.swede_score) is not None:
        lines.insert(1, _("Swede score: {total} of 10").format(total=swede))
    findings = column(*(text(line) for line in lines), None)
    picture = photo(host.view.album.beside(Step.IMPRESSION) if host.view.album else None)
    return Page(_("Summary"), row(picture, findings), footer, footer[-1])

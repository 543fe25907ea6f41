"""The model's result, and the summary before the exam closes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from colpo.device.analysis.boxes import scale_box
from colpo.device.analysis.outcome import Outcome
from colpo.device.analysis.overlays import close_up, heat_map, marked
from colpo.device.clinic import rules, wording
from colpo.device.clinic.questions import Step, with_acid
from colpo.device.clinic.record import Exam
from colpo.device.language import _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.lists import notice
from colpo.device.screen.pages.measurements import measurements
from colpo.device.screen.photos import photo_view, reduced
from colpo.device.screen.widgets import Key, OutcomeShape, PictureView, column, row, text
from colpo.hw.parts import Light, Reagent


def result(host: Host, exam: Exam, footer: Sequence[Key]) -> Page:
    if not exam.verdict or exam.analysing:
        return notice(_("The model's result"), _("Working…"), footer)
    outcome, reasons = exam.verdict
    if exam.study and exam.study.box:
        footer = [
            *footer[:-1],
            Key(_("Measurements"), partial(host.open, measurements)),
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
            row(*_views(host, exam, outcome is not Outcome.NOT_ASSESSED)),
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
    picture = photo_view(host, exam, Reagent.ACID if with_acid(exam) else Reagent.SALINE)
    return Page(_("Summary"), row(picture, findings), footer, footer[-1])


def _views(host: Host, exam: Exam, assessed: bool) -> list[PictureView]:
    """Both lights with the box and the glare; with an outcome, also what raised the score."""
    scored = [s for s in exam.shots if s.in_window and s.result and s.result.activation]
    gravest = max(scored, key=lambda s: (s.result and s.result.raw_score) or 0, default=None)
    shot = gravest or exam.best_shot(Reagent.ACID)
    if not (shot and shot.result):
        return [PictureView(None, _("No picture"))]
    box, activation, views, heat = shot.result.box, shot.result.activation, [], []
    for photo in shot.photos:
        size, green = (photo.width, photo.height), photo.light is Light.GREEN
        if (picture := reduced(host, exam, photo)) is None:
            continue
        views.append(PictureView(close_up(marked(picture, box, size, green=green), box, size)))
        if box and activation and assessed and not green:
            x0, y0, x1, y1 = scale_box(box, size, picture)
            cervix = picture[y0:y1, x0:x1]
            cervix[:] = heat_map(cervix, np.array(activation, np.float32))
            heat.append(PictureView(close_up(picture, box, size)))
    return views + heat

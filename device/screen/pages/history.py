"""Earlier visits, corrections to them, and open referrals."""

from collections.abc import Sequence
from functools import partial

from colpo.device.exam import steps, wording
from colpo.device.exam.record import Exam, Step
from colpo.device.language import N_, _
from colpo.device.screen.kit import Key, column, row, text
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import Entry, listed, paged
from colpo.device.screen.pages.questions import question
from colpo.device.screen.photos import photo_view
from colpo.hw.parts import Reagent

_VIEWS = (
    (N_("After acid"), Reagent.ACID, False),
    (N_("Green light"), Reagent.ACID, True),
    (N_("After iodine"), Reagent.IODINE, False),
    (N_("Before acid"), Reagent.SALINE, False),
)


def visit(host: Host, visits: Sequence[Exam], index: int = 0, view: int = 0) -> Page:
    """One of her earlier visits, beside today's. No old score is shown: it could sway her."""
    exam, today = host.station.records.exam(visits[index].id), host.station.exam
    name, reagent, green = _VIEWS[view]
    facts = wording.facts(exam, (Step.IMPRESSION, Step.DECISION))
    if exam.abandoned:
        facts = [_("Stopped: {reason}").format(reason=wording.answer(None, exam.abandoned))]
    if exam.referral_open:
        facts.append(_("The referral is still open."))
    sides = [(f"{exam.started:%Y-%m-%d}", exam), *([(_("Today"), today)] if today else [])]
    pictures = [
        column(
            text(f"{day}: {_(name)}", "small"),
            photo_view(host, shown, reagent, green=green),
            shares=(0, 1),
        )
        for day, shown in sides
    ]

    def turn(index: int, view: int) -> None:
        host.swap(partial(visit, visits=visits, index=index % len(visits), view=view % len(_VIEWS)))

    footer = [back_key(host), Key(_("Other picture"), partial(turn, index, view + 1), "quiet")]
    if len(visits) > 1:
        footer.append(Key(_("Older visit"), partial(turn, index + 1, view), "quiet"))
    if not today:
        footer.append(
            Key(_("Correct"), partial(host.open, partial(_answers, identity=exam.id)), "quiet")
        )
    title = _("Patient {number}: visit {place} of {count}").format(
        number=exam.patient, place=len(visits) - index, count=len(visits)
    )
    return Page(title, column(row(*pictures), text(" · ".join(facts)), shares=(1, 0)), footer)


def referrals(host: Host) -> Page:
    def fetch(skip: int, count: int) -> list[Entry]:
        return [
            (
                f"{exam.patient}\n{exam.started:%Y-%m-%d}",
                partial(_correct, host, exam, Step.REFERRAL),
            )
            for exam in host.station.records.open_referrals(skip, count)
        ]

    return paged(host, _("Open referrals"), fetch, lambda: [back_key(host)])


def _answers(host: Host, identity: str) -> Page:
    exam = host.station.records.exam(identity)
    entries = [
        (wording.fact(exam, step), partial(_correct, host, exam, step))
        for step in steps.QUESTIONS
        if step is not Step.REFERRAL or exam.referral_open or exam.answers.referral
    ]
    return listed(host, f"{exam.patient}: " + _("Which answer needs correcting?"), entries)


def _correct(host: Host, exam: Exam, step: Step) -> None:
    def give(value: object) -> None:
        if host.attempt(partial(host.station.correct, exam.id, step, value)):
            host.back()

    def make(host: Host) -> Page:
        page = question(host, exam, step, give, [back_key(host)])
        page.title.setText(f"{exam.patient}: {page.title.text()}")
        return page

    host.open(make)

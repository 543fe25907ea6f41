"""Finding a woman, her earlier visits, and the open referrals."""

from collections.abc import Sequence
from functools import partial

from colpo.device.clinic import rules, wording
from colpo.device.clinic.questions import Step, with_acid
from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages import corrections
from colpo.device.screen.pages.keypad import patient_number
from colpo.device.screen.pages.lists import Entry, paged
from colpo.device.screen.photos import photo_view
from colpo.device.screen.widgets import Key, column, row, text
from colpo.hw.parts import Reagent

_VIEWS = (
    (N_("After acid"), Reagent.ACID, False),
    (N_("Green light"), Reagent.ACID, True),
    (N_("After iodine"), Reagent.IODINE, False),
    (N_("Before acid"), Reagent.SALINE, False),
)


def find(host: Host) -> Page:
    def entered(patient: str) -> None:
        if not (visits := host.station.records.visits(patient.strip())):
            raise BadInput(N_("No visit has that number."))
        host.swap(partial(visit, visits=visits))

    wrong = Key(_("Stopped for a wrong number"), partial(host.open, _misnumbered), "quiet")
    return patient_number(
        host, entered, more=[wrong] * bool(host.station.records.misnumbered(0, 1))
    )


def visit(host: Host, visits: Sequence[Exam], index: int = 0, view: int | None = None) -> Page:
    """One of her earlier visits, beside today's. No old score is shown: it could sway her."""
    exam, today = host.station.records.exam(visits[index].id), host.station.exam
    if view is None:
        view = 0 if with_acid(exam) else len(_VIEWS) - 1
    name, reagent, green = _VIEWS[view]
    lines = wording.findings(exam.answers, (Step.IMPRESSION, Step.ABLATED, Step.DECISION))
    if exam.stopped:
        lines.insert(0, _("Stopped: {reason}").format(reason=_(wording.STOPS[exam.stopped])))
    if exam.site and exam.site != host.station.settings.clinic.site:
        lines.insert(0, _("Seen at {site}").format(site=exam.site))
    if exam.referral_open:
        lines.append(_("The referral is still open."))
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
        answers = partial(corrections.answers, identity=exam.id)
        footer.append(Key(_("Correct"), partial(host.open, answers), "quiet"))
    title = _("Patient {number}: visit {place} of {count}").format(
        number=exam.patient, place=len(visits) - index, count=len(visits)
    )
    return Page(title, column(row(*pictures), text(" · ".join(lines)), shares=(1, 0)), footer)


def referrals(host: Host) -> Page:
    def fetch(skip: int, count: int) -> list[Entry]:
        return [
            (
                f"{corrections.whose(exam)}\n{exam.started:%Y-%m-%d}"
                + f"  {_('Suspected cancer')}" * rules.cancer_suspected(exam.answers),
                partial(corrections.answer, host, exam, Step.REFERRAL),
            )
            for exam in host.station.records.open_referrals(skip, count)
        ]

    return paged(host, _("Open referrals"), fetch, lambda: [back_key(host)])


def _misnumbered(host: Host) -> Page:
    def fetch(skip: int, count: int) -> list[Entry]:
        return [
            (
                f"{exam.patient}\n{exam.started:%Y-%m-%d %H:%M}  {exam.operator}",
                partial(corrections.number, host, exam),
            )
            for exam in host.station.records.misnumbered(skip, count)
        ]

    return paged(host, _("Stopped for a wrong number"), fetch, lambda: [back_key(host)])

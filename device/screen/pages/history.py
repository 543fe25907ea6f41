"""Finding a woman, her earlier visits, and the open referrals."""

from collections.abc import Callable
from functools import partial

from colpo.device.clinic import rules, wording
from colpo.device.clinic.questions import Step, with_acid
from colpo.device.language import _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import corrections
from colpo.device.screen.pages.keypad import patient_number
from colpo.device.screen.pages.lists import Entry, listed
from colpo.device.screen.widgets import Key, column, photo, row, text
from colpo.device.station.commands import Do, Find, OpenVisit
from colpo.device.station.view import SIGHTS


def find(host: Host) -> None:
    def entered(patient: str) -> None:
        host.send(Find(patient))
        open_visit(host, host.swap)

    def make(host: Host) -> Page:
        wrong = Key(_("Stopped for a wrong number"), partial(host.open, _misnumbered), "quiet")
        return patient_number(host, entered, more=[wrong] if host.view.register.misnumbered else [])

    host.do(Do.LIST_MISNUMBERED)
    host.open(make)


def open_visit(
    host: Host, show: Callable[[Maker], None], index: int = 0, sight: int | None = None
) -> None:
    index %= len(visits := host.view.register.visits)
    if sight is None:
        sight = 0 if with_acid(visits[index]) else -1
    if host.do(OpenVisit(visits[index].id)):
        show(partial(_visit, index=index, sight=sight))


def referrals(host: Host) -> None:
    def entries() -> list[Entry]:
        return [
            (
                f"{corrections.whose(exam)}\n{exam.started:%Y-%m-%d}"
                + f"  {_('Suspected cancer')}" * rules.cancer_suspected(exam.answers),
                partial(corrections.answer, host, exam, Step.REFERRAL),
            )
            for exam in host.view.register.referrals
        ]

    if host.do(Do.LIST_REFERRALS):
        host.open(partial(listed, title=_("Open referrals"), entries=entries))


def _visit(host: Host, index: int, sight: int) -> Page:
    """One of her earlier visits, beside today's. No old score is shown: it could sway her."""
    opened, today, count = (
        host.view.register.opened,
        host.view.album,
        len(host.view.register.visits),
    )
    assert opened
    exam, name = opened.exam, list(SIGHTS)[sight % len(SIGHTS)]
    lines = wording.findings(exam.answers, (Step.IMPRESSION, Step.ABLATED, Step.DECISION))
    if exam.stopped:
        lines.insert(0, _("Stopped: {reason}").format(reason=_(wording.STOPS[exam.stopped])))
    if exam.site and exam.site != host.view.site:
        lines.insert(0, _("Seen at {site}").format(site=exam.site))
    if exam.referral_open:
        lines.append(_("The referral is still open."))
    sides = [(f"{exam.started:%Y-%m-%d}", opened), *([(_("Today"), today)] if today else [])]
    pictures = [
        column(
            text(f"{day}: {_(name)}", "small"), photo(album.best.get(SIGHTS[name])), shares=(0, 1)
        )
        for day, album in sides
    ]
    turn = partial(open_visit, host, host.swap)
    footer = [back_key(host), Key(_("Other picture"), partial(turn, index, sight + 1), "quiet")]
    if count > 1:
        footer.append(Key(_("Older visit"), partial(turn, index + 1, sight), "quiet"))
    if not today:
        footer.append(Key(_("Correct"), partial(host.open, corrections.answers), "quiet"))
    title = _("Patient {number}: visit {place} of {count}").format(
        number=exam.patient, place=count - index, count=count
    )
    return Page(title, column(row(*pictures), text(" · ".join(lines)), shares=(1, 0)), footer)


def _misnumbered(host: Host) -> Page:
    def entries() -> list[Entry]:
        return [
            (
                f"{exam.patient}\n{exam.started:%Y-%m-%d %H:%M}  {exam.operator}",
                partial(corrections.number, host, exam),
            )
            for exam in host.view.register.misnumbered
        ]

    return listed(host, _("Stopped for a wrong number"), entries)

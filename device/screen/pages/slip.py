"""Her slip, to copy by hand or to print."""

from functools import partial

from PySide6.QtWidgets import QLayout

from colpo.device.clinic.entries import History
from colpo.device.clinic.referral import ReferralSheet, referral
from colpo.device.clinic.slip import Slip, her_language, once_closed, slip
from colpo.device.language import NAMES, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages.lists import confirm, menu
from colpo.device.screen.pages.sticks import with_stick
from colpo.device.screen.widgets import Card, Key, column, text
from colpo.device.station.commands import PrintSheets


def slip_panel(host: Host, history: History) -> QLayout:
    """For an exam's last page: what will hold once it is finished."""
    history = _whole(host, history)
    hers = _slip(host, history, her_language(history, host.view.language))
    more = Key(_("Her slip"), partial(host.open, _in_her_language(host, history)), icon="slip")
    summary = column(text(hers.result), text(hers.step, "strong"), text(hers.when, "title"), None)
    if hers.healing:
        summary.addWidget(text(_("Read her the aftercare on her slip."), "warning"))
    return column(summary, more, shares=(1, 0))


def open_slip(host: Host) -> None:
    if woman := host.view.register.woman:
        host.open(_in_her_language(host, _whole(host, woman.history)))


def _whole(host: Host, history: History) -> History:
    return once_closed(history, state.exam) if (state := host.view.state) else history


def _whose(host: Host) -> str:
    """So that the right name is written on the paper."""
    woman = host.view.register.woman
    return _("Patient {number}").format(number=woman.patient) if woman else ""


def _slip(host: Host, history: History, language: str) -> Slip:
    return slip(history, host.view.intervals, host.view.today, language)


def _in_her_language(host: Host, history: History) -> Maker:
    return partial(_page, history=history, language=her_language(history, host.view.language))


def _page(host: Host, history: History, language: str) -> Page:
    hers, footer = _slip(host, history, language), [back_key(host)]
    for code, name in NAMES.items():
        switch = partial(host.swap, partial(_page, history=history, language=code))
        footer.append(Key(name.split()[0], switch, "chosen" if code == language else ""))
    if not host.view.practising:
        footer.append(Key(_("Print"), partial(_print, host, history, language), "main", "stick"))
    step = Card(column(text(hers.step, "title"), text(hers.when, "large")))
    body = column(text(hers.result, "title"), step, *map(text, hers.advice), None)
    return Page("", body, footer, step=_("Her slip") if host.view.state else _whose(host))


def _print(host: Host, history: History, language: str) -> None:
    sheets = partial(PrintSheets, history=history, language=language)
    if sheet := referral(history, host.view.intervals, host.view.today):
        host.open(partial(_which_sheets, sheets=sheets, sheet=sheet))
    else:
        with_stick(host, _whose(host), sheets)


def _which_sheets(host: Host, sheets: "partial[PrintSheets]", sheet: ReferralSheet) -> Page:
    def write(**more: bool) -> "partial[None]":
        return partial(with_stick, host, _whose(host), partial(sheets, **more))

    keys = [Key(_("Her slip"), write()), Key(_("Slip and referral"), write(referral=True))]
    if sheet.pictured:
        warning = _(
            "Her pictures will not be locked. Whoever has the stick or prints it can see them. "
            "Has she agreed to this?"
        )
        words, action = _("Slip and referral, with pictures"), write(referral=True, pictures=True)
        ask = partial(confirm, title=words, words=warning, action=action)
        keys.append(Key(words, partial(host.open, ask)))
    note = _("The sheets do not say who she is. You write that in by hand.")
    return menu(_("What do you want to print?"), keys, [back_key(host)], note)

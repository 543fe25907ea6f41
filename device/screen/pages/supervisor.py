"""The supervisor's menu, and work on a stick."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import device, people
from colpo.device.screen.pages.lists import Entry, listed
from colpo.device.screen.widgets import Key, column, text
from colpo.device.station.commands import Do, StickJob, UseStick


def menu(host: Host, name: str) -> Page:
    def on_stick(words: str, job: StickJob) -> Entry:
        return words, partial(host.attempt, partial(_choose_stick, host, words, job))

    def roll_back() -> None:
        if host.do(Do.UNDO_INSTALL):
            host.open(partial(_progress, title=_("Undo the last install")))

    entries: list[Entry] = [
        on_stick(_("Export"), StickJob.EXPORT),
        on_stick(_("Export everything again"), StickJob.EXPORT_ALL),
        on_stick(_("Back up"), StickJob.BACK_UP),
        on_stick(_("Install from the stick"), StickJob.INSTALL),
        (_("Undo the last install"), roll_back),
        (_("Operators"), partial(host.open, partial(people.operators, supervisor=name))),
        (_("Calibrate the lights"), partial(host.open, device.calibration)),
        (_("Date"), partial(host.open, people.today)),
    ]
    return listed(host, _("Supervisor"), lambda: entries)


def _choose_stick(host: Host, title: str, job: StickJob) -> None:
    def start(stick: Path, show: Callable[[Maker], None]) -> None:
        if host.do(UseStick(job, stick)):
            show(partial(_progress, title=title))

    host.send(Do.FIND_STICKS)
    match host.view.stick.sticks:
        case []:
            raise BadInput(N_("Plug in a USB stick, wait a moment, and try again."))
        case [(stick, _size)]:
            start(stick, host.open)
        case sticks:
            entries = [
                (f"{stick.name}: {size / 1e9:.1f} GB", partial(start, stick, host.swap))
                for stick, size in sticks
            ]
            host.open(partial(listed, title=_("Which stick?"), entries=lambda: entries))


def _progress(host: Host, title: str) -> Page:
    words, detail = text("", "notice", centred=True), text("", "warning", centred=True)
    back, yes = back_key(host), Key(_("Yes"), partial(host.do, Do.AGREE), "main")
    page = Page(title, column(words, detail, shares=(1, 0)), [back, yes])

    def refresh() -> None:
        work = host.view.stick
        words.setText(work.words)
        detail.setText(work.detail[:300])
        back.setEnabled(not work.busy)
        yes.setVisible(work.asking)

    page.refresh = refresh
    return page

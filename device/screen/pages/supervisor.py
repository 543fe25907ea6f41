"""The supervisor's menu, and work on a stick."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import device, people
from colpo.device.screen.pages.lists import listed, message
from colpo.device.screen.widgets import Icon, Key, grid, text
from colpo.device.station.commands import Do, StickJob, UseStick


def menu(host: Host, name: str) -> Page:
    def on_stick(words: str, job: StickJob, icon: str) -> Key:
        start = partial(host.attempt, partial(_choose_stick, host, words, job))
        return Key(words, start, "tile", icon)

    def opening(words: str, make: Maker, icon: str) -> Key:
        return Key(words, partial(host.open, make), "tile", icon)

    def roll_back() -> None:
        if host.do(Do.UNDO_INSTALL):
            host.open(partial(_progress, title=_("Undo the last install")))

    keys = [
        on_stick(_("Export"), StickJob.EXPORT, "export"),
        on_stick(_("Export everything again"), StickJob.EXPORT_ALL, "again"),
        on_stick(_("Back up"), StickJob.BACK_UP, "backup"),
        on_stick(_("Install from the stick"), StickJob.INSTALL, "install"),
        Key(_("Undo the last install"), roll_back, "tile", "undo"),
        opening(_("Operators"), partial(people.operators, supervisor=name), "people"),
        opening(_("Calibrate the lights"), device.calibration, "light"),
        opening(_("Date"), people.today, "calendar"),
    ]
    return Page(_("Supervisor"), grid(keys, 4), [back_key(host)])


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
            host.open(
                partial(listed, title=_("Which stick?"), entries=lambda: entries, icon="stick")
            )


def _progress(host: Host, title: str) -> Page:
    words, detail = text("", "notice", centred=True), text("", "warning", centred=True)
    back, yes = back_key(host), Key(_("Yes"), partial(host.do, Do.AGREE), "main")
    page = Page(title, message(Icon("stick", 56), words, detail), [back, yes])

    def refresh() -> None:
        work = host.view.stick
        words.setText(work.words)
        detail.setText(work.detail[:300])
        back.setEnabled(not work.busy)
        yes.setVisible(work.asking)

    page.refresh = refresh
    return page

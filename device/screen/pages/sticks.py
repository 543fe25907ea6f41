"""Choosing a stick, and watching the work on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages.lists import listed, message
from colpo.device.screen.widgets import Icon, Key, text
from colpo.device.station.commands import Command, Do


def with_stick(host: Host, title: str, work: Callable[[Path], Command]) -> None:
    host.attempt(partial(_choose, host, title, work))


def _choose(host: Host, title: str, work: Callable[[Path], Command]) -> None:
    def start(stick: Path, show: Callable[[Maker], None]) -> None:
        if host.do(work(stick)):
            show(partial(progress, title=title))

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


def progress(host: Host, title: str) -> Page:
    words, detail = text("", "notice", centred=True), text("", "warning", centred=True)
    back, yes = back_key(host), Key(_("Yes"), partial(host.do, Do.AGREE), "main")
    icon, notes = Icon("stick", 56), text("", centred=True)
    page = Page(title, message(icon, words, notes, detail), [back, yes])

    def refresh() -> None:
        work = host.view.stick
        words.setText(work.words)
        detail.setText(work.detail[:300])
        notes.setText("\n".join(work.notes))
        notes.setVisible(bool(work.notes))
        for part in (icon, detail):
            part.setVisible(not work.notes)
        back.setEnabled(not work.busy)
        yes.setVisible(work.asking)

    page.refresh = refresh
    return page

"""The supervisor's menu, and work on a stick."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages import device, people
from colpo.device.screen.pages.lists import Entry, listed
from colpo.device.screen.widgets import Key, column, text


def menu(host: Host, name: str) -> Page:
    courier = host.courier

    def on_stick(words: str, job: Callable[[Path], None]) -> Entry:
        return words, partial(host.attempt, partial(_choose_stick, host, words, job))

    def roll_back() -> None:
        courier.roll_back()
        host.open(partial(_progress, title=_("Undo the last install")))

    entries: list[Entry] = [
        on_stick(_("Export"), courier.export),
        on_stick(_("Export everything again"), partial(courier.export, everything=True)),
        on_stick(_("Back up"), courier.back_up),
        on_stick(_("Install from the stick"), courier.take_in),
        (_("Undo the last install"), roll_back),
        (_("Operators"), partial(host.open, partial(people.operators, supervisor=name))),
        (_("Calibrate the lights"), partial(host.open, device.calibration)),
        (_("Date"), partial(host.open, people.today)),
    ]
    return listed(host, _("Supervisor"), lambda: entries)


def _choose_stick(host: Host, title: str, job: Callable[[Path], None]) -> None:
    def start(stick: Path, show: Callable[..., None]) -> None:
        job(stick)
        show(partial(_progress, title=title))

    match host.station.rig.sticks():
        case []:
            raise BadInput(N_("Plug in a USB stick, wait a moment, and try again."))
        case [stick]:
            start(stick, host.open)
        case sticks:
            entries = [
                (
                    f"{s.name}: {shutil.disk_usage(s).total / 1e9:.1f} GB",
                    partial(start, s, host.swap),
                )
                for s in sticks
            ]
            host.open(partial(listed, title=_("Which stick?"), entries=lambda: entries))


def _progress(host: Host, title: str) -> Page:
    courier = host.courier
    words, detail = text("", "notice", centred=True), text("", "warning", centred=True)
    back, yes = back_key(host), Key(_("Yes"), lambda: courier.on_yes and courier.on_yes(), "main")
    page = Page(title, column(words, detail, shares=(1, 0)), [back, yes])

    def refresh() -> None:
        words.setText(courier.words)
        detail.setText(courier.detail[:300])
        back.setEnabled(not courier.busy)
        yes.setVisible(bool(courier.on_yes))
        if courier.busy:
            host.station.touch()  # a long export must not be hidden by the lock

    page.refresh = refresh
    return page

"""The supervisor's menu."""

from functools import partial

from colpo.device.language import _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import device, door, people
from colpo.device.screen.pages.sticks import progress, with_stick
from colpo.device.screen.widgets import Key, column, grid, text
from colpo.device.station.commands import Do, StickJob, UseStick


def menu(host: Host, name: str) -> Page:
    def on_stick(words: str, job: StickJob, icon: str) -> Key:
        start = partial(with_stick, host, words, partial(UseStick, job))
        return Key(words, start, "tile", icon)

    def opening(words: str, make: Maker, icon: str) -> Key:
        return Key(words, partial(host.open, make), "tile", icon)

    def roll_back() -> None:
        if host.do(Do.UNDO_INSTALL):
            host.open(partial(progress, title=_("Undo the last install")))

    keys = [
        on_stick(_("Export"), StickJob.EXPORT, "export"),
        on_stick(_("Export everything again"), StickJob.EXPORT_ALL, "again"),
        on_stick(_("Back up"), StickJob.BACK_UP, "backup"),
        on_stick(_("Free the card"), StickJob.FREE, "card"),
        on_stick(_("Install from the stick"), StickJob.INSTALL, "install"),
        Key(_("Undo the last install"), roll_back, "tile", "undo"),
        opening(_("Operators"), partial(people.operators, supervisor=name), "people"),
        opening(_("Calibrate the lights"), device.calibration, "light"),
        opening(_("Date"), people.today, "calendar"),
    ]
    if host.view.door.has_code:
        keys.append(Key(_("Recovery code"), partial(door.show_code, host), "tile", "lock"))
    room = _("Room for about {count} more exams").format(count=host.view.condition.exams_left)
    body = column(grid(keys, -(-len(keys) // 3)), text(room, "small", centred=True), shares=(1, 0))
    return Page(_("Supervisor"), body, [back_key(host)])

"""The cleared screen between exams, and its menus."""

from functools import partial

from colpo.device import language
from colpo.device.language import _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages import device, history, people, practice, supervisor
from colpo.device.screen.pages.keypad import patient_number
from colpo.device.screen.pages.lists import listed
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.commands import Begin, Do

_FEW_EXAMS = 50


def home(host: Host) -> Page:
    def new_exam(start: str = "") -> None:
        host.open(partial(patient_number, entered=lambda n: host.send(Begin(n)), start=start))

    notes = [text(_("✓ The exam is saved."), "good")] if host.view.just_saved else []
    if (left := host.view.condition.exams_left) < _FEW_EXAMS:
        words = _("Storage is low: pictures of {count} more exams will fit. Tell your supervisor.")
        notes.append(text(words.format(count=left), "warning"))
    begin = Key(_("New exam"), new_exam, "main")
    others = row(
        Key(_("Find a patient"), partial(history.find, host)),
        Key(_("Open referrals"), partial(history.referrals, host)),
        Key(
            _("Supervisor"), partial(host.open, partial(people.as_supervisor, then=supervisor.menu))
        ),
    )
    footer = [Key(_("Lock"), partial(host.do, Do.LOCK), "quiet"), *device_keys(host)]
    footer.insert(1, practice.practice_key(host))
    page = Page(
        _("Ready"), column(*notes, begin, others, shares=[0] * len(notes) + [3, 2]), footer, begin
    )
    page.typed = lambda character: new_exam(character) if character.isprintable() else None
    return page


def device_keys(host: Host) -> list[Key]:
    """What needs no PIN."""
    pages = {
        _("Language"): _languages,
        _("Device"): device.device,
        _("Switch off"): device.switch_off,
    }
    return [Key(words, partial(host.open, make), "quiet") for words, make in pages.items()]


def _languages(host: Host) -> Page:
    def choose(code: str) -> None:
        language.speak(code)
        host.back()

    entries = [(name, partial(choose, code)) for code, name in language.NAMES.items()]
    return listed(host, _("Language"), lambda: entries)

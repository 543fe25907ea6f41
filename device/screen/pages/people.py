"""Signing in, enrolling operators, and confirming the date."""

from collections.abc import Callable
from datetime import date
from functools import partial

from PySide6.QtCore import QDate

from colpo.device.clinic.record import EARLIEST
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import Entry, confirm, listed, menu
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.commands import ConfirmDate, Enrol, EnterPin, RemoveOperator


def sign_in(host: Host, footer: Callable[[], list[Key]]) -> Page:
    if not host.view.operators:
        begin = Key(
            _("Add the first supervisor"), partial(host.open, partial(_name, supervisor=True))
        )
        return menu(_("Welcome"), [begin], footer())

    def ask(name: str) -> None:
        host.open(partial(_pin, name=name, entered=lambda pin: host.send(EnterPin(name, pin))))

    entries = [(name, partial(ask, name)) for name in sorted(host.view.operators)]
    return listed(host, _("Who is examining?"), lambda: entries, footer)


def as_supervisor(host: Host, then: Callable[[Host, str], Page]) -> Page:
    """Ask for a supervisor's PIN, whoever is signed in, and pass her name on."""
    names = sorted(name for name, supervisor in host.view.operators.items() if supervisor)

    def entered(name: str, pin: str) -> None:
        host.send(EnterPin(name, pin, sign_in=False))
        host.swap(lambda host: then(host, name))

    def ask(name: str) -> Maker:
        return partial(_pin, name=name, entered=partial(entered, name))

    if len(names) == 1:
        return ask(names[0])(host)
    entries = [(name, partial(host.swap, ask(name))) for name in names]
    return listed(host, _("Supervisor"), lambda: entries)


def operators(host: Host, supervisor: str) -> Page:
    def remove(name: str) -> None:
        if host.do(RemoveOperator(name)):
            host.back()

    def removal(name: str) -> Entry:
        words = _("Remove {name}").format(name=name)
        sure = partial(confirm, title=words, words=_("Are you sure?"), action=partial(remove, name))
        return words, partial(host.open, sure)

    def entries() -> list[Entry]:
        nurse, another = (partial(host.open, partial(_name, supervisor=s)) for s in (False, True))
        others = sorted(host.view.operators.keys() - {supervisor, host.view.operator})
        adding = [(_("Add a nurse, or reset a PIN"), nurse), (_("Add a supervisor"), another)]
        return [*adding, *map(removal, others)]

    return listed(host, _("Operators"), entries)


def today(host: Host) -> Page:
    guess = host.view.date_guess
    day = QDate(guess.year, guess.month, guess.day)
    numbers = [text("", "large", centred=True) for _part in range(3)]

    def chosen() -> date:
        return date(day.year(), day.month(), day.day())

    def move(add: Callable[[QDate, int], QDate], by: int) -> None:
        nonlocal day
        day = max(add(day, by), QDate(EARLIEST.year, EARLIEST.month, EARLIEST.day))
        for label, number in zip(numbers, (day.day(), day.month(), day.year()), strict=True):
            label.setText(str(number))

    def right() -> None:
        host.do(ConfirmDate(chosen()))
        host.home()

    parts = ((_("Day"), QDate.addDays), (_("Month"), QDate.addMonths), (_("Year"), QDate.addYears))
    dials = [
        column(
            text(name, centred=True),
            Key("+", partial(move, add, 1)),
            number,
            Key("−", partial(move, add, -1)),
        )
        for (name, add), number in zip(parts, numbers, strict=True)
    ]
    move(QDate.addDays, 0)
    return Page(_("What is today's date?"), row(*dials), [Key(_("This is today"), right, "main")])


def _pin(host: Host, name: str, entered: Callable[[str], object]) -> Page:
    title = _("PIN for {name}").format(name=name)
    return keypad(host, title, entered, [back_key(host)], secret=True)


def _name(host: Host, supervisor: bool) -> Page:
    def named(name: str) -> None:
        if not name.strip():
            raise BadInput(N_("Enter a name or initials."))
        host.swap(partial(_pin, name=name, entered=partial(first, name.strip().upper())))

    def first(name: str, pin: str) -> None:
        again = partial(second, name, pin)
        host.swap(
            lambda host: keypad(host, _("The same PIN again"), again, [back_key(host)], secret=True)
        )

    def second(name: str, pin: str, repeated: str) -> None:
        host.back()
        if pin != repeated:
            raise BadInput(N_("The two PINs differ. Start again."))
        host.send(Enrol(name, pin, supervisor))

    return keypad(host, _("Name or initials"), named, [back_key(host)], letters=True)

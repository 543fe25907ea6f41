"""Signing in, enrolling operators, and confirming the date."""

from collections.abc import Callable
from functools import partial

from colpo.device.language import _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import door, pins
from colpo.device.screen.pages.dates import Dials
from colpo.device.screen.pages.lists import Entry, confirm, listed, message
from colpo.device.screen.widgets import Icon, Key, column, row, text
from colpo.device.station.commands import ConfirmDate, Enrol, EnterPin, RemoveOperator


def sign_in(host: Host, footer: Callable[[], list[Key]]) -> Page:
    def forgot() -> list[Key]:
        key = Key(_("Forgot the PIN"), partial(host.open, door.forgotten), "quiet", "question")
        return [key] * host.view.door.keyed

    if host.view.door.code_alone:
        return door.code_alone(host, footer())
    if not host.view.operators:
        enrol = partial(host.open, partial(pins.enrol, supervisor=True))
        begin = Key(_("Add the first supervisor"), enrol, "main", "plus")
        welcome = text(_("Welcome"), "large", centred=True)
        body = column(
            message(Icon("people", 64), welcome),
            row(None, begin, None, shares=(1, 2, 1)),
            None,
            shares=(4, 2, 1),
        )
        return Page("", body, footer())

    def ask(name: str, host: Host) -> Page:
        return pins.enter(host, name, lambda pin: host.send(EnterPin(name, pin)), forgot())

    names = sorted(host.view.operators)
    entries = [(name, partial(host.open, partial(ask, name))) for name in names]
    return listed(host, _("Who is examining?"), lambda: entries, footer, icon="person")


def as_supervisor(host: Host, then: Callable[[Host, str], Page]) -> Page:
    """Ask for a supervisor's PIN, whoever is signed in, and pass her name on."""

    return supervisor_pin(host, lambda name, _pin: host.swap(lambda host: then(host, name)))


def supervisor_pin(host: Host, entered: Callable[[str, str], object]) -> Page:
    """`entered` takes her name and her PIN once that is found right, and may raise BadInput."""
    names = sorted(name for name, supervisor in host.view.operators.items() if supervisor)

    def check(name: str, pin: str) -> None:
        host.ask(EnterPin(name, pin, sign_in=False), partial(entered, name, pin))

    def ask(name: str) -> Maker:
        return partial(pins.enter, name=name, entered=partial(check, name))

    if len(names) == 1:
        return ask(names[0])(host)
    entries = [(name, partial(host.swap, ask(name))) for name in names]
    return listed(host, _("Supervisor"), lambda: entries, icon="supervisor")


def operators(host: Host, supervisor: str) -> Page:
    def remove(name: str) -> None:
        if host.do(RemoveOperator(name)):
            host.back()

    def removal(name: str) -> Entry:
        words = _("Remove {name}").format(name=name)
        sure = partial(confirm, title=words, words=_("Are you sure?"), action=partial(remove, name))
        return words, partial(host.open, sure)

    def renewal(name: str) -> Entry:
        def chosen(pin: str) -> None:
            host.send(Enrol(name, pin, supervisor=False))

        words = _("{name} needs a new PIN").format(name=name)
        return words, partial(host.open, partial(pins.choose, name=name, chosen=chosen))

    def entries() -> list[Entry]:
        others = sorted(host.view.operators.keys() - {supervisor, host.view.operator})
        return [*map(renewal, sorted(host.view.door.need_pins)), *map(removal, others)]

    def footer() -> list[Key]:
        nurse, another = (
            partial(host.open, partial(pins.enrol, supervisor=s)) for s in (False, True)
        )
        return [
            back_key(host),
            Key(_("Add a supervisor"), another, icon="supervisor"),
            Key(_("Add a nurse, or reset a PIN"), nurse, icon="person"),
        ]

    return listed(
        host,
        _("Operators"),
        entries,
        footer,
        icon="person",
        empty=_("There are no other operators."),
    )


def today(host: Host) -> Page:
    dials = Dials(host.view.date_guess)

    def right() -> None:
        host.do(ConfirmDate(dials.day))
        host.home()

    body = row(None, dials.layout(), None, shares=(1, 4, 1))
    return Page(_("What is today's date?"), body, [Key(_("This is today"), right, "main")])

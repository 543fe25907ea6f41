"""Signing in, enrolling operators, and confirming the date."""

from collections.abc import Callable
from functools import partial

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages.dates import Dials
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import Entry, confirm, listed, message
from colpo.device.screen.widgets import Icon, Key, column, row, text
from colpo.device.station.commands import ConfirmDate, Enrol, EnterPin, RemoveOperator


def sign_in(host: Host, footer: Callable[[], list[Key]]) -> Page:
    if not host.view.operators:
        enrol = partial(host.open, partial(_name, supervisor=True))
        begin = Key(_("Add the first supervisor"), enrol, "main", "plus")
        welcome = text(_("Welcome"), "large", centred=True)
        body = column(
            message(Icon("people", 64), welcome),
            row(None, begin, None, shares=(1, 2, 1)),
            None,
            shares=(4, 2, 1),
        )
        return Page("", body, footer())

    def ask(name: str) -> None:
        host.open(partial(_pin, name=name, entered=lambda pin: host.send(EnterPin(name, pin))))

    entries = [(name, partial(ask, name)) for name in sorted(host.view.operators)]
    return listed(host, _("Who is examining?"), lambda: entries, footer, icon="person")


def as_supervisor(host: Host, then: Callable[[Host, str], Page]) -> Page:
    """Ask for a supervisor's PIN, whoever is signed in, and pass her name on."""

    def entered(name: str, pin: str) -> None:
        host.send(EnterPin(name, pin, sign_in=False))
        host.swap(lambda host: then(host, name))

    return supervisor_pin(host, entered)


def supervisor_pin(host: Host, entered: Callable[[str, str], object]) -> Page:
    """`entered` takes her name and her PIN, and may raise BadInput."""
    names = sorted(name for name, supervisor in host.view.operators.items() if supervisor)

    def ask(name: str) -> Maker:
        return partial(_pin, name=name, entered=partial(entered, name))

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

    def entries() -> list[Entry]:
        others = sorted(host.view.operators.keys() - {supervisor, host.view.operator})
        return list(map(removal, others))

    def footer() -> list[Key]:
        nurse, another = (partial(host.open, partial(_name, supervisor=s)) for s in (False, True))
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
        icon="minus",
        empty=_("There are no other operators."),
    )


def today(host: Host) -> Page:
    dials = Dials(host.view.date_guess)

    def right() -> None:
        host.do(ConfirmDate(dials.day))
        host.home()

    body = row(None, dials.layout(), None, shares=(1, 4, 1))
    return Page(_("What is today's date?"), body, [Key(_("This is today"), right, "main")])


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

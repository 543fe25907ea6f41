"""Typing a PIN, and choosing one."""

from collections.abc import Callable, Sequence
from functools import partial

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.widgets import Key
from colpo.device.station.commands import Enrol, ProposePin


def enter(
    host: Host, name: str, entered: Callable[[str], object], more: Sequence[Key] = ()
) -> Page:
    def attempt(pin: str) -> None:
        try:
            entered(pin)
        except BadInput:
            page.title.setText(title())
            raise

    def title() -> str:
        quick = name in host.view.door.quick
        words = _("PIN for {name}: the first 4 digits") if quick else _("PIN for {name}")
        return words.format(name=name)

    page = keypad(host, title(), attempt, [back_key(host), *more], secret=True)
    return page


def choose(host: Host, name: str, chosen: Callable[[str], object]) -> Page:
    def first(pin: str) -> None:
        host.ask(ProposePin(name, pin), partial(host.swap, partial(again, pin)))

    def again(pin: str, host: Host) -> Page:
        entered = partial(second, pin)
        return keypad(host, _("The same PIN again"), entered, [back_key(host)], secret=True)

    def second(pin: str, repeated: str) -> None:
        host.back()
        if pin != repeated:
            raise BadInput(N_("The two PINs differ. Start again."))
        chosen(pin)

    title = _("New PIN for {name}: {count} digits or more")
    title = title.format(name=name, count=host.view.door.pin_digits)
    return keypad(host, title, first, [back_key(host)], secret=True)


def enrol(host: Host, supervisor: bool) -> Page:
    def named(typed: str) -> None:
        if not (name := typed.strip().upper()):
            raise BadInput(N_("Enter a name or initials."))
        host.swap(
            partial(choose, name=name, chosen=lambda pin: host.send(Enrol(name, pin, supervisor)))
        )

    return keypad(host, _("Name or initials"), named, [back_key(host)], letters=True)

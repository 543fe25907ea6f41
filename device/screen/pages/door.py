"""The pages of the encrypted records: long PINs, the recovery code, and waiting for the lock."""

from collections.abc import Callable
from functools import partial

from colpo.device.language import N_, _
from colpo.device.screen import style
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import pins
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import listed, message, notice
from colpo.device.screen.widgets import Card, Icon, Key, column, row, text
from colpo.device.station.commands import Do, Enrol, TypeCode
from colpo.device.station.view import Ask

_OFFERS = {
    Ask.ENCRYPT: (
        N_("The records are not encrypted yet."),
        N_(
            "You will choose a long PIN, and write down a recovery code. "
            "Have paper ready. With many exams it can take an hour or more."
        ),
        N_("Encrypt now"),
    ),
    Ask.NEW_PIN: (
        N_("You need a new PIN."),
        N_("The records are now encrypted, and your old PIN cannot unlock them."),
        N_("Choose a new PIN"),
    ),
}
_FROM_THE_PROGRAMME = N_("If the recovery code is lost, the programme's key can give it.")
_GROUPS_IN_A_LINE = 5


def asked(host: Host) -> Page:
    """What the door wants of her before anything else."""
    ask = host.view.door.asks
    if ask is Ask.CODE:
        return _new_code(host)
    if ask is Ask.SUPERVISOR:
        return _whose_pin(host)
    return _offer(host, *map(_, _OFFERS[ask])) if ask in _OFFERS else _trouble(host)


def waiting(host: Host) -> Page:
    words, progress = text("", "notice", centred=True), text("", "large", centred=True)
    page = Page("", message(Icon("lock", 56), words, progress))

    def refresh() -> None:
        words.setText(_(host.view.door.working))
        progress.setText(host.view.door.progress)

    page.refresh = refresh
    return page


def forgotten(host: Host) -> Page:
    words = (
        _("A supervisor who can sign in can give you a new PIN."),
        _("If none can, or the board is new, use the recovery code."),
        _(_FROM_THE_PROGRAMME),
    )
    footer = [back_key(host), _use_code(host.swap)]
    return notice(_("Forgot the PIN"), "\n".join(words), footer, icon="question")


def code_alone(host: Host, footer: list[Key]) -> Page:
    words = _("No PIN can unlock the records: the board is new, or the PINs are lost.")
    keys = [*footer, _use_code(host.open)]
    return notice("", f"{words}\n{_(_FROM_THE_PROGRAMME)}", keys, icon="lock")


def show_code(host: Host) -> None:
    """For a supervisor, who has just given her PIN."""

    def leave() -> None:
        host.do(Do.LEAVE_DOOR)
        host.back()

    def shown(host: Host) -> Page:
        return _code(host, _("Recovery code"), [Key(_("Back"), leave, "quiet", "back")])

    if host.do(Do.SHOW_CODE):
        host.open(shown)


def _use_code(show: Callable[[Maker], None]) -> Key:
    return Key(_("Use the recovery code"), partial(show, _type_code), "main")


def _new_code(host: Host) -> Page:
    written = Key(_("I have written it down"), partial(host.open, _type_code), "main")
    return _code(host, _("Write down this recovery code"), [_leave(host, _("Cancel")), written])


def _code(host: Host, title: str, footer: list[Key]) -> Page:
    groups = [
        column(
            None, text(str(place), "small", centred=True), text(group, "code", centred=True), None
        )
        for place, group in enumerate(host.view.door.code, 1)
    ]
    why = _("It opens the records if every PIN is forgotten, or the board is replaced.")
    where = _("Keep it locked away, and never with the device. Whoever has it can read everything.")
    card = Card(column(row(*groups[:_GROUPS_IN_A_LINE]), row(*groups[_GROUPS_IN_A_LINE:])))
    return Page(title, column(card, text(why), text(where, "warning"), shares=(1, 0, 0)), footer)


def _type_code(host: Host, before: tuple[str, ...] = ()) -> Page:
    """A group to a page, so that a slip costs five digits. To see the code is to start again."""

    def entered(group: str) -> None:
        host.send(TypeCode(groups := (*before, group)))
        if len(groups) < count:
            host.swap(partial(_type_code, before=groups))

    count = host.view.door.code_groups
    title = _("Recovery code: group {number} of {count}").format(
        number=len(before) + 1, count=count
    )
    return keypad(host, title, entered, [back_key(host)])


def _offer(host: Host, headline: str, words: str, go_on: str) -> Page:
    name = host.view.operator
    choose = partial(pins.choose, name=name, chosen=lambda pin: host.send(Enrol(name, pin, False)))
    lines = text(headline, "title", centred=True), text(words, "notice", centred=True)
    keys = [_leave(host, _("Later")), Key(go_on, partial(host.open, choose), "main")]
    return Page("", message(Icon("lock", 56), *lines), keys)


def _whose_pin(host: Host) -> Page:
    def reset(name: str) -> None:
        host.open(partial(pins.choose, name=name, chosen=lambda p: host.send(Enrol(name, p, True))))

    def footer() -> list[Key]:
        add = partial(host.open, partial(pins.enrol, supervisor=True))
        return [_leave(host, _("Cancel")), Key(_("Add a supervisor"), add, icon="supervisor")]

    names = sorted(name for name, supervisor in host.view.operators.items() if supervisor)
    entries = [(name, partial(reset, name)) for name in names]
    title = _("Which supervisor gets a new PIN?")
    return listed(host, title, lambda: entries, footer, icon="supervisor")


def _trouble(host: Host) -> Page:
    words, detail = host.view.door.trouble
    lines = text(_(words), "notice", centred=True), text(_(detail)[:300], "small", centred=True)
    ok = Key(_("OK"), partial(host.do, Do.LEAVE_DOOR), "main", "tick")
    return Page("", message(Icon("warning", 56, style.CAUTION), *lines), [ok], ok)


def _leave(host: Host, words: str) -> Key:
    return Key(words, partial(host.do, Do.LEAVE_DOOR), "quiet", "back")

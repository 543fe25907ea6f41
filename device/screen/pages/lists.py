"""Pages that offer a choice, or say something."""

from collections.abc import Callable, Sequence

from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Action, Key, column, grid, text

Entry = tuple[str, Action]
PER_PAGE = 8


def menu(title: str, keys: Sequence[Key], footer: Sequence[Key] = (), note: str = "") -> Page:
    columns = 1 if len(keys) in (1, 3) else 2 if len(keys) <= 8 else 3
    if not keys:
        return notice(title, note, footer)
    notes = [text(note, "warning")] if note else []
    return Page(title, column(*notes, grid(keys, columns), shares=[0] * len(notes) + [1]), footer)


def paged(
    host: Host,
    title: str,
    fetch: Callable[[int, int], Sequence[Entry]],
    footer: Callable[[], Sequence[Key]],
    skip: int = 0,
) -> Page:
    """`fetch(skip, count)` gives the entries. It is asked again whenever the page is shown."""
    entries = fetch(skip, PER_PAGE + 1)
    if skip and not entries:  # the last one on this page has left the list
        return paged(host, title, fetch, footer)
    keys = list(footer())
    if skip or len(entries) > PER_PAGE:
        onward = skip + PER_PAGE if len(entries) > PER_PAGE else 0
        more = Key(
            _("More"), lambda: host.swap(lambda _: paged(host, title, fetch, footer, onward))
        )
        keys.append(more)
    choices = [Key(*entry) for entry in entries[:PER_PAGE]]
    return menu(title, choices, keys, "" if entries else _("There are none."))


def listed(host: Host, title: str, entries: Callable[[], Sequence[Entry]]) -> Page:
    return paged(host, title, lambda at, count: entries()[at:][:count], lambda: [back_key(host)])


def notice(title: str, words: str, footer: Sequence[Key], first: Key | None = None) -> Page:
    return Page(title, column(text(words, "notice", centred=True)), footer, first)


def confirm(host: Host, title: str, words: str, action: Action) -> Page:
    return notice(title, words, [back_key(host), Key(_("Yes"), action, "main")])

"""Pages that offer a choice, or say something."""

from collections.abc import Callable, Sequence
from functools import partial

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


def listed(
    host: Host,
    title: str,
    entries: Callable[[], Sequence[Entry]],
    footer: Callable[[], Sequence[Key]] | None = None,
    skip: int = 0,
) -> Page:
    """`entries` is asked again whenever the page is shown, so that none is stale."""
    found, keys = entries(), list(footer()) if footer else [back_key(host)]
    skip = skip if skip < len(found) else 0
    if len(found) > PER_PAGE:
        onward = partial(listed, title=title, entries=entries, footer=footer, skip=skip + PER_PAGE)
        keys.append(Key(_("More"), partial(host.swap, onward)))
    choices = [Key(*entry) for entry in found[skip : skip + PER_PAGE]]
    return menu(title, choices, keys, "" if found else _("There are none."))


def notice(title: str, words: str, footer: Sequence[Key], first: Key | None = None) -> Page:
    return Page(title, column(text(words, "notice", centred=True)), footer, first)


def confirm(host: Host, title: str, words: str, action: Action) -> Page:
    return notice(title, words, [back_key(host), Key(_("Yes"), action, "main")])

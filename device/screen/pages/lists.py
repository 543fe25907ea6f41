"""Pages that offer a choice, or say something."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Action, Icon, Key, ListRow, column, grid, text

Entry = tuple[str, Action]
PER_PAGE = 8


def menu(title: str, keys: Sequence[Key], footer: Sequence[Key] = (), note: str = "") -> Page:
    columns = 1 if len(keys) in (1, 3) else 2 if len(keys) <= 8 else 3
    if not keys:
        return notice(title, note, footer)
    notes = [text(note, "warning")] if note else []
    for label in notes:
        label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
    body = column(*notes, grid(keys, columns), shares=[0] * len(notes) + [1])
    body.addStretch(0)
    return Page(title, body, footer)


def listed(
    host: Host,
    title: str,
    entries: Callable[[], Sequence[Entry]],
    footer: Callable[[], Sequence[Key]] | None = None,
    skip: int = 0,
    *,
    icon: str = "",
    empty: str = "",
) -> Page:
    """`entries` is asked again whenever the page is shown, so that none is stale."""
    found, keys = entries(), list(footer()) if footer else [back_key(host)]
    paged, skip = skip > 0, skip if skip < len(found) else 0
    if len(found) > PER_PAGE:
        onward = partial(
            listed, title=title, entries=entries, footer=footer, skip=skip + PER_PAGE, icon=icon
        )
        keys.append(Key(_("More"), partial(host.swap, onward), icon="down"))
    choices = [
        ListRow(icon, words, "", "", action) if icon else Key(words, action)
        for words, action in found[skip : skip + PER_PAGE]
    ]
    page = menu(title, choices, keys, "" if found else empty or _("There are none."))
    if len(found) > PER_PAGE:
        page.step = f"{skip // PER_PAGE + 1} / {math.ceil(len(found) / PER_PAGE)}"
        page.first = keys[-1] if paged else None  # one press for each further page
    return page


def message(icon: Icon, *words: QWidget) -> QLayout:
    """An icon above a few words, in the middle of the page."""
    return column(None, icon, *words, None)


def notice(
    title: str, words: str, footer: Sequence[Key], first: Key | None = None, icon: str = "info"
) -> Page:
    return Page(title, message(Icon(icon, 56), text(words, "notice", centred=True)), footer, first)


def confirm(host: Host, title: str, words: str, action: Action, icon: str = "question") -> Page:
    return notice(title, words, [back_key(host), Key(_("Yes"), action, "main", "tick")], icon=icon)

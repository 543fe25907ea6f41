"""Typing with no keyboard."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from colpo.device.clinic.woman import MAX_NUMBER_LENGTH
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Key, column, grid, row, text

_DIGITS, _LETTERS = "1234567890", "ABCDEFGHIJKLMNOPQRSTUVWXYZ-/"


def keypad(
    host: Host,
    title: str,
    entered: Callable[[str], object],
    footer: Sequence[Key],
    *,
    start: str = "",
    letters: bool = False,
    secret: bool = False,
) -> Page:
    """`entered` may raise BadInput. A barcode reader's Enter is the same as OK."""
    shown, typed = text("", "entry", wrap=False), start

    def type_in(character: str) -> None:
        nonlocal typed
        if character == "\r":
            if len(typed) > MAX_NUMBER_LENGTH:  # never cut short: it might be another woman's
                host.attempt(_too_long)
                typed = ""
            elif not host.attempt(partial(entered, typed)):
                typed = ""
        elif character == "\b":
            typed = typed[:-1]
        elif character in _DIGITS or (letters and character.isprintable()):
            typed = (typed + character)[: MAX_NUMBER_LENGTH + 1]
        shown.setText("•" * len(typed) if secret else typed)

    boards = QStackedLayout()
    for characters, columns in [(_DIGITS, 5), (_LETTERS, 7)][: 1 + letters]:
        board = QWidget()
        board.setLayout(keys := grid([Key(c, partial(type_in, c)) for c in characters], columns))
        keys.setContentsMargins(0, 0, 0, 0)
        boards.addWidget(board)
    side = [Key(_("Delete"), partial(type_in, "\b"), "quiet")]
    if letters:
        side.append(
            Key("ABC / 123", lambda: boards.setCurrentIndex(1 - boards.currentIndex()), "quiet")
        )
    side.append(Key(_("OK"), partial(type_in, "\r"), "main"))
    body = column(shown, row(boards, column(*side), shares=(5, 1)), shares=(0, 1))
    page = Page(title, body, footer)
    page.typed = type_in
    shown.setText(typed)
    return page


def patient_number(
    host: Host, entered: Callable[[str], object], start: str = "", more: Sequence[Key] = ()
) -> Page:
    footer = [back_key(host), *more]
    return keypad(host, _("Patient number"), entered, footer, start=start, letters=True)


def _too_long() -> None:
    raise BadInput(N_("That is too long."))

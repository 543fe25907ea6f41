"""Typing with no keyboard."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.clinic.entering import MAX_TEXT_LENGTH
from colpo.device.clinic.woman import MAX_NUMBER_LENGTH
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.keys import KeyRow
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Key, column, grid, row, text

_DIGITS = "1234567890"
_ALPHABET = "ABCDEFGH", "IJKLMNOP", "QRSTUVWX"
_PAD = "123", "456", "789"
Letters = bool | Literal["name", "phone"]
_BOARDS: dict[Letters, tuple[tuple[str, ...], ...]] = {  # each is its rows
    False: ((*_PAD, "0"),),
    "phone": ((*_PAD, "+0 "),),
    True: ((*_PAD, "-0/"), (*_ALPHABET, "YZ-/")),
    "name": ((*_ALPHABET, "YZ'- "), ("12345678", "90/ÀÁÂÆÇ", "ÈÉÊËÍÎÏÑ", "ÓÔŒÙÚÛÜŸ")),
}


def keypad(
    host: Host,
    title: str,
    entered: Callable[[str], object],
    footer: Sequence[Key],
    *,
    start: str = "",
    letters: Letters = False,
    secret: bool = False,
) -> Page:
    """`entered` may raise BadInput. A barcode reader's Enter is the same as OK."""
    shown, typed = text("", "entry", wrap=False), start
    shown.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    longest = MAX_TEXT_LENGTH if letters == "name" else MAX_NUMBER_LENGTH

    def type_in(character: str) -> None:
        nonlocal typed
        if character == "\r":
            if len(typed) > longest:  # never cut short: it might be another woman's
                host.attempt(_too_long)
                typed = ""
            elif not host.attempt(partial(entered, typed)):
                typed = ""
        elif character == "\b":
            typed = typed[:-1]
        elif character in _DIGITS or (letters and character.isprintable()):
            typed = (typed + character)[: longest + 1]
        refresh()

    def refresh() -> None:
        words, room = "•" * len(typed) if secret else typed, shown.contentsRect().width()
        shown.setText(shown.fontMetrics().elidedText(words, Qt.TextElideMode.ElideLeft, room))

    def turn() -> None:
        for board in boards:
            board.setVisible(board.isHidden())

    boards = [_board(rows, type_in) for rows in _BOARDS[letters]]
    delete = Key(_("Delete"), partial(type_in, "\b"), "quiet", "delete")
    delete.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    keys = [*footer, Key(_("OK"), partial(type_in, "\r"), "main", "tick")]
    if len(boards) > 1:
        keys.insert(-1, Key("ABC / 123" + " É" * (letters == "name"), turn, "quiet"))
        boards[1].hide()
    line = row(shown, delete, shares=(3, 1))
    if letters in (False, "phone"):  # short enough to stand above the pad
        line = row(None, shown, delete, shares=(1, 2, 1))
    body = column(line, *boards, shares=[0] + [1] * len(boards))
    page = Page(title, body, keys)
    page.typed, page.refresh = type_in, refresh
    return page


def _board(rows: Sequence[str], type_in: Callable[[str], object]) -> QWidget:
    keys = [[Key(_("Space") if c == " " else c, partial(type_in, c)) for c in r] for r in rows]
    if len(rows[0]) > len(_PAD[0]):
        layout: QLayout = column(*map(KeyRow, keys))
    else:
        places = [place for line in keys for place in (line if line[1:] else [QWidget(), *line])]
        pad = grid(places, len(_PAD[0]))
        layout = row(None, pad, None, shares=(1, 2, 1))
    layout.setContentsMargins(0, 0, 0, 0)
    board = QWidget()
    board.setLayout(layout)
    return board


def patient_number(
    host: Host, entered: Callable[[str], object], start: str = "", more: Sequence[Key] = ()
) -> Page:
    footer = [back_key(host), *more]
    return keypad(host, _("Patient number"), entered, footer, start=start, letters=True)


def _too_long() -> None:
    raise BadInput(N_("That is too long."))

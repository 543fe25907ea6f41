"""A page, and what it may ask of the window around it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.language import _
from colpo.device.screen import style
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.commands import Command
from colpo.device.station.view import View

_MARGINS = QMargins(style.MARGIN, style.GAP, style.MARGIN, 8)
_FOOTER_PLACES = 4


class Page(QWidget):
    """`first` takes the pedal's press. Where a press would record a choice, no key is first.

    The header shows `step`, in place of the exam's stage or of the operator and date.
    """

    def __init__(
        self,
        title: str,
        body: QLayout,
        footer: Sequence[Key] = (),
        first: Key | None = None,
        *,
        step: str = "",
        edge_to_edge: bool = False,
    ) -> None:
        super().__init__()
        self.title, self.first = text(title, "title"), first
        self.step, self._edge_to_edge = step, edge_to_edge
        self.refresh: Callable[[], object] = lambda: None
        self.typed: Callable[[str], object] | None = None  # takes a barcode reader's characters
        self._layout = column(self.title, body, shares=(0, 1))
        self._layout.addStretch(0)  # what keys at their tallest leave over
        if footer:
            self._layout.addLayout(_footer(footer))
        self.setLayout(self._layout)
        self.title.setVisible(bool(title))

    def fit(self, scale: float) -> None:
        margins = QMargins(4, 4, 6, 4) if self._edge_to_edge else _MARGINS
        self._layout.setContentsMargins(margins * scale)
        for layout in self.findChildren(QLayout):
            if layout.spacing():
                layout.setSpacing(round(style.GAP * scale))


def _footer(keys: Sequence[Key]) -> QLayout:
    """The way back is on the left and the way on is on the right, however few the keys are."""
    for key in keys:
        key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    parts: list[Key | None] = list(keys)
    if spare := max(0, _FOOTER_PLACES - len(keys)):
        at = len(keys) - (keys[-1].property("role") != "quiet")
        parts[at:at] = [None] * spare
    return row(*parts)


class Host(Protocol):
    switching_off: bool

    @property
    def view(self) -> View: ...

    def send(self, command: Command) -> None:
        """Raises BadInput if it is refused."""

    def do(self, command: Command) -> bool:
        """The same, but a refusal is shown."""

    def ask(self, command: Command, then: Callable[[], object]) -> None:
        """As `send`, for what the door may take time over. `then` runs only if it succeeds."""

    def open(self, make: "Maker") -> None:
        """Lay a page over this one."""

    def swap(self, make: "Maker") -> None:
        """Put a page in this one's place."""

    def back(self) -> None: ...

    def home(self) -> None:
        """Take away all the pages that were laid over."""

    def attempt(self, action: Callable[[], object]) -> bool:
        """Run an action, and show the message of any BadInput."""


Maker = Callable[[Host], Page]


def back_key(host: Host) -> Key:
    return Key(_("Back"), host.back, "quiet", "back")

"""A page, and what it may ask of the window around it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.language import _
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.commands import Command
from colpo.device.station.view import View


class Page(QWidget):
    """`first` takes the pedal's press. Where a press would record a choice, no key is first."""

    def __init__(
        self,
        title: str,
        body: QLayout,
        footer: Sequence[Key] = (),
        first: Key | None = None,
    ) -> None:
        super().__init__()
        self.title, self.first = text(title, "title"), first
        self.refresh: Callable[[], object] = lambda: None
        self.typed: Callable[[str], object] | None = None  # takes a barcode reader's characters
        for key in footer:
            key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = column(self.title, body, row(*footer), shares=(0, 1, 0))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.title.setVisible(bool(title))


class Host(Protocol):
    switching_off: bool

    @property
    def view(self) -> View: ...

    def send(self, command: Command) -> None:
        """Raises BadInput if it is refused."""

    def do(self, command: Command) -> bool:
        """The same, but a refusal is shown."""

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
    return Key(_("Back"), host.back, "quiet")

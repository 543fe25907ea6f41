"""A page, and what it may ask of the window around it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.language import _
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.self_test import SelfTest
from colpo.device.station.station import Station
from colpo.device.station.stick_jobs import StickJobs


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
    station: Station
    upkeep: SelfTest
    courier: StickJobs
    switching_off: bool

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

"""Where the three buttons go."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from colpo.device.screen.keys import Key, KeyRow
from colpo.device.screen.page import Page
from colpo.device.screen.widgets import Choices


def moved(page: QWidget, now: QWidget | None, by: int, *, answered: bool = False) -> QWidget | None:
    """Round and round, either way. Past either end of a KeyRow's keys is the row itself.

    If she has just `answered` one of several questions, its other answers are passed over.
    """
    if now and answered and by > 0 and isinstance(question := now.parent(), Choices):
        now = question.keys[-1]
    if now and isinstance(row := now.parent(), KeyRow):
        ring: list[QWidget] = [row, *row.keys]
    else:
        ring = [
            widget
            for widget in page.findChildren(QWidget)
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            and widget.isVisibleTo(page)
            and widget.isEnabled()
            and not isinstance(widget.parent(), KeyRow)
        ]
    if now in ring:
        return ring[(ring.index(now) + by) % len(ring)]
    return ring[0 if by > 0 else -1] if ring else None


def press(now: QWidget | None) -> None:
    if isinstance(now, KeyRow):
        now.keys[0].setFocus()
    elif isinstance(now, Key):
        if isinstance(row := now.parent(), KeyRow):
            row.setFocus()
        now.click()


def kept(old: Page, new: Page) -> Key | None:
    """When the same page is drawn afresh, the buttons stay on the answer she gave."""
    before, after = old.findChildren(Key), new.findChildren(Key)
    if old.title.text() != new.title.text():
        return None
    for was, key in zip(before, after, strict=False):
        if was.label.text() != key.label.text():
            break
        if was is old.window().focusWidget() and isinstance(was.parent(), Choices):
            return key
    return None

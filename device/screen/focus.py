"""Where the three buttons go."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from colpo.device.screen.keys import Key, KeyRow


def moved(page: QWidget, now: QWidget | None, by: int) -> QWidget | None:
    """Round and round, either way. Past either end of a KeyRow's keys is the row itself."""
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

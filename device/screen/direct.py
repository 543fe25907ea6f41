"""With no desktop, Qt paints in memory. This carries its pictures out, and touches and keys in."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

_LISTEN_MS, _BUSY_MS, _REFUSED_MS = 10, 3, 250
_OUTSIDE = (-100.0, -100.0)  # a finger that lifts here has pressed nothing
_NAMED = {
    "backspace": Qt.Key.Key_Backspace,
    "tab": Qt.Key.Key_Tab,
    "enter": Qt.Key.Key_Return,
    "up": Qt.Key.Key_Up,
    "left": Qt.Key.Key_Left,
    "right": Qt.Key.Key_Right,
    "down": Qt.Key.Key_Down,
}

Touched = Callable[[tuple[float, float] | None, bool], None]


class Glass(Protocol):
    """A display the right way up, in pixels."""

    size: tuple[int, int]

    def ready(self) -> bool: ...

    def show(self, pixels: NDArray[np.uint8]) -> bool:
        """Rows of blue, green, red and a spare byte. False if they were refused."""

    def deliver(self, touched: Touched, typed: Callable[[str], None]) -> None:
        """Pass on each finger's place and whether it is down, and each character or key's name."""


class Direct(QObject):
    """Shows the window on the glass for as long as the window lives."""

    def __init__(self, window: QWidget, glass: Glass) -> None:
        super().__init__(window)
        self._window, self._glass, self._down = window, glass, False
        self._showing = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._showing.timeout.connect(self._show)
        listening = QTimer(self, interval=_LISTEN_MS)
        listening.timeout.connect(self._listen)
        listening.start()
        window.setFixedSize(*glass.size)
        window.installEventFilter(self)
        window.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.UpdateRequest, QEvent.Type.Paint):
            self._showing.start(0)  # once Qt has painted
        return False

    def _listen(self) -> None:
        # A widget that is shown before it has a parent is a window for a moment, and takes the
        # focus. No window manager is here to give it back.
        if not self._window.isActiveWindow():
            self._window.activateWindow()
        self._glass.deliver(self._touched, self._typed)

    def _show(self) -> None:
        if not self._glass.ready():
            self._showing.start(_BUSY_MS)
            return
        # This copies what was painted. QWidget.grab would paint it all again.
        width, height = self._glass.size
        picture = self._window.screen().grabWindow(self._window.winId(), 0, 0, width, height)
        image = picture.toImage().convertToFormat(QImage.Format.Format_RGB32)
        pixels = np.frombuffer(image.constBits() or b"", np.uint8)
        if not (pixels.size and self._glass.show(pixels.reshape(height, width, 4))):
            self._showing.start(_REFUSED_MS)

    def _touched(self, place: tuple[float, float] | None, down: bool) -> None:
        was_down, self._down = self._down, down
        at, left, none = QPointF(*place or _OUTSIDE), Qt.MouseButton.LeftButton, Qt.MouseButton(0)
        if was_down:
            self._point(QEvent.Type.MouseMove, at, none, left)
        if down and not was_down:
            self._point(QEvent.Type.MouseButtonPress, at, left, left)
        if was_down and not down:
            self._point(QEvent.Type.MouseButtonRelease, at, left, none)

    def _point(
        self, kind: QEvent.Type, at: QPointF, changed: Qt.MouseButton, held: Qt.MouseButton
    ) -> None:
        anywhere = self._window.mapToGlobal(at)
        self._send(QMouseEvent(kind, at, anywhere, changed, held, Qt.KeyboardModifier.NoModifier))

    def _typed(self, key: str) -> None:
        code, text = (_NAMED[key], "") if key in _NAMED else (ord(key.upper()), key)
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            self._send(QKeyEvent(kind, code, Qt.KeyboardModifier.NoModifier, text))

    def _send(self, event: QEvent) -> None:
        """The window's handle finds the widget that is under the finger, or has the focus."""
        QCoreApplication.sendEvent(self._window.windowHandle(), event)

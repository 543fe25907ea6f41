"""Qt's event loop."""

import signal
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from colpo.device import language
from colpo.device.language import _
from colpo.device.screen import widgets
from colpo.device.screen.style import style
from colpo.device.screen.window import Window
from colpo.device.station.commands import Controls

_TICK_MS = 12
_RETRY_AFTER_MS = 30_000


def application() -> QApplication:
    running = QApplication.instance()
    return running if isinstance(running, QApplication) else QApplication(["colpo"])


def show(
    station: Controls, size: tuple[int, int] | None, go_on: Callable[[], bool] = lambda: True
) -> bool:
    """With no size, fill the display. Returns whether she chose to switch off."""
    app = application()
    whole = app.primaryScreen().size()
    window = Window(station, size or (whole.width(), whole.height()))

    def tick() -> None:
        window.tick()
        if window.switching_off or not go_on():
            app.quit()

    _loop(window, tick, _TICK_MS, whole=not size)
    return window.switching_off


def show_trouble(code: str, advice: str, detail: str, each_second: Callable[[], object]) -> None:
    """When the records cannot be opened at all. Returns after a while, to try again."""
    app = application()
    language.speak(code)
    words = widgets.text(f"{_(advice)}\n\n{detail}", "notice", centred=True)
    words.setStyleSheet(style(1) + "QLabel { background: #8f1d22; }")
    QTimer.singleShot(_RETRY_AFTER_MS, app.quit)
    _loop(words, each_second, 1000, whole=True)


def _loop(window: QWidget, tick: Callable[[], object], every_ms: int, *, whole: bool) -> None:
    app = application()
    window.showFullScreen() if whole else window.show()
    window.activateWindow()
    timer = QTimer(window, interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.quit())
    app.exec()
    timer.stop()

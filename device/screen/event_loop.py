"""Qt's event loop."""

import signal
from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from colpo.device import language
from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.screen import widgets
from colpo.device.screen.direct import Direct, Glass
from colpo.device.screen.pages.lists import message
from colpo.device.screen.style import CHOSEN, GROUND, URGENT, scale_of, style
from colpo.device.screen.window import Window
from colpo.device.station.commands import Controls

_TICK_MS = 12
_RETRY_AFTER_MS = 30_000
_TEST_CARD_MS = 1000


def application() -> QApplication:
    running = QApplication.instance()
    return running if isinstance(running, QApplication) else QApplication(["colpo"])


def run_pending() -> None:
    """One turn of the loop, for a script. Outside a loop, Qt keeps every page that was left."""
    application().processEvents()
    application().sendPostedEvents(None, QEvent.Type.DeferredDelete)


def show(
    station: Controls,
    size: tuple[int, int] | None,
    go_on: Callable[[], bool] = lambda: True,
    glass: Glass | None = None,
) -> bool:
    """With no size, fill the glass or the desktop. Returns whether she chose to switch off."""
    app = application()
    whole = app.primaryScreen().size()
    window = Window(station, glass.size if glass else size or (whole.width(), whole.height()))

    def tick() -> None:
        window.tick()
        if window.switching_off or not go_on():
            app.quit()

    _loop(window, tick, _TICK_MS, glass, whole=not size)
    return window.switching_off


def show_trouble(
    code: str,
    advice: str,
    detail: str,
    each_second: Callable[[], object],
    glass: Glass | None = None,
) -> None:
    """When the records cannot be opened at all. Returns after a while, to try again."""
    app = application()
    language.speak(code)
    whole = app.primaryScreen().size()
    page = trouble(_(advice), detail, glass.size if glass else (whole.width(), whole.height()))
    QTimer.singleShot(_RETRY_AFTER_MS, app.quit)
    _loop(page, each_second, 1000, glass, whole=True)


def trouble(advice: str, detail: str, size: tuple[int, int]) -> QWidget:
    page = QFrame()
    page.resize(*size)
    page.setStyleSheet(style(scale_of(page)) + f".QFrame {{ background: {GROUND}; }}")
    words = (
        widgets.text(advice, "notice", centred=True),
        widgets.text(detail, "small", centred=True),
    )
    page.setLayout(message(widgets.Icon("warning", 72, URGENT), *words))
    return page


def show_test_card(glass: Glass) -> None:
    """For a moment, so that the builder sees which way is up."""
    app = application()
    if not QFontDatabase.families():
        raise BadInput("Qt finds no fonts: sudo apt install fonts-dejavu-core")
    card = widgets.text("▲\ncolpo", "large", centred=True)
    card.setStyleSheet(style(2) + f"QLabel {{ background: {CHOSEN}; }}")
    _loop(card, app.quit, _TEST_CARD_MS, glass, whole=True)


def _loop(
    window: QWidget, tick: Callable[[], object], every_ms: int, glass: Glass | None, *, whole: bool
) -> None:
    app = application()
    if glass:
        Direct(window, glass)
    else:
        window.showFullScreen() if whole else window.show()
    window.activateWindow()
    timer = QTimer(window, interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.quit())
    app.exec()
    timer.stop()

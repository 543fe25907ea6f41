"""Loaded into the service. At SIGUSR1 it writes down what is on the screen, and changes nothing.

It also stands in for the board's secret, which a PC lacks.
"""

import json
import signal
import sys
from pathlib import Path

from colpo.hw import board_secret

SEEN = Path("/run/colpo/seen.json")


def testify():
    from PySide6.QtCore import QPoint, qVersion
    from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

    (window,) = (widget for widget in QApplication.topLevelWidgets() if widget.isVisible())

    def words(widget):
        return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]

    keys = [
        {
            "words": " ".join([key.text(), *words(key)]).strip(),
            "role": key.property("role"),
            "focus": key.hasFocus(),
            "box": [*key.mapTo(window, QPoint()).toTuple(), *key.size().toTuple()],
        }
        for key in window.findChildren(QAbstractButton)
        if key.isVisible() and key.isEnabled()
    ]
    if (wanted := SEEN.with_name("picture-wanted")).exists():
        window.grab().save(str(SEEN.with_name("picture.png")))
        wanted.unlink()
    seen = {"keys": keys, "words": words(window), "size": window.size().toTuple(), "qt": qVersion()}
    SEEN.with_suffix(".new").write_text(json.dumps(seen))
    SEEN.with_suffix(".new").rename(SEEN)


def summoned(*_):
    """Wait for the event loop: the signal may have come while a page was half made."""
    core = sys.modules.get("PySide6.QtCore")
    if core and hasattr(core, "QTimer") and core.QCoreApplication.instance():
        core.QTimer.singleShot(0, testify)


board_secret.read = Path("/opt/test/board-secret").read_bytes
signal.signal(signal.SIGUSR1, summoned)

"""The screen: draws a view, and sends commands. Nothing else imports Qt."""

import ctypes.util
import os
import sys

from colpo.device.errors import BadInput

_INSTALL = (
    "On Debian or Ubuntu: sudo apt install libegl1 libgl1 libxkbcommon-x11-0 libdbus-1-3 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core. "
    "Or use `colpo demo --headless`."
)


def require_qt(*, offscreen: bool = False) -> None:
    """Qt aborts the process when it cannot draw, so find out first, and say what to do."""
    if offscreen:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.platform == "linux" and not any(map(os.getenv, ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"))):
        if not os.getenv("DISPLAY"):
            raise BadInput("there is no display. Use `colpo demo --headless`.")
        needed = ("xcb-cursor", "xcb-icccm", "xcb-keysyms", "xcb-shape", "xkbcommon-x11")
        if missing := [name for name in needed if not ctypes.util.find_library(name)]:
            raise BadInput(f"Qt needs lib{missing[0]}. {_INSTALL}")
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise BadInput(f"Qt does not load ({error}). {_INSTALL}") from error

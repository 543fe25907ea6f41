"""Keeping what identifies a clinic or a board out of the report.

The doctor never opens the records. What could still slip in is a name or a path in the words of a
library's error or of a setting, and those are struck out here.
"""

import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from colpo.device.app.settings import device_settings, read_settings
from colpo.hw import board

_HIDDEN = "<hidden>"
_SERIALS = (
    "etc/machine-id",
    "sys/firmware/devicetree/base/serial-number",
    "sys/bus/usb/devices/*/serial",
)
_NOBODYS = {"colpo", "localhost", "raspberrypi"}  # these name no one, and are in our own words
_REST = r"[^\s'\"`]*[^\s'\"`.,:;)]"  # of a path, short of the sentence's punctuation
_PATTERNS = (
    rf"(?<=/by-id/){_REST}",  # holds the camera's serial number
    rf"(?<![\w/>.)-])/(?!(?:dev|sys|proc|base|usr|lib|opt/colpo|etc/colpo)\b)(?=\w){_REST}",
    rf"(?<=<data>/)(?!installed/){_REST}",
    r"(?i:(?<=serial[ :=])|(?<=serial number))[ :=]*[\w-]*\d[\w-]*",
    r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b",  # an exam's identifier
)


class Censor:
    def __init__(self, config: Path | None, data: Path, root: Path = Path("/")) -> None:
        self._folders = {str(data.absolute()): "<data>"}
        self._folders |= {str(stick): "<stick>" for stick in board.sticks()}
        # Anything shorter would strike out figures, and tells nobody anything.
        names = {name for name in _names(config, data, root) if len(name) > 2} - _NOBODYS
        words = [rf"(?<![^\W_]){re.escape(name)}(?![^\W_])" for name in sorted(names, key=len)]
        self._names = re.compile("|".join(reversed(words)) or "(?!)", re.IGNORECASE)

    def __call__(self, text: str) -> str:
        for folder, name in self._folders.items():
            text = re.sub(rf"(?<![\w/]){re.escape(folder)}(?![\w-])", name, text)
        text = self._names.sub(_HIDDEN, text)
        for pattern in _PATTERNS:
            text = re.sub(pattern, _HIDDEN, text)
        return text


def _names(config: Path | None, data: Path, root: Path) -> Iterator[str]:
    yield from (host := socket.gethostname(), host.partition(".")[0])
    with suppress(Exception):  # the settings' own check says why
        yield read_settings(config).clinic.site
        yield device_settings(config, data).clinic.site
    for pattern in _SERIALS:
        for path in root.glob(pattern):
            with suppress(OSError):
                yield path.read_text(errors="replace").strip("\0\n ")

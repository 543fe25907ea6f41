"""The device's own display, with its touch screen and barcode reader, the right way up."""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np

from colpo.device.app.settings import Rotation, Settings
from colpo.device.errors import BadInput
from colpo.device.screen import require_qt
from colpo.hw import board
from colpo.hw.inputs import NODES, InputDevice, Inputs, Touch
from colpo.hw.panel import Panel, Pixels, open_panel
from colpo.hw.parts import HardwareError, Part

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_PROBE_S = 120

log = logging.getLogger(__name__)


class Display:
    """Turns pictures clockwise on their way out, and touches back on their way in."""

    def __init__(self, node: Path, panel: Panel, inputs: Inputs, rotation: Rotation) -> None:
        width, height = panel.size
        self.rotation = (90 if height > width else 0) if rotation == "auto" else rotation
        self.size = (height, width) if self.rotation % 180 else (width, height)
        self.trouble: OSError | None = None  # of the last picture
        self.node, self._identity = node, _identity(node)
        self._panel, self._inputs = panel, inputs
        self._turned = np.empty((height, width, 4), np.uint8)  # a panel's memory is slow to read

    @property
    def lost(self) -> bool:
        """Its driver has gone, as the firmware's does when the real one takes over its name."""
        return _identity(self.node) != self._identity

    def ready(self) -> bool:
        try:
            return self._panel.ready()
        except OSError:
            return True  # the next picture will find out why

    def show(self, pixels: Pixels) -> bool:
        if self.rotation:
            cv2.rotate(pixels, _TURNS[self.rotation], self._turned)
        try:
            self._panel.show(self._turned if self.rotation else pixels)
            self.trouble = None
        except OSError as error:
            if not self.trouble:
                log.warning("the display refused a picture: %s", error)
            self.trouble = error
        return self.trouble is None

    def deliver(
        self,
        touched: Callable[[tuple[float, float] | None, bool], None],
        typed: Callable[[str], None],
    ) -> None:
        for event in self._inputs.take():
            if isinstance(event, Touch):
                touched(event.place and self._upright(*event.place), event.down)
            else:
                typed(event)

    def close(self) -> None:
        self._inputs.close()
        self._panel.close()

    def _upright(self, x: float, y: float) -> tuple[float, float]:
        for _quarter in range(self.rotation // 90):
            x, y = y, 1 - x
        return x * (self.size[0] - 1), y * (self.size[1] - 1)


def on_a_desktop() -> bool:
    """Then Qt has a display of its own, and the board's is left alone."""
    return any(map(os.getenv, ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")))


def open_display(rotation: Rotation) -> Display:
    """Raises HardwareError with the fix."""
    return Display(node := _node(), open_panel(node), Inputs(), rotation)


def can_draw() -> bool:
    """Finding a display is not enough: one that cannot be lit is no reason to restart."""
    with suppress(HardwareError), closing(open_panel(_node())):
        return True
    return False


def _node() -> Path:
    if not (node := board.display()):
        raise HardwareError(Part.DISPLAY, "none found. Check its cable, and that KMS is on.")
    return node


def _identity(node: Path) -> int | None:
    with suppress(OSError):
        return node.stat().st_ino
    return None


def probe(settings: Settings) -> str:
    """Paint on the display as the service would, and describe it. Raises BadInput with the fix.

    In a child process, because Qt aborts when it cannot start.
    """
    command = [sys.executable, "-m", __name__, json.dumps(settings.display.rotation)]
    try:
        child = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_S)
    except subprocess.TimeoutExpired as error:
        raise BadInput("painting on it hung. Check its cable, and reboot.") from error
    if child.returncode == 0:
        return child.stdout.strip()
    last_words = " ".join(child.stderr.split())[-300:]
    raise BadInput(child.stdout.strip() or f"Qt stopped ({last_words}). Run the installer again.")


def _paint(rotation: Rotation) -> str:
    with closing(open_display(rotation)) as display:
        require_qt(offscreen=True)
        from colpo.device.screen.event_loop import show_test_card

        show_test_card(display)
        if display.trouble:
            raise BadInput(f"it refused a picture ({display.trouble.strerror}). Check its cable.")
    size = "×".join(map(str, display.size))
    return f"{display.node}, {size}, turned {display.rotation}°; {_inputs_seen()}"


def _inputs_seen() -> str:
    devices = []
    for node in sorted(NODES.glob("event*")):
        try:
            with closing(InputDevice(node)) as device:
                devices.append(device)
        except PermissionError as error:
            raise BadInput(f"may not read {node}. Add the user to the group input.") from error
        except OSError:
            continue  # it was unplugged this moment
    touch = ", ".join(device.name for device in devices if device.touching)
    keys = ", ".join(device.name for device in devices if device.typing)
    return f"touch: {touch or 'none'}; keyboard or reader: {keys or 'none'}"


if __name__ == "__main__":
    try:
        print(_paint(json.loads(sys.argv[1])))
    except (BadInput, HardwareError) as error:
        print(str(error).removeprefix(f"{Part.DISPLAY.value}: "))
        sys.exit(1)

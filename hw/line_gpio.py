"""The ring, buttons and buzzer on any Linux GPIO chip, such as a Jetson's, through gpiod."""

import re
import threading
import time
from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from colpo.hw.parts import Button, HardwareError, Light, Part

DEV, DEVICE_TREE = Path("/dev"), Path("/proc/device-tree")
_ORIN_NANO = re.compile(rb"nvidia,p(3768|3509)-0000\+p3767")  # a module on NVIDIA's own carriers
_HEADERS = ("tegra234-gpio", "pinctrl-rp1", "pinctrl-bcm2711")
_STEADY = timedelta(milliseconds=20)
_BEEP_S = 0.08


def _request(part: Part, label: str, lines: Collection[int], *, output: bool) -> Any:
    try:
        import gpiod
        from gpiod.line import Bias, Direction, Edge

        switch = {"edge_detection": Edge.FALLING, "bias": Bias.PULL_UP, "debounce_period": _STEADY}
        settings = (
            gpiod.LineSettings(Direction.OUTPUT)
            if output
            else gpiod.LineSettings(Direction.INPUT, **switch)
        )
        for path in sorted(DEV.glob("gpiochip*")):
            with gpiod.Chip(str(path)) as chip:
                if chip.get_info().label in ([label] if label else _HEADERS):
                    for line in lines if output else ():
                        _check_pinmux(part, line, chip.get_line_info(line).name)
                    return chip.request_lines({tuple(lines): settings}, consumer="colpo")
        cause = f"no GPIO chip is labelled {label or _HEADERS[0]}"
    except (ImportError, OSError, ValueError) as error:
        cause = str(error)
    raise HardwareError(part, f"cannot use its pins ({cause}). Check them in the settings file.")


def _check_pinmux(part: Part, line: int, name: str | None) -> None:
    """An Orin Nano's pads drive only if an overlay says so. Reading a line back would not tell:
    the kernel answers with what was written."""
    try:
        board = (DEVICE_TREE / "compatible").read_bytes()
        pinmux = DEVICE_TREE / (DEVICE_TREE / "__symbols__/pinmux").read_text().strip("/\0")
    except OSError:
        return
    if not (_ORIN_NANO.search(board) and (port := re.fullmatch(r"(P[A-Z]+)\.0(\d)", name or ""))):
        return
    pad = f"_{port[1].lower()}{port[2]}\0"  # the line PAC.06 has the pad soc_gpio59_pac6
    for tristate in pinmux.glob("*/*/nvidia,tristate"):
        if pad in tristate.with_name("nvidia,pins").read_text() and not any(tristate.read_bytes()):
            return
    raise HardwareError(
        part,
        f"line {line} ({name}) cannot drive until the pinmux overlay is loaded. Check that "
        "systemd/jetson-pins.dts has this pin, run the installer, and reboot.",
    )


def _drive(lines: Any, line: int, high: bool) -> None:
    from gpiod.line import Value

    lines.set_value(line, Value.ACTIVE if high else Value.INACTIVE)


class LineRing:
    def __init__(self, chip: str, pins: Mapping[Light, int]) -> None:
        self._pins = pins
        self._lines = _request(Part.RING, chip, pins.values(), output=True)

    def show(self, light: Light) -> None:
        for string, on in light.switching:
            _drive(self._lines, self._pins[string], on)

    def close(self) -> None:
        self.show(Light.OFF)
        self._lines.release()


class LineButtons:
    """Each switch closes to ground. A Jetson ignores the request for a pull-up: fit resistors."""

    def __init__(self, chip: str, pins: Mapping[int, Button]) -> None:
        self._pins, self._closing = pins, threading.Event()
        self._lines = _request(Part.BUTTONS, chip, pins, output=False)
        self._watcher: threading.Thread | None = None

    def listen(self, pressed: Callable[[Button], None]) -> None:
        def watch() -> None:
            while not self._closing.is_set():
                if self._lines.wait_edge_events(0.2):
                    for event in self._lines.read_edge_events():
                        pressed(self._pins[event.line_offset])

        self._watcher = threading.Thread(target=watch, daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._closing.set()
        if self._watcher:
            self._watcher.join()
        self._lines.release()


class LineBuzzer:
    def __init__(self, chip: str, pin: int) -> None:
        self._pin, self._sounding = pin, threading.Lock()
        self._lines = _request(Part.BUZZER, chip, [pin], output=True)

    def beep(self, times: int) -> None:
        def sound() -> None:
            with self._sounding:
                for high in [True, False] * times if self._lines else ():
                    _drive(self._lines, self._pin, high)
                    time.sleep(_BEEP_S)

        threading.Thread(target=sound, daemon=True).start()

    def close(self) -> None:
        with self._sounding:
            self._lines.release()

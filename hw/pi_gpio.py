"""The ring, buttons and buzzer on a Raspberry Pi's header, through gpiozero."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from colpo.hw.parts import Button, HardwareError, Light, Part

DEV = Path("/dev")
# lgpio reports a level only once it has held this long, so more would lose quick presses.
_STEADY_S = 0.02


@contextmanager
def _claiming(part: Part) -> Iterator[Any]:
    try:
        import gpiozero

        yield gpiozero
    except Exception as error:  # gpiozero's and lgpio's errors share no base
        raise HardwareError(
            part, f"cannot use its pins ({error}). Check them in the settings file."
        ) from error


@cache
def pin_factory(label: str) -> Any:
    """Always lgpio, where gpiozero would fall back in silence. A Pi 5's chip number varies."""
    lgpio = _import_lgpio()
    for path in sorted(DEV.glob("gpiochip*")):
        found = _label(lgpio, number := int(path.name.removeprefix("gpiochip")))
        if found == label or (not label and found.startswith("pinctrl-")):
            return _open_chip(lgpio, number)
    raise OSError(f"no GPIO chip is labelled {label or 'pinctrl-…'}")


def _import_lgpio() -> Any:
    """As it loads, it makes a pipe in the working directory, and opens both ends for good."""
    try:
        here = os.open(".", os.O_PATH)
    except PermissionError:  # as under `sudo -u colpo` in somebody's home
        here = os.open("/", os.O_PATH)
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.chdir(folder)
            import lgpio
        finally:
            os.chdir(here)
            os.close(here)
    return lgpio


def _label(lgpio: Any, number: int) -> str:
    try:
        handle = lgpio.gpiochip_open(number)
    except lgpio.error as error:
        raise OSError(f"gpiochip{number} does not open; is this user in the group gpio?") from error
    *_, label = lgpio.gpio_get_chip_info(handle)
    lgpio.gpiochip_close(handle)
    return str(label)


def _open_chip(lgpio: Any, number: int) -> Any:
    """gpiozero 2.0.1, which apt ships, ignores `chip` and guesses. No pin is driven on a guess."""
    from gpiozero.pins.lgpio import LGPIOFactory

    with suppress(lgpio.error):  # this chip has just opened, so the error is about another
        factory = LGPIOFactory(chip=number)
        if _label(lgpio, factory.chip) == _label(lgpio, number):  # gpiochip4 may be a link
            return factory
        factory.close()
    raise OSError(f"this gpiozero is too old to open gpiochip{number}; run the installer again")


class PiRing:
    """Fully on or off: software PWM would band under a rolling shutter."""

    def __init__(self, chip: str, pins: Mapping[Light, int]) -> None:
        with _claiming(Part.RING) as gpiozero:
            self._leds = {
                light: gpiozero.DigitalOutputDevice(pin, pin_factory=pin_factory(chip))
                for light, pin in pins.items()
            }

    def show(self, light: Light) -> None:
        for string, on in light.switching:
            self._leds[string].value = on

    def close(self) -> None:
        for led in self._leds.values():
            led.off()
            led.close()


class PiButtons:
    """Each switch closes to ground."""

    def __init__(self, chip: str, pins: Mapping[int, Button]) -> None:
        with _claiming(Part.BUTTONS) as gpiozero:
            self._switches = [
                (gpiozero.Button(pin, bounce_time=_STEADY_S, pin_factory=pin_factory(chip)), button)
                for pin, button in pins.items()
            ]

    def listen(self, pressed: Callable[[Button], None]) -> None:
        for switch, button in self._switches:
            switch.when_pressed = partial(pressed, button)

    def close(self) -> None:
        for switch, _ in self._switches:
            switch.close()


class PiBuzzer:
    """An active buzzer, which needs only a steady level."""

    def __init__(self, chip: str, pin: int) -> None:
        with _claiming(Part.BUZZER) as gpiozero:
            self._buzzer = gpiozero.Buzzer(pin, pin_factory=pin_factory(chip))

    def beep(self, times: int) -> None:
        self._buzzer.beep(on_time=0.08, off_time=0.08, n=times)

    def close(self) -> None:
        self._buzzer.off()
        self._buzzer.close()

"""The ring, buttons and buzzer on a Raspberry Pi's header, through gpiozero."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from colpo.hw.parts import Button, HardwareError, Light, Part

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
    import lgpio
    from gpiozero.pins.lgpio import LGPIOFactory

    for path in sorted(Path("/dev").glob("gpiochip*")):
        handle = lgpio.gpiochip_open(number := int(path.name.removeprefix("gpiochip")))
        *_, found = lgpio.gpio_get_chip_info(handle)
        lgpio.gpiochip_close(handle)
        if found == label or (not label and found.startswith("pinctrl-")):
            return LGPIOFactory(chip=number)
    raise OSError(f"no GPIO chip is labelled {label or 'pinctrl-…'}")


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

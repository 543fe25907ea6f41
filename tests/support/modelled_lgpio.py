"""Runs the Pi's driver through the real gpiozero and lgpio, with only the chips modelled.

`python modelled_lgpio.py DEV GPIOZERO` prints what happened. Each DEV/gpiochipN holds its label.
"""

import json
import os
import queue
import struct
import sys
from pathlib import Path

import gpiozero.pins.local

from colpo.hw import pi_gpio
from colpo.hw.parts import Button, HardwareError, Light

DEV, PI_5 = Path(sys.argv[1]), 0xD04170
modes, written = {}, []


def open_chip(number):
    if not (DEV / f"gpiochip{number}").exists():
        raise sys.modules["lgpio"].error("can not open gpiochip")
    return number << 16 | 1  # as lgpio packs a handle


def label(handle):
    return (DEV / f"gpiochip{handle >> 16}").read_text()


def model_chips(lgpio):
    lgpio.gpiochip_open = open_chip
    lgpio.gpio_get_chip_info = lambda handle: [0, 54, "gpiochip", label(handle)]
    lgpio.gpio_claim_input = lambda _, pin, flags=0: modes.update({pin: flags})
    lgpio.gpio_claim_output = lambda _, pin: modes.update({pin: 2})
    lgpio.gpio_get_mode = lambda _, pin: modes[pin]
    lgpio.gpio_read = lambda *_: 1
    lgpio.gpio_write = lambda handle, pin, level: written.append([label(handle), pin, level])
    for name in ("gpiochip_close", "gpio_free", "gpio_claim_alert", "gpio_set_debounce_micros"):
        setattr(lgpio, name, lambda *_: 0)
    if sys.argv[2] == "2.0.1":  # whatever it is asked for, it opens gpiochip4 on a Pi 5
        from gpiozero.pins.lgpio import LGPIOFactory

        real = LGPIOFactory.__init__
        LGPIOFactory.__init__ = lambda self, chip=None: real(self, 4)


class Dev:
    """The driver must be the first to import lgpio. It lists the chips next."""

    def glob(self, pattern):
        model_chips(sys.modules["lgpio"])
        return DEV.glob(pattern)


def press(pin):
    """Through lgpio's own pipe, as its C half would report a falling edge."""
    (pipe, *_) = (fd for fd in Path("/proc/self/fd").iterdir() if ".lgd-nfy" in str(fd.resolve()))
    pipe.write_bytes(struct.pack("QBBBBI", 1, pi_gpio.pin_factory("").chip, pin, 0, 0, 0))


pi_gpio.DEV, gpiozero.pins.local.get_pi_revision = Dev(), lambda: PI_5
pressed, fault = queue.Queue(), ""
try:
    (ring := pi_gpio.PiRing("", {Light.WHITE: 17, Light.GREEN: 27})).show(Light.WHITE)
    (buttons := pi_gpio.PiButtons("", {23: Button.NEXT})).listen(pressed.put)
    press(23)
    assert pressed.get(timeout=30) is Button.NEXT
except HardwareError as error:
    fault = str(error)
print(json.dumps({"fault": fault, "written": written, "cwd": os.fspath(Path.cwd())}))

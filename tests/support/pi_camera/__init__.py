"""The real picamera2, over a model of libcamera and of a Raspberry Pi's camera.

    with attach("imx708", ring, clock, seed=0) as sensor:
        import picamera2

Frames arrive while the code under test sleeps on the clock or waits on picamera2. The model follows
the sources of libcamera 0.7 and of the kernel's drivers, and has not been compared with a board.
It has no colour matrix, denoising, sharpening, flips, HDR or raw pixels.
"""

import json
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.pi_camera import tuning
from support.pi_camera.host import Host, Hung
from support.pi_camera.sensor import Sensor
from support.pi_camera.sensors import CHIPS

__all__ = ["SENSORS", "Hung", "attach"]
SENSORS = tuple(CHIPS)


@contextmanager
def attach(name, ring, clock, seed=0, **options):
    """Plug in a sensor, or with None no camera. The options are Scene's, and:

    platform      "vc4" for a Pi 4, or "pisp" for a Pi 5
    generation    "modes" for libcamera 0.5 on; "zeros" for before, when zero meant automatic
    newer_kernel  the imx477 has its 4056×2160 mode
    """
    sensor = Sensor(name, ring, clock, seed, **options)
    with ExitStack() as stack:
        tunings = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for chip in CHIPS.values():
            stock = tuning.stock(chip, sensor.platform)
            (tunings / f"{chip.name}.json").write_text(json.dumps(stock))
        Host(sensor).install(stack, tunings)
        yield sensor

"""All the parts of one device."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from colpo.hw.clock import Clock
from colpo.hw.parts import Buttons, Buzzer, Camera, HardwareError, Ring


@dataclass(frozen=True)
class Rig:
    camera: Camera
    ring: Ring
    buttons: Buttons
    buzzer: Buzzer
    clock: Clock
    sticks: Callable[[], list[Path]] = list  # those that are plugged in now
    missing: tuple[HardwareError, ...] = ()  # parts that could not be opened

    def close(self) -> None:
        for part in (self.ring, self.buzzer, self.buttons, self.camera):
            part.close()

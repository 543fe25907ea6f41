"""All the parts of one device."""

from dataclasses import dataclass

from colpo.hw.clock import Clock
from colpo.hw.parts import Buttons, Buzzer, Camera, HardwareError, Ring


@dataclass(frozen=True)
class Rig:
    camera: Camera
    ring: Ring
    buttons: Buttons
    buzzer: Buzzer
    clock: Clock
    missing: tuple[HardwareError, ...] = ()  # parts that could not be opened

    def close(self) -> None:
        for part in (self.ring, self.buzzer, self.buttons, self.camera):
            part.close()

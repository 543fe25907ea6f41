"""What the device asks of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


class Part(Enum):
    SETTINGS = "settings"
    CAMERA = "camera"
    RING = "ring"
    BUTTONS = "buttons"
    BUZZER = "buzzer"
    DISPLAY = "display"
    STORAGE = "storage"
    BUNDLE = "bundle"
    POWER = "power"
    COOLING = "cooling"


class HardwareError(Exception):
    """A part is missing or has failed. The detail says how, and what to do."""

    def __init__(self, part: Part, detail: str) -> None:
        super().__init__(f"{part.value}: {detail}")
        self.part = part


class Light(Enum):
    """Its name, which is also its key among the pins, and its R, G and B as the sensor sees them.

    A press takes the lights in this order.
    """

    OFF = "off", (0.02, 0.02, 0.02)
    WHITE = "white", (1, 1, 1)
    GREEN = "green", (0.1, 0.98, 0.2)

    _value_: str
    colour: tuple[float, float, float]

    def __new__(cls, name: str, colour: tuple[float, float, float]) -> "Light":
        light = object.__new__(cls)
        light._value_, light.colour = name, colour  # so only the name is stored
        return light

    @property
    def channel(self) -> int:
        """The one that is brightest on tissue. In white light, that is red."""
        return self.colour.index(max(self.colour))

    @property
    def words(self) -> str:
        """On the screen. The catalogues translate it."""
        return f"{self.value.capitalize()} light"

    @property
    def switching(self) -> list[tuple["Light", bool]]:
        """Each string, and whether it is on. Off comes first, so no two are ever lit together."""
        return sorted(((string, string is self) for string in LIGHTS), key=lambda pair: pair[1])


LIGHTS = tuple(light for light in Light if light is not Light.OFF)


class Reagent(Enum):
    SALINE = "saline"
    ACID = "acid"
    IODINE = "iodine"


class Button(Enum):
    PRESS = "press"  # capture or choose; the pedal is this button too
    NEXT = "next"
    PREVIOUS = "previous"


@dataclass(frozen=True)
class Exposure:
    """Camera settings. A field is None where the camera has no such control."""

    microseconds: float | None = None
    gain: float | None = None
    red_gain: float | None = None
    blue_gain: float | None = None
    lens_position: float | None = None
    temperature_k: float | None = None  # the white balance of a USB camera


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: NDArray[np.uint8]
    began_s: float  # when its exposure began, on the monotonic clock
    exposure: Exposure  # as the camera reports it for this frame
    settling: bool = False  # the camera says that its exposure is still on the move
    focused: bool | None = None  # whether autofocus has found it; None if fixed, locked or unsaid


STANDARD_SIZE = (2592, 1944)


def camera_name(sensor: str, profile: str, *view: tuple[int, int]) -> str:
    """The view is the picture's size, then the sensor's mode. The standard view goes unsaid.

    >>> camera_name("imx219", "standard", (1280, 720), (1920, 1080))
    'imx219/standard@1280x720@1920x1080'
    """
    return f"{sensor}/{profile}" + "".join(f"@{width}x{height}" for width, height in view)


def without_view(camera: str) -> str:
    return camera.partition("@")[0]


class Camera(Protocol):
    """Every method returns within seconds, or raises HardwareError.

    Previews and stills have one field of view, and an Exposure is as bright in either.
    """

    @property
    def name(self) -> str:
        """What a bundle must have been validated on, to give an outcome."""

    @property
    def simulated(self) -> bool: ...

    def read(self, *, preview: bool = False) -> Frame:
        """The next frame, which may have been queued before the call. Previews may be small.

        While the camera chooses, a setting that it does not truly report is None in the frame.
        """

    def lock(self, exposure: Exposure | None) -> Exposure:
        """Fix every setting, or with None let the camera choose, as it does when it opens.

        Returns what stills will report once it has landed: the nearest that the sensor's steps
        and limits allow. A setting given as None is held where the camera has it.
        """

    def describe(self) -> dict[str, str]:
        """For the builder: its library's version, its modes and their rates, and its limits."""

    def close(self) -> None: ...


@runtime_checkable
class Staged(Protocol):
    """A simulated camera, which has to be told what is happening in front of it."""

    def next_patient(self) -> None: ...

    def apply(self, reagent: Reagent) -> None: ...

    def dock(self) -> None:
        """The probe is back in its holder, facing the grey card."""


class Ring(Protocol):
    def show(self, light: Light) -> None: ...

    def close(self) -> None: ...


class Buttons(Protocol):
    def listen(self, pressed: Callable[[Button], None]) -> None:
        """Call `pressed`, from any thread, at each press."""

    def close(self) -> None: ...


class Buzzer(Protocol):
    def beep(self, times: int) -> None:
        """Start beeping, and return at once."""

    def close(self) -> None: ...

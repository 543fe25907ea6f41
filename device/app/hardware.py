"""The one place where real hardware is chosen. The simulator is not among the choices."""

from collections.abc import Callable
from typing import TypeVar

from colpo.device.app.settings import CameraSettings, Settings
from colpo.hw import board
from colpo.hw.absent import Absent, Reconnecting
from colpo.hw.clock import Clock
from colpo.hw.line_gpio import LineButtons, LineBuzzer, LineRing
from colpo.hw.parts import LIGHTS, Button, Buttons, Buzzer, Camera, HardwareError, Part, Ring
from colpo.hw.pi_gpio import PiButtons, PiBuzzer, PiRing
from colpo.hw.rig import Rig

_Part = TypeVar("_Part")
_Drivers = tuple[Callable[..., Ring], Callable[..., Buttons], Callable[..., Buzzer]]
_PIN_DRIVERS: dict[str, _Drivers] = {
    "gpiozero": (PiRing, PiButtons, PiBuzzer),
    "gpiod": (LineRing, LineButtons, LineBuzzer),
}


def open_rig(settings: Settings) -> Rig:
    """Never fails: what cannot be opened is listed in `missing`."""
    pins, missing = settings.pins, []
    ring, buttons, buzzer = _PIN_DRIVERS[pins.driver]
    strings = {light: getattr(pins, light.value) for light in LIGHTS}
    switches = {
        pins.press: Button.PRESS,
        pins.pedal: Button.PRESS,
        pins.next: Button.NEXT,
        pins.previous: Button.PREVIOUS,
    }

    def attempt(open_part: Callable[[], _Part]) -> _Part | Absent:
        try:
            return open_part()
        except HardwareError as error:
            missing.append(error)
            return Absent()

    return Rig(
        Reconnecting(lambda: open_camera(settings.camera)),
        attempt(lambda: ring(pins.chip, strings)),
        attempt(lambda: buttons(pins.chip, switches)),
        attempt(lambda: buzzer(pins.chip, pins.buzzer)),
        Clock(),
        board.sticks,
        tuple(missing),
    )


def idle_rig(cause: HardwareError) -> Rig:
    """For when the settings cannot be trusted: no pin is driven on a guess."""

    def no_camera() -> Camera:
        raise HardwareError(Part.CAMERA, "not opened until the settings are put right.")

    return Rig(
        Reconnecting(no_camera), Absent(), Absent(), Absent(), Clock(), board.sticks, (cause,)
    )


def open_camera(camera: CameraSettings) -> Camera:
    # These load OpenCV, which `colpo lights-off` should not have to wait for.
    from colpo.hw.picamera import PiCamera
    from colpo.hw.v4l2 import V4l2Camera

    if camera.driver == "v4l2":
        return V4l2Camera(camera.device, camera.profile, camera.width, camera.height)
    return PiCamera(camera.profile, camera.width, camera.height)

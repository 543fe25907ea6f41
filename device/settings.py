"""The settings file. systemd/colpo.toml explains every key."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from colpo.device.clinic.protocol import Protocol
from colpo.device.files.toml import Table, read_toml

FILE = Path("/etc/colpo/colpo.toml")

Language = Literal["en", "fr", "es"]
_Pin = Annotated[int, msgspec.Meta(ge=0, le=511)]
_Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
_Code = Annotated[str, msgspec.Meta(pattern=r"\A[\w.]*\Z")]
_Pixels = Annotated[int, msgspec.Meta(ge=240, le=10_000)]


class Clinic(Table, frozen=True):
    site: Annotated[str, msgspec.Meta(max_length=60)] = ""
    language: Language = "en"
    lock_after_s: Annotated[int, msgspec.Meta(ge=30, le=3600)] = 300


class CameraSettings(Table, frozen=True):
    driver: Literal["picamera2", "v4l2"] = "picamera2"
    device: str = ""
    profile: Annotated[str, msgspec.Meta(pattern=r"\A[\w.-]{1,40}\Z")] = "standard"
    width: _Pixels = 2592
    height: _Pixels = 1944


class Pins(Table, frozen=True):
    driver: Literal["gpiozero", "gpiod"] = "gpiozero"
    chip: str = ""
    white: _Pin = 17
    green: _Pin = 27
    press: _Pin = 22
    next: _Pin = 23
    previous: _Pin = 24
    pedal: _Pin = 25
    buzzer: _Pin = 16

    def __post_init__(self) -> None:
        users: dict[int, str] = {}
        for key, pin in msgspec.structs.asdict(self).items():
            if isinstance(pin, int) and users.setdefault(pin, key) != key:
                raise ValueError(f"{users[pin]} and {key} are both pin {pin}")


class Board(Table, frozen=True):
    longest_light_s: Annotated[int, msgspec.Meta(ge=10, le=900)] = 240
    clock_has_battery: bool = False


class Quality(Table, frozen=True):
    """How the programme counts: its bands, in percent, and its names in DHIS2."""

    shared_numbers: bool = False  # whether one number means one woman at every site
    first_screen_positivity: tuple[_Percent, _Percent] = (5, 25)  # PEPFAR's
    hpv_positive_positivity: tuple[_Percent, _Percent] = (40, 55)
    eligible_treated: tuple[_Percent, _Percent] = (90, 100)
    dhis2_org_unit: _Code = ""
    dhis2_elements: dict[str, _Code] = {}  # by the name of a count; "ELEMENT" or "ELEMENT.COMBO"


class Settings(Table, frozen=True):
    format: Literal[1] = 1
    clinic: Clinic = Clinic()
    protocol: Protocol = Protocol()
    qa: Quality = msgspec.field(default_factory=Quality)
    camera: CameraSettings = CameraSettings()
    pins: Pins = Pins()
    board: Board = Board()


def read_settings(config: Path | None) -> Settings:
    """With no file named, the usual one; and the defaults if that is not there."""
    return read_toml(config or FILE, Settings) if config or FILE.exists() else Settings()

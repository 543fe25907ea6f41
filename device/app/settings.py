"""The settings file. systemd/colpo.toml explains every key."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from colpo.device.files.toml import Table, read_toml
from colpo.device.station.settings import StationSettings
from colpo.device.usb.installed import with_installed

FILE = Path("/etc/colpo/colpo.toml")

Rotation = Literal["auto", 0, 90, 180, 270]

_Pin = Annotated[int, msgspec.Meta(ge=0, le=511)]
_Pixels = Annotated[int, msgspec.Meta(ge=240, le=10_000)]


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


class DisplaySettings(Table, frozen=True):
    rotation: Rotation = "auto"


class Settings(StationSettings, frozen=True):
    camera: CameraSettings = CameraSettings()
    pins: Pins = Pins()
    display: DisplaySettings = DisplaySettings()


def device_settings(config: Path | None, data: Path) -> Settings:
    return with_installed(read_settings(config), data)


def read_settings(config: Path | None) -> Settings:
    """With no file named, the usual one; and the defaults if that is not there."""
    return read_toml(config or FILE, Settings) if config or FILE.exists() else Settings()

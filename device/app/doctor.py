"""`colpo doctor`: check each part, and name the fix."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from colpo.device.app.hardware import open_rig
from colpo.device.app.settings import Settings, device_settings
from colpo.device.errors import BadInput
from colpo.device.records.photos import exams_left
from colpo.device.records.recovery import awaits_rebuild
from colpo.device.records.room import FULL_CARD, is_full
from colpo.device.screen import require_qt
from colpo.device.station import lighting
from colpo.device.station.kernel_cache import warm_kernels
from colpo.device.station.self_test import check_storage
from colpo.device.usb.installed import load_installed
from colpo.hw import board
from colpo.hw.parts import HardwareError, Part
from colpo.hw.rig import Rig


@dataclass(frozen=True)
class Finding:
    part: Part
    ok: bool
    detail: str

    def __str__(self) -> str:
        detail = self.detail.removeprefix(f"{self.part.value}: ")
        return f"{'ok' if self.ok else 'FAULT':<6}{self.part.value:<10}{detail}"


def examine(config: Path | None, data: Path, *, hardware: bool = True) -> Iterator[Finding]:
    """Stop the service first: only one program can hold the camera and the pins."""
    settings = None
    try:
        settings = device_settings(config, data)
        yield Finding(Part.SETTINGS, True, f"{settings.camera.driver} and {settings.pins.driver}")
    except BadInput as error:
        yield Finding(Part.SETTINGS, False, str(error))
    yield _check(Part.STORAGE, lambda: _storage(data))
    yield _check(Part.BUNDLE, lambda: _bundle(data))
    yield _check(Part.DISPLAY, lambda: _display(hardware))
    if hardware and settings:
        yield from _hardware(settings, data)


def _hardware(settings: Settings, data: Path) -> Iterator[Finding]:
    with closing(open_rig(settings)) as rig:
        yield (camera := _check(Part.CAMERA, lambda: _camera(rig)))
        faults = {error.part: str(error) for error in (*rig.missing, *board.troubles())}
        fine = {
            Part.RING: "its pins are free; with no camera, its light was not checked",
            Part.BUTTONS: "their pins are free",
            Part.BUZZER: "its pin is free",
            Part.POWER: "no under-voltage is reported",
            Part.COOLING: "no overheating is reported",
        }
        for part, detail in fine.items():
            if part is Part.RING and camera.ok and part not in faults:
                yield _check(part, lambda: _lights(rig, data))
            else:
                yield Finding(part, part not in faults, faults.get(part, detail))


def _check(part: Part, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, True, check())
    except (BadInput, HardwareError, OSError) as error:
        return Finding(part, False, str(error))


def _storage(data: Path) -> str:
    if not os.access(data, os.W_OK):
        raise BadInput(
            f"cannot write in {data}. Run the installer, then `sudo -u colpo colpo doctor`."
        )
    try:
        check_storage(data)
    except OSError as error:
        if is_full(error):
            raise BadInput(f"{data}: {FULL_CARD}") from error
        raise
    if awaits_rebuild(data):
        raise BadInput(
            f"the database is damaged. The next start rebuilds it if {data} has room for a second "
            "one; if not, back up, and restore onto a larger card."
        )
    return f"room for {exams_left(data)} exams"


def _bundle(data: Path) -> str:
    warm_kernels()
    bundle = load_installed(data)
    return f"{bundle.identity}, valid for {', '.join(bundle.card.cameras) or 'no camera'}"


def _display(attached: bool) -> str:
    require_qt(offscreen=True)
    if not attached:
        return "Qt loads"
    if not (device := board.display()):
        raise BadInput("none found. Check its cable, and that KMS is on.")
    return str(device)


def _camera(rig: Rig) -> str:
    height, width = rig.camera.read().rgb.shape[:2]
    return f"{rig.camera.name}, {width}×{height}"


def _lights(rig: Rig, data: Path) -> str:
    calibration = lighting.read_calibrations(data).get(rig.camera.name, {})
    lighting.check_lights(rig, calibration)
    return "the lights are seen" + ("" if calibration else "; calibrate them from the screen")

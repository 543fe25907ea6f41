"""The board's clock, supply and heat, and whether the service holds its parts."""

import subprocess
from contextlib import suppress
from pathlib import Path

from colpo.device.app.doctor.findings import Notes
from colpo.device.clinic.record import EARLIEST
from colpo.device.errors import BadInput
from colpo.hw import board
from colpo.hw.clock import Clock
from colpo.hw.parts import Part


def service_is_running() -> bool:
    return output_of("systemctl", "is-active", "colpo") in ("active", "activating", "reloading")


def output_of(*command: str) -> str:
    """Nothing, where the program is missing."""
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip()
    return ""


def exercise_clock(clock: Clock, has_battery: bool, notes: Notes, root: Path = board.SYS) -> str:
    now, fitted = clock.now(), any(root.glob("rtc/rtc*"))
    notes.fact("hardware clock", "found" if fitted else "none")
    if now.date() < EARLIEST:
        notes.warn("the date is lost. The nurse will be asked for it; a clock battery keeps it.")
    if has_battery and not fitted:
        notes.warn(
            "`clock_has_battery` is set, but the board has no hardware clock, so a wrong date "
            "would be trusted. Fit one, or unset it."
        )
    return f"it reads {now:%Y-%m-%d %H:%M}; check that against your own"


def exercise_power(notes: Notes, root: Path = board.SYS) -> str:
    _raise_trouble(Part.POWER, root)
    if any(root.glob("hwmon/hwmon*/in0_lcrit_alarm")):
        return "no under-voltage is reported"
    return "not measured: this board has no under-voltage alarm"


def exercise_cooling(notes: Notes, root: Path = board.SYS) -> str:
    degrees = []
    for zone in root.glob("thermal/thermal_zone*/temp"):
        with suppress(OSError, ValueError, TypeError):  # powered down
            degrees.append(int(zone.read_text()) // 1000)
    _raise_trouble(Part.COOLING, root)
    return f"{max(degrees)} °C" if degrees else "not measured: this board has no thermometer"


def _raise_trouble(part: Part, root: Path) -> None:
    for error in board.troubles(root):
        if error.part is part:
            raise BadInput(str(error))

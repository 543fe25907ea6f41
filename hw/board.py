"""What the kernel says of the board: its heat, its supply, its display and its sticks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from colpo.hw.parts import HardwareError, Part

SYS = Path("/sys/class")
_HOT_C = 80  # a Pi slows itself from here


def troubles(root: Path = SYS) -> Iterator[HardwareError]:
    """Nothing, where the board reports nothing."""
    degrees = max(map(_number, root.glob("thermal/thermal_zone*/temp")), default=0) // 1000
    if degrees >= _HOT_C:
        yield HardwareError(Part.COOLING, f"the board is at {degrees} °C. Give it air, or a fan.")
    if any(map(_number, root.glob("hwmon/hwmon*/in0_lcrit_alarm"))):
        yield HardwareError(Part.POWER, "under-voltage. Use the maker's supply, and a short cable.")


def display(root: Path = SYS) -> Path | None:
    """The device that has a screen attached. On a Pi the first card is not the one."""
    for status in sorted(root.glob("drm/card*-*/status")):
        if "Writeback" in status.parent.name:  # a Pi's draws to memory, and counts as connected
            continue
        with suppress(OSError):  # the firmware's card goes when the real one comes
            if status.read_text().strip() == "connected":
                return Path("/dev/dri", status.parent.name.split("-")[0])
    return Path("/dev/fb0") if (root / "graphics/fb0").exists() else None


def sticks(root: Path = Path("/media/colpo")) -> list[Path]:
    """As udev mounts them. A folder outlives its stick, so only mount points count."""
    return sorted(filter(os.path.ismount, root.glob("*")))


def _number(path: Path) -> int:
    try:
        return int(path.read_text())
    except (OSError, ValueError, TypeError):  # a sensor that is powered down cannot be read
        return 0

"""The name under which a device's exports and backups lie on a stick."""

import re
import secrets
from pathlib import Path

from colpo.device.files.durable import write_file
from colpo.device.records.room import is_full

NAME_FILE = "device-name"
DEVICE = re.compile(r"device-[0-9a-f]{8}")


def device_name(data: Path) -> str:
    """Drawn once. A restored device keeps it, and so carries on the old one's totals."""
    names = [path.suffix[1:] for path in data.glob(f"{NAME_FILE}.*")]
    if (path := data / NAME_FILE).exists():
        names.append(path.read_text(errors="replace"))
    return next(filter(DEVICE.fullmatch, names), None) or draw_name(data)


def draw_name(data: Path) -> str:
    name, earlier = f"device-{secrets.token_hex(4)}", list(data.glob(f"{NAME_FILE}.*"))
    try:
        write_file(data / NAME_FILE, name.encode())
    except OSError as error:
        if not is_full(error):
            raise
        write_file(data / f"{NAME_FILE}.{name}", b"")  # an empty file needs no room
    for path in earlier:
        path.unlink(missing_ok=True)
    return name

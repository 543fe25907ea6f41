"""Where things lie on a stick. docs/architecture.md describes them."""

import re
import secrets
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput
from colpo.device.exam.record import Exam, Photo
from colpo.device.records.durable import write_file

EXPORTS, UPDATE, BACKUP = "colpo", "colpo-update", "backup"
TOTALS, ROWS, AUDIT = "totals.json", "exams.json.age", "audit.json.age"
DEVICE = re.compile(r"device-[0-9a-f]{8}")
BATCH = re.compile(r"batch-\d{8,}-[0-9a-f]{4}")


class Row(msgspec.Struct, frozen=True):
    number: int  # its place among the device's exams
    revision: int
    exam: Exam


def picture_name(photo: Photo) -> str:
    return f"{photo.sha256[:24]}.jpg.age"


def device_folder(stick: Path, data: Path) -> Path:
    if not stick.is_dir():
        raise BadInput(f"{stick}: no such folder. Is the stick plugged in?")
    return stick / EXPORTS / device_name(data)


def device_name(data: Path) -> str:
    """Drawn once. A restored device keeps it, and so carries on the old one's totals."""
    path = data / "device-name"
    if not (path.exists() and DEVICE.fullmatch(path.read_text(errors="replace"))):
        write_file(path, f"device-{secrets.token_hex(4)}".encode())
    return path.read_text()

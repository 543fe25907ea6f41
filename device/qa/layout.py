"""Where things lie on a stick. docs/architecture.md describes them."""

import re
import secrets
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput
from colpo.device.exam.record import Exam, Photo
from colpo.device.qa.totals import Begun, mark
from colpo.device.records.durable import read_json, write_file
from colpo.device.records.store import Records

EXPORTS, UPDATE, BACKUP = "colpo", "colpo-update", "backup"
TOTALS, FACTS = "totals.json", "facts.json.age"
ROWS, AUDIT = "exams.json.age", "audit.json.age"
DEVICE = re.compile(r"device-[0-9a-f]{8}")
BATCH = re.compile(r"batch-\d{8,}-[0-9a-f]{4}")


class Row(msgspec.Struct, frozen=True):
    number: int  # its place among the device's exams
    revision: int
    exam: Exam


def picture_name(photo: Photo) -> str:
    return f"{photo.sha256[:24]}.jpg.age"


def device_folder(stick: Path, data: Path) -> Path:
    """The name is drawn once, and a restored device keeps it. But a copy of a data folder has it
    too, so a device that finds another's exams under its name takes a new one."""
    if not stick.is_dir():
        raise BadInput(f"{stick}: no such folder. Is the stick plugged in?")
    path = data / "device-name"
    name = path.read_text(errors="replace") if path.exists() else ""
    if not DEVICE.fullmatch(name) or _is_anothers(stick / EXPORTS / name, data):
        name = f"device-{secrets.token_hex(4)}"
        with suppress(OSError):  # a full device must still export
            write_file(path, name.encode())
    return stick / EXPORTS / name


class _Exported(msgspec.Struct, frozen=True):
    begun: list[Begun] = []
    exams: int = 0  # all that format 1 says


def _is_anothers(folder: Path, data: Path) -> bool:
    with closing(Records(data)) as records:
        ours = records.identities()
    exported = read_json(folder / TOTALS, _Exported, _Exported())
    marks = {mark for begun in exported.begun for mark in begun.marks}
    backed_up = {path.name[:32] for path in folder.glob(f"{BACKUP}/*/*.tar.age")}
    return bool(marks - set(map(mark, ours)) or backed_up - ours or exported.exams > len(ours))

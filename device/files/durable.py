"""Files that are whole or absent after a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

_Kind = TypeVar("_Kind")
_Other = TypeVar("_Other")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, sync, rename, and sync the folder."""
    make_folder(path.parent)
    draft = path.with_name(path.name + ".part")
    try:
        draft.unlink(missing_ok=True)  # on FAT, one that a cut left may be past reuse
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException as error:
        if isinstance(error, OSError) and error.errno and not error.filename:
            error.filename = str(path)  # or nobody can tell a full card from a full stick
        with suppress(OSError):
            draft.unlink()
        raise
    sync_folder(path.parent)


def write_file(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def read_json(path: Path, kind: type[_Kind], otherwise: _Other) -> _Kind | _Other:
    """For a file that the device can do without: one that is damaged is as good as none."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError):
        return otherwise


def append_to_file(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with path.open("ab") as file:
        new = not file.tell()
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if new:
        sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "nt":  # a laptop that cannot open a folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

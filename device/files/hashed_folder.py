"""A folder on a stick that counts only when it is whole: its list of hashes is written last."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.durable import sync_folder, write_file

HASHES = "hashes.json"
MAX_BYTES = 1_000_000_000  # of one file

_Kind = TypeVar("_Kind")
_NAME = re.compile(r"([\w-]+/)?\w[\w.-]*", re.ASCII)
_Hashes = Annotated[dict[str, str], msgspec.Meta(max_length=1_000_000)]


class FolderWriter:
    """Writes a parcel. Each file is read back from the stick itself, not from memory."""

    def __init__(self, folder: Path, stick: Path, *, keep_hashes: bool = False) -> None:
        """`keep_hashes` leaves the old parcel valid meanwhile; no name may then be reused."""
        self.folder, self.hashes = folder, dict[str, str]()
        self._stick, self._device = stick, stick.stat().st_dev
        if not keep_hashes and (folder / HASHES).exists():
            (folder / HASHES).unlink()
            sync_folder(folder)

    def add(self, name: str, data: bytes) -> None:
        self._write(name, data)
        self.hashes[name] = hashlib.sha256(data).hexdigest()

    def seal(self) -> bytes:
        listing = msgspec.json.format(msgspec.json.encode(self.hashes))
        self._write(HASHES, listing)
        return listing

    def _write(self, name: str, data: bytes) -> None:
        self._require_stick()
        write_file(path := self.folder / name, data)
        with path.open("rb") as file:
            if hasattr(os, "posix_fadvise"):
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            if file.read() != data:
                raise BadInput(f"{path}: reads back differently. Use another stick.")
        self._require_stick()

    def _require_stick(self) -> None:
        # Once a stick has gone, its path names a folder on the device's own disk.
        if self._stick.stat().st_dev != self._device:
            raise BadInput(f"{self._stick}: the stick was removed")


class HashedFolder:
    """Reads a parcel. Raises BadInput, naming the file, unless it is as it was written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / HASHES).exists():
            raise BadInput(f"{folder}: unfinished, for it has no {HASHES}. Write it again.")
        self.listing = self._bytes(HASHES)
        self.hashes = decode(self.listing, _Hashes, folder / HASHES)
        for name in self.hashes:
            if not _NAME.fullmatch(name):
                raise BadInput(f"{folder / HASHES}: the path {name!r} leaves its folder")

    def read(self, name: str) -> bytes:
        if name not in self.hashes:
            raise BadInput(f"{self.folder / HASHES}: {name} is not listed")
        if hashlib.sha256(data := self._bytes(name)).hexdigest() != self.hashes[name]:
            raise BadInput(f"{self.folder / name}: changed or damaged; it does not match {HASHES}")
        return data

    def check(self) -> None:
        for name in self.hashes:
            self.read(name)

    def _bytes(self, name: str) -> bytes:
        path = self.folder / name
        if path.is_symlink() or ("/" in name and path.parent.is_symlink()):
            raise BadInput(f"{path}: the path leaves its folder")
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: missing, or over the limit of {MAX_BYTES // 10**6} MB")
        return path.read_bytes()


def decode(data: bytes, kind: type[_Kind], source: Path) -> _Kind:
    try:
        return msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{source}: damaged, or from a newer colpo ({error})") from error

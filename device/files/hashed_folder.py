"""A folder that counts only when it is whole: its list of hashes is written last."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from colpo.device.errors import BadInput, blaming
from colpo.device.files.durable import sync_folder, write_file

HASHES = "hashes.json"
MAX_BYTES = 1_000_000_000  # of one file

_Kind = TypeVar("_Kind")
_Hashes = Annotated[dict[str, str], msgspec.Meta(max_length=1_000_000)]


class FolderWriter:
    """Writes one to a stick. Each file is read back from the stick itself, not from memory."""

    def __init__(self, folder: Path, stick: Path, *, keep_hashes: bool = False) -> None:
        """`keep_hashes` leaves the old folder valid meanwhile; no name may then be reused."""
        self.folder, self.hashes = folder, dict[str, str]()
        self._stick, self._device = stick, stick.stat().st_dev
        if not keep_hashes and (folder / HASHES).exists():
            (folder / HASHES).unlink()
            sync_folder(folder)

    def add(self, name: str, data: bytes) -> None:
        self._write(name, data)
        self.hashes[name] = sha256(data)

    def seal(self) -> bytes:
        self._write(HASHES, listing := as_listing(self.hashes))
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
    """Raises BadInput, naming the file, unless it is as it was written."""

    names = re.compile(r"([\w-]+/)?\w[\w.-]*", re.ASCII)
    max_listing_bytes = MAX_BYTES
    follows_links = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / HASHES).exists():
            raise BadInput(f"{folder}: unfinished, for it has no {HASHES}. Write it again.")
        self.listing = self._bytes(HASHES, self.max_listing_bytes)
        self.hashes = decode(self.listing, _Hashes, folder / HASHES)
        for name in self.hashes:
            if not self.names.fullmatch(name):
                raise BadInput(f"{folder / HASHES}: the path {name!r} leaves its folder")

    def read(self, name: str, limit: int = MAX_BYTES) -> bytes:
        if name not in self.hashes:
            raise BadInput(f"{self.folder / HASHES}: {name} is not listed")
        if sha256(data := self._bytes(name, limit)) != self.hashes[name]:
            raise BadInput(f"{self.folder / name}: changed or damaged; it does not match {HASHES}")
        return data

    def read_all(self) -> dict[str, bytes]:
        """Together they are held to the limit of one file."""
        files, room = {}, MAX_BYTES
        for name in self.hashes:
            files[name] = self.read(name, room)
            room -= len(files[name])
        return files

    def check(self) -> None:
        for name in self.hashes:
            self.read(name)

    def _bytes(self, name: str, limit: int) -> bytes:
        path = self.folder / name
        linked = path.is_symlink() or ("/" in name and path.parent.is_symlink())
        if linked and not self.follows_links:
            raise BadInput(f"{path}: the path leaves its folder")
        if not path.is_file() or path.stat().st_size > limit:
            raise BadInput(f"{path}: missing, or over the limit of {limit // 10**6} MB")
        return path.read_bytes()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def as_listing(hashes: dict[str, str]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(hashes))


def decode(data: bytes, kind: type[_Kind], source: Path) -> _Kind:
    with blaming(source, ValueError, RecursionError, fault="damaged, or from a newer colpo"):
        return msgspec.json.decode(data, type=kind)

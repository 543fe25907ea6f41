"""A backup's files on the stick. Each is written once, and kept for as long as it is wanted.

The device cannot decrypt them, so a file's name tells what it holds: its owner, a tag, and a
random ending, by which a new file never replaces one of the earlier backup. Indexes hold their
hashes, and `hashes.json` the indexes', so that a small change rewrites no long list.
"""

import random
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from colpo.device.errors import BadInput
from colpo.device.files.hashed_folder import MAX_BYTES, FolderWriter, decode, sha256
from colpo.device.usb.device_key import device_key
from colpo.device.usb.keys import Programme
from colpo.device.usb.signatures import Purpose, SignedFolder, seal

DEVICE = "device"  # owns all that is of no exam or entry
SAMPLE_BYTES = 50_000_000  # of the earlier backup are read again, to notice a failing stick

_INDEX, _SUFFIX = "index-", ".tar.age"
_NAME = re.compile(r"([\w/]+-[0-9a-f]{16})-[0-9a-f]{8}\.tar\.age")


class Part(msgspec.Struct, frozen=True, array_like=True):
    sha256: str
    size: int = 0
    key: str = ""  # that it is encrypted to, where that is known
    gone: bool = False  # it is kept for pictures that the card no longer has


class Backup(SignedFolder):
    """A released one has no indexes, and one file for each exam."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Purpose.BACKUP)
        self.parts: dict[str, Part] = {}
        for name, digest in self.hashes.items():
            if name.startswith(_INDEX):
                self.parts |= decode(self.read(name), dict[str, Part], folder / name)
            else:
                self.parts[name] = Part(digest)
        for name, part in self.parts.items():
            if not self.names.fullmatch(name):
                raise BadInput(f"{folder}: the path {name!r} leaves its folder")
            self.hashes[name] = part.sha256

    def is_whole(self, name: str) -> bool:
        with suppress(BadInput, OSError):
            return bool(self.read(name))
        return False


class Shelf:
    """Writes the next backup beside the earlier one, which stays whole until `close`."""

    def __init__(self, folder: Path, stick: Path, data: Path, programme: Programme) -> None:
        self._folder, self._data, self._programme = folder, data, programme
        self._key = sha256(programme.encrypt_to.encode())[:8]
        self._writer = FolderWriter(folder, stick, keep_hashes=True)
        self._parts: dict[str, Part] = {}
        self._there: dict[str, dict[str, int]] = defaultdict(dict)  # each owner's files' sizes
        for path in folder.rglob(f"*{_SUFFIX}"):
            if Backup.names.fullmatch(name := path.relative_to(folder).as_posix()):
                self._there[owner_of(name)][name] = path.lstat().st_size
        self._old: Backup | None = None
        with suppress(BadInput):
            self._old = Backup(folder)
        self._listed = self._old.parts if self._old else {}
        # It is about to sign for whatever it keeps, so it takes no word but its own.
        said = self._old.statement if self._old else None
        self._known = self._listed if said and said.key == device_key(data).public else {}
        self._doubted = not all(map(self._is_whole, self._sample()))

    def put(self, owner: str, label: str, make: Callable[[], bytes]) -> None:
        """The label must change whenever the content does."""
        for name in self._files(owner, label):
            if self._is_usable(name):
                self._parts[name] = replace(self._known[name], gone=False)
                return
            if name not in self._listed:  # of a backup that was cut short
                (self._folder / name).unlink()
                del self._there[owner][name]
        name = f"{_stem(owner, label)}-{secrets.token_hex(4)}{_SUFFIX}"
        self._writer.add(name, sealed := self._programme.encrypt(make()))
        self._parts[name] = Part(self._writer.hashes.pop(name), len(sealed), self._key)

    def keep_gone(self, owner: str, label: str) -> None:
        """If the stick has it, even in a released backup or under an earlier key."""
        released = [name for name in self._there[owner] if not _NAME.fullmatch(name)]
        self._keep_gone(self._files(owner, label) or released)

    def keep_all(self, owner: str) -> None:
        """Of a record that the card has lost."""
        for name in self._there[owner].keys() - self._parts.keys():
            if self._is_usable(name):
                self._parts[name] = self._known[name]
            else:
                self._keep_gone([name])

    def close(self) -> None:
        indexes: dict[str, dict[str, Part]] = defaultdict(dict)
        for name, part in self._parts.items():
            indexes[DEVICE if owner_of(name) == DEVICE else name[0]][name] = part
        for group, parts in sorted(indexes.items()):
            digest = sha256(index := msgspec.json.encode(parts, order="sorted"))
            name = f"{_INDEX}{group}-{digest[:16]}.json"
            if self._old and self._old.hashes.get(name) == digest:
                self._writer.hashes[name] = digest
            else:
                self._writer.add(name, index)
        seal(self._writer, self._data, self._folder.parent.name, Purpose.BACKUP)
        wanted = self._parts.keys() | self._writer.hashes
        for path in [*self._folder.rglob(f"*{_SUFFIX}*"), *self._folder.glob(f"{_INDEX}*")]:
            if path.relative_to(self._folder).as_posix() not in wanted:
                path.unlink()

    def _files(self, owner: str, label: str) -> list[str]:
        stem = _stem(owner, label)
        return [name for name in self._there[owner] if name.startswith(stem)]

    def _keep_gone(self, names: Iterable[str]) -> None:
        """A restore checks each such picture by its own hash, so any file may be taken."""
        for name in set(names) - self._parts.keys():
            if part := self._known.get(name):
                self._parts[name] = replace(part, gone=True)
            elif (size := self._size(name)) <= MAX_BYTES and not (
                path := self._folder / name
            ).is_symlink():
                with suppress(OSError):
                    self._parts[name] = Part(sha256(path.read_bytes()), size, gone=True)

    def _is_usable(self, name: str) -> bool:
        part = self._known.get(name)
        if not part or (part.key, part.size) != (self._key, self._size(name)):
            return False
        return not self._doubted or self._is_whole(name)

    def _is_whole(self, name: str) -> bool:
        return bool(self._old and self._old.is_whole(name))

    def _size(self, name: str) -> int:
        return self._there[owner_of(name)][name]

    def _sample(self) -> Iterable[str]:
        names, room = [name for name, part in self._known.items() if not part.gone], SAMPLE_BYTES
        for name in random.sample(names, len(names)):
            if (room := room - self._known[name].size) < 0:
                return
            yield name


def _stem(owner: str, label: str) -> str:
    folder = "" if owner == DEVICE else f"{owner[:2]}/"
    return f"{folder}{owner}-{sha256(f'{owner} {label}'.encode())[:16]}"


def owner_of(name: str) -> str:
    return name.rpartition("/")[2].partition("-")[0]

"""Moving one file into the vault, so that a cut at any moment loses nothing.

A large file goes piece by piece from its end, and so needs no room for a second copy. The draft is
named for the offset from which it is whole: only beyond that is the original ever overwritten.
"""

import errno
import glob
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from colpo.device.files.durable import make_folder, sync_folder
from colpo.device.files.wiping import wipe
from colpo.device.records.vault import read_from_card

_PIECE, _BLOCK, _SECTOR = 1 << 22, 4096, 512
_FROM = ".from-"
_TRIES = 3

log = logging.getLogger(__name__)


def move(source: Path, target: Path, moved: Callable[[int], object]) -> None:
    """Starts or resumes. `moved` is told how many bytes have left the original."""
    while target.exists() and not _is_remnant(source, target):
        target = target.with_name(f"{target.name}~")  # another file of that name: keep both
    with source.open("r+b", buffering=0) as original:
        if not target.exists():
            _copy(original, source.stat(), target, moved)
        sync_folder(target.parent)  # the last run may have ended before it could
        left = wipe(original)
    source.unlink()
    moved(left)


def _copy(
    original: BinaryIO, status: os.stat_result, target: Path, moved: Callable[[int], object]
) -> None:
    _make_like(target.parent, status)
    first = target.with_name(f"{target.name}{_FROM}{status.st_size}")
    draft = next(target.parent.glob(f"{glob.escape(target.name)}{_FROM}*"), first)
    draft.touch(0o600)
    _give(draft, status)
    while draft != target:
        if (end := int(draft.name.rpartition(_FROM)[2])) < status.st_size:
            sync_folder(target.parent)
            moved(wipe(original, end))
        size = max(min(_PIECE, shutil.disk_usage(draft).free // 4), _BLOCK)
        start = -(-max(end - size, 0) // _BLOCK) * _BLOCK
        _write(draft, start, _read(original, start, end), status)
        draft = draft.rename(target.with_name(f"{target.name}{_FROM}{start}") if start else target)


def _write(draft: Path, start: int, piece: bytes, status: os.stat_result) -> None:
    with draft.open("r+b") as file:
        file.seek(start)
        file.write(piece)
        file.flush()
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.fsync(file.fileno())
    if read_from_card(draft, start, len(piece)) != piece:
        raise OSError(errno.EIO, "What was written came back changed", str(draft))


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    """A block that the card can no longer give becomes zeros, which the records treat as any
    other damage. To stop at it would keep every other record shut."""
    for _ in range(_TRIES):
        try:
            if len(piece := os.pread(file.fileno(), end - start, start)) == end - start:
                return piece
        except OSError as error:
            if error.errno != errno.EIO:
                raise
    if end - start > _BLOCK:
        return b"".join(_read(file, at, min(at + _BLOCK, end)) for at in range(start, end, _BLOCK))
    log.warning("a block of the card could not be read; run `colpo records verify`")
    return bytes(end - start)


def _is_remnant(source: Path, target: Path) -> bool:
    """Whether it holds nothing but zeros and what the target has in the same place."""
    size = source.stat().st_size
    with source.open("rb") as ours, target.open("rb") as theirs:
        for at in range(0, size, _SECTOR):
            sector = _read(ours, at, min(at + _SECTOR, size))
            if sector != theirs.read(len(sector)) and any(sector):
                return False
    return True


def _make_like(folder: Path, status: os.stat_result) -> None:
    if not folder.is_dir():
        _make_like(folder.parent, status)
        make_folder(folder)
    _give(folder, status)


def _give(path: Path, status: os.stat_result) -> None:
    """What root moves, on another machine, must stay the service's."""
    if not os.geteuid():
        os.chown(path, status.st_uid, status.st_gid)

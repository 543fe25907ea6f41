"""Overwriting what a file held. Flash may still keep old copies where no program can reach."""

import os
from typing import BinaryIO

_PIECE = 1 << 20


def wipe(file: BinaryIO, keep: int = 0) -> int:
    """Zero all but the first bytes, and give their room back. Returns how many went."""
    size = file.seek(0, os.SEEK_END)
    if size <= keep:
        return 0
    file.seek(keep)
    while (left := size - file.tell()) > 0:
        file.write(bytes(min(left, _PIECE)))
    file.flush()
    os.fsync(file.fileno())  # or the kernel would drop the zeros with the blocks
    file.truncate(keep)
    return size - keep


def overwrite(file: BinaryIO, text: bytes) -> bool:
    """With spaces after it, in the blocks that the file already has. False if they are too few."""
    status = os.fstat(file.fileno())
    if len(text) > status.st_size + -status.st_size % status.st_blksize:
        return False
    file.seek(0)
    file.write(text.ljust(status.st_size))
    file.flush()
    os.fsync(file.fileno())
    return True

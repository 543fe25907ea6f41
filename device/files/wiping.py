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

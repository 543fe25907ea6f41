"""A record's JSON in little room. Each step of an exam repeats nearly all of the step before.

A row holds it plain, or deflated, or deflated with an earlier row of its exam as the dictionary.
That row, its base, always stands alone, so there are no chains. The checksum is of the JSON.
"""

import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress

ALONE, LEANING = b"z", b"d"  # a row's first byte, if it is not plain

_LEAST_BYTES = 1000  # a shorter one gains little, and a person can read it as it is
_MOST_BYTES = 10_000_000  # so that nothing inflates past this
_LEAST_GAIN = 4  # or it is better made the next base


def pack(encoded: bytes, base: bytes = b"") -> bytes:
    if not _LEAST_BYTES <= len(encoded) <= _MOST_BYTES:
        return encoded
    alone = zlib.compress(encoded)
    if base:
        deflater = zlib.compressobj(zdict=base)
        if len(leaning := deflater.compress(encoded) + deflater.flush()) * _LEAST_GAIN < len(alone):
            return LEANING + leaning
    return ALONE + alone


def leans(stored: object) -> bool:
    return isinstance(stored, bytes) and stored.startswith(LEANING)


def unpack(stored: bytes, checksum: int, bases: Iterable[bytes] = ()) -> bytes:
    """Tries each base, if it needs one. SQLite checks its own structure, but not its rows."""
    if isinstance(stored, bytes):
        for base in bases if leans(stored) else [b""]:
            with suppress(zlib.error):
                if zlib.crc32(encoded := inflate(stored, base)) == checksum:
                    return encoded
    raise sqlite3.DatabaseError("a record does not match its checksum")


def inflate(stored: bytes, base: bytes = b"") -> bytes:
    """Unchecked, but for zlib's own error."""
    if not stored.startswith((ALONE, LEANING)):
        return stored
    inflater = zlib.decompressobj(zdict=base)
    encoded = inflater.decompress(stored[1:], _MOST_BYTES)
    if not inflater.eof:
        raise zlib.error("it is cut short")
    return encoded

"""A stored exam or entry, from its bytes."""

import sqlite3
import zlib

import msgspec

from colpo.device.clinic.entries import Entry, Record
from colpo.device.clinic.record import Exam

_exams, _entries = msgspec.json.Decoder(Exam), msgspec.json.Decoder(Entry)


def parse(encoded: bytes) -> Record:
    """Released exams name no kind. An entry names its own first."""
    record: Record = (_entries if encoded.startswith(b'{"kind":') else _exams).decode(encoded)
    return record


def decode(encoded: bytes, checksum: int) -> Record:
    return parse(_whole(encoded, checksum))


def decode_exam(encoded: bytes, checksum: int) -> Exam:
    return _exams.decode(_whole(encoded, checksum))


def decode_entry(encoded: bytes, checksum: int) -> Entry:
    entry: Entry = _entries.decode(_whole(encoded, checksum))
    return entry


def _whole(encoded: bytes, checksum: int) -> bytes:
    """SQLite checks its own structure, but not what its rows hold."""
    if not isinstance(encoded, bytes) or zlib.crc32(encoded) != checksum:
        raise sqlite3.DatabaseError("a record does not match its checksum")
    return encoded

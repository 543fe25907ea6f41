"""A stored exam or entry, from its bytes."""

from collections.abc import Iterable

import msgspec

from colpo.device.clinic.entries import Entry, Record
from colpo.device.clinic.record import Exam
from colpo.device.records.packing import unpack

_exams, _entries = msgspec.json.Decoder(Exam), msgspec.json.Decoder(Entry)


def parse(encoded: bytes) -> Record:
    """Released exams name no kind. An entry names its own first."""
    record: Record = (_entries if encoded.startswith(b'{"kind":') else _exams).decode(encoded)
    return record


def decode(stored: bytes, checksum: int, bases: Iterable[bytes] = ()) -> Record:
    """Only an exam that is under way can need a base."""
    return parse(unpack(stored, checksum, bases))


def decode_exam(stored: bytes, checksum: int, bases: Iterable[bytes] = ()) -> Exam:
    return _exams.decode(unpack(stored, checksum, bases))


def decode_entry(stored: bytes, checksum: int) -> Entry:
    entry: Entry = _entries.decode(unpack(stored, checksum))
    return entry

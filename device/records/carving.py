"""Rows from a database file that SQLite may refuse: its header, schema or trees can all be gone.

Each leaf page is read by itself, as https://sqlite.org/fileformat.html lays it out. Nothing says
which table a row is from, or that it is whole: the caller judges by its shape and its checksum.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

Value = int | float | str | bytes | None
Place = tuple[int, int]  # a page, and where in it the row starts

_TABLE_LEAF = 13
_USUAL_PAGE_BYTES = 4096
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)  # by serial type
_UNREADABLE = (IndexError, ValueError, struct.error)


class Carving:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self._bytes = os.fstat(self._file.fileno()).st_size
        self._page_bytes = _USUAL_PAGE_BYTES
        header = self._page(1)
        stated = int.from_bytes(header[16:18], "big")
        if header.startswith(b"SQLite format 3\0") and stated >= 512 and stated.bit_count() == 1:
            self._page_bytes = stated

    def close(self) -> None:
        self._file.close()

    def rows(self) -> Iterator[tuple[Place, int, list[Value]]]:
        """Each with its row number. A page that was freed may give a row a second time."""
        for number in range(2, -(-self._bytes // self._page_bytes) + 1):
            page = self._page(number)
            if len(page) > 8 and page[0] == _TABLE_LEAF:
                count = min(int.from_bytes(page[3:5], "big"), (len(page) - 8) // 2)
                for start in struct.unpack_from(f">{count}H", page, 8):
                    with suppress(*_UNREADABLE):
                        yield (number, start), *self._cell(page, start)

    def row(self, place: Place) -> list[Value]:
        """Empty if it can no longer be read."""
        with suppress(*_UNREADABLE):
            return self._cell(self._page(place[0]), place[1])[1]
        return []

    def _page(self, number: int) -> bytes:
        with suppress(OSError):  # a bad sector costs its own page only
            self._file.seek((number - 1) * self._page_bytes)
            return self._file.read(self._page_bytes)
        return b""

    def _cell(self, page: bytes, start: int) -> tuple[int, list[Value]]:
        size, start = _varint(page, start)
        row_number, start = _varint(page, start)
        if size > self._bytes:
            raise ValueError("longer than its file")
        most, least = self._page_bytes - 35, (self._page_bytes - 12) * 32 // 255 - 23
        here = size if size <= most else least + (size - least) % (self._page_bytes - 4)
        here = here if here <= most else least
        payload, link = bytearray(page[start : start + here]), page[start + here :]
        while len(payload) < size:
            if len(link := self._page(int.from_bytes(link[:4], "big"))) <= 4:
                raise ValueError("its overflow is gone")
            payload += link[4:]
        return row_number, _values(bytes(payload[:size]))


def _values(payload: bytes) -> list[Value]:
    values: list[Value] = []
    body, place = _varint(payload, 0)
    types_end = body
    while place < types_end:
        kind, place = _varint(payload, place)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES[kind] if kind < 7 else 0
        size = 8 if kind == 7 else size
        raw, body = payload[body : body + size], body + size
        if kind >= 12:
            values.append(raw.decode(errors="replace") if kind % 2 else raw)
        elif kind == 7:
            values.append(struct.unpack(">d", raw)[0])
        elif kind in (8, 9):
            values.append(kind - 8)
        else:
            values.append(int.from_bytes(raw, "big", signed=True) if size else None)
    if body != len(payload):
        raise ValueError("its columns do not add up")
    return values


def _varint(data: bytes, place: int) -> tuple[int, int]:
    value = 0
    for end in range(place, place + 8):
        value = value << 7 | data[end] & 127
        if data[end] < 128:
            return value, end + 1
    return value << 8 | data[place + 8], place + 9

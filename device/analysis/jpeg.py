"""Whether a JPEG is whole. Where its data stops early, decoders silently paint the rest grey."""

import re
import zlib

import simplejpeg

_DAMAGE = ("premature end", "bad huffman", "bad arithmetic", "instead of")
_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_END, _SCAN, _SEQUENTIAL, _METADATA = 0xD9, 0xDA, (0xC0, 0xC1, 0xC9), range(0xE0, 0xF0)
_EVERY_COEFFICIENT = b"\x00\x3f\x00"
_FILLER = b"".join(b"\x55\xaa" * 64 + bytes([0xFF, 0xD0 + restart]) for restart in range(8)) * 2


def require_whole(data: bytes) -> None:
    """Raises ValueError. libjpeg gives only its first warning, so a harmless one proves nothing."""
    if not _warns(data) or not _warns((bare := _bare(data)) + b"\xff\xd9"):
        return
    # Padding within the scan still warns. A whole picture reads nothing beyond its own data.
    if _checksum(bare) != _checksum(bare + _FILLER):
        raise ValueError("premature end of its data")


def _warns(data: bytes) -> bool:
    """Raises ValueError if the warning is of damage."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _DAMAGE):
            raise
        return True
    return False


def _bare(data: bytes) -> bytes:
    """The picture up to its end mark, less all in its headers that draws a harmless warning."""
    bare, at, kind, sequential = bytearray(data[:2]), 2, 0, False
    while marker := _MARKER.search(data, at):
        if kind == _SCAN:
            bare += data[at : marker.start()]
        if (kind := marker[1][0]) == _END:
            return bytes(bare)
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2], "big")
        sequential |= kind in _SEQUENTIAL
        if kind not in _METADATA:
            bare += data[marker.start() : at]
        if kind == _SCAN and sequential:  # Samsung's phones write zeros here
            bare[-3:] = _EVERY_COEFFICIENT
    raise ValueError("premature end of the file")


def _checksum(bare: bytes) -> int:
    return zlib.crc32(simplejpeg.decode_jpeg(bare + b"\xff\xd9", "RGB", strict=False))

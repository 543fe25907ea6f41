"""A Raspberry Pi's private key in one-time memory, asked for as `rpi-otp-private-key` asks.

It is only ever read. Writing cannot be undone, and is left to the builder and that tool.
"""

import errno
import os
import struct
from pathlib import Path

_PROPERTY = 0xC0006400 | struct.calcsize("P") << 16  # _IOWR(100, 0, char *)
_GET_PRIVATE_KEY, _WORDS, _ANSWERED = 0x00030081, 8, 0x80000000
# Size, status; the tag, its room, its status; first row, number of rows, the rows; the end.
_MESSAGE = struct.Struct("=7I32s4x")
_WITH_MEMORY = {b"brcm,bcm2711", b"brcm,bcm2712"}  # Pi 4 and Pi 5


def read(root: Path = Path("/")) -> bytes | None:
    """None if it is blank, or the board has none. Raises OSError wherever that is in doubt."""
    try:
        compatible = (root / "sys/firmware/devicetree/base/compatible").read_bytes()
    except FileNotFoundError:
        return None
    if not _WITH_MEMORY.intersection(compatible.split(b"\0")):
        return None
    import fcntl

    room = 4 * (2 + _WORDS)
    message = bytearray(
        _MESSAGE.pack(_MESSAGE.size, 0, _GET_PRIVATE_KEY, room, room, 0, _WORDS, b"")
    )
    descriptor = os.open(mailbox := root / "dev/vcio", os.O_RDONLY)
    try:
        fcntl.ioctl(descriptor, _PROPERTY, message)
    finally:
        os.close(descriptor)
    _, status, _, _, tag_status, first_row, _, secret = _MESSAGE.unpack(message)
    # An unanswered request comes back as it went, and so would look blank.
    if status != _ANSWERED or not tag_status & _ANSWERED or first_row & _ANSWERED:
        raise OSError(errno.EIO, "The firmware did not give the board's secret", str(mailbox))
    return bytes(secret) if any(secret) else None

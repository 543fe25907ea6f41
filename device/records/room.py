"""A full card: how it shows, and what to do about it."""

import errno
import sqlite3

from colpo.device.language import N_

FULL_CARD = N_(
    "The device's card is full, and an export frees no room. "
    "Back up, and restore onto a larger card."
)


def is_full(error: BaseException | None) -> bool:
    """Whether this error, or one that caused it, is for want of room."""
    if isinstance(error, sqlite3.OperationalError):
        return "disk is full" in str(error)  # Python 3.10 gives no code
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return True
    return error is not None and is_full(error.__cause__)

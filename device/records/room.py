"""Room on the card: how many more exams fit, how a full one shows, and what to do about it."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from statistics import fmean

from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.folders import private
from colpo.hw.parts import LIGHTS

FULL_CARD = N_("The device's card is full. Export, get a receipt on the laptop, and free the card.")
RESERVE_BYTES = 50_000_000  # kept free of pictures, so that findings can always be saved
AMPLE_EXAMS = 500

_USUAL_BYTES = 10_000_000 * len(LIGHTS)  # five pictures of 5 MP under each, and a film
_FEWEST, _SAMPLE, _MOST_FOLDERS = 10, 40, 400
_MARGIN = 1.15  # for the sample's error
_ROW_BYTES = 100_000  # of the database, and of her entries
_SAMPLE_EVERY_BYTES = 200_000_000


def exams_left(data: Path, gained_bytes: int = 0) -> int:
    """Of the size that this device's exams have had, once it has had a few."""
    with suppress(OSError):  # a card that has gone has no room
        free = shutil.disk_usage(data).free
        return max(free + gained_bytes - RESERVE_BYTES, 0) // _exam_bytes(data, free)
    return 0


def is_ample(data: Path, gained_bytes: int) -> bool:
    """Whether freeing more would be of no use yet. Half of a small card is ample."""
    card = shutil.disk_usage(data)
    half = card.free + gained_bytes - RESERVE_BYTES >= card.total / 2
    return half or exams_left(data, gained_bytes) >= AMPLE_EXAMS


def _exam_bytes(data: Path, free: int) -> int:
    with suppress(BadInput, OSError):  # the records may be locked
        return _sampled(private(data) / "exams", free // _SAMPLE_EVERY_BYTES)
    return _USUAL_BYTES


@lru_cache(4)  # each view asks, and so does a practice exam's
def _sampled(exams: Path, _fullness: int) -> int:
    sizes = list(islice(_sizes(exams), _SAMPLE))
    return round(_MARGIN * fmean(sizes)) + _ROW_BYTES if len(sizes) >= _FEWEST else _USUAL_BYTES


def _sizes(exams: Path) -> Iterator[int]:
    """Of exams that have their pictures. Their names are random, so the first are a fair sample."""
    for folder in islice(exams.glob("*/*"), _MOST_FOLDERS):
        if any(folder.glob("*.jpg")):
            yield sum(path.stat().st_size for path in folder.iterdir())


def is_full(error: BaseException | None) -> bool:
    """Whether this error, or one that caused it, is for want of room."""
    if isinstance(error, sqlite3.OperationalError):
        return "disk is full" in str(error)  # Python 3.10 gives no code
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return True
    return error is not None and is_full(error.__cause__)

"""The card and any stick: written, synced, read back and timed."""

import os
import tempfile
import time
from pathlib import Path

from colpo.device.app.doctor.findings import Notes
from colpo.device.errors import BadInput
from colpo.device.records.folders import SHUT, state
from colpo.device.records.recovery import awaits_rebuild
from colpo.device.records.room import FULL_CARD, exams_left, is_full
from colpo.device.station.self_test import check_storage

_MEGABYTES = 4  # about the pictures of one press
_SLOW_S = 2


def exercise_card(data: Path, notes: Notes) -> str:
    if not os.access(data, os.W_OK):
        raise BadInput(
            f"cannot write in {data}. Run the installer, then `sudo -u colpo colpo doctor`."
        )
    try:
        check_storage(data)
        trip = _round_trip(data, notes)
    except OSError as error:
        if is_full(error):
            raise BadInput(f"{data}: {FULL_CARD}") from error
        raise
    if state(data) not in SHUT and awaits_rebuild(data):
        raise BadInput(
            f"the database is damaged. The next start rebuilds it if {data} has room for a second "
            "one; if not, back up, and restore onto a larger card."
        )
    return f"{trip}; room for {exams_left(data)} exams"


def exercise_stick(stick: Path, notes: Notes) -> str:
    try:
        return _round_trip(stick, notes)
    except OSError as error:
        raise BadInput(f"{stick}: {error.strerror}. Try another stick.") from error


def _round_trip(folder: Path, notes: Notes) -> str:
    written = os.urandom(_MEGABYTES * 1_000_000)
    with tempfile.TemporaryFile(dir=folder) as file:
        began_s = time.monotonic()
        file.write(written)
        file.flush()
        os.fsync(file.fileno())
        seconds = time.monotonic() - began_s
        if hasattr(os, "posix_fadvise"):  # or memory would answer for the card
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(0)
        if file.read() != written:
            raise BadInput(f"{folder}: what was written came back changed. Replace it.")
    if seconds > _SLOW_S:
        notes.warn(f"it is slow: {_MEGABYTES / seconds:.1f} MB a second. A faster one would help.")
    return f"{_MEGABYTES} MB written and synced in {seconds:.2f} s, and read back"

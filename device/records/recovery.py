"""Rebuilding a damaged database from the copy of each revision that lies beside the pictures."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from colpo.device.records import durable
from colpo.device.records.store import DATABASE, EXPORTED, MIRROR, Records, Revision

_REBUILD = "rebuild-wanted"

log = logging.getLogger(__name__)


def is_damage(error: Exception) -> bool:
    """As opposed to a full disk or a busy file, which SQLite reports with subclasses."""
    return type(error) is sqlite3.DatabaseError


def ask_for_rebuild(data: Path) -> None:
    durable.write_file(data / _REBUILD, b"")


def open_records(data: Path, *, simulated: bool) -> Records:
    """Rebuild the database first if it is damaged or gone. The damaged file is kept."""
    path = data / DATABASE
    lost = (data / "exams").exists() and not (path.exists() and path.stat().st_size)
    if not lost and not (data / _REBUILD).exists():
        try:
            with closing(Records(data, simulated=simulated, create=True)) as trial:
                trial.under_way()
                trial.last_time()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            lost = True
    if lost or (data / _REBUILD).exists():
        log.warning("the database is damaged; rebuilding it")
        rebuild(data)
    return Records(data, simulated=simulated, create=True)


def rebuild(data: Path) -> None:
    ask_for_rebuild(data)  # so that a cut half way starts it again
    damaged = data / "damaged" / os.urandom(4).hex()
    for path in list(data.glob(f"{DATABASE}*")):
        durable.make_folder(damaged)
        path.rename(damaged / path.name)
    firsts = {path: next(mirrored(path), None) for path in data.glob(f"exams/*/*/{MIRROR}")}
    order = sorted((first.number, path) for path, first in firsts.items() if first)
    with closing(Records(data, create=True)) as records, records.database:
        for _, path in order:
            for revision in mirrored(path):
                records.append(revision)
    (data / EXPORTED).unlink(missing_ok=True)  # its revision numbers may be used again
    (data / _REBUILD).unlink()
    durable.sync_folder(data)


def mirrored(path: Path) -> Iterator[Revision]:
    """A line that a cut left half written fails its checksum, and is passed over."""
    for line in path.read_bytes().splitlines():
        checksum, _, record = line.partition(b" ")
        if record and checksum == b"%d" % zlib.crc32(record):
            yield msgspec.json.decode(record, type=Revision)

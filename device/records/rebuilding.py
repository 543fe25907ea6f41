"""A new database from all that can be salvaged. A cut at any point only starts it again."""

import logging
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from shutil import rmtree

from colpo.device.errors import BadInput
from colpo.device.files import durable
from colpo.device.records import logs
from colpo.device.records.folders import private
from colpo.device.records.room import FULL_CARD, is_full
from colpo.device.records.salvage import DAMAGED, SALVAGED, Salvage, set_aside
from colpo.device.records.store import DATABASE, EXPORTED, Records

WANTED, LOSSES = "rebuild-wanted", "rebuild-losses.txt"
_DRAFT = "rebuilding"

log = logging.getLogger(__name__)


def ask_for_rebuild(data: Path) -> None:
    """With an empty file, for which even a full card has room."""
    if not (private(data) / WANTED).exists():
        durable.write_file(private(data) / WANTED, b"")


def rebuild(data: Path) -> list[str]:
    """Returns what could not be recovered. With no room it raises, and has changed no record."""
    draft = private(data) / _DRAFT
    rmtree(draft, ignore_errors=True)
    try:
        with closing(Salvage(data)) as salvage, closing(Records(draft, create=True)) as records:
            salvage.fill(records)
        keep_losses(data, losses := list(dict.fromkeys([*untold_losses(data), *salvage.losses])))
        ask_for_rebuild(data)
        _replace_database(data, draft / DATABASE)
    finally:
        rmtree(draft, ignore_errors=True)
    _heal_logs(data)
    for path in set_aside(data):
        durable.write_file(path.with_name(SALVAGED), b"")
    (private(data) / EXPORTED).unlink(missing_ok=True)  # its revision numbers may be used again
    (private(data) / WANTED).unlink()
    durable.sync_folder(private(data))
    return losses


def rebuild_on_request(data: Path) -> list[str]:
    """`colpo records rebuild`."""
    if not ((private(data) / DATABASE).is_file() or (private(data) / "exams").is_dir()):
        raise BadInput(f"{data}: holds no colpo records")
    if hasattr(os, "geteuid") and os.geteuid() != data.stat().st_uid:
        raise BadInput(f"{data}: belongs to another user. Run this with `sudo -u colpo`.")
    try:
        return rebuild(data)
    except (OSError, sqlite3.OperationalError) as error:
        if is_full(error):
            raise BadInput(f"{data}: no room for a new database. {FULL_CARD}") from error
        raise


def keep_losses(data: Path, losses: list[str]) -> None:
    """Until the device has shown them."""
    if losses:
        durable.write_file(private(data) / LOSSES, "".join(f"{line}\n" for line in losses).encode())


def untold_losses(data: Path) -> list[str]:
    """Of rebuilds since the device last showed them."""
    with suppress(OSError):
        return (private(data) / LOSSES).read_text(errors="replace").splitlines()
    return []


def doubted(data: Path) -> set[str]:
    """The records that any rebuild has found lost, or perhaps lacking their last changes."""
    paths = (folder / LOSSES for folder in (private(data), private(data) / DAMAGED))
    told = "".join(path.read_text(errors="replace") for path in paths if path.exists())
    return set(re.findall(r"[0-9a-f]{32}", told))


def file_losses(data: Path) -> None:
    """Once told, they are kept with the damaged databases."""
    durable.append_to_file(private(data) / DAMAGED / LOSSES, (private(data) / LOSSES).read_bytes())
    (private(data) / LOSSES).unlink()


def _replace_database(data: Path, new: Path) -> None:
    kept = private(data) / DAMAGED / os.urandom(4).hex()
    # The journal goes first: left beside the new database, it would be played into it.
    for path in sorted(private(data).glob(f"{DATABASE}*"), reverse=True):
        durable.make_folder(kept)
        path.rename(kept / path.name)
        durable.sync_folder(kept)
        durable.sync_folder(private(data))
    new.rename(private(data) / DATABASE)
    durable.sync_folder(private(data))


def _heal_logs(data: Path) -> None:
    with closing(Records(data)) as records:
        for identity in sorted(records.identities()):
            found = logs.read_log(data, identity)
            try:
                logs.heal(data, found, records.revisions(identity))
            except OSError as error:  # the database holds it all, and `verify` will name this log
                log.warning("the log of record %s was not healed: %s", identity, error.strerror)

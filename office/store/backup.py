"""A copy of the store, as encrypted as the store itself. It holds no passphrase, so only the
recovery sheet opens it."""

import random
import secrets
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.files.durable import make_folder, replacing, sync_folder, write_file
from colpo.device.files.hashed_folder import FolderWriter
from colpo.device.language import _
from colpo.device.usb.export import Progress
from colpo.device.usb.keys import SecretKey
from colpo.office.store import lock, pictures
from colpo.office.store.store import DATABASE, PICTURES, DatabaseError, Store, connect, keep, kept

LAST_BACKUP = "last backup"
_PREFIX, _SERIES = "colpo-office-backup-", "backup series"
_SNAPSHOT, _RESTORING, _ASIDE = "snapshot.sqlite", "restoring", "set-aside-"
_SAMPLE = 50  # of the files that a backup already holds, how many are read again


@dataclass(frozen=True)
class Copied:
    folder: Path
    made: date
    damaged: int  # pictures that no longer open, and were left out
    set_aside: Path | None = None


def back_up(store: Store, place: Path, today: date, progress: Progress) -> Copied:
    """Only new files are written. Until the database is replaced, the last backup stands."""
    if place.resolve().is_relative_to(store.folder.resolve()):
        raise BadInput(_("A backup must lie apart from the programme. Choose another place."))
    folder, ours = place / f"{_PREFIX}{_series(store)}", _held(store)
    writer, theirs, damaged = FolderWriter(folder, place, keep_hashes=True), _there(folder), 0
    old = sorted(theirs & ours.keys())
    sample = random.sample(old, min(_SAMPLE, len(old)))
    sound = all(_read(store, folder, ours[name]) for name in sample)
    for done, name in enumerate(wanted := sorted(ours.keys() - theirs if sound else ours)):
        if not (name in theirs and _read(store, folder, ours[name])):
            if sealed := _read(store, store.folder, ours[name]):
                writer.add(name, sealed)
            else:
                damaged += 1
        progress(done, len(wanted))
    _copy_database(store, folder, today)
    for name in theirs - ours.keys():  # a consent was withdrawn
        (folder / name).unlink(missing_ok=True)
    with store.writing() as database:
        keep(database, LAST_BACKUP, today)
        database.execute("DELETE FROM unbacked")
    return Copied(folder, today, damaged)


def find_backup(place: Path, key: SecretKey) -> tuple[Path, date]:
    """The latest there that this key opens."""
    near = [place, *place.glob(f"{_PREFIX}*")]
    if not (folders := [f for f in near if f.name.startswith(_PREFIX) and (f / DATABASE).exists()]):
        raise BadInput(_("{place} holds no backup of an office.").format(place=place))
    found = []
    for folder in folders:
        with suppress(DatabaseError), closing(connect(folder / DATABASE, key, "fixed")) as database:
            found.append((kept(database, LAST_BACKUP, date, date.min), folder))
    if not found:
        raise BadInput(_("The backup is damaged, or this is another programme's key."))
    made, folder = max(found, key=lambda pair: (pair[0], (pair[1] / DATABASE).stat().st_mtime))
    return folder, made


def restore(place: Path, key: SecretKey, passphrase: str, to: Path, progress: Progress) -> Copied:
    """Whatever `to` held is set aside, and only once the copy is known to be whole."""
    (backup, made), draft, damaged = find_backup(place, key), to / _RESTORING, 0
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _copy(backup / DATABASE, draft / DATABASE)
        _check(draft / DATABASE, key)
        with closing(connect(draft / DATABASE, key)) as database:
            keep(database, _SERIES, "")  # or it might overwrite a later backup than itself
            database.execute("PRAGMA journal_mode = WAL")
        files, only_here = _held(store := Store(draft, key)), False
        for done, (name, file) in enumerate(files.items()):
            if sealed := (backed_up := _read(store, backup, file)) or _read(store, to, file):
                write_file(draft / name, sealed)
                only_here |= not backed_up
            else:
                damaged += 1
            progress(done, len(files))
        with store.writing() as database:
            database.execute("DELETE FROM unbacked")
            if only_here:
                database.execute("INSERT INTO unbacked VALUES (1)")
        lock.lock(draft, key, passphrase)
        aside = _set_aside(to)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == DATABASE):
            path.rename(to / path.name)
        sync_folder(to)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Copied(backup, made, damaged, aside)


def _series(store: Store) -> str:
    """Each store has a backup folder of its own, so that an empty one overwrites no other's."""
    with store.writing() as database:
        keep(database, _SERIES, series := kept(database, _SERIES, str, "") or secrets.token_hex(4))
    return series


def _copy_database(store: Store, folder: Path, today: date) -> None:
    """By way of the laptop's disk: SQLite is slow on a stick, and its errors there say little."""
    (snapshot := store.folder / _SNAPSHOT).unlink(missing_ok=True)
    try:
        with store.reading() as database, closing(connect(snapshot, store.key, "new")) as copy:
            database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            keep(copy, LAST_BACKUP, today)
        _copy(snapshot, draft := folder / _SNAPSHOT)
        _check(draft, store.key)
        draft.replace(folder / DATABASE)
        sync_folder(folder)
    finally:
        snapshot.unlink(missing_ok=True)


def _copy(source: Path, to: Path) -> None:
    with source.open("rb") as original, replacing(to) as copy:
        shutil.copyfileobj(original, copy)


def _check(path: Path, key: SecretKey) -> None:
    """Each page has a code of its own, which shows any change."""
    with suppress(DatabaseError), closing(connect(path, key, "fixed")) as database:
        faults = database.execute("PRAGMA cipher_integrity_check").fetchone()
        if not faults and database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return
    raise BadInput(_("{file} is damaged. Nothing was replaced.").format(file=path))


def _held(store: Store) -> dict[str, pictures.File]:
    """By path within the folder."""
    with store.reading() as database:
        files = database.execute("SELECT exam, sha256 FROM files")
        return {pictures.path_of(Path(), file).as_posix(): file for file in files}


def _there(backup: Path) -> set[str]:
    return {path.relative_to(backup).as_posix() for path in backup.glob(f"{PICTURES}/*/[!.]*")}


def _read(store: Store, folder: Path, file: pictures.File) -> bytes | None:
    """Still encrypted. None unless it is there, and just as it was recorded."""
    with suppress(FileNotFoundError):
        sealed = pictures.path_of(folder, file).read_bytes()
        return sealed if pictures.opened(store, file, sealed) else None
    return None


def _set_aside(folder: Path) -> Path | None:
    """The database goes first: without it, the rest is no store."""
    old = [*sorted(folder.glob(f"{DATABASE}*")), *folder.glob(lock.LOCK), *folder.glob(PICTURES)]
    if not old:
        return None
    make_folder(aside := folder / f"{_ASIDE}{secrets.token_hex(4)}")
    for path in old:
        path.rename(aside / path.name)
    return aside

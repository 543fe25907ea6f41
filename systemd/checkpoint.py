"""The installer's way back from a migration: `checkpoint.py save|restore|discard DATA`.

Run it as the service's user, with the service stopped. It uses neither version of colpo.
The copy lies beside the database, so it is encrypted if that is. Locked records need no copy, as no
version can change them.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

DATABASE, FOLDER, STATE = "records.sqlite", "before-upgrade", "state.json"
VAULT, WHOLE = "vault", "whole"  # as in colpo.device.records.folders


def save(data: Path) -> None:
    discard(data)
    if not (place := _private(data)):
        return
    (folder := place / FOLDER).mkdir()
    state = _state(place)  # reading also undoes a save that a cut left half done
    if (place / DATABASE).exists():
        shutil.copy2(place / DATABASE, folder)
    (folder / DATABASE).touch()  # colpo takes an empty database for a missing one
    (folder / STATE).write_text(state)


def restore(data: Path) -> None:
    """Refuses if an exam has changed, since the copy would lack the change."""
    if not (place := _private(data)):
        if (data / FOLDER).exists():
            sys.exit("install: the records were encrypted during the upgrade.")
        return
    if not (copy := place / FOLDER / DATABASE).exists():
        sys.exit("install: someone signed in during the upgrade, so the database is not put back.")
    if _state(place) != copy.with_name(STATE).read_text():
        sys.exit("install: an exam was saved during the upgrade, so the database is not put back.")
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as old, old:
        old.execute("ATTACH ? AS new", (str(place / DATABASE),))
        columns = ", ".join(row[1] for row in old.execute("PRAGMA main.table_info(health)"))
        old.execute(f"INSERT OR IGNORE INTO main.health SELECT {columns} FROM new.health")
    with suppress(FileNotFoundError):
        _erase(place / f"{DATABASE}-journal")
    with suppress(FileNotFoundError):  # so that `discard` overwrites it
        os.link(place / DATABASE, copy.with_name("migrated"))
    os.sync()
    copy.replace(place / DATABASE)
    os.sync()


def discard(data: Path) -> None:
    for folder in {place / FOLDER for place in (data, _private(data)) if place}:
        if folder.exists():
            for path in folder.iterdir():
                _erase(path)
            folder.rmdir()


def _private(data: Path) -> Path | None:
    """None while the vault is locked, or half filled."""
    if not (vault := data / VAULT).exists():
        return data
    return vault if (vault / WHOLE).exists() else None


def _erase(path: Path) -> None:
    """Its blocks would stay readable. After a cut, one with two names is the database itself."""
    if path.stat().st_nlink == 1:
        subprocess.run(["shred", "--iterations=0", "--zero", path], check=True)
    path.unlink()


def _state(data: Path) -> str:
    """Every save adds to the database, or to a log, or to both."""
    logs = {log.parent.name: log.stat().st_size for log in data.glob("exams/*/*/revisions.log")}
    last = None
    if (data / DATABASE).exists():
        with closing(sqlite3.connect(data / DATABASE)) as database:
            if database.execute("PRAGMA table_info(revisions)").fetchall():
                (last,) = database.execute("SELECT max(number) FROM revisions").fetchone()
    return json.dumps([last, logs], sort_keys=True)


if __name__ == "__main__":
    try:
        {"save": save, "restore": restore, "discard": discard}[sys.argv[1]](Path(sys.argv[2]))
    except (OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
        sys.exit(f"install: {DATABASE}: {error}")

"""The installer's way back from a migration: `checkpoint.py save|restore DATA`.

Run it as the service's user, with the service stopped. It uses neither version of colpo.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

DATABASE, FOLDER, STATE = "records.sqlite", "before-upgrade", "state.json"


def save(data: Path) -> None:
    shutil.rmtree(folder := data / FOLDER, ignore_errors=True)
    folder.mkdir()
    state = _state(data)  # reading also undoes a save that a cut left half done
    if (data / DATABASE).exists():
        shutil.copy2(data / DATABASE, folder)
    (folder / DATABASE).touch()  # colpo takes an empty database for a missing one
    (folder / STATE).write_text(state)


def restore(data: Path) -> None:
    """Refuses if an exam has changed, since the copy would lack the change."""
    copy = data / FOLDER / DATABASE
    if _state(data) != copy.with_name(STATE).read_text():
        sys.exit("install: an exam was saved during the upgrade, so the database is not put back.")
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as old, old:
        old.execute("ATTACH ? AS new", (str(data / DATABASE),))
        columns = ", ".join(row[1] for row in old.execute("PRAGMA main.table_info(health)"))
        old.execute(f"INSERT OR IGNORE INTO main.health SELECT {columns} FROM new.health")
    (data / f"{DATABASE}-journal").unlink(missing_ok=True)
    os.sync()
    copy.replace(data / DATABASE)
    os.sync()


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
        {"save": save, "restore": restore}[sys.argv[1]](Path(sys.argv[2]))
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"install: {DATABASE}: {error}")

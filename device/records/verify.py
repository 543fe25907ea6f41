"""`colpo records verify`: is everything that was saved still there, and unchanged?"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.records.photos import photo_bytes
from colpo.device.records.store import DATABASE, Records, decode


def verify(data: Path) -> list[str]:
    """The problems found. A file that a cut left half written was never saved, and is not one."""
    problems: list[str] = []
    try:
        with closing(Records(data)) as records:
            problems.extend(_database_problems(records.database))
            problems.extend(_picture_problems(records))
    except sqlite3.DatabaseError as error:
        problems.append(f"{data / DATABASE}: {error}")
    return problems


def _database_problems(database: sqlite3.Connection) -> Iterator[str]:
    for (finding,) in database.execute("PRAGMA integrity_check").fetchall():
        if finding != "ok":
            yield f"{DATABASE}: {finding}"
    for number, *stored in database.execute("SELECT number, record, checksum FROM revisions"):
        try:
            decode(*stored)
        except sqlite3.DatabaseError as error:
            yield f"{DATABASE}: revision {number}: {error}"
    for (exam,) in database.execute(
        "SELECT exam FROM revisions GROUP BY exam "
        "HAVING max(number) IS NOT (SELECT revision FROM exams WHERE id = exam)"
    ):
        yield f"{DATABASE}: exam {exam} does not point to its latest revision"


def _picture_problems(records: Records) -> Iterator[str]:
    for *_, exam in records.all_exams():
        for photo in (photo for shot in exam.shots for photo in shot.photos):
            try:
                photo_bytes(records.folder, exam.id, photo)
            except BadInput as error:
                yield str(error)

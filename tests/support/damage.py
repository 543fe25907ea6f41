"""Harming a data folder, and saying what it holds."""

import sqlite3
from contextlib import closing

from msgspec.structs import replace

from colpo.device.records.photos import exam_folder
from colpo.device.records.store import DATABASE, MIRROR, Records
from support.programme import made_up

PAGE = 4096


def by_eye(patient):
    """An exam with no pictures, so that none is missing."""
    return replace(made_up(patient, "2027-01-04"), shots=())


def held(records):
    """Every exam's number and history, and the health log."""
    exams = [(n, exam, records.revisions(exam.id)) for n, _, exam in records.all_exams()]
    return exams, records.health()


def stored(data):
    with closing(Records(data)) as records:
        return held(records)


def log_of(data, patient):
    (path,) = (p for p in data.rglob(MIRROR) if b'"patient":"%s"' % patient in p.read_bytes())
    assert path.parent == exam_folder(data, path.parent.name)
    return path


def rewrite(path, change):
    before = path.read_bytes()
    after = change(before)
    assert after != before
    path.write_bytes(after)


def rows(data):
    """Each revision's record as it is stored, by its number."""
    with closing(sqlite3.connect(data / DATABASE)) as database:
        return dict(database.execute("SELECT number, record FROM revisions"))


def spoil_row(data, number):
    row = rows(data)[number]
    rewrite(data / DATABASE, lambda content: content.replace(row, row[:-9] + bytes(9)))


def wipe_header(data):
    rewrite(data / DATABASE, lambda content: bytes(PAGE) + content[PAGE:])


def without_last_line(content):
    return content[: content.rindex(b"\n")]


LOG_HARMS = {
    "gone": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "noise": lambda path: rewrite(path, lambda content: bytes(range(256)) * 9),
    "halved": lambda path: rewrite(path, lambda content: content[: len(content) // 2]),
    "last line gone": lambda path: rewrite(path, without_last_line),
    "one byte": lambda path: rewrite(path, lambda c: c.replace(b'"age":', b'"agE":', 1)),
    "line break": lambda path: rewrite(path, lambda c: c.replace(b"}\n", b"}*", 1)),
}

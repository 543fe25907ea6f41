"""The database, and its migrations. A released migration never changes; add another."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from colpo.device.clinic.record import EARLIEST
from colpo.device.clinic.woman import folded
from colpo.device.errors import BadInput
from colpo.device.records.decoding import decode_exam

PLAN_TABLES = """
    -- One row for each woman, which can always be made again from her records.
    CREATE TABLE {schema}.plans (
        simulated INTEGER NOT NULL,
        site TEXT NOT NULL,
        patient TEXT NOT NULL,
        listed_from TEXT,
        urgency INTEGER,
        due TEXT,
        numbers TEXT NOT NULL,
        name TEXT NOT NULL,
        phone TEXT NOT NULL,
        listed BLOB NOT NULL,
        checksum INTEGER NOT NULL,
        UNIQUE (simulated, site, patient)
    );
    CREATE INDEX {schema}.plans_by_day ON plans (simulated, listed_from, urgency);
    CREATE TABLE {schema}.planned (simulated INTEGER PRIMARY KEY, basis BLOB NOT NULL);
"""

MIGRATIONS = (
    """
    -- Rows are ordered by their numbers, never by a clock.
    CREATE TABLE exams (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        patient TEXT NOT NULL COLLATE NOCASE,
        simulated INTEGER NOT NULL,
        closed INTEGER NOT NULL,
        referral_open INTEGER NOT NULL,
        revision INTEGER NOT NULL REFERENCES revisions
    );
    CREATE INDEX exams_by_patient ON exams (patient, simulated);
    CREATE INDEX exams_by_revision ON exams (revision);
    CREATE INDEX exams_under_way ON exams (simulated) WHERE NOT closed;
    CREATE INDEX open_referrals ON exams (simulated) WHERE referral_open;

    -- Each revision holds the whole exam as it then stood.
    CREATE TABLE revisions (
        number INTEGER PRIMARY KEY,
        exam TEXT NOT NULL,
        at TEXT NOT NULL,
        operator TEXT NOT NULL,
        change TEXT NOT NULL,
        record BLOB NOT NULL,
        checksum INTEGER NOT NULL
    );
    CREATE INDEX revisions_by_exam ON revisions (exam);
    CREATE TRIGGER revisions_stay BEFORE UPDATE ON revisions
        BEGIN SELECT RAISE(ABORT, 'corrections append'); END;
    CREATE TRIGGER revisions_remain BEFORE DELETE ON revisions
        BEGIN SELECT RAISE(ABORT, 'corrections append'); END;

    -- Holds nothing of any patient.
    CREATE TABLE health (
        number INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        simulated INTEGER NOT NULL,
        kind TEXT NOT NULL,
        detail TEXT NOT NULL
    );
    """,
    """
    -- From here on a revision's record may be packed (packing.py). Earlier rows stay as they are.

    -- The plans say who needs care.
    DROP INDEX open_referrals;
    ALTER TABLE exams DROP COLUMN referral_open;

    -- An exam that was stopped for a wrong number is in nobody's history.
    ALTER TABLE exams ADD COLUMN misnumbered INTEGER NOT NULL DEFAULT 0;
    UPDATE exams SET misnumbered = (
        SELECT instr(record, '"abandoned":"wrong number"') > 0
        FROM revisions WHERE revisions.number = revision
    ) WHERE revision IN (SELECT number FROM revisions);
    CREATE INDEX misnumbered_exams ON exams (simulated) WHERE misnumbered;

    -- Every exam and entry, in the order of their first saves. Patients' numbers are folded.
    -- An entry's revisions lie among the exams'.
    CREATE TABLE filing (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        is_exam INTEGER NOT NULL,
        simulated INTEGER NOT NULL,
        revision INTEGER NOT NULL REFERENCES revisions,
        closed INTEGER NOT NULL,
        day TEXT NOT NULL,
        site TEXT NOT NULL,
        patient TEXT NOT NULL,
        merged_into TEXT
    );
    INSERT INTO filing SELECT
        exams.number, id, 1, simulated, revision, closed,
        exam_day(record, checksum), exam_site(record, checksum),
        folded(CAST(patient || iif(misnumbered, ' ?' || substr(id, 1, 6), '') AS BLOB)), NULL
    FROM exams LEFT JOIN revisions ON revisions.number = revision;
    CREATE INDEX filing_by_patient ON filing (patient);
    CREATE INDEX filing_by_merge ON filing (merged_into) WHERE merged_into IS NOT NULL;
    CREATE INDEX filing_by_day ON filing (day);
    CREATE INDEX filing_by_revision ON filing (simulated, revision) WHERE closed;
    """
    + PLAN_TABLES.format(schema="main"),
)


def connect(path: Path, migrations: Sequence[str] = MIGRATIONS) -> sqlite3.Connection:
    """Open the database, and bring it up to date, one whole migration at a time."""
    database = sqlite3.connect(path, timeout=10)
    try:
        # Unlike a write-ahead log, a rollback journal can still be read on a full disk.
        database.execute("PRAGMA journal_mode = TRUNCATE")
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("PRAGMA temp_store = MEMORY")  # a temporary file lies outside the vault
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise BadInput(f"{path}: written by a newer colpo; upgrade to open it")
        database.create_function("folded", 1, lambda text: folded(text.decode(errors="replace")))
        database.create_function("exam_day", 2, lambda *stored: _day_and_site(*stored)[0])
        database.create_function("exam_site", 2, lambda *stored: _day_and_site(*stored)[1])
        for number, script in enumerate(migrations[version:], version + 1):
            database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        database.close()
        raise
    return database


def _day_and_site(record: bytes, checksum: int) -> tuple[str, str]:
    """A damaged exam is filed by its number alone, so that its woman is not lost from sight."""
    try:
        exam = decode_exam(record, checksum)
    except (sqlite3.DatabaseError, ValueError):
        return str(EARLIEST), ""
    return str(exam.started.date()), exam.site

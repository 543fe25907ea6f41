"""The database, and its migrations. A released migration never changes; add another."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from colpo.device.errors import BadInput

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
    -- Suspected cancer is an open referral whatever the decision was, and an exam that was
    -- stopped for a wrong number is in nobody's history.
    ALTER TABLE exams ADD COLUMN misnumbered INTEGER NOT NULL DEFAULT 0;
    UPDATE exams SET (referral_open, misnumbered) = (
        SELECT
            referral_open OR closed AND instr(record, '"impression":"suspected cancer"')
                AND NOT instr(record, '"referral":'),
            instr(record, '"abandoned":"wrong number"') > 0
        FROM revisions WHERE revisions.number = revision
    ) WHERE revision IN (SELECT number FROM revisions);
    CREATE INDEX misnumbered_exams ON exams (simulated) WHERE misnumbered;
    """,
)


def connect(path: Path, migrations: Sequence[str] = MIGRATIONS) -> sqlite3.Connection:
    """Open the database, and bring it up to date, one whole migration at a time."""
    database = sqlite3.connect(path, timeout=10)
    try:
        # Unlike a write-ahead log, a rollback journal can still be read on a full disk.
        database.execute("PRAGMA journal_mode = TRUNCATE")
        database.execute("PRAGMA synchronous = EXTRA")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise BadInput(f"{path}: written by a newer colpo; upgrade to open it")
        for number, script in enumerate(migrations[version:], version + 1):
            database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        database.close()
        raise
    return database

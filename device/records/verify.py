"""`colpo records verify`: is everything that was saved still there, twice, and unchanged?"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.records import logs
from colpo.device.records.decoding import decode
from colpo.device.records.folders import private
from colpo.device.records.photos import exam_folder
from colpo.device.records.plans import Plans
from colpo.device.records.recovery import Stopgap, read_records
from colpo.device.records.stand_ins import check_file, files_of
from colpo.device.records.store import DATABASE, Records

_REMEDY = "`colpo records rebuild` mends each copy from the other."


def verify(data: Path) -> list[str]:
    """The problems found. What a cut left half written was never saved, and is not one."""
    problems: list[str] = []
    try:
        with closing(read_records(data)) as records:
            if isinstance(records, Stopgap):
                problems.append(f"{private(data) / DATABASE}: cannot be used as it is. {_REMEDY}")
            problems.extend(_database_problems(records))
            problems.extend(_log_problems(records))
            problems.extend(_picture_problems(records))
            problems.extend(_plan_problems(records))
    except (sqlite3.DatabaseError, ValueError) as error:
        problems.append(f"{private(data) / DATABASE}: {error}")
    return problems


def _database_problems(records: Records) -> Iterator[str]:
    database = records.database
    for (finding,) in database.execute("PRAGMA integrity_check").fetchall():
        if finding != "ok":
            yield f"{DATABASE}: {finding}"
    query = "SELECT number, exam, record, checksum FROM revisions"
    for number, identity, stored, checksum in database.execute(query):
        try:
            decode(stored, checksum, records.bases(identity))
        except sqlite3.DatabaseError as error:
            yield f"{DATABASE}: revision {number}: {error}"
    for (exam,) in database.execute(
        "SELECT exam FROM revisions GROUP BY exam "
        "HAVING max(number) IS NOT (SELECT revision FROM filing WHERE id = exam AND "
        "(NOT is_exam OR revision = (SELECT revision FROM exams WHERE id = exam)))"
    ):
        yield f"{DATABASE}: record {exam} does not point to its latest revision"


def _log_problems(records: Records) -> Iterator[str]:
    """A save reaches the database first, so files are read first: the device may be running."""
    data, database = records.folder, records.database
    with_files = logs.exams_with_files(data)
    (last,) = database.execute("SELECT coalesce(max(number), 0) FROM revisions").fetchone()
    known = records.identities()
    for exam in sorted(with_files | known):
        log, path = logs.read_log(data, exam), logs.log_path(data, exam)
        if exam not in known and not log.revisions:
            yield f"{exam_folder(data, exam)}: holds files of an exam whose record is lost"
            continue
        try:
            stored = {revision.number: revision for revision in records.revisions(exam)}
        except (sqlite3.DatabaseError, ValueError) as error:
            yield f"{DATABASE}: record {exam}: {error}. {_REMEDY}"
            stored = {revision.number: revision for revision in log.revisions}
        # The last of all is the one that a cut can keep from its log.
        lacking = {number for number in stored if number < last} - {r.number for r in log.revisions}
        faults = {
            "damaged": log.damaged,
            f"lacks {len(lacking)} of its {len(stored)} revisions": lacking,
            f"holds revisions that {DATABASE} lacks, or has otherwise": any(
                stored.get(revision.number) != revision for revision in log.revisions
            ),
        }
        if found := [words for words, present in faults.items() if present]:
            yield f"{path}: {'; '.join(found)}. {_REMEDY}"


def _plan_problems(records: Records) -> Iterator[str]:
    for simulated in (False, True):
        if wrong := Plans(records.filing(simulated=simulated)).count_wrong():
            yield f"{DATABASE}: {wrong} stored plans do not follow from the records. {_REMEDY}"


def _picture_problems(records: Records) -> Iterator[str]:
    for *_, exam in records.all_exams():
        for file in files_of(exam):
            try:
                check_file(records.folder, exam.id, file)
            except BadInput as error:
                yield str(error)

"""Released records get their plans, wherever the power is cut."""

import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from colpo.device.clinic.intervals import Intervals
from colpo.device.records.recovery import open_records
from colpo.device.records.store import DATABASE, Records
from colpo.device.records.verify import verify
from support.damage import PAGE, held, rewrite
from support.histories import plans_afresh, plans_on_the_card, plans_stored

SETTINGS = Intervals(referral_days=7), "Lake", False

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def start(data):
    with closing(open_records(data, simulated=False)) as records:
        records.govern(*SETTINGS)
        return held(records), plans_stored(records)


def kill_at_a_statement(point, size):
    """With so small a cache that SQLite writes to the file before it commits."""
    connect, statements = sqlite3.connect, count()

    def dying(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA cache_size = 1")
        database.set_trace_callback(
            lambda _: next(statements) == 2 * point and os.kill(os.getpid(), signal.SIGKILL)
        )
        return database

    sqlite3.connect = dying


def kill_at_a_write(point, size):
    """The kernel ends the process as it first writes past this place in the journal or the file."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit = point * PAGE // 2 if point < 12 else size + (point - 12) * PAGE
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


@pytest.mark.parametrize("doom", [kill_at_a_statement, kill_at_a_write])
def test_a_kill_at_any_point_loses_nothing(data, tmp_path, doom):
    size = (data / DATABASE).stat().st_size
    whole = (exams, _), plans = start(shutil.copytree(data, tmp_path / "uncut"))
    assert plans == plans_afresh([exam for _, exam, _ in exams if not exam.simulated], *SETTINGS)
    assert len(plans) > 10
    for point in count():
        copy = shutil.copytree(data, tmp_path / "copy")
        if not (child := os.fork()):
            try:
                doom(point, size)
                open_records(copy, simulated=False).govern(*SETTINGS)
                os._exit(0)
            finally:
                os._exit(1)
        if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]):
            break
        assert start(copy) == whole, point
        assert plans_on_the_card(copy), point
        assert not (copy / "damaged").exists(), point
        assert point % 8 or verify(copy) == []
        shutil.rmtree(copy)
    assert (status, point > 20) == (0, True)


def test_a_damaged_exam_is_listed_after_the_upgrade(data):
    rewrite(data / DATABASE, lambda c: c.replace(b'"patient":"002"', b'"patient":"020"'))
    with closing(Records(data)) as records:
        assert [woman.unreadable for woman in records.search("002", 9)] == [True]
        assert "002" in {patient for patient, _ in plans_stored(records)}

import random
import sqlite3
from contextlib import closing

import pytest

from colpo.device.records.carving import Carving


@pytest.mark.parametrize("page_bytes", [512, 4096])
def test_carving_reads_what_sqlite_reads(tmp_path, page_bytes):
    rng = random.Random(0)
    rows = [
        (rng.randrange(-(2**bits), 2**bits), 0.5, None, "é" * bits, rng.randbytes(bits * 211))
        for bits in range(63)
    ]
    with closing(sqlite3.connect(tmp_path / "rows")) as database, database:
        database.executescript(f"PRAGMA page_size = {page_bytes}; CREATE TABLE t (a, b, c, d, e)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)
    with closing(Carving(tmp_path / "rows")) as carving:
        assert {number: tuple(row) for _, number, row in carving.rows()} == dict(enumerate(rows, 1))

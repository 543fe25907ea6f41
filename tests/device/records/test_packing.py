"""An exam's revisions take little room, and damage to one costs no other."""

import json
import shutil
import zlib
from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from colpo.device.clinic.intervals import Intervals
from colpo.device.errors import BadInput
from colpo.device.records.logs import read_log
from colpo.device.records.rebuilding import rebuild
from colpo.device.records.recovery import open_records
from colpo.device.records.store import DATABASE, MIRROR, Records
from colpo.device.records.verify import verify
from support.damage import rewrite, rows, spoil_row, wipe_header
from support.programme import colpo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    colpo("demo", "--headless", "--data", data := tmp_path_factory.mktemp("demo") / "data")
    return data


@pytest.fixture
def data(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "data")


def history(data):
    with closing(Records(data)) as records:
        (identity,) = records.identities()
        return records.revisions(identity)


def save(data, revisions, copies=1):
    with closing(Records(data, simulated=True, create=True)) as records:
        records.database.execute("PRAGMA synchronous = OFF")
        records.govern(Intervals(), "Simulator", False)
        for copy in range(copies):
            for one in revisions:
                hers = {"id": f"{copy:032x}", "patient": f"P-{copy}"} if copy else {}
                records.save(exam := replace(one.exam, **hers), one.at, one.operator, one.change)
                assert records.exam(exam.id) == exam


def spoil_line(data, number):
    start = b' {"number":%d,"at"' % number
    rewrite(next(data.rglob(MIRROR)), lambda content: content.replace(start, start.upper()))


def last_base(data):
    """The row that most others lean on."""
    *_, base, _closed = (number for number, row in rows(data).items() if row.startswith(b"z"))
    assert rows(data)[base + 5].startswith(b"d")
    return base


def test_a_default_exam_takes_under_30_kb(demo, tmp_path):
    steps = history(demo)
    assert steps[-1].exam.film
    assert len(steps[-1].exam.study.raw_scores) >= 8
    plain = sum(len(msgspec.json.encode(one.exam)) for one in steps)
    save(tmp_path, [])
    empty = (tmp_path / DATABASE).stat().st_size
    save(tmp_path, steps, copies=12)
    each = ((tmp_path / DATABASE).stat().st_size - empty) / 12
    log = next(demo.rglob(MIRROR)).stat().st_size
    print(f"An exam: {plain} bytes of JSON, {each:.0f} in the database, {log} in its log")
    assert each < 30_000
    assert log < plain / 2


def test_both_copies_can_be_read_with_zlib_alone(demo):
    base, plain = b"", []
    for row in rows(demo).values():
        text = row if row[:1] == b"{" else zlib.decompressobj(zdict=base).decompress(row[1:])
        base = base if row[:1] == b"d" else text
        plain.append(text)
    steps = history(demo)
    assert [*map(json.loads, plain)] == [json.loads(msgspec.json.encode(one.exam)) for one in steps]
    assert read_log(demo, steps[0].exam.id).revisions == steps
    last_line = next(demo.rglob(MIRROR)).read_bytes().splitlines()[-1]
    assert json.loads(last_line.partition(b" ")[2])["exam"] == json.loads(plain[-1])


@pytest.mark.parametrize("line", [None, 3, 0], ids=["alone", "another line", "its own line"])
def test_a_damaged_base_costs_at_most_itself(data, line):
    before, base = history(data), last_base(data)
    spoil_row(data, base)
    if line is not None:
        spoil_line(data, base + line)
    assert any(f"revision {base}:" in problem for problem in verify(data))
    with closing(Records(data)) as records:
        assert records.exam(before[0].exam.id) == before[-1].exam
    losses = rebuild(data)
    assert history(data) == [one for one in before if line != 0 or one.number != base]
    assert (len(losses), verify(data)) == (line == 0, [])


def test_carving_alone_gives_every_revision(data):
    before = history(data)
    next(data.rglob(MIRROR)).unlink()
    wipe_header(data)
    assert rebuild(data) == []
    assert history(data) == read_log(data, before[0].exam.id).revisions == before


def test_an_exam_under_way_outlives_its_base(demo, tmp_path):
    base, steps = last_base(demo), history(demo)[:-3]
    save(tmp_path, steps)
    spoil_row(tmp_path, base)
    with closing(open_records(tmp_path, simulated=True)) as records:
        assert records.under_way() == steps[-1].exam
    assert history(tmp_path) == steps


def test_a_last_step_that_neither_copy_gives_is_told(demo, tmp_path):
    save(tmp_path, steps := history(demo)[:-3])
    spoil_row(tmp_path, steps[-1].number)
    rewrite(next(tmp_path.rglob(MIRROR)), lambda content: content[: content.rindex(b"\n")])
    assert "may lack its last changes" in rebuild(tmp_path)[0]
    assert history(tmp_path) == steps[:-1]


def test_a_line_that_would_fill_the_memory_is_refused(data):
    first = history(data)[0]
    swollen = b"z" + zlib.compress(msgspec.json.encode(first.exam) + b" " * 11_000_000)
    line = msgspec.json.encode(msgspec.to_builtins(first) | {"exam": swollen})
    next(data.rglob(MIRROR)).write_bytes(b"\n%d %s" % (zlib.crc32(line), line))
    with pytest.raises(BadInput, match=MIRROR):
        read_log(data, first.exam.id)

"""Whatever either copy still holds survives a rebuild, and what neither holds is named."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from itertools import count

import pytest
from msgspec.structs import replace

from colpo.device.records.recovery import open_records
from colpo.device.records.store import DATABASE, MIRROR, Records
from colpo.device.records.verify import verify
from colpo.hw.parts import Part
from support.damage import LOG_HARMS, PAGE, by_eye, held, log_of, rewrite, stored, wipe_header
from support.programme import NOW, colpo


def started(data):
    with closing(open_records(data, simulated=False)) as records:
        return held(records)


@pytest.mark.parametrize("harm", LOG_HARMS)
def test_an_exam_that_only_the_damaged_database_holds_is_kept(data, harm):
    before = stored(data)
    LOG_HARMS[harm](log_of(data, b"004"))
    wipe_header(data)
    damaged = (data / DATABASE).read_bytes()
    assert started(data) == before
    assert verify(data) == []
    assert [path.read_bytes() for path in data.glob(f"damaged/*/{DATABASE}")] == [damaged]
    (data / DATABASE).unlink()  # the logs were healed, and the old database is not read again
    assert started(data)[0] == before[0]


def test_each_copy_fills_the_holes_of_the_other(data, tmp_path):
    before = stored(shutil.copytree(data, tmp_path / "copy"))
    rewrite(data / DATABASE, lambda c: c.replace(b'"patient":"002"', b'"patient":"020"'))
    rewrite(
        data / DATABASE, lambda c: c.replace(b'"referral":"attended"', b'"referral":"declined"')
    )
    rewrite(log_of(data, b"004"), lambda content: content[content.rindex(b"\n") :])
    colpo("records", "rebuild", "--data", data)
    assert stored(data) == before


def test_a_log_is_believed_over_the_columns_that_no_checksum_covers(data):
    before = stored(data)
    rewrite(data / DATABASE, lambda content: content.replace(b"CDbegan", b"XYbegan"))
    assert "has otherwise" in verify(data)[0]
    colpo("records", "rebuild", "--data", data)
    assert stored(data) == before


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:44] + b"\xff" * 4 + content[48:],
        lambda content: content[:60] + bytes(4) + content[64:],
        lambda content: content.replace(b"checksum INTEGER", b"checksun INTEGER"),
        lambda content: content.replace(b"2026-04-06T09", b"2026-94-06T09"),
    ],
    ids=["halved", "format", "version", "schema", "time"],
)
def test_the_device_starts_after_any_kind_of_damage(data, change):
    before = stored(data)
    rewrite(data / DATABASE, change)
    assert started(data)[0] == before[0]


def test_random_damage_to_the_database_loses_no_revision(data):
    before, rng = stored(data), random.Random(0)
    for _ in range(3):
        content = bytearray((data / DATABASE).read_bytes())
        for _ in range(60):
            start = rng.randrange(1, len(content) // PAGE) * PAGE
            content[start + rng.randrange(rng.choice([20, PAGE]))] = rng.randrange(256)
        (data / DATABASE).write_bytes(bytes(100) + content[100:])
        assert started(data)[0] == before[0]


def test_a_cut_at_any_point_of_a_rebuild_loses_nothing(tmp_path, monkeypatch):
    class Cut(BaseException):
        pass

    def cutting(call):
        def wrapper(*arguments, **options):
            if next(calls) >= cut:  # nor does any tidying up reach the card
                raise Cut
            return call(*arguments, **options)

        return wrapper

    with closing(Records(data := tmp_path / "data", create=True)) as records:
        for exam in [*map(by_eye, "123")] * 2:
            records.save(exam, NOW, "AB", f"change {len(records.health())}")
            records.note(NOW, "export", "0 exams")
    before = stored(data)
    LOG_HARMS["gone"](log_of(data, b"1"))
    LOG_HARMS["noise"](log_of(data, b"2"))
    rewrite(data / DATABASE, lambda content: content.replace(b'"patient":"3"', b'"patient":"4"'))
    wipe_header(data)
    for cut in count():
        calls, copy = count(), shutil.copytree(data, tmp_path / "copy")
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "unlink", "mkdir", "rmdir", "link"):
                patch.setattr(os, name, cutting(getattr(os, name)))
            try:
                open_records(copy, simulated=False).close()
                break
            except Cut:
                pass
        assert started(copy) == before, cut
        assert verify(copy) == [], cut
        shutil.rmtree(copy)
    assert cut > 10


def test_what_an_earlier_rebuild_dropped_comes_back_though_its_numbers_were_used_again(tmp_path):
    data, first, dropped, later = tmp_path / "data", *(by_eye(p) for p in "123")
    with closing(Records(data, create=True)) as records:
        records.save(first, NOW, "AB", "summary")
        shutil.copy(data / DATABASE, tmp_path)
        records.save(replace(first, operator="CD"), NOW, "AB", "rolled back")
        records.save(dropped, NOW, "AB", "summary")
    (data / "damaged/0a").mkdir(parents=True)
    (data / DATABASE).rename(data / "damaged/0a" / DATABASE)
    shutil.copy(tmp_path / DATABASE, data)
    LOG_HARMS["last line gone"](log_of(data, b"1"))
    LOG_HARMS["gone"](log_of(data, b"2"))
    with closing(Records(data)) as records:
        records.save(first := replace(first, operator="EF"), NOW + timedelta(1), "AB", "since")
        records.save(later, NOW + timedelta(1), "AB", "summary")
    for _ in range(2):
        colpo("records", "rebuild", "--data", data)
        exams = {exam: [r.change for r in history] for _, exam, history in stored(data)[0]}
        assert exams.keys() == {first, dropped, later}
        assert exams[first] == ["summary", "rolled back", "since"]
        assert verify(data) == []


def test_a_database_that_fell_behind_its_logs_is_rebuilt_at_the_start(data):
    *_, (_, last, _) = stored(data)[0]
    old = (data / DATABASE).read_bytes()
    with closing(Records(data)) as records:
        records.save(replace(last, operator="AB"), NOW, "AB", "later")
    before = stored(data)
    (data / DATABASE).write_bytes(old)
    assert f"{DATABASE} lacks" in verify(data)[0]
    assert started(data) == before


def test_what_neither_copy_holds_is_said_plainly(data, open_station, capsys):
    lost, behind = log_of(data, b"007"), log_of(data, b"004")
    rewrite(data / DATABASE, lambda c: c.replace(b'"patient":"007"', b'"patient":"070"'))
    lost.unlink()
    for path in (data / DATABASE, behind):
        rewrite(path, lambda c: c.replace(b'"referral":"attended"', b'"referral":"declined"'))
    colpo("records", "rebuild", "--data", data, status=1)
    said = capsys.readouterr().out.splitlines()
    assert any(f"{lost.parent.name} is lost" in line for line in said)
    assert any(f"{behind.parent.name} may lack its last changes" in line for line in said)
    assert len(said) == 3
    assert len(list(behind.parent.glob(f"{MIRROR}.damaged-*"))) == 1
    assert verify(data) == [f"{lost.parent}: holds files of an exam whose record is lost"]

    station = open_station(data)
    station.device.health.clear(Part.STORAGE)  # as each save does
    assert "not all could be recovered" in station.device.health.faults[Part.STORAGE]
    assert [entry.detail for entry in station.records.health() if entry.kind == "lost"] == said
    assert (data / "damaged/rebuild-losses.txt").read_text().splitlines() == said
    assert not open_station(data).view.condition.faults


def test_the_pictures_of_a_lost_exam_are_still_backed_up(data, key, tmp_path):
    rewrite(data / DATABASE, lambda c: c.replace(b'"patient":"007"', b'"patient":"070"'))
    (lost := log_of(data, b"007")).unlink()
    colpo("records", "rebuild", "--data", data, status=1)
    (stick := tmp_path / "stick").mkdir()
    for _again in range(2):
        colpo("qa", "backup", stick, "--data", data)
    colpo("qa", "restore", stick, "--key", key, "--data", new := tmp_path / "new")
    assert len(list((new / lost.parent.relative_to(data)).glob("*.jpg"))) == 5


def test_a_newer_versions_database_is_not_rebuilt(data, capsys):
    with closing(sqlite3.connect(data / DATABASE)) as database:
        database.execute("PRAGMA user_version = 99")
    colpo("records", "rebuild", "--data", data, status=2)
    assert "newer colpo" in capsys.readouterr().err
    assert not (data / "damaged").exists()


@pytest.mark.parametrize("harm", ["header", "rows"])
def test_a_backup_takes_both_copies_too(data, key, tmp_path, harm):
    before = stored(data)
    LOG_HARMS["gone"](log_of(data, b"004"))
    if harm == "header":
        wipe_header(data)
    else:
        rewrite(data / DATABASE, lambda c: c.replace(b'"patient":"002"', b'"patient":"020"', 1))
    (stick := tmp_path / "stick").mkdir()
    colpo("qa", "backup", stick, "--data", data)
    colpo("qa", "restore", stick, "--key", key, "--data", tmp_path / "new")
    assert stored(tmp_path / "new") == before
    assert not [*tmp_path.glob("new/damaged"), *tmp_path.glob("new/rebuild*")]

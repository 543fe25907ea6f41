"""Encryption at rest, on real ext4 images. campaigns/conversion.py cuts the power."""

import base64
import errno
import io
import json
import os
import random
import shutil
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest
from msgspec.structs import replace

from colpo.device.app.doctor.findings import Also, check
from colpo.device.app.doctor.secrecy import exercise_vault
from colpo.device.app.doctor.storage import exercise_card
from colpo.device.errors import BadInput
from colpo.device.records import wraps
from colpo.device.records.conversion import convert
from colpo.device.records.folders import Locked, State, private, state
from colpo.device.records.operators import Operators
from colpo.device.records.recovery import open_records
from colpo.device.records.recovery_code import Code
from colpo.device.records.verify import verify
from colpo.device.usb import escrow
from colpo.device.usb.device_key import device_key
from colpo.hw import fscrypt
from support.cards import RELEASED, TELLTALES, Card, contents, why_not
from support.programme import colpo, made_up

PIN, OTHER_PIN, CODE = "8305917246", "5072938164", Code.draw()
KEY = "--key", RELEASED / "keys/programme.key"
EXAMS = contents(RELEASED / "data/exams")
NOBODY = 65534


@pytest.fixture
def new_card(tmp_path, monkeypatch):
    if reason := why_not():
        pytest.skip(reason)
    monkeypatch.setattr(wraps, "MEMORY_KIB", 64)
    monkeypatch.setattr(Operators, "check_new_pin", lambda *_: None)  # slow, and tested apart
    with ExitStack() as cards:
        yield lambda name="card", *size, **options: cards.enter_context(
            closing(Card(tmp_path / name, *size, **options))
        )


@pytest.fixture
def card(new_card):
    return new_card().with_released_records()


@pytest.fixture
def locked(card):
    set_up(card.data)
    card.restart()
    return card


def set_up(data, *progress):
    Operators(data).set_up("AB", PIN, CODE)
    escrow.keep(data, CODE)
    convert(data, CODE, *progress)


def stop_half_way(done, total):
    if done > total / 2:
        raise InterruptedError


def assert_whole(data):
    assert contents(private(data) / "exams") == EXAMS and not verify(data)


@contextmanager
def as_the_service(data, monkeypatch):
    for path in (data, *data.rglob("*")):
        os.chown(path, NOBODY, NOBODY)
    monkeypatch.chdir(data)  # the test's own folders are closed to other users
    os.seteuid(NOBODY)
    try:
        yield type(data)()
    finally:
        os.seteuid(0)
        monkeypatch.chdir("/")


def test_the_raw_card_tells_nothing_after_conversion_and_new_saves(card):
    signing_key = device_key(card.data).secret.encode()
    shutil.copytree(card.data / "exams", card.data / "before-upgrade")
    assert all(sign in card.raw() for sign in (*TELLTALES, signing_key))
    set_up(card.data)
    exam = made_up("Z-73914-Q", "2026-03-02")
    with closing(open_records(card.data, simulated=False)) as records:
        records.save(replace(exam, shots=()), exam.started, "AB", "summary")
        assert records.database.execute("PRAGMA temp_store").fetchone() == (2,)
    colpo("records", "rebuild", "--data", card.data)
    raw = card.raw()
    for sign in (*TELLTALES, b"Z-73914-Q", signing_key, str(CODE).encode(), CODE.key):
        assert sign not in raw
    assert Operators(card.data).verify("AB", PIN) and not verify(card.data)
    assert device_key(card.data).secret.encode() == signing_key


def test_what_was_freed_before_goes_only_with_a_trim(card):
    exam = made_up("Z-73914-Q", "2026-03-02")
    with closing(open_records(card.data, simulated=False)) as records:
        for change in ("begun", "summary"):  # the second's journal holds the first
            records.save(exam, exam.started, "AB", change)
    set_up(card.data)
    assert (card.data / "trim-wanted").exists() and b"Z-73914-Q" in card.raw()
    card.trim()
    assert b"Z-73914-Q" not in card.raw()


def test_it_needs_no_privilege_and_root_leaves_it_the_services(card, monkeypatch):
    with as_the_service(card.data, monkeypatch) as data, pytest.raises(InterruptedError):
        set_up(data, stop_half_way)
    card.restart()
    colpo("records", "unlock", "--data", card.data, *KEY)
    assert_whole(card.data)
    for path in private(card.data).rglob("*"):
        assert path.stat().st_uid == NOBODY or path.name == "whole", path


def test_a_database_larger_than_the_free_room_moves(card):
    with closing(sqlite3.connect(card.data / "records.sqlite")) as database, database:
        database.execute("CREATE TABLE ballast AS SELECT ?", (random.Random(0).randbytes(9 << 20),))
    before = (card.data / "records.sqlite").read_bytes()
    card.fill(leaving=1_100_000)
    told = []
    set_up(card.data, lambda *progress: told.append(progress))
    assert (private(card.data) / "records.sqlite").read_bytes() == before
    assert told == sorted(told) and told[-1][0] == told[-1][1] > len(before)
    assert_whole(card.data)


@pytest.mark.parametrize("fault", ["too full", "cannot be encrypted", "link"])
def test_a_conversion_that_could_not_finish_does_not_begin(new_card, fault):
    options = "-O", "^encrypt" if fault == "cannot be encrypted" else "encrypt"
    card = new_card(options=options).with_released_records()
    if fault == "too full":
        card.fill(leaving=300_000)
    if fault == "link":
        os.link(card.data / "records.sqlite", card.root / "kept")
    with pytest.raises(BadInput, match=fault.replace("link", "cannot be")):
        set_up(card.data)
    assert state(card.data) is State.MARKED and not list(card.data.glob("vault*"))
    assert Operators(card.data).verify("AB", PIN)
    assert_whole(card.data)


def test_a_hot_journal_is_rolled_back_in_the_vault(card, tmp_path):
    with closing(sqlite3.connect(card.data / "records.sqlite")) as database:
        database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM health")
        database.execute("CREATE TABLE spilt AS SELECT zeroblob(500000)")
        card.sync()
        cut = card.cut(tmp_path / "cut")
    with closing(cut):
        assert (cut.data / "records.sqlite-journal").stat().st_size
        set_up(cut.data)
        with closing(open_records(cut.data, simulated=False)) as records:
            assert records.health()
        assert_whole(cut.data)


def test_an_unreadable_block_costs_one_picture_and_no_more(card, monkeypatch):
    picture, pread = next(card.data.rglob("*.jpg")), os.pread

    def failing(descriptor, size, start):
        if not start and os.path.realpath(f"/proc/self/fd/{descriptor}") == str(picture):
            raise OSError(errno.EIO, "Input/output error")
        return pread(descriptor, size, start)

    monkeypatch.setattr(os, "pread", failing)
    set_up(card.data)
    (problem,) = verify(card.data)
    assert picture.name in problem


def test_another_file_of_a_moved_ones_name_is_kept_too(locked):
    Operators(locked.data).verify("AB", PIN)
    (private(locked.data) / "whole").unlink()
    (locked.data / "records.sqlite").write_bytes(b"written since")
    convert(locked.data, CODE)
    assert (private(locked.data) / "records.sqlite~").read_bytes() == b"written since"
    assert_whole(locked.data)


@pytest.mark.parametrize("how", [State.LOCKED, State.CONVERTING])
def test_shut_records_never_look_empty_or_damaged(new_card, how, tmp_path, capsys):
    card = new_card("large", 256).with_released_records()
    with pytest.raises(InterruptedError):
        set_up(card.data, stop_half_way)
    if how is State.LOCKED:
        card.restart()
    names = sorted(card.data.rglob("*"))
    (stick := tmp_path / "stick").mkdir()
    for command in (
        *(("records", action) for action in ("list", "due", "verify", "rebuild")),
        *(("qa", action, stick) for action in ("export", "backup")),
        ("qa", "restore", RELEASED / "backup", *KEY),
    ):
        colpo(*command, "--data", card.data, status=2)
        assert f"{how.value}. Sign in" in capsys.readouterr().err
    with pytest.raises(Locked):
        open_records(card.data, simulated=False)
    assert sorted(card.data.rglob("*")) == names and not list(stick.iterdir())
    assert check(Also.STICK, lambda notes: exercise_card(card.data, notes)).ok
    assert how.value in check(Also.VAULT, lambda notes: exercise_vault(card.data, notes)).detail


def test_the_typed_code_opens_a_card_that_has_lost_all_else(locked, monkeypatch, capsys):
    for path in filter(os.path.isfile, list(locked.data.iterdir())):
        path.unlink()
    for typed, words in ((Code.draw(), "not this device's"), (str(CODE)[:-1], "group 10")):
        monkeypatch.setattr("sys.stdin", io.StringIO(str(typed)))
        colpo("records", "unlock", "--data", locked.data, status=2)
        assert words in capsys.readouterr().err and state(locked.data) is State.LOCKED
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{CODE}\n"))
    colpo("records", "unlock", "--data", locked.data)
    assert_whole(locked.data)


def test_a_programme_enrolled_later_recovers_from_card_and_stick(locked, tmp_path, capsys):
    key, stick = ("--key", tmp_path / "keys/programme.key"), tmp_path / "stick"
    stick.mkdir()
    colpo("qa", "keys", tmp_path / "keys")
    colpo("records", "unlock", "--data", locked.data, *key, status=2)
    Operators(locked.data).verify("AB", PIN)
    colpo("qa", "enrol", tmp_path / "keys/programme.toml", "--data", locked.data)
    colpo("qa", "export", stick, "--data", locked.data)
    locked.restart()
    for place in (stick, locked.data):
        capsys.readouterr()
        colpo("qa", "recovery-code", place, *key)
        assert capsys.readouterr().out == f"{CODE}\n"
    colpo("qa", "recovery-code", stick, *KEY, status=2)
    colpo("qa", "report", stick, "--out", tmp_path / "report.html", *key)
    colpo("records", "unlock", "--data", locked.data, *key)
    assert_whole(locked.data)


def test_a_released_pin_opens_nothing_until_it_is_replaced(locked):
    with pytest.raises(BadInput, match="locked"):
        Operators(locked.data).verify("CD", "1357")
    assert not Operators(locked.data).verify("AB", "2468")
    assert Operators(locked.data).verify("AB", PIN)
    operators = Operators(locked.data)
    assert operators.verify("CD", "1357") and operators.needs_new_pin("CD")
    operators.enrol("CD", OTHER_PIN)
    locked.restart()
    assert Operators(locked.data).verify("CD", OTHER_PIN)
    assert_whole(locked.data)


def test_a_removed_operator_leaves_no_wrap_on_the_card(locked):
    (operators := Operators(locked.data)).verify("AB", PIN)
    sealed = base64.b64encode(operators.enrol("EF", OTHER_PIN).wrap.sealed)
    operators.count_failures("EF", 1)
    assert sealed in locked.raw()
    Operators(locked.data).remove("EF")
    assert sealed not in locked.raw()
    assert "EF" not in Operators(locked.data).by_name and state(locked.data) is State.LOCKED


@pytest.mark.parametrize("unlocked", [False, True])
def test_a_lost_list_admits_no_stranger_and_makes_no_second_key(locked, unlocked):
    if unlocked:
        Operators(locked.data).verify("AB", PIN)
    (locked.data / "operators.json").unlink()
    (locked.data / "operators-copy.json").write_text("{damaged")
    operators, other = Operators(locked.data), Code.draw()
    assert operators.wants_recovery and not operators.wants_set_up
    for attempt in (
        lambda: operators.enrol("XY", OTHER_PIN, supervisor=True),
        lambda: operators.set_up("XY", OTHER_PIN, other),
        lambda: operators.recover(other, "XY", OTHER_PIN),
        lambda: convert(locked.data, other),
    ):
        with pytest.raises(BadInput, match="recovery code"):
            attempt()
    operators.recover(CODE, "AB", OTHER_PIN)
    locked.restart()
    assert Operators(locked.data).verify("AB", OTHER_PIN)
    assert Operators(locked.data).by_name["AB"].supervisor
    assert_whole(locked.data)


def test_a_backup_restores_into_a_new_vault_or_a_plain_folder(locked, new_card, tmp_path, capsys):
    Operators(locked.data).verify("AB", PIN)
    (stick := tmp_path / "stick").mkdir()
    colpo("qa", "backup", stick, "--data", locked.data)
    colpo("qa", "restore", stick, *KEY, "--data", laptop := tmp_path / "laptop")
    assert state(laptop) is State.PLAIN and not verify(laptop) and not Operators(laptop).by_name

    colpo("records", "encrypt", "--data", (new := new_card("new")).data)
    colpo("qa", "keys", tmp_path / "other")
    wrong = "--key", tmp_path / "other/programme.key"
    colpo("qa", "restore", stick, *wrong, "--data", new.data, status=2)
    assert state(new.data) is State.MARKED
    capsys.readouterr()
    colpo("qa", "restore", stick, *KEY, "--data", new.data)
    code = Code.parse(capsys.readouterr().out.splitlines()[1])
    assert not any(sign in new.raw() for sign in TELLTALES)
    listed = json.loads((new.data / "operators.json").read_text())
    assert {name: one["wrap"] for name, one in listed.items()} == {"AB": None, "CD": None}
    colpo("qa", "recovery-code", new.data, *KEY)
    assert capsys.readouterr().out == f"{code}\n"
    Operators(new.data).recover(code, "AB", PIN)
    assert len(contents(private(new.data) / "exams")) == len(EXAMS) and not verify(new.data)


def test_a_restore_keeps_those_who_can_open_the_vault(new_card):
    colpo("records", "encrypt", "--data", (card := new_card()).data)
    set_up(card.data)
    colpo("qa", "restore", RELEASED / "backup", *KEY, "--data", card.data)
    card.restart()
    assert Operators(card.data).verify("AB", PIN) and not verify(card.data)


def test_only_a_card_that_can_be_encrypted_is_marked(new_card, locked, capsys):
    unfit = new_card("unfit", options=("-O", "^encrypt"))
    colpo("records", "encrypt", "--data", unfit.data, status=2)
    assert "`encrypt` feature" in capsys.readouterr().err and not list(unfit.data.iterdir())
    colpo("records", "encrypt", "--data", locked.data)
    assert state(locked.data) is State.LOCKED


def test_the_doctor_says_how_the_card_stands(locked, tmp_path):
    def said(data):
        finding = check(Also.VAULT, lambda notes: exercise_vault(data, notes, tmp_path))
        return "\n".join(finding.lines(private=False))

    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/swaps").write_text("Filename\n/var/swap file\n/dev/zram0 partition\n")
    cipher = fscrypt.policy_of(locked.data / "vault").cipher.name.replace("_", "-")
    assert f"encrypted, and locked; {cipher}; the board has no secret" in said(locked.data)
    assert "swap on swap" in said(locked.data) and "zram" not in said(locked.data)
    Operators(locked.data).verify("AB", PIN)
    assert_whole(copy := shutil.copytree(locked.data, tmp_path / "copy"))
    assert "a copy that is not encrypted" in said(copy)

"""Going back from an upgrade that has migrated a released device's database."""

import runpy
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from colpo.device.errors import BadInput
from colpo.device.records.conversion import convert
from colpo.device.records.recovery import Stopgap, awaits_rebuild, open_records
from colpo.device.records.recovery_code import Code
from colpo.device.records.schema import MIGRATIONS, connect
from support.cards import Card, contents, why_not
from support.clinic import MORNING

ROOT = Path(__file__).parents[2]
CHECKPOINT = runpy.run_path(str(ROOT / "systemd/checkpoint.py"))
save, restore, discard = (CHECKPOINT[name] for name in ("save", "restore", "discard"))


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)
    return shutil.copytree(ROOT / "tests/released/7731173/data", tmp_path / "data")


@pytest.fixture
def card(data, tmp_path):
    if reason := why_not():
        pytest.skip(reason)
    with closing(Card(tmp_path)) as card:
        shutil.copytree(data, card.data, dirs_exist_ok=True)
        yield card


def as_the_release_reads(data):
    with closing(connect(data / "records.sqlite", MIGRATIONS[:1])) as database:
        return set(database.iterdump())


def test_the_old_version_gets_every_row_and_the_failures_health_entry(data):
    before = as_the_release_reads(data)
    save(data)
    with closing(open_records(data, simulated=False)) as records:
        records.note(MORNING, "fault", "the new version's last words")
    with pytest.raises(BadInput, match="newer colpo"):
        as_the_release_reads(data)
    restore(data)
    (added,) = as_the_release_reads(data) ^ before
    assert "last words" in added


@pytest.mark.parametrize("opening", [open_records, Stopgap])
def test_an_exam_saved_by_the_new_version_is_never_undone(data, opening):
    save(data)
    with closing(opening(data, simulated=False)) as records:
        records.save(records.under_way(), MORNING, "Amina", "saved meanwhile")
    files = {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}
    with pytest.raises(SystemExit, match="an exam was saved"):
        restore(data)
    assert all(path.read_bytes() == content for path, content in files.items())


def test_a_device_that_had_never_started_can_go_back(data):
    (empty := data / "new").mkdir()
    save(empty)
    open_records(empty, simulated=False).close()
    restore(empty)
    assert as_the_release_reads(empty)


def test_a_missing_database_is_still_rebuilt_afterwards(data):
    (data / "records.sqlite").unlink()
    save(data)
    restore(data)
    assert awaits_rebuild(data)


def test_an_open_vault_goes_back_with_no_copy_in_the_clear(card):
    convert(card.data, Code.draw())
    before = as_the_release_reads(card.data / "vault")
    save(card.data)
    open_records(card.data, simulated=False).close()
    restore(card.data)
    assert as_the_release_reads(card.data / "vault") == before
    assert b'"patient":' not in card.raw()


def test_locked_records_are_left_as_they_are(card):
    convert(card.data, code := Code.draw())
    before = contents(card.data)
    card.restart()
    for step in (save, restore, discard):
        step(card.data)
    convert(card.data, code)
    assert contents(card.data) == before
    with pytest.raises(SystemExit, match="signed in during the upgrade"):
        restore(card.data)


def test_neither_the_copy_nor_what_it_replaced_stays_in_freed_blocks(card):
    card.restart()
    save(card.data)
    restore(card.data)
    save(card.data)
    discard(card.data)
    assert card.raw().count(b'"patient":') <= sum(
        content.count(b'"patient":') for content in contents(card.data).values()
    )

"""The store's backup brings it back whole, and no backup or restore ever makes things worse."""

import errno
import os
import shutil
from datetime import date
from pathlib import Path

import pytest

from colpo.device.errors import BadInput
from colpo.device.usb.keys import SecretKey
from colpo.office.store import backup, lock
from colpo.office.store.gather.gathering import gather
from colpo.office.store.sending.post import is_backed_up
from colpo.office.store.store import DATABASE, Store
from colpo.office.web.places import Place
from support.gathering import Device, answered, dump
from support.office import PASSPHRASE, client_of, make_desk, make_store

DISK, DAY = Path("sticks/DISK"), date(2027, 6, 1)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda file: None)
    DISK.mkdir(parents=True)
    return make_store(Path("store"))


@pytest.fixture
def hill(store):
    hill = Device(Path("hill"), store.programme)
    gather(store, hill.save(hill.pictured("ZEBRA-1"), hill.pictured("ZEBRA-2")).export(Path("1")))
    return hill


def back_up(store):
    return backup.back_up(store, DISK, DAY, lambda done, total: None)


def restore(store, to=Path("new")):
    return backup.restore(DISK, store.key, PASSPHRASE, to, lambda done, total: None)


def pictures_in(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.age")}


def held(store):
    return {
        table: rows for table, rows in dump(store)[0].items() if table not in ("kept", "unbacked")
    }


def spoil(path, at=-20):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def test_the_sheet_restores_it_on_another_laptop(store, hill):
    hers = client_of(desk := make_desk(store.folder, DISK.parent), store)
    hers.post("/backups/", data={"place": Place(DISK).id})
    desk.jobs.wait()
    assert "Last backup: 1 June 2027" in hers.get("/backups/").text
    assert not any(b"ZEBRA" in path.read_bytes() for path in DISK.rglob("*.*"))
    client = client_of(new := make_desk(Path("new"), DISK.parent))
    form = {"place": Place(DISK).id, "passphrase": PASSPHRASE, "again": PASSPHRASE}
    wrong = client.post("/backups/restore", data=form | {"typed": SecretKey.drawn().text})
    assert "another programme" in wrong.text
    typed = " ".join(lock.spelt(store.key))
    work = client.post("/backups/restore", data=form | {"typed": typed}).location
    new.jobs.wait()
    assert "1 June 2027 is restored" in client.get(work).text
    client.post("/door/", data={"passphrase": PASSPHRASE})
    assert (held(new.store), new.store.programme) == (held(store), store.programme)
    assert pictures_in(new.folder) == pictures_in(store.folder) != {}


def test_a_withdrawn_consent_leaves_the_next_backup(store, hill):
    back_up(store)
    first = next(iter(hill.saved.values()))
    gather(store, hill.save(answered(first, consent_care=False)).export(Path("2")))
    back_up(store)
    assert len(pictures_in(DISK)) == 2
    restore(store)
    assert b"ZEBRA-1" not in repr(dump(Store(Path("new"), store.key))).encode()


def test_a_good_picture_is_never_replaced_by_a_bad_one_or_by_none(store, hill):
    back_up(store)
    whole, ours = pictures_in(DISK), sorted(store.folder.rglob("*.age"))
    spoil(ours[0])
    ours[1].unlink()
    spoil(next(DISK.rglob(ours[2].name)))
    assert back_up(store).damaged == 0
    assert pictures_in(DISK) == whole
    next(DISK.rglob(ours[0].name)).unlink()
    assert restore(store).damaged == 1


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_picture_that_only_the_laptop_holds_is_not_counted_as_backed_up(store, hill, spoilt):
    back_up(store)
    if spoilt:
        spoil(next(DISK.rglob("*.age")))
    assert restore(store, store.folder).damaged == 0
    with Store(store.folder, store.key).reading() as database:
        assert is_backed_up(database) != spoilt


@pytest.mark.parametrize("at", [0, 5000, -20])
def test_a_damaged_backup_replaces_nothing(store, hill, at):
    spoil(back_up(store).folder / DATABASE, at)
    before = dump(store), sorted(store.folder.rglob("*"))
    with pytest.raises(BadInput, match="damaged"):
        restore(store, store.folder)
    assert (dump(store), sorted(store.folder.rglob("*"))) == before


def test_a_stick_that_fills_keeps_the_last_backup(store, hill, monkeypatch):
    back_up(store)
    before = held(store)
    gather(store, hill.save(hill.pictured("ZEBRA-3")).export(Path("2")))

    def fill(source, to):
        to.write(source.read(5000))
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(shutil, "copyfileobj", fill)
        back_up(store)
    restore(store)
    assert held(Store(Path("new"), store.key)) == before


def test_neither_an_empty_nor_a_restored_store_overwrites_a_backup(store, hill):
    first = back_up(store).folder
    restore(store)
    others = make_store(Path("empty"), store.key), Store(Path("new"), store.key)
    assert len({first, *(back_up(other).folder for other in others)}) == 3


def test_a_damaged_store_is_set_aside_but_not_by_a_strangers_backup(store, hill):
    lock.lock(store.folder, store.key, PASSPHRASE)
    back_up(store)
    back_up(stranger := make_store(Path("stranger")))
    before, client = held(store), client_of(desk := make_desk(store.folder, DISK.parent))
    form = {"place": Place(DISK).id, "passphrase": PASSPHRASE, "again": PASSPHRASE}
    refused = client.post("/backups/restore", data=form | {"typed": stranger.key.text})
    assert refused.status_code == 400
    spoil(store.folder / DATABASE, 100)
    assert "is damaged" in client.post("/door/", data={"passphrase": PASSPHRASE}).text
    client.post("/backups/restore", data=form | {"typed": store.key.text})
    desk.jobs.wait()
    assert held(Store(store.folder, store.key)) == before
    assert len(list(store.folder.glob(f"set-aside-*/{DATABASE}"))) == 1

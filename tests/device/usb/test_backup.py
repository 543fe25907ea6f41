"""A backup writes only what is new, and never lets go of what only it holds."""

import os
import shutil
from collections import namedtuple
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from colpo.device.errors import BadInput
from colpo.device.records.photos import FREED, exam_folder
from colpo.device.records.rebuilding import untold_losses
from colpo.device.records.store import DATABASE, MIRROR, Records
from colpo.device.records.verify import verify
from colpo.device.usb import shelf
from colpo.device.usb.backup import back_up, find_backup, restore
from colpo.device.usb.device_key import KEY_FILE
from colpo.device.usb.keys import SecretKey, enrol, make_keys
from support.damage import rewrite, stored
from support.pictured import originals, pictured, save
from support.programme import NOW, colpo

RELEASE = Path(__file__).parents[2] / "released/7731173"
DATA, STICK, NEW = Path("data"), Path("stick"), Path("new")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def exams():
    """Already backed up."""
    made = [pictured(DATA, str(patient)) for patient in range(3)]
    enrol(DATA, make_keys(Path("keys")))
    STICK.mkdir()
    back_up(DATA, STICK)
    return made


def written(stick=STICK):
    """The sizes of the files that one more backup writes."""

    def listing():
        files = (path for path in stick.rglob("*") if path.is_file())
        return {(path, path.stat().st_mtime_ns, path.stat().st_size) for path in files}

    before = listing()
    back_up(DATA, stick)
    return sorted(size for *_, size in listing() - before)


def restored(keys="keys"):
    shutil.rmtree(NEW, ignore_errors=True)
    return restore(STICK, SecretKey(Path(keys, "programme.key")), NEW)


def pictures(data):
    files = (path for path in data.glob("exams/*/*/*") if path.name != MIRROR)
    return {path.relative_to(data): path.read_bytes() for path in files}


def free(exam):
    for name in originals(DATA, exam):
        (path := exam_folder(DATA, exam.id) / name).with_suffix(FREED).touch()
        path.unlink()


def largest():
    return max(STICK.rglob("*.tar.age"), key=lambda path: path.stat().st_size)


def test_with_nothing_new_it_writes_a_few_kb_and_reads_no_picture(exams, monkeypatch):
    with closing(Records(DATA)) as records:
        records.note_all((NOW, False, "backup", f"{number} exams") for number in range(1200))
        back_up(DATA, STICK)
        records.note(NOW, "backup", "3 exams")
    read, real = [], Path.read_bytes
    monkeypatch.setattr(shelf, "SAMPLE_BYTES", 0)
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or real(path))
    assert 0 < sum(written()) < 6000
    assert read
    assert not [path for path in read if any(exam.id in str(path) for exam in exams)]
    assert restored() == (3, 0, (), ())
    assert stored(NEW) == stored(DATA)


def test_a_correction_does_not_write_its_pictures_again(exams):
    save(DATA, replace(exams[0], patient="9"))
    assert sum(written()) < 8000 < min(map(len, pictures(DATA).values()))
    restored()
    assert (stored(NEW), pictures(NEW), verify(NEW)) == (stored(DATA), pictures(DATA), [])


def test_a_cut_at_any_point_leaves_one_backup_or_the_other(exams, monkeypatch):
    def cutting(call):
        def wrapper(*arguments, **options):
            if next(calls) >= cut:
                raise KeyboardInterrupt
            return call(*arguments, **options)

        return wrapper

    old, seen = stored(DATA), set()
    save(DATA, replace(exams[0], patient="9"))
    pictured(DATA, "4")
    shutil.copytree(STICK, "before")
    for cut in count(0, 3):
        calls = count()
        shutil.rmtree(STICK)
        shutil.copytree("before", STICK)
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("replace", "unlink"):
                patch.setattr(os, name, cutting(getattr(os, name)))
            back_up(DATA, STICK)
            break
        seen.add(restored().exams)
        assert (stored(NEW) in (old, stored(DATA)), verify(NEW)) == (True, []), cut
        back_up(DATA, STICK)
        assert len(list(STICK.rglob("*.tar.age*"))) == 4 * 4 + 1, cut
    assert seen == {3, 4}


@pytest.mark.parametrize("harm", ["flipped", "cut short", "gone", "index", "listing"])
def test_the_next_backup_mends_a_damaged_one(exams, harm):
    where = {"index": next(STICK.rglob("index-*")), "listing": next(STICK.rglob("hashes.json"))}
    path = where.get(harm, largest())
    rewrite(path, lambda c: c[:-1] if harm == "cut short" else c[:-1] + bytes([c[-1] ^ 1]))
    if harm == "gone":
        path.unlink()
    with pytest.raises(BadInput, match=path.name):
        restored()
    assert not (NEW / DATABASE).exists()
    assert len(written()) < 6 or harm in where
    restored()
    assert pictures(NEW) == pictures(DATA)


def test_it_signs_for_nothing_that_another_key_put_there(exams):
    shutil.copytree(DATA, other := Path("other"))
    (other / KEY_FILE).unlink()
    rewrite(next(other.rglob("*.jpg")), lambda content: content[::-1])
    shutil.rmtree(find_backup(STICK))
    back_up(other, STICK)
    back_up(DATA, STICK)
    restored()
    assert pictures(NEW) == pictures(DATA)


@pytest.mark.parametrize("meanwhile", ["", "a damaged index", "a lost picture", "a lost record"])
def test_what_the_card_has_let_go_stays_in_the_backup(exams, meanwhile):
    before, records = pictures(DATA), stored(DATA)
    free(exams[0])
    back_up(DATA, STICK)
    if meanwhile == "a damaged index":
        next(STICK.rglob(f"index-{exams[0].id[0]}-*")).write_bytes(b"")
    elif meanwhile == "a lost picture":
        next(exam_folder(DATA, exams[1].id).glob("*.jpg")).unlink()
    elif meanwhile == "a lost record":
        (exam_folder(DATA, exams[1].id) / MIRROR).unlink()
        (DATA / DATABASE).unlink()
    for _again in range(2):
        back_up(DATA, STICK)
    assert restored() == (3, 0, (), ())
    assert (pictures(NEW), stored(NEW), verify(NEW)) == (before, records, [])


def test_a_small_card_is_restored_as_it_was_and_the_stick_keeps_the_rest(
    exams, monkeypatch, capsys
):
    before = pictures(DATA)
    free(exams[0])
    back_up(DATA, STICK)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(100_000))
        colpo("qa", "restore", STICK, "--key", "keys/programme.key", "--data", "small")
    assert "3 files of freed pictures" in capsys.readouterr().out
    assert pictures(Path("small")) == pictures(DATA)
    back_up(Path("small"), STICK)
    restored()
    assert pictures(NEW) == before


def test_under_a_new_key_freed_pictures_are_kept_under_the_old(exams):
    held = set(STICK.rglob("*.tar.age"))
    free(exams[0])
    enrol(DATA, make_keys(Path("other keys")))
    back_up(DATA, STICK)
    assert len(held & set(STICK.rglob("*.tar.age"))) == 3
    assert restored("other keys") == (3, 3, (), ())
    assert pictures(NEW) == pictures(DATA)


def test_an_erased_film_leaves_the_backup(exams):
    (exam_folder(DATA, exams[0].id) / exams[0].film.file).unlink()
    save(DATA, replace(exams[0], film=None))
    back_up(DATA, STICK)
    assert len(list(STICK.rglob(f"{exams[0].id}-*"))) == 3
    restored()
    assert pictures(NEW) == pictures(DATA)


def test_a_released_backup_keeps_pictures_that_were_freed_since():
    shutil.copytree(RELEASE / "data", DATA)
    shutil.copytree(RELEASE / "backup", STICK)
    before, released = pictures(DATA), set(STICK.rglob("*.tar.age"))
    exam = next(exam for _, exam, _ in stored(DATA)[0] if exam.shots)
    free(exam)
    save(DATA, replace(exam, operator="EF"))
    back_up(DATA, STICK)
    assert sum(written()) < 6000
    assert [path.name[:32] for path in released if path.exists()] == [exam.id]
    restored(RELEASE / "keys")
    assert (pictures(NEW), stored(NEW)) == (before, stored(DATA))


def test_one_damaged_file_costs_only_itself_and_is_told(exams, capsys):
    command = "qa", "restore", STICK, "--key", "keys/programme.key", "--data", NEW
    whole, told = pictures(DATA), []
    for path in [*STICK.rglob("device-*.tar.age"), *STICK.rglob(f"{exams[0].id}-*")]:
        content = path.read_bytes()
        path.write_bytes(content[:-1])
        colpo(*command, status=2)
        assert "--skip-damaged" in capsys.readouterr().err
        assert not (NEW / "exams").exists()
        colpo(*command, "--skip-damaged")
        told.append(capsys.readouterr().err)
        assert path.name in told[-1]
        assert untold_losses(NEW)[-1] in told[-1]
        with closing(Records(NEW)) as records:
            kept = [exam for *_, exam in records.all_exams()]
        assert kept == exams[f"{exams[0].id} is lost" in told[-1] :]
        assert len(whole.items() - pictures(NEW).items()) == ("lacks a picture" in told[-1])
        shutil.rmtree(NEW)
        path.write_bytes(content)
    for words, times in (("is lost", 1), ("lacks a picture", 3), ("device's own files", 1)):
        assert sum(words in one for one in told) == times
    make_keys(Path("other"))
    colpo(*command, "--skip-damaged", "--key", "other/programme.key", status=2)
    assert "wrong key" in capsys.readouterr().err


def test_a_released_backup_with_a_damaged_exam_restores_the_rest():
    shutil.copytree(RELEASE / "backup", STICK)
    (path := min(STICK.rglob("backup/*/*.tar.age"))).unlink()
    done = restore(STICK, SecretKey(RELEASE / "keys/programme.key"), NEW, skip_damaged=True)
    assert done.exams == 17
    assert f"Record {path.name[:32]} is lost." in done.losses


def test_the_hidden_files_of_a_mac_do_not_make_the_device_change_its_name(exams):
    largest().with_name(f"._{largest().name}").touch()
    back_up(DATA, STICK)
    assert restored().exams == 3


def test_of_two_backups_the_folders_are_named(exams):
    pictured(other := Path("other"), "1")
    shutil.copy("keys/programme.toml", other)
    back_up(other, STICK)
    with pytest.raises(BadInput, match=r"folder: stick/colpo/device-\w+, stick/colpo/device-\w+$"):
        restored()

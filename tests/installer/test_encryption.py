"""Which filesystems are taken, on real ext4 images. The emulated machine changes a mounted one."""

import runpy
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from colpo.device.records import vault
from support.cards import Card, why_not

ENCRYPTION = runpy.run_path(str(Path(__file__).parents[2] / "systemd/encryption.py"))
enable, Unable = ENCRYPTION["enable"], ENCRYPTION["Unable"]


@pytest.fixture
def card(tmp_path, monkeypatch, request):
    if reason := why_not():
        pytest.skip(reason)
    features = getattr(request, "param", "^encrypt")
    monkeypatch.setattr("os.sync", lambda: None)
    with closing(Card(tmp_path, options=("-O", features))) as card:
        yield card


def is_on(card):
    said = subprocess.check_output(["dumpe2fs", "-h", card.image], text=True)
    return " encrypt " in said


@pytest.mark.parametrize("card", ["encrypt"], indirect=True)
def test_a_filesystem_that_has_it_is_accepted_even_if_the_board_starts_from_it(card):
    (menu := card.root / "extlinux.conf").touch()
    enable(card.data, menu)
    vault.try_out(card.data)


@pytest.mark.parametrize("card", ["encrypt"], indirect=True)
def test_it_needs_no_journal(card):
    card.close()
    subprocess.run(["tune2fs", "-O", "^has_journal", card.image], check=True)
    subprocess.run(["mount", "-o", "loop", card.image, card.root], check=True)
    enable(card.data)
    vault.try_out(card.data)


def test_a_filesystem_that_the_board_starts_from_is_left_alone(card):
    (menu := card.root / "extlinux.conf").touch()
    with pytest.raises(Unable, match="partition of its own"):
        enable(card.data, menu)
    card.restart()
    assert not is_on(card)


def test_another_kind_of_filesystem_is_refused_by_name():
    with pytest.raises(Unable, match="on proc, not ext4"):
        enable(Path("/proc"))

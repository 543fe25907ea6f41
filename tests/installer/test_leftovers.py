"""Swap and stray files, under a made-up root. The emulated machine has real swap."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

LEFTOVERS = runpy.run_path(str(Path(__file__).parents[2] / "systemd/leftovers.py"))
end_swap, clear_files = LEFTOVERS["end_swap"], LEFTOVERS["clear_files"]
SECRET = b"KE-0071" * 1000


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)
    return tmp_path.resolve()


def put(root, name, content=SECRET):
    """Returns a second name, which shows what becomes of the file's blocks."""
    (path := root / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.link(path, blocks := root / f"blocks-{path.name}")
    return blocks


@pytest.mark.skipif(not shutil.which("systemctl"), reason="no systemd here")
def test_a_pis_swap_is_overwritten_and_stays_away(root):
    blocks = put(root, "var/swap")
    for name in ("etc/dphys-swapfile", "etc/rpi/swap.conf"):
        put(root, name, b"")
    end_swap(root)
    assert not (root / "var/swap").exists()
    assert set(blocks.read_bytes()) == {0}
    assert (root / "etc/systemd/system/dphys-swapfile.service").readlink() == Path("/dev/null")
    assert "Mechanism=zram\n" in (root / "etc/rpi/swap.conf.d/90-colpo.conf").read_text()


def test_only_swap_leaves_the_fstab_and_a_second_run_finishes_the_first(root):
    kept = "# /old none swap sw\n\nLABEL=a /swap ext4 defaults 0 1\n/dev/zram0 none swap sw\n"
    put(root, "etc/fstab", f"{kept}/swapfile\tnone\tswap\tsw\t0\t0".encode())
    end_swap(root)
    blocks = put(root, "swapfile")
    end_swap(root)
    assert (root / "etc/fstab").read_text() == f"{kept}/swapfile none swap noauto 0 0\n"
    assert set(blocks.read_bytes()) == {0}


def test_only_the_services_own_files_are_overwritten(root):
    private = "var/tmp/systemd-private-1f-colpo.service-Ab/tmp"
    ours = [put(root, f"{private}/a/b.jpg"), put(root, "var/crash/_opt_colpo_bin_colpo.9.crash")]
    theirs = put(root, "var/tmp/systemd-private-1f-other.service-Ab/tmp/notes")
    (root / private / "link").symlink_to(theirs)
    (root / private / "folder").symlink_to(root)
    clear_files(root)
    assert [set(blocks.read_bytes()) for blocks in ours] == [{0}, {0}]
    assert theirs.read_bytes() == SECRET

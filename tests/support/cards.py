"""Real ext4 images on loop devices, which stand in for a device's card."""

import ctypes
import os
import shutil
import subprocess
import tempfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from colpo.device.records import vault
from colpo.device.records.folders import mark

RELEASED = Path(__file__).parents[1] / "released/7731173"
# Her number as a record spells it, the database's header, and a picture's.
TELLTALES = b'"patient":"', b"SQLite format 3", b"\xff\xd8\xff\xe0\x00\x10JFIF"


class Card:
    def __init__(self, folder, megabytes=24, *, copy_of=None, options=("-O", "encrypt")):
        self.image, self.root = folder / "card.img", folder / "mounted"
        self.data = self.root / "colpo"
        self.root.mkdir(parents=True)
        if copy_of:
            _run("cp", "--sparse=always", copy_of, self.image)
        else:
            with self.image.open("wb") as file:
                file.truncate(megabytes << 20)
            _run("mkfs.ext4", "-q", "-b4096", "-I256", "-m0", *options, self.image)
        self._mount()
        self.data.mkdir(exist_ok=True)

    def _mount(self):
        _run("mount", "-o", "loop,commit=600", self.image, self.root)

    def close(self):
        if os.path.ismount(self.root):
            _run("umount", self.root)

    def with_released_records(self):
        """As the installer leaves a device that was in use."""
        shutil.copytree(RELEASED / "data", self.data, dirs_exist_ok=True)
        mark(self.data)
        self.sync()
        return self

    def restart(self):
        """The kernel forgets the key."""
        self.close()
        self._mount()

    def raw(self):
        """What a thief would read."""
        self.restart()
        return self.image.read_bytes()

    def cut(self, folder):
        """The card as a power cut would leave it now: without what only memory holds."""
        return Card(folder, copy_of=self.image)

    def trim(self):
        self.sync()
        _run("fstrim", self.root)

    def fill(self, leaving):
        with (self.root / "filler").open("ab", buffering=0) as file:
            self.sync()
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.root).free - leaving)
        self.sync()

    def fill_to_the_brim(self):
        self.fill(leaving=40_000)
        with suppress(OSError), (self.root / "filler").open("ab", buffering=0) as file:
            while file.write(bytes(4096)):
                os.fsync(file.fileno())
        assert not shutil.disk_usage(self.root).free

    def sync(self):
        descriptor = os.open(self.root, os.O_RDONLY)
        ctypes.CDLL(None).syncfs(descriptor)
        os.close(descriptor)


@cache
def why_not():
    """The reason why this machine cannot hold such a card, or nothing."""
    try:
        with tempfile.TemporaryDirectory() as folder, closing(Card(Path(folder), 8)) as card:
            vault.try_out(card.data)
    except (OSError, subprocess.CalledProcessError) as error:
        return f"needs root, loop devices and a kernel that encrypts ext4 ({error})"
    return ""


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _run(*command):
    subprocess.run(command, check=True, capture_output=True)

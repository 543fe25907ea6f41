"""The machine's disks, as someone who holds the card finds them."""

import mmap
import os
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

RELEASED = Path(__file__).parents[1] / "released/7731173/data"
KEYS = RELEASED.with_name("keys")
DATABASE_ROW = '"patient":"'
JPEG = b"\xff\xd8\xff\xe0\0\x10JFIF"


@contextmanager
def opened(vm, code="code"):
    """The records of a machine that is off, by the recovery code that is written in that file."""
    with vm.records() as data:
        unlock = ["colpo", "records", "unlock", "--data", data]
        subprocess.run(unlock, input=(vm.work / code).read_bytes(), check=True, capture_output=True)
        yield data


def found_on_card(vm, marks, disks=("root", "data")):
    """Counts each in every block, used or free, beyond those that the system came with."""
    marks = [mark if isinstance(mark, bytes) else mark.encode() for mark in marks]
    found = _count(vm.work / "data.img", marks)
    if "root" in disks:
        raw = ["qemu-img", "convert", "-U", "-O", "raw", "root.qcow2", "root.raw"]
        subprocess.run(raw, cwd=vm.work, check=True)
        found += _count(vm.work / "root.raw", marks) - _count(vm.work / vm.image, marks)
        (vm.work / "root.raw").unlink()
    return found


def features_after_a_cut(vm):
    """Of the records' filesystem, were the power to fail now."""
    replay = "cp --sparse=always data.img cut.img; e2fsck -pE journal_only cut.img"
    return subprocess.check_output(
        f"{replay}; dumpe2fs -h cut.img; rm cut.img", shell=True, cwd=vm.work, text=True
    )


def _count(image, marks):
    found, end = Counter(), 0
    with (
        image.open("rb") as file,
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as raw,
        suppress(OSError),  # there is no more data
    ):
        while True:
            start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            written = raw[start:end]
            found += {mark: written.count(mark) for mark in marks}
    return +found

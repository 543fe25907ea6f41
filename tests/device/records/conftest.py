import os
import shutil
import subprocess
from pathlib import Path

import pytest

RELEASE = Path(__file__).parents[2] / "released/7731173"


@pytest.fixture
def data(tmp_path):
    """A clinic's data folder, as a released version left it."""
    return Path(shutil.copytree(RELEASE / "data", tmp_path / "data"))


@pytest.fixture
def key():
    return RELEASE / "keys/programme.key"


class Card:
    """A real file system of a few megabytes."""

    def __init__(self, root):
        self.root, self.data = root, root / "data"

    def fill(self, leave=0):
        with (self.root / "filling").open("ab") as file:
            os.posix_fallocate(
                file.fileno(), file.tell(), shutil.disk_usage(self.root).free - leave
            )

    def free(self):
        (self.root / "filling").unlink()


@pytest.fixture
def card(tmp_path, data):
    (root := tmp_path / "card").mkdir()
    if not shutil.which("mount"):
        pytest.skip("there is no mount command")
    command = ["mount", "-t", "tmpfs", "-o", "size=8m", "card", root]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        pytest.skip(f"mounting a small card is not permitted: {done.stderr.strip()}")
    try:
        shutil.copytree(data, root / "data")
        yield Card(root)
    finally:
        subprocess.run(["umount", "--lazy", root], check=True)

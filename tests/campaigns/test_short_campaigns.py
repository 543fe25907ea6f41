"""Short forms of the campaigns. scripts/campaign runs each at full length."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import cards


def campaign(name, length, *options):
    command = [sys.executable, "-m", f"campaigns.{name}", str(length), *options]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    place = {"cwd": Path(__file__).parents[1], "env": plain | {"MALLOC_ARENA_MAX": "2"}}
    done = subprocess.run(command, capture_output=True, text=True, **place)  # as the service runs
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_kills_and_full_disks():
    assert "Nothing lost" in campaign("kills", 20)


def test_cuts_during_conversion():
    if reason := cards.why_not():
        pytest.skip(reason)
    assert "Nothing lost in 6 cuts" in campaign("conversion", 6)


def test_endurance():
    assert "Clean" in campaign("endurance", 75)


def test_lows():
    assert "No low in 22" in campaign("lows", 22)


def test_cameras():
    assert "Every exam passed" in campaign("cameras", 1, "--size", "640x480")


def test_damaged_files():
    assert campaign("fuzz", 25).count("refused") == 14


@pytest.mark.skipif(
    not (
        os.access("/dev/loop-control", os.W_OK)
        and os.access("/dev/fuse", os.W_OK)
        and shutil.which("fusefat")
    ),
    reason="mounting images needs root, FUSE and fusefat",
)
def test_sticks():
    assert "Every next export completed" in campaign("sticks", 4)

"""The service and its files, on a machine with no hardware."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from colpo.device.app.settings import Settings, read_settings
from colpo.device.errors import BadInput
from colpo.hw import board
from colpo.hw.parts import Part

SYSTEMD = Path(__file__).parents[3] / "systemd"
COLPO = [
    sys.executable,
    "-c",
    "import sys; from colpo.device.app.cli import main; sys.exit(main())",
]
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd here")


@contextmanager
def service(tmp_path, *options):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0colpo-test-{os.getpid()}")
        systemd.settimeout(120)
        environment = os.environ | {"NOTIFY_SOCKET": f"@colpo-test-{os.getpid()}"}
        with (tmp_path / "journal").open("w") as journal:
            process = subprocess.Popen([*COLPO, "run", *options], env=environment, stderr=journal)
        try:
            yield lambda: systemd.recv(1000).decode()
        finally:
            process.terminate()
            process.wait(20)


def test_with_no_hardware_and_locked_records_it_stays_up_and_simulates_nothing(tmp_path):
    (tmp_path / "data/vault").mkdir(parents=True)
    with service(tmp_path, "--data", tmp_path / "data") as told:
        ready, later = told(), told()
    assert "READY=1" in ready
    assert all(part in ready for part in ("camera", "ring", "buttons", "buzzer"))
    assert "bundle" not in ready
    assert "storage" not in ready
    assert not list(tmp_path.rglob("records.sqlite"))
    assert "WATCHDOG=1" in later
    assert not list(tmp_path.glob("data/simulated*"))


def test_a_bad_setting_is_named_in_the_journal(tmp_path):
    (config := tmp_path / "colpo.toml").write_text('[pins]\nwhite = "seventeen"')
    with service(tmp_path, "--config", config, "--data", tmp_path / "data") as told:
        assert "settings" in told()
    assert "pins.white" in (tmp_path / "journal").read_text()


def test_storage_that_cannot_be_opened_leaves_it_up(tmp_path):
    (tmp_path / "data").touch()
    with service(tmp_path, "--data", tmp_path / "data") as told:
        assert "faults: storage" in told()
        assert told() == "WATCHDOG=1"


def test_the_commented_settings_are_the_defaults():
    assert read_settings(SYSTEMD / "colpo.toml") == Settings()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[pins]\nwhite = 27", "white and green are both pin 27"),
        ("[pins]\nwite = 3", "wite"),
        ('[camera]\ndriver = "phantom"', "camera.driver"),
        ("[protocol]\nwindow_s = [180, 60]", "window_s"),
        ("[clinic\n", "line 1"),
    ],
)
def test_a_bad_value_is_named_with_its_key(tmp_path, text, named):
    (path := tmp_path / "colpo.toml").write_text(text)
    with pytest.raises(BadInput, match=named):
        read_settings(path)


def test_heat_and_under_voltage_are_read_where_the_board_reports_them(tmp_path):
    assert list(board.troubles(tmp_path)) == []
    for name, text in {
        "thermal/thermal_zone0/temp": "82100",
        "hwmon/hwmon1/in0_lcrit_alarm": "1",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text + "\n")
    assert [error.part for error in board.troubles(tmp_path)] == [Part.COOLING, Part.POWER]


@needs_systemd
def test_systemd_finds_the_unit_sound_and_safe(tmp_path):
    unit = tmp_path / "colpo.service"
    text = (SYSTEMD / unit.name).read_text()
    unit.write_text(text.replace("/opt/colpo/current/bin/colpo", shutil.which("true")))
    verify = ["systemd-analyze", "verify", "--recursive-errors=no", unit]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    rate = ["systemd-analyze", "security", "--offline=true", "--threshold=30", unit]
    assert subprocess.run(rate, capture_output=True).returncode == 0

"""`colpo doctor` as a command, its report, and `colpo bench`."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from colpo.device.app.cli import main
from colpo.device.app.doctor import examination
from colpo.device.app.doctor.apart import apart
from colpo.device.app.doctor.board import exercise_clock, exercise_cooling, exercise_power
from colpo.device.app.doctor.findings import Also, State, check
from colpo.device.app.doctor.privacy import Censor
from colpo.device.app.doctor.storage import exercise_card, exercise_stick
from colpo.device.app.settings import Settings
from colpo.device.errors import BadInput
from colpo.device.station.commands import Enrol, EnterPin
from colpo.device.usb.settings import Clinic
from colpo.hw import board
from colpo.hw.parts import Part
from colpo.hw.sim.parts import SimulatedClock
from support.clinic import MORNING, make_rig

COLPO = [
    sys.executable,
    "-c",
    "import sys; from colpo.device.app.cli import main; sys.exit(main())",
]


def said(word, text):
    return set(re.findall(rf"^{word} +(\w+)", text, re.M))


@pytest.fixture
def simulated(monkeypatch, tmp_path):
    """The whole doctor in this process, on the simulator, with small pictures."""
    rig = make_rig()
    rig.camera.dock()
    monkeypatch.setattr(rig.camera, "close", lambda: None)
    monkeypatch.setattr(examination, "open_rig", lambda settings: rig)
    monkeypatch.setattr(examination, "apart", lambda parts, job, patience_s: job())
    monkeypatch.setattr(examination.display, "probe", lambda settings: "drawn")
    (tmp_path / "data").mkdir(exist_ok=True)
    (tmp_path / "colpo.toml").write_text("[camera]\nwidth = 320\nheight = 240\n")
    return rig


def doctor(tmp_path, *options):
    places = "--config", tmp_path / "colpo.toml", "--data", tmp_path / "data"
    return main(["doctor", *map(str, (*places, *options))])


def test_the_doctor_names_each_missing_part(tmp_path, capsys):
    assert main(["doctor", "--data", str(tmp_path), "--report", "-"]) == 1
    report, terminal = capsys.readouterr()
    for text in (report, terminal):
        assert said("FAULT", text) - {"display"} == {"camera", "ring", "buttons", "buzzer"}
    assert re.search(r"^ONNX Runtime +1\.\d+", report, re.M)
    assert re.search(r"^ +classify +\d+$", report, re.M)
    assert not list(tmp_path.iterdir())


def test_the_installer_finds_every_part_that_the_last_release_called_ok(
    simulated, tmp_path, capsys
):
    assert doctor(tmp_path) == 0
    released = "settings storage bundle display camera ring buttons buzzer power cooling"
    assert said("ok", text := capsys.readouterr().out) >= set(released.split())
    assert "they were not pressed" in text


@pytest.mark.parametrize("piped", [None, "stdin", "stdout"])  # the installer pipes only its output
def test_presses_are_awaited_only_at_a_terminal(simulated, tmp_path, monkeypatch, capsys, piped):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(getattr(sys, name), "isatty", lambda name=name: name != piped)
    assert doctor(tmp_path) == (0 if piped else 1)
    assert ("Press `next` (pin 23)" in capsys.readouterr().err) == (not piped)


def test_software_leaves_the_hardware_alone(simulated, tmp_path, capsys):
    assert doctor(tmp_path, "--software") == 0
    software = {"settings", "storage", "vault", "bundle", "display"}
    assert said("ok", capsys.readouterr().out) == software
    assert not (simulated.ring.history or simulated.buzzer.history or simulated.clock.monotonic())


def test_a_running_service_is_named_and_left_its_parts(simulated, tmp_path, capsys, monkeypatch):
    (systemctl := tmp_path / "systemctl").write_text("#!/bin/sh\necho active")
    systemctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert doctor(tmp_path) == 1
    assert "sudo systemctl stop colpo" in (text := capsys.readouterr().out)
    assert said("FAULT", text) == {"service"}
    assert said("skip", text) >= {"camera", "ring", "buttons", "buzzer", "display"}
    assert not (simulated.ring.history or simulated.buzzer.history)


@pytest.mark.parametrize("name", ["no/folder.txt", "data"])
def test_an_unwritable_report_is_refused_before_any_check(simulated, tmp_path, capsys, name):
    assert doctor(tmp_path, "--report", tmp_path / name) == 2
    out, error = capsys.readouterr()
    assert (out, name in error, "--report - >" in error) == ("", True, True)


def test_a_report_outlives_an_interruption(simulated, tmp_path, monkeypatch):
    def interrupt(times):
        assert "camera" in said("ok", (tmp_path / "report").read_text())  # as after a power cut
        raise KeyboardInterrupt

    monkeypatch.setattr(simulated.buzzer, "beep", interrupt)
    assert doctor(tmp_path, "--report", tmp_path / "report") == 130
    assert "ring" in said("ok", report := (tmp_path / "report").read_text())
    assert "stopped here" in report


def test_the_report_names_nobody(simulated, tmp_path, open_station, monkeypatch, capsys):
    data, site, host = tmp_path / "data", "Zanzi Mark Clinic", "markhost"
    station = open_station(data, settings=Settings(clinic=Clinic(site)), real=True)
    station.send(Enrol("MARKNURSE", "4321", supervisor=False))
    station.send(EnterPin("MARKNURSE", "4321"))
    exam = station.play("MARK-0042")
    picture = next(data.rglob("*.jpg"))
    with (tmp_path / "colpo.toml").open("a") as config:
        config.write(f'device = "/dev/v4l/by-id/usb-Cam_MARK77-video"\n[clinic]\nsite = "{site}"')

    def fail(error):
        def call(*arguments):
            raise error

        return call

    monkeypatch.setattr(socket, "gethostname", lambda: f"{host}.example")
    monkeypatch.setattr(board, "sticks", lambda: [tmp_path / "MARK STICK"])
    monkeypatch.setattr(simulated.camera, "describe", lambda: {"serial number": "MARK99"})
    monkeypatch.setattr(simulated.buzzer, "beep", fail(KeyError("MARK-0042 by MARKNURSE")))
    words = f"{host} at {site}: {picture}, exam {exam.id}, /home/mark/x, serial=MARK55."
    monkeypatch.setattr(examination.display, "probe", fail(BadInput(words)))
    assert doctor(tmp_path, "--report", tmp_path / "report") == 1

    terminal, report = capsys.readouterr().out, (tmp_path / "report").read_text()
    assert all(secret in terminal for secret in (host, site, exam.id, "MARK-0042", "MARK STICK"))
    assert "mark" not in report.lower()
    assert not any(secret in report for secret in (exam.id, picture.name, str(tmp_path)))
    assert said("FAULT", report) == {"display", "buzzer", "stick"}
    assert said("ok", report) >= {"camera", "ring", "buttons", "cooling"}
    assert "crashed with KeyError" in report


def test_a_settings_error_is_not_quoted_in_the_report(simulated, tmp_path, capsys):
    (tmp_path / "colpo.toml").write_text('[clinic]\nlanguage = "Marktown"')
    assert doctor(tmp_path, "--report", "-") == 1
    report, terminal = capsys.readouterr()
    assert ("Marktown" in terminal, "Marktown" in report) == (True, False)
    assert "camera" in said("skip", report)


def test_serial_numbers_are_struck_out_and_device_names_are_not(tmp_path):
    (serial := tmp_path / "sys/firmware/devicetree/base/serial-number").parent.mkdir(parents=True)
    serial.write_text("10000000c0ffee42\0")
    censor = Censor(None, tmp_path, tmp_path)
    assert censor("cam_10000000C0FFEE42 failed") == "cam_<hidden> failed"
    plain = "imx708/standard on /dev/dri/card1, 4 MB/s, R / G, /etc/colpo/colpo.toml, serial port"
    assert censor(plain) == plain


@pytest.mark.parametrize(
    ("job", "patience_s", "words"),
    [
        (partial(signal.raise_signal, signal.SIGKILL), 60, "crashed (Killed)"),
        (signal.pause, 0.1, "hung"),
    ],
)
def test_a_native_crash_or_a_hang_is_one_fault(job, patience_s, words):
    camera, ring = apart([Part.CAMERA, Part.RING], job, patience_s)
    assert (camera.state, ring.state) == (State.FAULT, State.SKIPPED)
    assert words in camera.detail


def test_a_card_that_changes_what_it_is_given_is_a_fault(tmp_path, monkeypatch):
    assert check(Also.STICK, partial(exercise_stick, tmp_path)).ok

    def spoil(file):
        with suppress(OSError):  # a folder
            os.pwrite(file, b"00000000", 0)

    monkeypatch.setattr(os, "fsync", spoil)
    assert "came back changed" in check(Part.STORAGE, partial(exercise_card, tmp_path)).detail
    assert not list(tmp_path.iterdir())


def test_the_board_is_not_called_well_where_nothing_measures_it(tmp_path):
    def findings():
        exercises = {Part.POWER: exercise_power, Part.COOLING: exercise_cooling}
        return [check(part, partial(each, root=tmp_path)) for part, each in exercises.items()]

    assert all(finding.detail.startswith("not measured") for finding in findings())
    for alarm, heat, ok in (("0", "51000", True), ("1", "83000", False)):
        for name, text in (
            ("hwmon/hwmon1/in0_lcrit_alarm", alarm),
            ("thermal/thermal_zone0/temp", heat),
        ):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        power, cooling = findings()
        assert (power.ok, cooling.ok, f"{heat[:2]} °C" in cooling.detail) == (ok, ok, True)


@pytest.mark.parametrize(
    ("year", "battery", "words"),
    [(2027, False, None), (1970, False, "date is lost"), (2027, True, "no hardware clock")],
)
def test_a_clock_that_cannot_be_trusted_is_warned_of(tmp_path, year, battery, words):
    clock = SimulatedClock(MORNING.replace(year=year))
    found = check(Also.CLOCK, partial(exercise_clock, clock, battery, root=tmp_path))
    assert [words in warning for warning in found.notes.warnings] == [True] * bool(words)


@pytest.mark.long
def test_a_damaged_kernel_cache_is_rebuilt(tmp_path):
    def cached_by(*command):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run(command, env=environment, check=True)
        return list(tmp_path.rglob("*.nb[ci]"))

    one_kernel = "import numpy, colpo.kernels as k; k.specular_mask(numpy.zeros((2, 9, 3), 'u1'))"
    for path in (damaged := cached_by(sys.executable, "-c", one_kernel)):
        path.write_bytes(b"")
    rebuilt = cached_by(*COLPO, "doctor", "--software", "--data", tmp_path)
    assert damaged and set(damaged) <= set(rebuilt) and len(rebuilt) > 20
    assert all(path.stat().st_size for path in rebuilt)


def test_bench_times_each_stage(tmp_path, capsys):
    (config := tmp_path / "colpo.toml").write_text("[camera]\nwidth = 640\nheight = 480")
    assert main(["bench", "--config", str(config), "--data", str(tmp_path)]) == 0
    stages = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert {"detect", "features", "whitening", "outline", "classify", "total"} <= stages

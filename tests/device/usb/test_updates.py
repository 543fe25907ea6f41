import shutil
import time
from pathlib import Path

import pytest

from colpo.device.analysis.bundle import BUILT_IN, read_files
from colpo.device.app.settings import Settings
from colpo.device.errors import BadInput
from colpo.device.usb.device_key import device_key
from colpo.device.usb.installed import install, load_installed, with_installed
from colpo.device.usb.keys import enrol, enrolled, make_keys
from colpo.device.usb.settings import Clinic
from colpo.device.usb.updates import read_update
from colpo.export.bundling import write_bundle
from support.clinic import MORNING
from support.programme import colpo


@pytest.fixture
def supervisor(here, open_station, hire):
    """At her menu, with a signed bundle and settings on the stick."""
    files = read_files(BUILT_IN)
    write_bundle(
        Path("new"), files | {"bundle.json": files["bundle.json"].replace(b"phantom", b"other")}
    )
    Path("new.toml").write_text("[protocol]\nburst = 1")
    colpo(
        "qa",
        "sign",
        "stick",
        "--key",
        "keys/signing.key",
        "--bundle",
        "new",
        "--settings",
        "new.toml",
    )
    settings, sticks = Settings(clinic=Clinic(site="Hill")), [here / "stick"]
    nurse = hire(
        open_station(here / "data", settings=settings, sticks=sticks, date=MORNING.replace(2026, 7))
    )
    nurse.sticks = sticks
    nurse.choose("Supervisor")
    nurse.type("1234")
    return nurse


def test_an_update_installs_when_confirmed_and_rolls_back(supervisor):
    station = supervisor.station
    supervisor.choose("Install from the stick")
    assert "Install this signed update?" in supervisor.words
    assert load_installed(station.data).card.cameras == ("phantom",)
    supervisor.choose("Yes")
    assert station.device.bundle.card.cameras == ("other",)
    assert (station.device.settings.protocol.burst, station.device.settings.clinic.site) == (
        1,
        "Hill",
    )
    supervisor.choose("Back", "Undo the last install", "Yes")
    assert (station.device.bundle.card.cameras, station.device.settings.protocol.burst) == (
        ("phantom",),
        3,
    )


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        ("unsigned", "no signed update"),
        ("another key", "hashes.json: not signed by this programme's key"),
        ("a changed byte", "settings.toml: changed or damaged"),
        ("a link", "settings.toml: the path leaves its folder"),
    ],
)
def test_a_bad_update_is_refused_by_name(supervisor, harm, named):
    settings = Path("stick/colpo-update/settings.toml")
    if harm == "unsigned":
        settings.with_name("hashes.sig").unlink()
    elif harm == "another key":
        colpo("qa", "keys", "others")
        shutil.copy("others/programme.toml", "stick")
        colpo("qa", "sign", "stick", "--key", "others/signing.key", "--bundle", "new")
    elif harm == "a link":
        settings.unlink()
        settings.symlink_to("../../new.toml")
    else:
        settings.write_text("[protocol]\nburst = 2")
    supervisor.choose("Install from the stick")
    assert named in supervisor.words
    assert "Yes" not in supervisor.keys


def test_an_update_that_fails_its_self_test_changes_nothing(here):
    files = {f"bundle/{name}": data for name, data in read_files(BUILT_IN).items()}
    for broken in (files | {"bundle/detector.onnx": b"x"}, {"settings.toml": b"[pins]\nwhite = 3"}):
        with pytest.raises(BadInput, match=r"detector\.onnx|\[pins\] cannot be set"):
            install(Path("data"), broken, Settings())
    assert list(Path("data/installed").iterdir()) == []


def signed(name, *options, key="keys/signing.key"):
    """The files of a new update."""
    Path(name).mkdir()
    Path("s.toml").write_text(f"[clinic]\ncontact = '{name}'")
    colpo("qa", "sign", name, "--key", key, "--settings", "s.toml", *options)
    return read_update(Path(name), enrolled(Path("data"))).files


def test_an_older_update_is_refused_until_the_later_one_is_undone(supervisor):
    install(Path("data"), signed("later"), Settings())
    supervisor.choose("Install from the stick")
    assert "older than the one installed" in supervisor.words
    assert "Yes" not in supervisor.keys
    supervisor.choose("Back", "Undo the last install", "Yes", "Back")
    supervisor.choose("Install from the stick", "Yes")
    assert supervisor.station.device.settings.protocol.burst == 1


def test_no_clock_locks_a_programme_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    enrol(data := Path("data"), make_keys(Path("keys")))
    shutil.copytree("keys", "spare")
    install(data, released := {"settings.toml": b""}, Settings())
    for name, clock in (("a", 4e9), ("b", 4e9), ("c", 0)):
        monkeypatch.setattr(time, "time", lambda clock=clock: clock)
        install(data, signed(name), Settings())
    first = read_update(Path("a"), enrolled(data)).files
    for older in (released, first, signed("d", key="spare/signing.key")):
        with pytest.raises(BadInput, match="older than") as refusal:
            install(data, older, Settings())
    advice = str(refusal.value).split()[-2:]
    install(data, files := signed("e", *advice, key="spare/signing.key"), Settings())
    install(data, files, Settings())
    assert with_installed(Settings(), data).clinic.contact == "e"


def test_the_first_key_is_enrolled_from_a_stick(supervisor):
    programme = enrolled(Path("data"))
    Path("data/programme.toml").rename("stick/programme.toml")
    supervisor.choose("Install from the stick")
    assert programme.fingerprint in supervisor.words
    supervisor.choose("Yes")
    assert enrolled(Path("data")) == programme


def test_with_two_sticks_she_chooses_and_with_none_she_is_told(supervisor, here):
    supervisor.sticks.append(here / "keys")
    supervisor.choose("Export")
    supervisor.choose(next(words for words in supervisor.keys if words.startswith("stick")))
    assert "4 exams and the totals" in supervisor.words
    assert device_key(here / "data").fingerprint in supervisor.words
    assert "Safe to remove" in supervisor.words
    assert not (here / "keys/colpo").exists()
    supervisor.sticks.clear()
    supervisor.choose("Back", "Export")
    assert "Plug in a USB stick" in supervisor.words

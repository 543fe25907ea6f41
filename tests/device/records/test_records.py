import json
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from colpo.device import __version__
from colpo.device.analysis.pictures import read_picture
from colpo.device.app.cli import main
from colpo.device.app.settings import Settings
from colpo.device.clinic.protocol import Protocol
from colpo.device.errors import BadInput
from colpo.device.records import schema
from colpo.device.records.photos import exam_folder, load_photo
from colpo.device.station.commands import Begin, ConfirmDate, EnterPin
from colpo.hw.parts import Light, Reagent
from support.clinic import MORNING, StationUnderTest, make_rig, photos_of


@pytest.fixture
def station(open_station):
    station = open_station()
    station.play("007")
    return station


def test_a_frame_keeps_its_circumstances_and_a_result_its_makers(open_station, bundle):
    station = open_station(settings=Settings(protocol=Protocol(hands_free=False)))
    station.play("007")
    (exam,) = station.records.visits("007")
    shot = exam.shots[1]
    white, green = shot.photos
    assert (shot.reagent, white.light, green.light) == (Reagent.ACID, Light.WHITE, Light.GREEN)
    assert 60 < white.seconds_since_acid < green.seconds_since_acid < 65
    assert white.exposure == green.exposure
    assert white.exposure.microseconds == 10_000
    assert (shot.result.bundle, shot.result.software) == (bundle.identity, __version__)
    loaded = load_photo(station.data, exam.id, white)
    assert loaded.shape == (360, 480, 3)
    # Training reads the same file in another way, and must see the same pixels.
    assert (loaded == read_picture(exam_folder(station.data, exam.id) / white.file)).all()


def test_order_does_not_rest_on_the_clock(station, open_station, capsys):
    earlier = open_station(date=MORNING - timedelta(days=300))
    assert earlier.view.date_doubtful
    earlier.send(ConfirmDate(earlier.view.today))
    second = earlier.play("007")
    assert earlier.records.visits("007")[0] == second
    assert main(["records", "list", "--data", str(station.data), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [entry["started"][:4] for entry in listed] == ["2027", "2026"]
    assert all(entry["simulated"] and entry["outcome"] == "high" for entry in listed)


def test_a_jump_of_the_clock_while_running_changes_nothing(station):
    station.rig.clock.date -= timedelta(days=9000)
    assert station.play("8").started.date() == MORNING.date()


def test_real_and_simulated_exams_never_meet(station, open_station):
    station.send(Begin("half done"))
    real = open_station(real=True)
    assert (real.view.state, real.records.history("", "007")) == (None, [])
    assert station.records.worklist(date.max)
    assert not real.records.worklist(date.max)


def test_revisions_cannot_be_rewritten(station):
    for statement in ("UPDATE revisions SET operator = 'X'", "DELETE FROM revisions"):
        with pytest.raises(sqlite3.IntegrityError, match="corrections append"):
            station.records.database.execute(statement)


@pytest.mark.parametrize("harm", ["picture changed", "picture gone", "row changed", "not SQLite"])
def test_verify_names_what_is_wrong(station, capsys, harm):
    (exam,) = station.records.visits("007")
    path = exam_folder(station.data, exam.id) / photos_of(exam)[0].file
    if not harm.startswith("picture"):
        path = station.data / "records.sqlite"
    data = path.read_bytes()
    path.write_bytes(data.replace(b'"age":38', b'"age":39') if "row" in harm else b"x" + data[1:])
    if "gone" in harm:
        path.unlink()
    assert main(["records", "verify", "--data", str(station.data)]) == 1
    assert path.name in capsys.readouterr().out


def test_a_folder_with_no_records_is_named_and_left_alone(tmp_path, capsys):
    assert main(["records", "list", "--data", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_migrations_are_whole_or_not_at_all(station):
    path = station.data / "records.sqlite"
    with pytest.raises(sqlite3.OperationalError):
        schema.connect(path, [*schema.MIGRATIONS, "DROP TABLE exams; nonsense"])
    with closing(schema.connect(path, [*schema.MIGRATIONS, "CREATE TABLE later (x)"])) as database:
        assert database.execute("SELECT patient FROM exams").fetchall() == [("007",)]
    with pytest.raises(BadInput, match="newer colpo"):
        schema.connect(path)


def test_guessing_a_pin_slows_down_even_across_a_restart(station, open_station):
    for _ in range(5):
        with pytest.raises(BadInput, match="Wrong PIN"):
            station.send(EnterPin("DEMO", "0000"))
    access = (restarted := StationUnderTest(make_rig(), station.data)).device.access
    with pytest.raises(BadInput, match="Too many"):
        access.check("DEMO", "1234")
    restarted.rig.clock.sleep(31)
    assert access.check("DEMO", "1234").name == "DEMO"

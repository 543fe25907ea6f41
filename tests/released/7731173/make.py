"""Made the files beside it. It runs only with colpo at commit 7731173: `python make.py OUT`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from unittest.mock import patch

import msgspec

from colpo.device import installed, script
from colpo.device.analysis.pictures import write_picture
from colpo.device.exam import terms
from colpo.device.exam.events import Abandon
from colpo.device.exam.record import Step
from colpo.device.exam.terms import Abandonment, Decision, Impression
from colpo.device.qa import keys
from colpo.device.qa.export import export
from colpo.device.qa.updates import read_update
from colpo.device.records.store import Records
from colpo.device.settings import read_settings
from colpo.device.station.station import Station
from colpo.device.station.upkeep import Upkeep
from colpo.hw.parts import HardwareError, Light, Part, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support.clinic import make_rig
from support.programme import Page

SIZE = (320, 240)
PINS = {"AB": "2468", "CD": "1357"}
RECIPE = """width = 8
methods = ["pocket"]
[split]
test = 0.5
tuning = 0.12
[preprocessing]
detector_size = 64
crop_size = 64
[detector]
epochs = 0
[classifier]
arm = "white"
epochs = 30
learning_rate = 0.004
"""
FIRST_UPDATE = """[protocol]
before_acid = "optional"
pairs_at_s = [60]
burst = 1
"""
SECOND_UPDATE = """format = 1

[clinic]
lock_after_s = 600

[protocol]
pairs_at_s = [60, 90]
burst = 2

[qa]
first_screen_positivity = [4, 30]
"""
NEGATIVE = {Step.IMPRESSION: Impression.NEGATIVE, Step.DECISION: Decision.RESCREEN}
ABLATED = {Step.DECISION: Decision.ABLATE}
CANCER = {Step.IMPRESSION: Impression.CANCER}
HIDDEN = {Step.JUNCTION: terms.Junction.HIDDEN, Step.ZONE_TYPE: 1}


class Interrupted(Exception):
    pass


def run(*command):
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # oneDNN corrupts the heap on more
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, env=environment).stdout


def make_bundle():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "tiny.toml").write_text(RECIPE)
        run("colpo-export", "phantoms", work / "pictures", "--patients", 220)
        options = "--out", work / "bundle", "--recipe", work / "tiny.toml"
        run("colpo-export", "train", work / "pictures/manifest.csv", *options)
        run("colpo-export", "phantoms", work / "others", "--patients", 150, "--seed", 1)
        tested = work / "bundle", work / "others/manifest.csv"
        run("colpo-export", "validate", *tested, "--camera", "phantom")
        shutil.copytree(work / "bundle", "bundle")


def make_settings():
    text = (Path(script.__file__).resolve().parents[1] / "systemd/colpo.toml").read_text()
    Path("colpo.toml").write_text(text.replace('site = ""    ', 'site = "Hill"'))


def sign(folder, settings):
    Path(folder).mkdir()
    Path("settings.toml").write_text(settings)
    options = "--bundle", "bundle", "--settings", "settings.toml"
    run("colpo", "qa", "sign", folder, "--key", "keys/signing.key", *options)
    Path("settings.toml").unlink()


def when(month, day):
    return datetime(2026, month, day, 9, tzinfo=timezone.utc)


@contextmanager
def clinic(month, day, grade=Grade.CIN3, operator="CD", real=True):
    rig = make_rig(grade, when(month, day), seed=day, size=SIZE, real=real)
    rig.camera.name = "phantom"  # the bundle must not be valid for any camera that exists
    data, settings = Path("data"), read_settings(Path("colpo.toml"))
    bundle = installed.load_installed(data)
    with closing(Station(rig, data, settings, bundle, threaded=False)) as station:
        if not station.access.operators.by_name:
            for name, pin in PINS.items():
                station.access.operators.enrol(name, pin, supervisor=name == "AB")
        station.access.sign_in(operator, PINS[operator])
        station.confirm_date(when(month, day).date())
        yield station


def examine(station, patient, answers=(), until=None, stop=None, views=(Step.ACID,)):
    """To keep the files small, optional pictures are skipped; with no views the camera fails."""

    def watch():
        if station.state.exam.step is until:
            raise Interrupted

    def next_event(state, answers, usual=script._next_event):
        unwanted = {Step.BEFORE_ACID, Step.APPLY_IODINE} - set(views)
        step = state.exam.step
        return script.Act(step, script.Move.SKIP) if step in unwanted else usual(state, answers)

    read = station.rig.camera.read if views else broken_camera
    with (
        patch.object(script, "_next_event", next_event),
        patch.object(station.rig.camera, "read", read),
    ):
        with suppress(Interrupted):
            return script.play(station, patient, script.ANSWERS | dict(answers), watch)
        exam = station.state.exam
        if stop:
            station.send(Abandon(stop))
            script.settle(station)
        return exam


def broken_camera(**_options):
    raise HardwareError(Part.CAMERA, "no frame came.")


def write_stick(month, day):
    quality = installed.device_settings(Path("colpo.toml"), Path("data")).qa
    export(Path("data"), Path("stick"), quality, when(month, day))


def make_exams():
    with clinic(3, 1, operator="AB") as station:
        upkeep = Upkeep(station, lambda: station.bundle)
        upkeep.calibrate()
        upkeep.self_test()
        station.tick()
        assert station.calibration
    with clinic(3, 3, Grade.NORMAL) as station:
        negative = examine(station, "001", NEGATIVE)
        assert negative.verdict[0].value == "low"
    with clinic(3, 4) as station:
        examine(station, "002", ABLATED | {Step.HIV: terms.Hiv.POSITIVE}, views=())
        every_view = Step.BEFORE_ACID, Step.ACID, Step.APPLY_IODINE
        examine(station, "007", views=every_view)
        attended = examine(station, "004", {Step.AGE: 52}, views=())
        examine(station, "005", {Step.DECISION: Decision.BIOPSY}, views=())
        examine(station, "001", until=Step.HIV, stop=Abandonment.WRONG_NUMBER)
        examine(station, "006", until=Step.DECISION, stop=Abandonment.NO_CONSENT)
        examine(station, "008", CANCER, Step.DECISION, Abandonment.BLEEDING, views=())
        examine(station, "009", {Step.CONSENT_CARE: False})
    with clinic(3, 5, real=False) as station:
        examine(station, "S-1", ABLATED, views=())
        simulated = examine(station, "S-2", views=())
        station.correct(simulated.id, Step.REFERRAL, terms.Referral.LOST)
        examine(station, "S-3", until=Step.AGE, stop=Abandonment.WRONG_NUMBER)
    write_stick(3, 31)

    with clinic(4, 4, Grade.NORMAL, operator="AB") as station:
        bleeding = examine(station, "010", NEGATIVE | {Step.ADEQUACY: terms.Adequacy.BLEEDING})
        assert bleeding.verdict[0].value == "low"
        station.correct(negative.id, Step.CONSENT_TRAINING, False)
        station.correct(attended.id, Step.REFERRAL, terms.Referral.ATTENDED)
        for patient, answers in (("011", NEGATIVE), ("012", ABLATED)):
            exam = examine(station, patient, answers, views=())
            station.correct(exam.id, Step.IMPRESSION, Impression.CANCER)
        examine(station, "013", ABLATED | HIDDEN, views=())
    with clinic(4, 5, real=False) as station:
        examine(station, "S-4", until=Step.APPLY_ACID)
    with clinic(4, 6) as station:
        examine(station, "014", until=Step.IMPRESSION)
    write_stick(4, 30)


def write_pictures():
    Path("pictures").mkdir()
    phantom = Phantom(5, Grade.CIN3, SIZE)
    for light in (Light.WHITE, Light.GREEN):
        write_picture(Path(f"pictures/{light.value}.jpg"), phantom.scene(light, Reagent.ACID, 90))


def write_what_it_said():
    (said := Path("said")).mkdir()
    (said / "list.json").write_bytes(run("colpo", "records", "list", "--data", "data", "--json"))
    pictures = "pictures/white.jpg", "--green", "pictures/green.jpg"
    options = "--bundle", "bundle", "--camera", "phantom", "--json"
    (said / "analyse.json").write_bytes(run("colpo", "analyse", *pictures, *options))
    with closing(Records(Path("data"))) as records:
        rest = {
            "revisions": {exam.id: records.revisions(exam.id) for *_, exam in records.all_exams()},
            "health": records.health(),
        }
    rest["pins"] = PINS
    rest["settings"] = read_settings(Path("colpo.toml"))
    rest["installed-settings"] = installed.device_settings(Path("colpo.toml"), Path("data"))
    rest["bundle"] = installed.load_installed(Path("data")).identity
    for name, key in (("report", ()), ("report-with-key", ("--key", "keys/programme.key"))):
        run("colpo", "qa", "report", "stick", *key, "--out", page := Path("report.html"))
        rest[name] = Page(page).rows
        page.unlink()
    for name, value in rest.items():
        (said / f"{name}.json").write_bytes(msgspec.json.encode(value) + b"\n")
    assert json.loads(run("colpo", "records", "verify", "--data", "data", "--json"))["ok"]


def main(out):
    out.mkdir(exist_ok=True)
    os.chdir(out)
    if not Path("bundle").exists():
        make_bundle()
    make_settings()
    run("colpo", "qa", "keys", "keys")
    run("colpo", "qa", "enrol", "keys/programme.toml", "--data", "data")
    sign("update", FIRST_UPDATE)
    update = read_update(Path("update"), keys.enrolled(Path("data")))
    installed.install(Path("data"), update.files, read_settings(Path("colpo.toml")))
    shutil.rmtree("update")
    sign("update", SECOND_UPDATE)
    for folder in ("stick", "backup"):
        Path(folder).mkdir()
    make_exams()
    run("colpo", "qa", "backup", "backup", "--data", "data")
    write_pictures()
    write_what_it_said()


if __name__ == "__main__":
    main(Path(sys.argv[1]))

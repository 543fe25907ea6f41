import base64
import csv
import hashlib
import json
import re
import shutil
import subprocess
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pydicom
import pytest
from msgspec.structs import replace

from colpo.device.analysis.pictures import decode_picture
from colpo.device.clinic import marks
from colpo.device.clinic.entries import Histology, HistologyResult
from colpo.device.clinic.events import PlaceMarks
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Marking
from colpo.device.clinic.terms import Decision, Impression
from colpo.device.records.store import Records
from colpo.device.records.verify import verify
from colpo.device.station.commands import Correct
from colpo.device.usb.keys import SecretKey
from colpo.export.manifest import read_rows
from colpo.office.exports.sticks import Sticks
from support.clinic import photos_of
from support.histories import entry
from support.programme import NOW, Page, colpo, rows_on

KEY = ("--key", "keys/programme.key")
pytestmark = pytest.mark.usefixtures("here")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def export(stick="stick", *options):
    Path(stick).mkdir(exist_ok=True)
    colpo("qa", "export", stick, "--data", "data", *options)
    return Sticks([Path(stick)], SecretKey(Path(KEY[1])))


def one(pattern):
    return min(Path("stick").rglob(pattern))


def test_nothing_identifying_is_in_the_clear(here, capsys, caplog):
    (here / "stick/holiday.txt").write_text("mine")
    export()
    colpo("qa", "backup", "stick", "--data", "data")
    plain = "".join([*capsys.readouterr(), caplog.text]).encode()
    for path in filter(Path.is_file, Path("stick").rglob("*")):
        plain += bytes(path)
        if path.suffix == ".age":  # a few MB of noise hold any four bytes now and then
            assert path.read_bytes().startswith(b"age-encryption.org/v1\n")
            assert not re.search(rb"PAT-000|PAT-2</|JFIF\x00\x01|data:image", path.read_bytes())
        else:
            plain += path.read_bytes()
    assert not any(mark in plain for mark in (b"PAT-", b"=1+1", b"JFIF\0", b"data:image"))
    assert (here / "stick/holiday.txt").read_text() == "mine"


def test_consent_decides_what_leaves():
    sticks = export()
    exams = [sticks.exam(visit.exam.id) for visit in sticks.visits]
    assert [exam.patient for exam in exams] == ["=1+1", "<script>PAT-2</script>", "PAT-0003", ""]
    pictures = [sum(bool(sticks.picture(e, photo)) for photo in photos_of(e)) for e in exams]
    assert pictures == [7, 7, 0, 0]
    assert len(list(Path("stick").rglob("*.jpg.age"))) == 14


def test_with_no_key_only_totals_leave(capsys):
    Path("data/programme.toml").unlink()
    export()
    assert "totals only" in capsys.readouterr().out
    assert not list(Path("stick").rglob("*.age"))
    assert "no key enrolled" in one("report.html").read_text()
    colpo("qa", "enrol", "keys/programme.toml", "--data", "data")
    assert len(export().visits) == 4


def test_exports_are_incremental_and_a_withdrawn_consent_wins(open_station, here, capsys):
    first = export().visits[0].exam
    export("second")
    assert not list(Path("second").rglob("batch-*"))
    open_station(here / "data", real=True).send(Correct(first.id, {Step.CONSENT_TRAINING: False}))
    for stick, options, rows in (("third", [], 1), ("again", ["--all"], 2)):
        assert rows_on([Path(stick)], export(stick, *options).key) == rows
    export("fourth")
    Path("h.csv").write_text(f"patient,date,histology\n=1+1,{first.day},CIN3")
    for sticks, visits in ((["stick"], 1), (["fourth", "stick", "second"], 0)):
        colpo("qa", "manifest", *sticks, *KEY, "--histology", "h.csv", "--out", f"set{visits}")
        assert f"{visits} visits" in capsys.readouterr().out
    for sticks, visits in ((["stick"], 1), (["fourth", "stick", "second"], 0)):
        colpo("qa", "manifest", *sticks, *KEY, "--unlabelled", "--out", f"all{visits}")
        assert f"{visits} visits with consent" in capsys.readouterr().out
    assert [visit.histology for visit in read_rows(Path("all1/manifest.csv"))[0]] == [None]


def mark_every_exam():
    """The lesion at three o'clock, and a biopsy at six."""
    with closing(Records(Path("data"))) as records:
        for *_, exam in list(records.all_exams())[:3]:
            found = {"impression": Impression.POSITIVE, "decision": Decision.BIOPSY}
            exam = replace(exam, answers=replace(exam.answers, positions=None, **found))
            for kind, point in ((Marking.LESION, (0.75, 0.5)), (Marking.BIOPSY, (0.5, 0.7))):
                exam = marks.after(exam, PlaceMarks(kind, (point,), (0.5, 0.5)))
            records.save(exam, NOW, "AB", "corrected marks")
            typed = {"histology": Histology.CIN3, "of": exam.id, "site": exam.site}
            records.enter(entry(HistologyResult, exam.patient, **typed), NOW)


def test_her_marks_reach_the_referral_and_the_training_set_but_only_with_her_pictures():
    def pictures(out):
        colpo("qa", "visit", "stick", *KEY, "--patient", "=1+1", "--out", out)
        urls = re.findall(r'base64,([^"]+)', Path(out, "referral.html").read_text())
        return [decode_picture(base64.b64decode(url), "").astype(int) for url in urls]

    export()
    plain = pictures("plain")
    mark_every_exam()
    sticks = export()
    changes = [abs(a - b).max(axis=2) > 80 for a, b in zip(plain, pictures("marked"), strict=True)]
    (changed,) = (change for change in changes if change.any())
    height, width = changed.shape
    assert changed[height // 2, int(width * 0.7) : int(width * 0.8)].any()
    assert not changed[:, : int(width * 0.45)].any()

    unshared = sticks.exam(sticks.visits[2].exam.id)
    assert (unshared.marks, unshared.answers.positions) == ((), (3,))

    colpo("qa", "manifest", "stick", *KEY, "--out", "set")
    (visit,), problems = read_rows(Path("set/manifest.csv"))
    assert (problems, visit.histology.name, visit.marked_by) == ([], "CIN3", "nurse")
    assert visit.pair().white.shape[:2] == (360, 480)
    assert (visit.lesion_points, visit.biopsy_point) == (((359, 180),), ((240, 251),))
    assert (visit.mask, visit.lesion_hours) == (None, (3,))
    Path("set/bad.csv").write_text(Path("set/manifest.csv").read_text().replace("359 180", "359"))
    assert read_rows(Path("set/bad.csv"))[1] == [
        (2, "the points '359' are not pairs of pixels: x y; x y")
    ]


def test_text_stays_text():
    export()
    with one("indicators.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["site"] == "'=2+2 <i>Hill"
    colpo("qa", "report", "stick", *KEY, "--out", "report.html", "--csv", "tables")
    assert Path("tables/dhis2.csv").read_text().splitlines()[:2] == [
        "dataelement,period,orgunit,categoryoptioncombo,attributeoptioncombo,value",
        "exams,202606,'=2+2 <i>Hill,,,3",
    ]
    colpo("qa", "visit", "stick", *KEY, "--patient", "<script>pat-2</script>", "--out", "visit")
    report, sheet = Page(Path("report.html")), Page(Path("visit/referral.html"))
    assert report.row("<script>PAT-2</script>")[2] == "=2+2 <i>Hill"
    assert (report.tags.count("script"), sheet.tags.count("script")) == (1, 0)
    assert "i" not in report.tags + sheet.tags


@pytest.mark.parametrize(
    "name",
    [
        "totals.json",
        "digests.json.age",
        "entries.json.age",
        "indicators.csv",
        "exams.json.age",
        "*.jpg.age",
    ],
)
def test_a_changed_byte_is_refused_by_name(name, capsys):
    export()
    data = bytearray((path := one(name)).read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    colpo("qa", "report", "stick", "--out", "report.html", status=2)
    assert path.name in capsys.readouterr().err


def test_a_wrong_key_is_refused_by_name(capsys):
    export()
    colpo("qa", "keys", "others")
    colpo("qa", "report", "stick", "--key", "others/programme.key", "--out", "r.html", status=2)
    assert "others/programme.key is the wrong key" in capsys.readouterr().err
    colpo("qa", "keys", "others", status=2)


@pytest.mark.parametrize("name", ["../../../keys/signing.key", "/etc/hostname", "..\\x"])
def test_a_path_that_leaves_its_folder_is_refused_by_name(name, capsys):
    export()
    one("totals.json").with_name("hashes.json").write_text(json.dumps({name: "0"}))
    colpo("qa", "report", "stick", "--out", "report.html", status=2)
    assert f"{name!r} leaves its folder" in capsys.readouterr().err


def test_a_damaged_picture_on_the_device_holds_up_nothing(capsys):
    with closing(Records(Path("data"))) as records:
        (exam,) = records.visits("=1+1")
    next(Path("data").rglob(photos_of(exam)[0].file)).write_bytes(b"")
    assert len(export().visits) == 4
    assert "1 pictures are damaged" in capsys.readouterr().err


@needs("age")
def test_the_age_program_decrypts_an_export():
    export()

    def decrypt(path):
        return subprocess.check_output(["age", "-d", "-i", KEY[1], path])

    assert json.loads(decrypt(one("exams.json.age")))[0]["exam"]["patient"] == "=1+1"
    assert {"age": {"from": None, "to": 38}} in [
        e["answers"] for e in json.loads(decrypt(one("audit*")))
    ]
    assert hashlib.sha256(decrypt(path := one("*.jpg.age"))).hexdigest().startswith(path.name[:24])


def test_a_dicom_file_has_its_pictures_own_time():
    export()
    colpo("qa", "visit", "stick", *KEY, "--patient", "=1+1", "--out", "visit")
    before, after = (pydicom.dcmread(f"visit/{number}.dcm") for number in (1, 3))
    times = [
        datetime.strptime(image.ContentDate + image.ContentTime + "Z", "%Y%m%d%H%M%S%z")
        for image in (before, after)
    ]
    since_acid = int(after.ImageComments.split()[-2])
    assert since_acid - 1 <= (times[1] - times[0]).total_seconds() < since_acid + 30


def test_a_dicom_file_holds_her_number_and_the_very_picture():
    sticks = export()
    colpo("qa", "visit", "stick", *KEY, "--patient", "=1+1", "--out", "visit")
    image, exam = pydicom.dcmread("visit/1.dcm"), sticks.exam(sticks.visits[0].exam.id)
    assert (image.PatientID, image.Modality, image.BodyPartExamined) == ("=1+1", "ES", "CERVIX")
    assert (image.pixel_array == decode_picture(sticks.picture(exam, photos_of(exam)[0]), "")).all()


@needs("chromium")
def test_a_reviewer_grades_blind_in_a_real_browser(here):
    from playwright.sync_api import sync_playwright

    from support.office import A4_PIXELS, PHONE, serious_findings, too_wide

    export()
    colpo("qa", "report", "stick", *KEY, "--out", "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((here / "report.html").as_uri())
        assert page.locator(".card").count() == 2  # the third woman refused review
        assert not any(word in page.inner_text(".gallery") for word in ("PAT", "=1", "2026"))
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 400)")
        for card in page.locator(".card").all():
            card.get_by_label("Negative").check()
        page.reload()
        assert page.inner_text(".gallery output") == "2 of 2 graded"
        stored = page.evaluate("Object.entries(localStorage).join()")
        assert re.fullmatch(r"(colpo [0-9a-f]{32},negative,?){2}", stored)
        before = page.get_by_alt_text("Before acid").first
        small = before.bounding_box()["width"]
        before.click()
        assert before.bounding_box()["width"] > 2 * small
        assert not serious_findings(page)
        for media, width in (("screen", PHONE["width"]), ("print", A4_PIXELS)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert not too_wide(page)
        with page.expect_download() as download:
            page.get_by_text("Save my grades").click()
        download.value.save_as("grades.csv")
        browser.close()
    assert (len(set(requests)), errors) == (1, [])
    assert '"\'=1+1"' in Path("grades.csv").read_text()
    colpo("qa", "report", "stick", *KEY, "--grades", "grades.csv", "--out", "report.html")
    assert Page(Path("report.html")).row("Nurse and reviewer")[:4] == ["0", "0", "2", "0"]


def test_a_backup_restores_onto_a_new_device(open_station, here, capsys):
    export()
    for _ in range(2):
        colpo("qa", "backup", "stick", "--data", "data")
    colpo("qa", "restore", "stick", *KEY, "--data", "data", status=2)
    colpo("qa", "restore", "stick", *KEY, "--data", "new")
    assert verify(Path("new")) == []
    old, new = (open_station(here / name, real=True) for name in ("data", "new"))
    assert list(new.records.all_exams()) == list(old.records.all_exams())
    (exam,) = new.records.visits("PAT-0003")
    assert new.records.revisions(exam.id) == old.records.revisions(exam.id)
    assert new.device.access.check("DEMO", "1234")
    Path("other").mkdir()
    colpo("qa", "export", "other", "--data", "new", "--all")
    colpo("qa", "report", "stick", "other", "--out", "report.html")
    assert Page(Path("report.html")).row("2026-06") == ["4"]

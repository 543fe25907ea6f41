"""Her slip and referral on a stick, where anyone may read them."""

import base64
import errno
import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import simplejpeg
from msgspec.structs import replace

from colpo.device import language
from colpo.device.app.settings import Settings
from colpo.device.clinic.entries import Histology, HistologyResult, Person, Treatment
from colpo.device.clinic.record import Mark, Marking
from colpo.device.clinic.terms import Hiv, Impression, Method, Status
from colpo.device.errors import BadInput
from colpo.device.records.photos import exam_folder
from colpo.device.station.commands import Do, PrintSheets
from colpo.device.usb.settings import Clinic
from support.clinic import make_station
from support.histories_to_tell import NUMBER, entry, exam

CONTACT = "<b>Mama & Co</b> 0700 111 222"


@pytest.fixture(scope="module")
def examined(tmp_path_factory):
    clinic = Clinic(site="Kisumu County Referral Hospital", contact=CONTACT)
    station = make_station(tmp_path_factory.mktemp("data"), None, Settings(clinic=clinic))
    hers = station.play(NUMBER)
    shot = hers.best_shot(hers.shots[1].reagent).number
    marks = Mark(Marking.OS, shot, 0.5, 0.5), Mark(Marking.LESION, shot, 0.5, 0.7)
    answers = replace(hers.answers, hiv=Hiv.POSITIVE, age=47, specimen="SP-5501")
    yield station, replace(hers, marks=marks, answers=answers)
    station.close()


def printed(station, stick, history, code="en", **more):
    station.send(PrintSheets(stick, history, code, **more))
    while station.view.stick.busy:
        station.tick()
    return "".join(path.read_text() for path in stick.glob("*.html") if path.is_file())


def pictures(page):
    found = re.findall(r"base64,([^\"]+)", page)
    return [simplejpeg.decode_jpeg(base64.b64decode(one)).astype(int) for one in found]


def answering(hers, **answers):
    return replace(hers, answers=replace(hers.answers, **answers))


def long_history(hers):
    done = {"status": Status.STOPPED, "method": Method.THERMAL, "elsewhere": True}
    return [
        entry(Person, name="Achieng Otieno", birth_year=1979, phone="0722 345 678"),
        hers,
        *(entry(Treatment, by="Dr Wanjala", **done) for _time in range(6)),
        entry(HistologyResult, histology=Histology.CANCER, specimen="SP-5502", hour=12),
    ]


def test_nothing_on_the_stick_says_who_she_is(examined, tmp_path):
    station, hers = examined
    for history in (long_history(hers), [hers]):
        page = printed(station, tmp_path, history, referral=True)
        words = html.unescape(re.sub(r"(?s)<style.*</style>", "", page))
        code = re.search(r"Sheet code: (\w{4})", station.view.stick.words)[1]
        assert words.count(code) == 3
        private = NUMBER, "Achieng", "1979", "0722", "SP-55", "Wanjala", "HIV", "47", hers.id[:8]
        assert [one for one in private if one in words.replace(code, "")] == []
        assert "model" not in words
        assert CONTACT in words
        assert CONTACT not in page
        assert "SIMULATED" in words
        assert not pictures(page)
        assert [path.name for path in tmp_path.iterdir()] == ["colpo-print.html"]
    assert "delete it" in station.view.stick.words


def test_a_new_print_takes_the_last_womans_away(examined, tmp_path):
    station, hers = examined
    assert pictures(printed(station, tmp_path, [hers], referral=True, pictures=True))
    page = printed(station, tmp_path, [exam(impression=Impression.NEGATIVE)], "es")
    assert "señales de enfermedad" in page
    assert "Referred to" not in page
    assert not pictures(page)
    assert language.spoken() == "en"


def test_her_marks_are_on_the_picture_where_she_put_them(examined, tmp_path):
    station, hers = examined
    marked, plain = (
        pictures(printed(station, tmp_path, [one], referral=True, pictures=True))
        for one in (hers, replace(hers, marks=()))
    )
    assert (marked[0] == plain[0]).all()
    changed = np.abs(marked[1] - plain[1]).max(2) > 60
    changed[: round(0.6 * len(changed))] = False  # the os
    assert np.argwhere(changed).mean(0) / changed.shape == pytest.approx((0.7, 0.5), abs=0.01)


def test_pictures_need_her_consent_as_last_given(examined, tmp_path):
    station, hers = examined
    refusal = {"consent_review": False, "consent_training": False}
    for history in ([answering(hers, **refusal)], [hers, exam(**refusal)]):
        with pytest.raises(BadInput, match="agreed to share"):
            printed(station, tmp_path, history, referral=True, pictures=True)
    with pytest.raises(BadInput, match="not consented"):
        printed(station, tmp_path, [answering(hers, consent_care=False)])
    assert not list(tmp_path.iterdir())


def test_a_damaged_picture_does_not_stop_the_referral(examined, tmp_path):
    station, hers = examined
    path = exam_folder(station.data, hers.id) / hers.shots[0].white.file
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    page = printed(station, tmp_path, [hers], referral=True, pictures=True)
    path.write_bytes(whole)
    assert len(pictures(page)) == 1
    assert "1 pictures are damaged" in station.view.stick.detail


def test_a_stick_that_is_pulled_or_full(examined, tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    station, hers = examined
    printed(station, gone := tmp_path / "gone", [hers])
    assert "Not done" in station.view.stick.words
    assert not gone.exists()
    assert printed(station, tmp_path, [hers])
    monkeypatch.setattr(os, "fsync", full)
    printed(station, tmp_path, [hers])
    assert "The stick is full" in station.view.stick.words
    assert not list(tmp_path.iterdir())


def test_a_locked_device_prints_nothing(open_station, tmp_path):
    station = open_station(bundle=None)
    station.send(Do.LOCK)
    with pytest.raises(BadInput, match="Sign in"):
        printed(station, tmp_path, [exam()])


@pytest.mark.skipif(not shutil.which("chromium"), reason="no browser here")
def test_the_longest_referral_fits_one_page_of_a4(examined, tmp_path):
    station, hers = examined
    language.speak("fr")  # the wordiest
    try:
        printed(station, tmp_path, long_history(hers), "fr", referral=True, pictures=True)
    finally:
        language.speak("en")
    options = "--headless", "--no-sandbox", "--no-pdf-header-footer", "--print-to-pdf=out.pdf"
    browser = ["chromium", *options, f"--user-data-dir={tmp_path / 'profile'}", "colpo-print.html"]
    subprocess.run(browser, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    sizes = re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", (tmp_path / "out.pdf").read_bytes())
    assert np.array(sizes, int) == pytest.approx(np.array([(595, 842)] * 2), abs=1)

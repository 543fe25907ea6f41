"""The supervisor frees the card, and the nurse meets what stays."""

import shutil

import pytest
from msgspec.structs import replace

from colpo.device.app.scripted_nurse import PIN
from colpo.device.app.settings import Settings
from colpo.device.clinic.record import Study
from colpo.device.clinic.terms import Decision
from colpo.device.records import room
from colpo.device.records.store import Records
from colpo.device.screen.pages.visit import open_visit
from colpo.device.station.commands import ConfirmDate, Find, PrintSheets
from colpo.device.usb import keys
from colpo.device.usb.layout import SHEETS
from colpo.device.usb.receipts import NOT_OURS, RECEIPT
from colpo.device.usb.settings import Clinic
from support.damage import rewrite
from support.pictured import TODAY, export_and_receipt, originals, pictured


@pytest.fixture
def clinic(tmp_path, monkeypatch, open_station, hire):
    monkeypatch.setattr(room, "RESERVE_BYTES", shutil.disk_usage(tmp_path).total)
    Records(data := tmp_path / "data", create=True).close()
    keys.enrol(data, keys.make_keys(tmp_path / "keys"))
    exam = pictured(data, "1", change={"study": Study("", box=(180, 80, 620, 520))})
    referred = pictured(data, "2", positive=True, decision=Decision.REFER)
    pictured(data, "3", consent_review=False, consent_training=False)
    export_and_receipt(data, stick := tmp_path / "stick")
    settings = Settings(clinic=Clinic(site="Hill"))
    station = open_station(bundle=None, settings=settings, real=True, sticks=[stick])
    station.send(ConfirmDate(TODAY))
    nurse = hire(station)
    nurse.choose("Supervisor")
    nurse.type(PIN)
    return nurse, stick, exam, referred


def test_she_is_shown_what_may_go_and_nothing_goes_until_she_agrees(clinic):
    nurse, stick, exam, referred = clinic
    station = nurse.station
    assert "Room for about 0 more exams" in nurse.words
    nurse.choose("Free the card")
    for words in ("oldest exams (1)?", "care is open: 1", "does not share her pictures: 1"):
        assert words in nurse.words
    nurse.choose("Back")
    assert len(originals(station.data, exam)) == 3
    nurse.choose("Free the card", "Yes")
    assert "Exams freed: 1." in nurse.words
    assert (originals(station.data, exam), len(originals(station.data, referred))) == ([], 3)
    nurse.choose("Back", "Free the card")
    assert "No pictures can be freed." in nurse.words
    assert "larger card" in nurse.words
    assert "Yes" not in nurse.keys
    nurse.choose("Back", "Export everything again")
    assert "which were freed: 1." in nurse.words

    station.send(Find("1"))
    open_visit(nurse.window, exam.id)
    nurse.wait()
    nurse.choose("+", "Green")
    assert "Small copy" in nurse.words
    assert nurse.pictures[0].any()
    nurse.choose("Measurements")
    assert "are not measured" in nurse.words

    her = replace(exam, answers=referred.answers)
    station.send(PrintSheets(stick, (her,), "en", referral=True, pictures=True))
    nurse.wait()
    assert "After acid · Small copy" in (stick / SHEETS).read_text()
    assert not station.view.stick.detail
    assert not station.device.health.faults


def test_an_altered_receipt_is_refused_by_name(clinic):
    nurse, stick, *_exams = clinic
    nurse.choose("Free the card", "Back")
    rewrite(stick / RECEIPT, lambda content: content[:-1])
    nurse.choose("Free the card")
    assert NOT_OURS in nurse.words
    assert RECEIPT in nurse.words
    assert "Yes" not in nurse.keys

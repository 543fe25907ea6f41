"""Her slip on the screen, and the way from there to a stick."""

from datetime import date

import pytest
from PySide6.QtCore import Qt

from colpo.device import language
from colpo.device.app.settings import Settings
from colpo.device.clinic.entries import Person, Treatment
from colpo.device.clinic.terms import Decision, Impression, Status
from colpo.device.screen.page import Page
from colpo.device.screen.pages.slip import slip_panel
from colpo.device.usb.settings import Clinic
from support.histories_to_tell import entry, exam

WELL = exam(impression=Impression.NEGATIVE)


def show(nurse, *history):
    nurse.window.open(lambda host: Page("", slip_panel(host, history)))
    nurse.wait(), nurse.wait()
    nurse.choose("Her slip")


def test_her_language_is_not_the_screens(open_station, hire, tmp_path):
    nurse = hire(open_station(bundle=None, sticks=[tmp_path]), buttons=True)
    show(nurse, entry(Person, language="es"), WELL)
    assert "4 de marzo de 2030" in nurse.words
    nurse.choose("Français")
    assert "4 mars 2030" in nurse.words
    nurse.choose("Print")
    assert "Safe to remove" in nurse.words
    assert "4 mars 2030" in (tmp_path / "colpo-print.html").read_text()


def test_with_no_stick_and_with_two(open_station, hire, tmp_path):
    sticks = []
    nurse = hire(open_station(bundle=None, sticks=sticks))
    show(nurse, exam(impression=Impression.CANCER))
    nurse.choose("Print")
    assert "Slip and referral, with pictures" not in nurse.keys
    nurse.choose("Slip and referral")
    assert "Plug in a USB stick" in nurse.words
    for name in "AB":
        sticks.append(tmp_path / name)
        sticks[-1].mkdir()
    nurse.choose("Slip and referral")
    nurse.choose(next(words for words in nurse.keys if words.startswith("B:")))
    assert not list(sticks[0].iterdir())
    assert "URGENT" in (sticks[1] / "colpo-print.html").read_text()


@pytest.mark.parametrize("code", language.NAMES)
def test_the_longest_slip_fits_beneath_an_alarm(open_station, hire, tmp_path, code):
    def cut():
        for label in nurse.labels:
            wrap = Qt.TextFlag.TextWordWrap if label.wordWrap() else 0
            needed = label.fontMetrics().boundingRect(label.contentsRect(), int(wrap), label.text())
            if label.text() and needed.height() > label.contentsRect().height():
                yield label.text()

    settings = Settings(clinic=Clinic(language=code))
    station = open_station(bundle=None, settings=settings, sticks=[tmp_path])
    station.rig.camera.unplugged = True
    nurse, day = hire(station), date(2027, 8, 30)
    referred = exam(day, impression=Impression.NEGATIVE, decision=Decision.REFER)
    stopped = entry(Treatment, day, status=Status.STOPPED)
    show(nurse, referred, exam(day, impression=Impression.POSITIVE), stopped)
    assert nurse.window.alarm.isVisible()
    assert not list(cut())
    nurse.choose("Print", "Slip and referral")
    assert "colpo-print.html" in nurse.words
    assert not list(cut())

"""The pieces that all pages share, through the real window."""

import ast
from datetime import date, timedelta
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QLabel

from colpo.device import screen
from colpo.device.clinic.entering import UNSTAMPED
from colpo.device.clinic.entries import Need, Person
from colpo.device.clinic.events import Abandon
from colpo.device.clinic.terms import Abandonment
from colpo.device.screen import icons, style
from colpo.device.screen.page import Page
from colpo.device.screen.pages.dates import date_page
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import listed
from colpo.device.screen.widgets import NOTHING, Choices, Icon, Key, column
from colpo.device.station.commands import Begin, Enter, Find
from colpo.hw.parts import Button


@pytest.fixture
def nurse(open_station, hire):
    return hire(open_station())


def show(nurse, make):
    nurse.window.open(make)
    nurse.wait()
    nurse.wait()


def luminance(colour):
    """As WCAG 2 defines it."""
    light = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in QColor(colour).getRgbF()[:3]
    ]
    return np.dot(light, (0.2126, 0.7152, 0.0722))


def grey(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
    return np.array(image.constBits()).reshape(image.height(), -1)[:, : image.width()].astype(int)


def test_all_words_have_the_contrast_that_wcag_calls_enhanced():
    inks = style.INK, style.MUTED, style.ACCENT, style.CAUTION, style.URGENT
    pairs = [(ink, ground) for ink in inks for ground in (style.GROUND, style.WELL, style.SURFACE)]
    pairs += [(style.INK, ground) for ground in (style.CHOSEN, style.PRESSED, style.ALARM)]
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 7, pair


@pytest.mark.parametrize("words", ["No", "Words that leave no room beside them"])
def test_focus_and_choice_show_without_colour(nurse, words):
    line = Choices("", [(words, value) for value in range(4)], NOTHING, print)
    show(nurse, lambda host: Page("", column(line)))
    key = line.keys[0]
    plain = grey(key)
    key.tick(True)
    chosen = grey(key)
    key.setFocus()
    assert (chosen - plain > 150).sum() > 30  # the tick
    assert (grey(key) - chosen > 150).sum() > 2 * key.width()  # the ring


def test_every_icon_that_is_asked_for_exists_and_each_need_has_its_own(nurse):
    asked = set()
    for path in Path(screen.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call):
                at = {"Key": 3, "ListRow": 0, "Icon": 0}.get(getattr(call.func, "id", ""), 99)
                given = call.args[at : at + 1] + [k.value for k in call.keywords if k.arg == "icon"]
                asked |= {node.value for node in given if isinstance(node, ast.Constant)}
    assert "back" in asked
    assert asked - {""} <= icons.NAMES
    drawn = {name: Icon(name) for name in ["", *icons.NAMES]}
    for icon in drawn.values():
        icon.setParent(nurse.window)
    shapes = {name: grey(icon).tobytes() for name, icon in drawn.items()}
    assert [name for name in icons.NAMES if shapes[name] == shapes[""]] == []
    assert len({shapes[need.name.lower()] for need in Need}) == len(Need)


def test_a_name_is_typed_by_the_buttons_in_few_presses(nurse):
    names, name = [], "ZOË N'DIAYE"
    show(nurse, partial(keypad, title="", entered=names.append, footer=[], letters="name"))
    presses, press = [], nurse.press
    nurse.buttons, nurse.press = True, lambda *button: (presses.append(button), press(*button))
    nurse.type(name)
    assert names == [name]
    assert len(presses) <= 12 * len(name)  # going forward only


def test_the_buttons_go_from_an_answer_to_the_next_question(nurse):
    answers = {}

    def questions(host):
        def pick(question, value):
            answers[question] = value
            host.swap(questions)

        options = [("A", "a"), ("B", "b"), ("C", "c"), ("Unknown", None)]
        lines = [Choices(q, options, answers.get(q, NOTHING), partial(pick, q)) for q in "12"]
        return Page("Questions", column(*lines))

    show(nurse, questions)
    assert not any(key.ticked for key in nurse.window.page.findChildren(Key))
    for moves in (1, 2):
        for button in [Button.NEXT] * moves + [Button.PRESS]:
            nurse.press(button)
        nurse.wait()
    assert answers == {"1": "a", "2": "b"}


def test_a_date_is_one_touch_away_and_never_out_of_bounds(nurse):
    days, today = [], nurse.window.view.today
    show(nurse, partial(date_page, title="", start=today, chosen=days.append, latest=today))
    assert "Tomorrow" not in nurse.keys
    nurse.choose("2 weeks ago", "OK", "+", "OK")  # the last + is the year's
    assert days == [today - timedelta(14), today]
    show(nurse, partial(date_page, title="", start=date(2028, 2, 29), chosen=days.append))
    nurse.choose("+", "OK")
    assert days[-1] == date(2029, 2, 28)


def test_each_press_of_the_pedal_turns_one_more_page_of_a_list(nurse):
    entries = [(f"Line {number}", print) for number in range(20)]
    show(nurse, partial(listed, title="", entries=lambda: entries))
    nurse.choose("More")
    nurse.press()
    nurse.wait()
    assert "Line 19" in nurse.keys
    assert "3 / 3" in nurse.words


@pytest.mark.parametrize("number", ["7", "HILL-2027/" + "8" * 22])
def test_the_header_may_cut_her_name_short_but_never_her_number(nurse, number):
    name = "MARÍA DE LOS ÁNGELES FERNÁNDEZ DE CÓRDOBA Y N'DIAYE OUÉDRAOGO"[:60]
    station, header = nurse.station, nurse.window.header
    station.send(Find(number))
    station.send(Enter(Person(**UNSTAMPED, day=station.view.today, name=name)))
    station.send(Begin(number))
    nurse.wait()
    assert header.name.text().startswith("MARÍA")
    assert header.patient.text() == f"Patient {number}"
    assert header.patient.needs(header.rect()).width() <= header.patient.width()
    shown = [label.geometry() for label in header.findChildren(QLabel) if label.text()]
    assert not any(one.intersects(other) for one, other in combinations(shown, 2))
    station.send(Abandon(Abandonment.OTHER))
    nurse.wait()
    station.send(Begin("8"))
    nurse.wait()
    assert "MARÍA" not in nurse.words

"""Hands-free capture and the film, on the real screen."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint

from colpo.device.analysis.film import Filming, Reason
from colpo.device.app.settings import Settings
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.records.verify import verify
from colpo.device.screen.curve import Curve
from colpo.device.screen.widgets import PictureView
from colpo.device.station.commands import Do, SwitchLight
from colpo.hw.parts import Light, Reagent

ONE_PAIR = Settings(protocol=Protocol(ask=(), pairs_at_s=(60,), burst=1))


@pytest.fixture
def nurse(open_station, hire):
    """She has just started the timer."""
    nurse = hire(open_station(bundle=None, settings=ONE_PAIR))
    nurse.begin("1")
    nurse.choose("Yes to all three", "Capture", "Acid is on: start the timer")
    return nurse


def pairs(nurse):
    return [shot for shot in nurse.station.exam.shots if shot.reagent is Reagent.ACID]


def test_it_says_what_it_waits_for_and_a_late_press_answers_nothing(nurse):
    assert "It captures by itself at 1:00" in nurse.words
    nurse.choose("Green light")
    nurse.wait(60)
    nurse.wait(3)
    assert "Waiting for white light" in nurse.words
    nurse.choose("Acid again")
    nurse.station.send(SwitchLight(Light.WHITE))
    nurse.wait(4)
    nurse.wait(4)
    assert not pairs(nurse)

    nurse.touch(nurse.keys["Back"])
    while not pairs(nurse):
        nurse.wait(0.4)
    key = nurse.keys["Adequate, zone type 1"]
    nurse.wait(0.8)
    nurse.touch(key)
    assert nurse.station.exam.step is Step.ADEQUACY
    nurse.wait(0.8)
    nurse.touch(key)
    assert nurse.station.exam.step is Step.IMPRESSION


def test_with_a_view_that_is_never_good_she_is_told_to_press_and_can(nurse):
    nurse.station.rig.camera.blur = 0.02
    nurse.wait(60)
    nurse.wait(3)
    assert "It captures when the view is good" in nurse.words and "Out of focus" in nurse.words
    nurse.wait(20)
    assert "Press Capture before 3:00" in nurse.words and not pairs(nurse)
    nurse.choose("Capture", "Keep")
    assert [shot.in_window for shot in pairs(nurse)] == [True]


def test_the_button_works_straight_after_a_poor_pair(nurse):
    nurse.wait(60)
    while not nurse.station.view.state.capturing:
        nurse.station.rig.clock.sleep(0.5)
        nurse.window.tick()
    nurse.station.rig.camera.blur = 0.02
    nurse.wait(0.1)
    nurse.station.rig.camera.blur = 0.0005
    nurse.wait()
    assert "The pictures were poor. It will try again." in nurse.words
    nurse.press()
    nurse.wait()
    assert [shot.retaken for shot in pairs(nurse)] == [True, False]


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ("out of focus", Reason.NOT_TRACKED.value),
        ("failed", "No film was kept"),
        ("damaged", "The film is damaged"),
    ],
)
def test_with_no_film_to_show_it_says_why_and_uses_the_pictures(nurse, monkeypatch, mishap, words):
    station = nurse.station
    if mishap == "failed":
        monkeypatch.delattr(Filming, "finish")
    station.rig.camera.blur = 0.05 if mishap == "out of focus" else 0.0005
    for _ in range(6 if mishap == "out of focus" else 1):
        nurse.wait(9)
    station.rig.camera.blur = 0.0005
    nurse.wait_for_the_pair()
    nurse.findings()
    for path in station.data.rglob("film-*") if mishap == "damaged" else ():
        path.write_bytes(b"")
    nurse.choose("Measurements")
    assert words in nurse.words and "Blue" in nurse.words and "How fast" not in nurse.keys


def test_she_may_refuse_pictures_after_a_pair_and_the_film_is_erased(nurse):
    nurse.wait_for_the_pair()
    station = nurse.station
    assert station.exam.film
    nurse.choose("Back", "No pictures", "Her wish", "Next")
    nurse.findings()
    assert not station.exam.film and not list(station.data.rglob("film-*"))
    assert verify(station.data) == []


def test_the_maps_a_point_and_the_time_lapse_come_only_after_her_impression(nurse):
    for _ in range(4):
        nurse.wait(14)
    nurse.wait_for_the_pair()
    nurse.station.send(Do.MEASURE)
    assert nurse.station.exam.film and not nurse.station.view.measurements
    nurse.findings()
    nurse.choose("Measurements")
    assert "A measurement, not a result" in nurse.words and "Blue" not in nurse.words
    page = nurse.window.page
    picture, curve = page.findChild(PictureView), page.findChild(Curve)

    def rise_at(x, y):
        box, (x0, y0, x1, y1) = picture.place(), nurse.station.exam.study.box
        x, y = box.width() * (x - x0) / (x1 - x0), box.height() * (y - y0) / (y1 - y0)
        nurse.touch(picture, box.topLeft().toPoint() + QPoint(round(x), round(y)))
        return curve.points[-1][1]

    phantom = nurse.station.rig.camera.phantom
    depth = cv2.distanceTransform(phantom.lesion_mask.view(np.uint8), cv2.DIST_L2, 3)
    lesion = np.array(np.unravel_index(depth.argmax(), depth.shape))[::-1]
    after, before = (
        cv2.blur(phantom.scene(Light.WHITE, reagent, 60), (9, 9)) / 1
        for reagent in (Reagent.ACID, Reagent.SALINE)
    )
    truth = after[..., 1:].mean(2) / after[..., 0] - before[..., 1:].mean(2) / before[..., 0]
    healthy = (2.3 * np.array(phantom.opening) - 1.3 * lesion).astype(int)
    for x, y in (lesion, healthy):
        assert rise_at(x, y) == pytest.approx(truth[y, x], abs=0.02)

    nurse.buttons, seen = True, [picture.picture]
    for words in ("How fast", "How lasting", "Time-lapse", "Later"):
        nurse.choose(words)
        assert not np.array_equal(picture.picture, seen[-1])
        seen.append(picture.picture)
    assert curve.cursor_s == pytest.approx(10, abs=3)
    nurse.choose("How strong", "Next point")
    assert "The whitest point at 1 o'clock" in nurse.words
    nurse.buttons = False
    nurse.touch(curve, QPoint(curve.width() - 1, 9))
    assert curve.cursor_s > 58 and picture.picture[..., 2].mean() > seen[3][..., 2].mean() + 1

    nurse.choose("How strong", "Move os")
    nurse.touch(picture)
    nurse.wait(2)
    assert nurse.station.exam.study.opening == pytest.approx((0.5, 0.5), abs=0.01)

    nurse.choose("Back", "Refer", "Finish", "Find a patient")
    nurse.scan("1")
    nurse.choose(next(words for words in nurse.keys if words.startswith("Exam")), "Measurements")
    assert "How lasting" in nurse.keys
    nurse.station.send(Do.LOCK)
    assert not nurse.station.view.measurements

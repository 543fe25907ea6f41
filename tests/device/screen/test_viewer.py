"""The viewer on the real screen. What it shows is found again in the saved pictures."""

import math
from contextlib import suppress

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from colpo.device.clinic import marks
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Marking
from colpo.device.records.photos import exam_folder, load_photo
from colpo.device.screen.page import Page
from colpo.device.screen.pages.visit import open_visit
from colpo.device.screen.pane import Pane
from colpo.device.screen.viewer import Viewer
from colpo.device.screen.widgets import column
from colpo.device.station import lightbox
from colpo.device.station.commands import Do, FitPictures, Show
from colpo.device.station.view import SIGHTS, Wanted
from colpo.hw.parts import Light, Reagent

LEFT = Qt.MouseButton.LeftButton


class Reached(Exception):
    pass


def play_to(station, step=Step.IMPRESSION):
    def watch():
        if station.exam.step is step:
            raise Reached

    with suppress(Reached):
        station.play(watch=watch)
    return station


def pane(nurse):
    return nurse.window.page.findChild(Pane)


def stroke(nurse, *spots):
    window = nurse.window.windowHandle()
    spots = [pane(nurse).mapTo(nurse.window, QPoint(*map(round, spot))) for spot in spots]
    QTest.mousePress(window, LEFT, pos=spots[0])
    for spot in spots[1:]:
        QTest.mouseMove(window, spot)
    QTest.mouseRelease(window, LEFT, pos=spots[-1])
    nurse.wait(0.6)


def saved(station, reagent=Reagent.ACID):
    return load_photo(station.data, station.exam.id, station.exam.best_shot(reagent).white)


def located(source, shown):
    """The shift, turn and scale from one picture to another, by their landmarks alone."""
    sift, even = cv2.SIFT.create(contrastThreshold=0.01), cv2.createCLAHE(3)
    (here, looks), (there, others) = (
        sift.detectAndCompute(even.apply(picture[..., 1].copy()), None)
        for picture in (source, shown)
    )
    pairs = cv2.BFMatcher(crossCheck=True).match(looks, others)
    matrix, agreeing = cv2.estimateAffinePartial2D(
        np.array([here[pair.queryIdx].pt for pair in pairs]),
        np.array([there[pair.trainIdx].pt for pair in pairs]),
    )
    assert agreeing.sum() >= 15
    return matrix


@pytest.fixture
def station(open_station):
    """With no model."""
    return play_to(open_station(bundle=None), Step.POSITIONS)


@pytest.mark.parametrize("size", [(800, 480), (1280, 720)])
def test_the_cervix_fills_the_display_and_zooming_out_shows_all_the_picture(
    open_station, hire, size
):
    station = play_to(open_station(bundle=None))
    nurse, picture = hire(station, size=size), saved(station)
    (shown,) = nurse.pictures
    corners = np.reshape(station.rig.camera.phantom.box, (1, 2, 2)).astype(float)
    steady = station.rig.camera.phantom.scene(Light.WHITE, Reagent.ACID, 120)  # where its box holds
    first, last = cv2.transform(corners, located(steady, shown))[0]
    assert max(last - first) >= 400 * size[1] / 480
    assert min(*first, *(shown.shape[1::-1] - last)) >= -6
    nurse.choose("−")
    (shown,) = nurse.pictures
    first, last = cv2.transform(np.array([[(0, 0), (480.0, 360)]]), located(picture, shown))[0]
    assert min(*first, *(shown.shape[1::-1] - last)) >= -2


def test_she_zooms_where_she_touches_pans_and_flips_in_place(open_station, hire):
    station = open_station(bundle=None)
    camera = station.rig.camera
    render = camera._render

    def moved_since(light, *arguments):
        before = station.exam and station.exam.reagent is Reagent.SALINE
        return np.roll(render(light, *arguments), (9 * before, -14 * before), (0, 1))

    camera._render = moved_since
    nurse = hire(play_to(station))
    picture, middle = saved(station), np.array(pane(nurse).rect().center().toTuple())
    whole = located(picture, nurse.pictures[0])
    tissue = cv2.invertAffineTransform(whole) @ (260, 250, 1)
    stroke(nurse, (260, 250))
    close = located(picture, nurse.pictures[0])
    assert close[0, 0] / whole[0, 0] == pytest.approx(2, rel=0.02)
    assert close @ (*tissue, 1) == pytest.approx(middle, abs=3)
    stroke(nurse, (200, 200), (230, 180), (260, 160))
    (after,) = nurse.pictures
    assert located(picture, after) @ (*tissue, 1) == pytest.approx(np.add(middle, (60, -40)), abs=3)
    nurse.choose("Before")
    (before,) = nurse.pictures
    assert located(after, before) @ (*middle, 1) == pytest.approx(middle, abs=3)
    assert before[..., 2].mean() < after[..., 2].mean() - 1  # not yet whitened
    nurse.choose("Green")
    assert nurse.pictures[0][..., 0].mean() < after[..., 0].mean() / 3


def test_touches_give_the_hours_round_the_true_os(station, hire):
    nurse = hire(station)
    onto = located(saved(station), nurse.pictures[0])
    x, y = onto @ (*station.rig.camera.phantom.opening, 1)

    def at(hour):
        return x + 120 * math.sin(math.radians(30 * hour)), y - 120 * math.cos(
            math.radians(30 * hour)
        )

    for hour in (12, 2, 7):
        stroke(nurse, at(hour))
    assert station.exam.answers.positions == (2, 7, 12)
    place = np.multiply(marks.places(station.exam, Marking.LESION)[1], (480, 360))
    assert onto @ (*place, 1) == pytest.approx(at(2), abs=3)
    stroke(nurse, np.add(at(2), 5))
    stroke(nurse, *(at(hour / 4) for hour in range(12, 22)))
    assert station.exam.answers.positions == (3, 4, 5, 7, 12)
    nurse.choose("Move os")
    stroke(nurse, (x - 140, y))
    assert set(station.records.exam(station.exam.id).answers.positions) <= {2, 3, 4, 5}


def test_three_buttons_zoom_pan_pick_hours_and_move_the_os(station, hire):
    nurse = hire(station, buttons=True)
    nurse.choose("+")
    (close,) = nurse.pictures
    nurse.choose("→")
    assert located(close, nurse.pictures[0])[:, 2] == pytest.approx((-len(close) / 3, 0), abs=3)
    nurse.choose("−", "Hours", "5", "6", "11", "6")
    assert (station.exam.answers.positions, station.exam.marks) == ((5, 11), ())
    nurse.choose("Move os", "↑")
    x, y = marks.opening(station.exam)
    nurse.choose("↑")
    assert marks.opening(station.exam) == (x, pytest.approx(y - 0.012, abs=0.008))


def test_beside_her_last_visit_and_that_visit_alone(open_station, hire):
    station = open_station()
    first = station.play()
    nurse = hire(play_to(station))
    (today,) = nurse.pictures
    nurse.choose("Last visit", "Compare")
    old = load_photo(station.data, first.id, first.best_shot(Reagent.ACID).white)
    for picture, shown in zip((old, saved(station)), nurse.pictures, strict=True):
        assert abs(located(picture, shown)[0, 1]) < 0.02
    assert "2027-03-01 · After acid" in nurse.words
    nurse.choose("Back")
    assert np.array_equal(*nurse.pictures, today)
    open_visit(nurse.window, first.id)
    nurse.wait()
    assert "Impression: Positive" in nurse.words
    assert first.verdict[0].words not in nurse.words
    assert "Correct" not in nurse.keys  # not while she is in an exam
    station.send(Do.LOCK)
    assert not station.view.plates


@pytest.mark.parametrize("taken", [True, False], ids=["damaged", "none"])
def test_without_a_picture_there_are_words_and_a_clock_face(open_station, hire, taken):
    station = open_station(bundle=None)
    station.rig.camera.unplugged = not taken
    exam = play_to(station, Step.POSITIONS).exam
    if taken:
        photo = exam.best_shot(Reagent.ACID).white
        (exam_folder(station.data, exam.id) / photo.file).write_bytes(b"damaged")
    nurse = hire(station)
    assert ("damaged or missing" in nurse.words, nurse.pictures) == (taken, [])
    nurse.choose("4", "9", "Done")
    assert (station.exam.answers.positions, station.exam.marks) == ((4, 9), ())
    nurse.window.open(lambda host: Page("", column(Viewer(host), shares=(1,))))
    nurse.wait()
    assert ("damaged or missing" if taken else "No picture") in nurse.words


def test_zoom_is_from_the_whole_picture_and_memory_is_bounded(open_station, monkeypatch):
    station = play_to(open_station(bundle=None, size=(640, 480)))
    station.send(FitPictures((160, 120)))
    monkeypatch.setattr(lightbox, "BUDGET_BYTES", budget := 2 * 640 * 480 * 3 + 1000)
    for sight in SIGHTS.values():
        wanted = Wanted.of(station.exam, sight, whole=True)
        station.send(Show((wanted,)))
        plates = station.view.plates
        assert np.array_equal(
            plates[wanted].picture, load_photo(station.data, wanted.exam, wanted.photo)
        )
        assert plates[Wanted.of(station.exam, sight)].picture.shape == (240, 320, 3)
        assert sum(plate.picture.nbytes for plate in plates.values()) <= budget

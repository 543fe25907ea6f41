"""The film of the acid step, from live view to the card."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import cv2
import msgspec
import numpy as np
import pytest

from colpo.device.analysis import registration
from colpo.device.analysis.bundle import NETWORK
from colpo.device.analysis.film import Filming, Reason
from colpo.device.analysis.models import Tabular
from colpo.device.analysis.outcome import Outcome
from colpo.device.app import scripted_nurse
from colpo.device.app.settings import Settings
from colpo.device.clinic.events import Act, Answer, Move
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import NoPictures
from colpo.device.records.films import film_features, load_film
from colpo.device.records.photos import exam_folder
from colpo.device.records.verify import verify
from colpo.device.station.commands import Do, Show, SwitchLight
from colpo.device.station.view import Wanted
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.kernels.geometry import to_pixels

BRIEF = Settings(protocol=Protocol(iodine="off", swede="off", pairs_at_s=(60,), burst=1))


class Reached(Exception):
    pass


def at_the_acid(station):
    """With the timer at zero."""

    def watch():
        if station.exam.step is Step.APPLY_ACID:
            raise Reached

    with suppress(Reached):
        station.play(watch=watch)
    station.send(Act(Step.APPLY_ACID, Move.FORWARD))
    return station


def hold(station, seconds, every_s=2):
    for _ in range(round(seconds / every_s)):
        station.rig.clock.sleep(every_s)
        station.tick()


def finish(station):
    return scripted_nurse.carry_on(station, station.rig.clock)


def films(station):
    return list(station.data.rglob("film-*"))


@pytest.fixture
def frames(monkeypatch):
    """What each Filming was given."""
    given, add = {}, Filming.add

    def spy(filming, rgb, seconds):
        given.setdefault(filming, []).append((seconds, rgb))
        return add(filming, rgb, seconds)

    monkeypatch.setattr(Filming, "add", spy)
    return given


def test_the_film_finds_the_lesion_on_her_picture_and_spares_the_search(open_station, monkeypatch):
    station = at_the_acid(open_station(settings=BRIEF))
    monkeypatch.delattr(registration, "_search")
    hold(station, 56)
    exam = finish(station)
    film, shot = load_film(station.data, exam.id, exam.film), exam.best_shot(Reagent.ACID)
    assert exam.verdict == (Outcome.HIGH, ()) and exam.study.ring
    assert film.tracked_share > 0.95 and film.seconds[0] < 0 and not exam.film.acid_again

    truth = station.rig.camera.phantom.lesion_mask.view(np.uint8)
    cells = film.whitened.view(np.uint8)
    path = to_pixels(truth) @ exam.film.place_on(shot) @ np.linalg.inv(to_pixels(cells))
    found = cv2.warpAffine(cells, path[:2], truth.shape[::-1]) > 0
    assert found[truth > 0].mean() > 0.75 and found[truth == 0].mean() < 0.05
    assert film_features(station.data, exam)["film_strength"] > 0.1

    before = Wanted.of(exam, (Reagent.SALINE, Light.WHITE))
    station.send(Show((before,), ()))
    assert station.view.plates[before].laid is not None

    assert verify(station.data) == []
    (path := exam_folder(station.data, exam.id) / exam.film.file).write_bytes(b"damaged")
    assert [problem.split(": ")[0] for problem in verify(station.data)] == [str(path)]
    assert film_features(station.data, exam) == {}


def test_only_settled_white_unzoomed_frames_of_one_woman_reach_a_film(open_station, frames):
    station = at_the_acid(open_station(bundle=None, settings=BRIEF))
    hold(station, 6)
    for there, back in (([SwitchLight(Light.GREEN)],) * 2, ([Do.ZOOM], [Do.ZOOM] * 2)):
        (given,) = frames.values()
        for command in there:
            station.send(command)
        hold(station, 4)
        count = len(given)
        hold(station, 4)
        assert len(given) == count
        for command in back:
            station.send(command)
        hold(station, 2, 0.2)
    station.send(Act(Step.ACID, Move.CAPTURE))
    hold(station, 2, 0.2)
    means = np.array([rgb.mean((0, 1)) for _, rgb in given])
    assert len(means) > 6 and np.abs(means / means[0] - 1).max() < 0.15

    count = len(given)
    hold(at_the_acid(station), 6)  # which stops the first exam, and begins another
    hers, others = frames.values()
    assert len(hers) == count and not films(station)
    assert sum(seconds < 0 for seconds, _ in others) == 1  # her own picture before acid


def test_a_second_swab_starts_a_new_film_from_the_same_baseline(open_station, frames):
    station = at_the_acid(open_station(bundle=None, settings=BRIEF))
    hold(station, 8)
    station.send(Act(Step.ACID, Move.ACID_AGAIN))
    hold(station, 56, 4)
    exam = finish(station)
    first, second = frames.values()
    assert np.array_equal(first[0][1], second[0][1])
    assert exam.film.acid_again and exam.film.whitened_share and len(films(station)) == 1
    assert film_features(station.data, exam) == {}


def test_with_no_picture_before_acid_a_late_start_is_owned_up_to(open_station):
    settings = Settings(protocol=Protocol(before_acid="off", iodine="off", pairs_at_s=(60,)))
    station = at_the_acid(open_station(bundle=None, settings=settings))
    station.rig.clock.sleep(40)
    hold(station, 16)
    assert finish(station).film.reasons == (Reason.NO_BASELINE.name,)


@pytest.mark.parametrize("why", ["refused", "setting", "power cut"])
def test_no_film_is_kept(open_station, why):
    protocol = Protocol(iodine="off", pairs_at_s=(60,), burst=1, film=why != "setting")
    station = at_the_acid(open_station(bundle=None, settings=Settings(protocol=protocol)))
    hold(station, 8)
    if why == "refused":
        station.send(Answer(Step.NO_PICTURES, NoPictures.WISH))
    if why == "power cut":
        station = open_station(bundle=None, settings=Settings(protocol=protocol))
        station.send(Act(Step.ACID, Move.CAPTURE))
        station.settle()
        station.send(Act(Step.ACID, Move.KEEP))
        station.send(Act(Step.ACID, Move.FORWARD))
    exam = finish(station)
    assert exam.completed and not exam.film and not films(station)


def test_a_swab_while_she_refused_pictures_still_counts(open_station):
    station = at_the_acid(open_station(bundle=None, settings=BRIEF))
    station.send(Answer(Step.NO_PICTURES, NoPictures.WISH))
    hold(station, 8)
    station.send(Act(Step.ACID, Move.ACID_AGAIN))
    station.send(Answer(Step.NO_PICTURES, None))
    hold(station, 56, 8)
    assert finish(station).film.acid_again


@pytest.mark.parametrize("part", ["Filming.add", "Filming.place", "Filming.finish", "save_film"])
def test_a_film_that_fails_costs_nothing_else(open_station, monkeypatch, part):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(f"colpo.device.station.filmer.{part}", fail)
    station = open_station(settings=BRIEF, grade=Grade.NORMAL)
    exam = station.play(answers={**scripted_nurse.ANSWERS, Step.ZONE_TYPE: 1})
    assert (exam.verdict, exam.film) == ((Outcome.LOW, ()), None)
    assert not station.view.condition.faults
    assert [entry.kind for entry in station.records.health()].count("film") == 1


def test_a_film_that_hangs_holds_up_neither_the_exam_nor_the_watchdog(open_station, monkeypatch):
    station = open_station(bundle=None, settings=BRIEF)
    monkeypatch.setattr(station.device.film_worker, "poll", lambda: None)
    exam = station.play()
    station.rig.clock.sleep(200)
    station.tick()
    assert exam.completed and exam.study.ring and not exam.film
    assert station.device.film_worker.busy and station.view.condition.progressing
    assert "lost to a job that hung" in [entry.detail for entry in station.records.health()]

    hold(at_the_acid(station), 4)
    monkeypatch.undo()
    hold(station, 10)
    assert not finish(station).film and station.play().film


def test_a_film_that_was_given_up_does_not_undo_the_study(open_station, monkeypatch):
    station = at_the_acid(open_station(bundle=None, settings=BRIEF))
    hold(station, 56, 8)
    while station.exam.step is Step.ACID:
        hold(station, 0.5, 0.5)
    station.tick()  # it is placed on the pair, and is to be saved next
    monkeypatch.setattr(station.device.film_worker, "poll", lambda: None)
    station.send(Answer(Step.ADEQUACY, True))
    hold(station, 20, 1)
    studied = station.exam
    monkeypatch.undo()
    hold(station, 3, 1)
    assert films(station) and studied.study and station.exam == studied


@pytest.mark.parametrize("leader", [NETWORK, "clinical"])
def test_its_features_are_scored_but_give_no_outcome(open_station, bundle, leader):
    alarmed = Mock(features=("film_strength",), **{"score.return_value": [1.0]})
    alarmed.row = partial(Tabular.row, alarmed)
    card = msgspec.structs.replace(bundle.card, outcome_by=leader)
    bundle = replace(bundle, card=card, methods={"clinical": alarmed}, outliner=None)
    station = at_the_acid(open_station(bundle=bundle, settings=BRIEF, grade=Grade.NORMAL))
    hold(station, 56, 8)
    exam = finish(station)
    assert exam.study.raw_scores["clinical"] == 1
    result = exam.best_shot(Reagent.ACID).result
    assert result.outcome is (Outcome.LOW if leader == NETWORK else Outcome.NOT_ASSESSED)

"""When the device takes a timed pair by itself."""

import pytest
from msgspec.structs import replace

from colpo.device.clinic import machine
from colpo.device.clinic.events import (
    Act,
    Beep,
    Capture,
    Captured,
    CaptureFailed,
    Move,
    Tick,
    Viewed,
)
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, Shot
from colpo.device.clinic.terms import Answers, NoPictures
from colpo.hw.parts import Reagent
from support.clinic import MORNING
from support.programme import PHOTO

EXAM = Exam("e", "7", "AB", "", "phantom", True, MORNING, Step.ACID, reagent=Reagent.ACID)
TIMING = machine.State(EXAM, Protocol(), acid_s=0)


def run(state=TIMING, *, good=lambda s: True, faults=(), lag_s=0.1, every_s=0.25, fails=False):
    """Four minutes of live view. Returns the state, the times of the pairs, and the beeps."""
    pairs, beeps = [], []
    for now_s in (every_s * frame for frame in range(round(240 / every_s))):
        events = [Tick(), Viewed(good(now_s - lag_s), now_s - lag_s)]
        while events:
            state, commands = machine.advance(state, events.pop(0), now_s)
            beeps += [(round(now_s), c.times) for c in commands if isinstance(c, Beep)]
            for ticket in (c for c in commands if isinstance(c, Capture)):
                pairs.append(round(now_s))
                photo = replace(PHOTO, seconds_since_acid=now_s)
                shot = Shot(ticket.number, Reagent.ACID, (photo,), faults)
                events.append(CaptureFailed(ticket) if fails else Captured(ticket, shot))
    return state, pairs, beeps


def test_with_a_good_view_it_takes_each_pair_a_moment_after_its_beeps():
    state, pairs, beeps = run()
    assert pairs == [61, 121]
    assert beeps == [(60, 2), (61, 1), (120, 2), (121, 1)]
    assert state.exam.step is Step.ADEQUACY


def test_it_waits_for_the_view_and_a_late_pair_serves_for_both():
    assert run(good=lambda s: s > 70)[1] == [71, 121]
    assert run(good=lambda s: s > 150)[1] == [151]


@pytest.mark.parametrize(
    "view",
    [
        {"good": lambda s: s % 1 < 0.6},
        {"good": lambda s: s < 60 or s > 175},
        {"lag_s": 2},
        {"every_s": 2},
    ],
    ids=["never for long", "outside the window", "old frames", "frames far apart"],
)
def test_she_is_called_to_press_if_the_view_is_never_known_to_be_good(view):
    state, pairs, beeps = run(**view)
    assert (pairs, beeps) == ([], [(60, 2), (80, 2), (120, 2), (180, 3)])
    assert Move.CAPTURE in machine.moves(state)


@pytest.mark.parametrize(
    "changes",
    [
        {"protocol": Protocol(hands_free=False)},
        {"acid_s": None},
        {"reviewing": True},
        {"exam": replace(EXAM, step=Step.BEFORE_ACID)},
        {"exam": replace(EXAM, answers=Answers(no_pictures=NoPictures.WISH))},
    ],
)
def test_it_takes_none_where_it_has_no_business(changes):
    assert run(replace(TIMING, **changes))[1] == []


def test_poor_pairs_are_not_put_to_her_and_it_soon_gives_up():
    state, pairs, beeps = run(faults=("BLURRED",))
    assert pairs == [61, 62]
    assert beeps[:3] == [(60, 2), (62, 2), (120, 2)]
    assert [shot.retaken for shot in state.exam.shots] == [True, True]
    assert state.live and not state.hands_free
    assert machine.advance(state, Act(Step.ACID, Move.ACID_AGAIN), 240)[0].hands_free


def test_a_capture_that_failed_is_not_tried_again_unasked():
    assert run(fails=True)[1] == [61]

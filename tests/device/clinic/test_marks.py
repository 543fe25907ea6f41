import random

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from colpo.device.clinic import corrections, machine, marks
from colpo.device.clinic.events import PickHour, PlaceMarks, PlaceOpening, RemoveMark
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, Marking, Shot, Study
from colpo.device.clinic.terms import Adequacy, Answers, Decision, Impression, Junction
from colpo.hw.parts import Reagent
from support.clinic import MORNING
from support.programme import PHOTO

LESION, BIOPSY, OS = Marking
WIDTH, HEIGHT, MIDDLE = 1600, 900, (0.5, 0.5)
SHOT = Shot(0, Reagent.ACID, (replace(PHOTO, width=WIDTH, height=HEIGHT),), ())
EXAM = Exam(
    *("e" * 32, "007", "AB", "", "phantom", True, MORNING, Step.POSITIONS),
    answers=Answers(
        adequacy=Adequacy.ADEQUATE,
        junction=Junction.VISIBLE,
        zone_type=1,
        impression=Impression.POSITIVE,
        decision=Decision.BIOPSY,
    ),
    reagent=Reagent.ACID,
    shots=(SHOT,),
)
AT_3, AT_6, AT_9 = (0.7, 0.5), (0.5, 0.8), (0.3, 0.5)


def after(exam, *events):
    state = machine.State(exam, Protocol())
    for event in events:
        state, _ = machine.advance(state, event, 0)
    return state.exam


def touch(kind, *points):
    return PlaceMarks(kind, points, MIDDLE)


def nearest_numeral(mark, os):
    """A clock's face is laid on the picture, in pixels."""
    way = complex((mark.x - os.x) * WIDTH, (mark.y - os.y) * HEIGHT)
    return min(range(1, 13), key=lambda hour: abs(way / abs(way) + 1j * 1j ** (hour / 3)))


@pytest.mark.parametrize("seed", range(20))
def test_whatever_she_does_every_mark_lies_in_an_hour_that_she_has_given(seed):
    rng, exam, picking = random.Random(seed), EXAM, seed % 2
    for _ in range(60):
        events = [touch(kind, (rng.random(), rng.random())) for kind in (LESION, *Marking)]
        events += [RemoveMark(rng.choice(exam.marks))] if exam.marks else []
        events += [PickHour(rng.choice([LESION, BIOPSY]), rng.randint(1, 12))] * picking
        exam = after(exam, rng.choice(events))
        found = {kind: [mark for mark in exam.marks if mark.kind is kind] for kind in Marking}
        assert len(found[OS]) == bool(exam.marks)
        lesion = {nearest_numeral(mark, found[OS][0]) for mark in found[LESION]}
        biopsy = [nearest_numeral(mark, found[OS][0]) for mark in found[BIOPSY]]
        given = set(exam.answers.positions or ())
        assert lesion <= given if picking else lesion == given
        assert biopsy in ([], [exam.answers.biopsy_hour])
        assert picking or bool(biopsy) == bool(exam.answers.biopsy_hour)
    assert msgspec.json.decode(msgspec.json.encode(exam), type=Exam) == exam


def test_a_picked_hour_makes_no_mark_and_unpicking_takes_its_marks():
    exam = after(EXAM, PickHour(LESION, 12), touch(LESION, AT_3, AT_6))
    assert (exam.answers.positions, marks.places(exam, LESION)) == ((3, 6, 12), [AT_3, AT_6])
    exam = after(exam, PickHour(LESION, 3))
    assert (exam.answers.positions, marks.places(exam, LESION)) == ((6, 12), [AT_6])


def test_a_correction_drops_the_marks_that_it_contradicts():
    closed = replace(after(EXAM, touch(LESION, AT_3, AT_6), touch(BIOPSY, AT_9)), step=Step.CLOSED)

    def left(correction):
        return marks.places(corrections.draft(closed, correction), LESION, BIOPSY)

    assert left({Step.POSITIONS: (6, 7)}) == [AT_6, AT_9]
    assert left({Step.DECISION: Decision.REFER}) == [AT_3, AT_6]
    assert not {AT_3, AT_6} & set(left({Step.IMPRESSION: Impression.NEGATIVE}))


def test_a_newer_picture_keeps_her_hours_and_loses_the_marks():
    exam = after(EXAM, touch(LESION, AT_3))
    exam = marks.consistent(replace(exam, shots=(SHOT, replace(SHOT, number=1))))
    assert (exam.marks, exam.answers.positions) == ((), (3,))


def test_the_study_and_the_marks_share_one_os():
    studied = replace(EXAM, study=Study("", 0, (400, 0, 1200, 900), (0.25, 0.5)))
    assert marks.opening(studied) == (0.375, 0.5)
    exam = after(studied, touch(LESION, AT_3), touch(OS, (0.7, 0.2)))
    assert (exam.opening, exam.answers.positions) == ((0.9, 0.2), (6,))
    exam = after(replace(exam, step=Step.RESULT), PlaceOpening(0.9, 0.9))
    assert (marks.opening(exam), exam.answers.positions) == ((0.7, 0.9), (12,))


@pytest.mark.parametrize(
    ("exam", "event"),
    [
        (EXAM, touch(LESION, (1.2, 0.5))),
        (EXAM, touch(LESION, (float("nan"), 0.5))),
        (EXAM, touch(LESION)),
        (EXAM, touch(LESION, *((n / 200, 0.1) for n in range(200)))),
        (EXAM, PickHour(LESION, 13)),
        (replace(EXAM, shots=()), touch(LESION, AT_3)),
        (replace(EXAM, step=Step.CLOSED), touch(LESION, AT_3)),
        (replace(EXAM, answers=Answers(impression=Impression.NEGATIVE)), touch(LESION, AT_3)),
        (replace(EXAM, answers=Answers(impression=Impression.POSITIVE)), PickHour(BIOPSY, 3)),
    ],
)
def test_a_mark_that_cannot_be_changes_nothing(exam, event):
    assert after(exam, event) == exam


@pytest.mark.parametrize("ground", [0, 128, 255])
def test_marks_are_drawn_in_their_places_and_told_apart_without_colour(ground):
    exam = after(EXAM, touch(LESION, AT_3), touch(BIOPSY, AT_9))
    plain = np.full((450, 800, 3), ground, np.uint8)
    changed = np.abs(marks.drawn_on(plain, exam).mean(2) - ground) > 100
    shapes = [changed[205:246, x - 20 : x + 21] for x in (560, 240, 400)]
    assert sum(shape.sum() for shape in shapes) == changed.sum()
    assert all(np.allclose(np.argwhere(shape).mean(0), 20, atol=1) for shape in shapes)
    assert all((shapes[n] != shapes[n - 1]).sum() > 40 for n in range(3))
    assert (plain == ground).all()

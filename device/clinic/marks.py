"""What she marks on the picture, and the clock positions that follow from it.

Every mark's hour is among her answers. An answer may also hold hours that she picked on the ring:
those have no mark, since a place that she never touched must not reach a training set.
"""

import math

from msgspec.structs import replace

from colpo.device.analysis import overlays
from colpo.device.clinic import events
from colpo.device.clinic.record import Exam, Mark, Marking, Shot
from colpo.device.clinic.terms import Decision
from colpo.hw.parts import Reagent
from colpo.kernels.arrays import Picture
from colpo.kernels.geometry import Affine, Place, carried

HOURS = range(1, 13)
MOST = 120  # marks on one exam


def shot_to_mark(exam: Exam) -> Shot | None:
    """The picture that she judges by. All of an exam's marks are on it."""
    reagents = Reagent.ACID, Reagent.SALINE, Reagent.IODINE
    return next(filter(None, map(exam.best_shot, reagents)), None)


def marked_shot(exam: Exam) -> Shot | None:
    numbers = {mark.shot for mark in exam.marks if mark.kind in _FINDINGS}
    return next((shot for shot in exam.shots if shot.number in numbers), None)


def places(exam: Exam, *kinds: Marking) -> list[Place]:
    return [(mark.x, mark.y) for mark in exam.marks if mark.kind in kinds]


def drawn_on(white: Picture, exam: Exam) -> Picture:
    """The whole white picture of `marked_shot`, at any size, with her marks."""
    lesion, biopsy = (places(exam, kind) for kind in _FINDINGS)
    return overlays.with_marks(white, lesion, biopsy, opening(exam))


def drawn_close(
    part: Picture,
    exam: Exam,
    onto: Affine,
    radius: float,
    around: Place | None,
    dial: Marking | None,
    traced: list[Place],
) -> Picture:
    """On the part that `onto` leads to, with the hours of `dial`, and a stroke under way."""
    found = [*places(exam, Marking.LESION), *traced], places(exam, Marking.BIOPSY)
    lesion, biopsy = ([carried(onto, place) for place in kind] for kind in found)
    os = carried(onto, around) if around else None
    if os and dial:
        part = overlays.with_hours(part, os, hours(exam, dial))
    return overlays.with_marks(part, lesion, biopsy, os, radius)


def opening(exam: Exam) -> Place | None:
    """The os that the hours go round: as it was when she marked, or else the study's."""
    if hers := places(exam, Marking.OS):
        return hers[0]
    found = exam.study and (exam.opening or exam.study.opening)
    return _from_study(exam, found) if found else None


def hour(exam: Exam, mark: Mark) -> int:
    """Twelve is straight up, and 30° wide."""
    white, (x, y) = exam.shots[mark.shot].white, places(exam, Marking.OS)[0]
    turn = math.atan2((mark.x - x) * white.width, (y - mark.y) * white.height)
    return round(turn * 6 / math.pi) % 12 or 12


def hours(exam: Exam, kind: Marking) -> tuple[int, ...]:
    """As her answers have them."""
    if kind is Marking.LESION:
        return exam.answers.positions or ()
    return (exam.answers.biopsy_hour,) if exam.answers.biopsy_hour else ()


def may_mark(exam: Exam, kind: Marking) -> bool:
    lesion = bool(exam.answers.impression and exam.answers.impression.positive)
    biopsy = exam.answers.decision is Decision.BIOPSY
    return {Marking.LESION: lesion, Marking.BIOPSY: biopsy, Marking.OS: lesion or biopsy}[kind]


def after(exam: Exam, event: events.Marked) -> Exam:
    """An event that is not allowed changes nothing."""
    match event:
        case events.PlaceMarks(kind, points, around) if may_mark(exam, kind):
            return _placed(exam, kind, points, around)
        case events.RemoveMark(mark) if mark in exam.marks and mark.kind in _FINDINGS:
            return _with_marks(exam, [other for other in exam.marks if other != mark])
        case events.PickHour(kind, picked) if kind in _FINDINGS and picked in HOURS:
            chosen = set(hours(exam, kind)) ^ {picked}
            if may_mark(exam, kind):
                alone = kind is Marking.BIOPSY
                return consistent(_with_hours(exam, kind, chosen & {picked} if alone else chosen))
    return exam


def following_opening(exam: Exam) -> Exam:
    """She has moved the os on the study's picture, and her hours go round it."""
    if exam.marks and exam.opening and (moved := _from_study(exam, exam.opening)):
        mark = Mark(Marking.OS, exam.marks[0].shot, *moved)
        return _with_marks(exam, [mark, *(m for m in exam.marks if m.kind in _FINDINGS)])
    return exam


def consistent(exam: Exam) -> Exam:
    """Without the marks that her answers no longer bear out, or whose picture was replaced."""
    shot = shot_to_mark(exam) if exam.marks else None
    kept = tuple(
        mark
        for mark in exam.marks
        if shot and mark.shot == shot.number and may_mark(exam, mark.kind)
        if mark.kind is Marking.OS or hour(exam, mark) in hours(exam, mark.kind)
    )
    return exam if kept == exam.marks else replace(exam, marks=kept)


_FINDINGS = Marking.LESION, Marking.BIOPSY


def _placed(exam: Exam, kind: Marking, points: tuple[Place, ...], around: Place) -> Exam:
    shot = shot_to_mark(exam)
    if not (shot and points and all(0 <= s <= 1 for point in (*points, around) for s in point)):
        return exam

    def mark(kind: Marking, point: Place) -> Mark:
        return Mark(kind, shot.number, round(point[0], 4), round(point[1], 4))

    marks = list(exam.marks) or [mark(Marking.OS, around)]
    if kind is not Marking.LESION:  # there is one os, and one biopsy site
        marks, points = [other for other in marks if other.kind is not kind], points[-1:]
    marks = list(dict.fromkeys([*marks, *(mark(kind, point) for point in points)]))
    if len(marks) > MOST:
        return exam
    exam = _with_marks(exam, marks)
    # Once she has seen the result, a new study could change it behind her.
    unseen = kind is Marking.OS and exam.blind_impression is None
    return replace(exam, opening=_in_study(exam, points[0])) if unseen else exam


def _with_marks(exam: Exam, marks: list[Mark]) -> Exam:
    changed = replace(exam, marks=tuple(marks))
    for kind in _FINDINGS:
        old, new = ({hour(e, m) for m in e.marks if m.kind is kind} for e in (exam, changed))
        if old != new:
            picked = set() if kind is Marking.BIOPSY else set(hours(exam, kind)) - old
            changed = _with_hours(changed, kind, picked | new)
    return changed


def _with_hours(exam: Exam, kind: Marking, chosen: set[int]) -> Exam:
    if kind is Marking.LESION:
        return replace(exam, answers=replace(exam.answers, positions=tuple(sorted(chosen)) or None))
    return replace(exam, answers=replace(exam.answers, biopsy_hour=min(chosen, default=None)))


def _study_box(exam: Exam) -> tuple[float, float, float, float] | None:
    """Its left, top, width and height, as shares of the picture that she marks."""
    study, shot = exam.study, shot_to_mark(exam)
    if not (study and study.box and shot and shot.number == study.shot):
        return None
    (x0, y0, x1, y1), width, height = study.box, shot.white.width, shot.white.height
    return x0 / width, y0 / height, (x1 - x0) / width, (y1 - y0) / height


def _from_study(exam: Exam, point: Place) -> Place | None:
    box = _study_box(exam)
    return box and (round(box[0] + point[0] * box[2], 4), round(box[1] + point[1] * box[3], 4))


def _in_study(exam: Exam, point: Place) -> Place | None:
    if not (box := _study_box(exam)):
        return None
    x, y = (round((point[axis] - box[axis]) / box[axis + 2], 3) for axis in (0, 1))
    return (x, y) if 0 <= x <= 1 and 0 <= y <= 1 else None

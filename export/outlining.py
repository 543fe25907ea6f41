"""Which visits teach the outline, and how its int8 is judged where no mask can judge it."""

from collections.abc import Iterable, Sequence

import numpy as np

from colpo.device.analysis.models import Outliner
from colpo.device.errors import BadInput
from colpo.export.examples import Example
from colpo.export.manifest import Visit
from colpo.export.marks import Source, marks_of
from colpo.export.metrics import dice
from colpo.export.parity import ExportFailed, Parity

_ENOUGH_MASKS = 10  # so many taught better alone than with marks, in benchmarks/marks.py
_MARKS_PER_MASK = 2  # in an epoch, at most: only masks show where a lesion ends
_MOST_REPEATS = 8
_MIN_AGREEMENT = 0.9


def teaching(visits: Sequence[Visit]) -> list[Visit]:
    """Marks stand in for masks only until there are enough, and then they would do harm."""
    masked = [visit for visit in visits if visit.mask]
    return masked if len(masked) >= _ENOUGH_MASKS else with_marks(visits)


def with_marks(visits: Sequence[Visit]) -> list[Visit]:
    """Those with a mask, then those with marks, then no more clear ones than both together."""
    masked = [visit for visit in visits if visit.mask]
    weak = {visit: marks for visit in visits if (marks := marks_of(visit))}
    if not masked and not any(marks.points for marks in weak.values()):
        raise BadInput("the outline needs visits with a mask, or with points on a lesion")
    marked = [visit for visit, marks in weak.items() if not marks.clear]
    clear = [visit for visit, marks in weak.items() if marks.clear]
    clear.sort(key=lambda visit: Source.NORMAL not in weak[visit].sources)  # the proven first
    return masked + balanced(masked, marked, clear)


def balanced(masked: Sequence[Visit], marked: list[Visit], clear: list[Visit]) -> list[Visit]:
    """What joins the masked. Nine in ten of a programme's visits are clear, and all of them would
    teach it to find nothing."""
    return marked + clear[: len(masked) + len(marked)]


def epoch_of(taught: Sequence[Visit]) -> list[Visit]:
    """With a few masks repeated, so that many marks do not drown them."""
    masked = [visit for visit in taught if visit.mask]
    repeats = (len(taught) - len(masked)) // max(_MARKS_PER_MASK * len(masked), 1)
    return [*taught, *masked * (min(repeats, _MOST_REPEATS) - 1)]


def agreement(float32: bytes, int8: bytes, pictures: Iterable[Example]) -> Parity:
    """The gate with no truth: int8 must outline what float32 does. It says nothing of accuracy."""
    outliners = Outliner(float32), Outliner(int8)
    found = [[each.run(picture=picture)[0] > 0.5 for each in outliners] for picture, *_ in pictures]
    before, after = np.swapaxes(found, 0, 1)
    shifts = np.abs(before.mean((1, 2)) - after.mean((1, 2)))
    moves = float(shifts.mean()), float(shifts.max())
    parity = Parity("Outline's agreement", len(found), 1.0, dice(after, before), *moves)
    if parity.int8 < _MIN_AGREEMENT:
        raise ExportFailed(f"int8 departs from float32: {parity}")
    return parity

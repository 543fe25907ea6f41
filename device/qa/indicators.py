"""Counts by month, site and operator. docs/supervisor.md defines each one."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from statistics import fmean
from typing import Annotated, Literal

import msgspec

from colpo.device.analysis.outcome import Outcome
from colpo.device.exam.terms import Adequacy, Decision, Impression, VisitType
from colpo.device.qa.facts import MEASURES, UNKNOWN_MONTH, Facts
from colpo.device.records.store import HealthEntry
from colpo.device.settings import Quality

_AGES = (25, 30, 40, 50)
AGE_BANDS = ("age_under_25", "age_25_29", "age_30_39", "age_40_49", "age_50_up", "age_unknown")
HIV = ("hiv_positive", "hiv_negative", "hiv_unknown")
VISITS = ("visit_first", "visit_rescreen", "visit_follow_up", "visit_unknown")
PICTURES = ("presses", "retakes", "faulty_pictures", "acid_pairs", "pairs_outside_window")
PAIRINGS = ("both_negative", "model_only_positive", "nurse_only_positive", "both_positive")
COUNTS = (
    *("exams", "abandoned", "inadequate", "women", "new_women", *AGE_BANDS, *HIV, *VISITS),
    *("positive", "suspected_cancer", "first_positive", "hpv_positive", "hpv_positive_positive"),
    *("eligible", "treated", "referred", "referrals_open", *PICTURES, *PAIRINGS),
    *("model_indeterminate", "model_not_assessed"),
)

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Measure = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Cell(msgspec.Struct, frozen=True):
    simulated: bool
    month: str
    site: str
    operator: str
    counts: dict[str, _Count]


class Drift(msgspec.Struct, frozen=True):
    simulated: bool
    month: str
    means: dict[str, _Measure]


class Totals(msgspec.Struct, frozen=True, kw_only=True):
    """All that one device has done, up to an export. It leaves in the clear."""

    format: Literal[1] = 1
    device: str
    revision: int  # of two exports of one device, the higher is the later
    exported: datetime
    exams: _Count
    encrypted: bool
    exams_left: _Count
    quality: Quality
    cells: list[Cell]
    drift: list[Drift]
    health: list[HealthEntry]


def tally(exams: Sequence[Facts]) -> list[Cell]:
    """`exams` are closed, and in order. A woman counts once a month, at her first exam in it."""
    cells: dict[tuple[bool, str, str, str], Counter[str]] = defaultdict(Counter)
    last_ablated = {
        exam.woman: place
        for place, exam in enumerate(exams)
        if exam.completed and exam.answers.decision is Decision.ABLATE
    }
    screened, eligible, known = set(), set(), set()
    for place, exam in enumerate(exams):
        counts, woman = cells[exam.simulated, exam.month, exam.site, exam.operator], exam.woman
        counts.update(_of_exam(exam))
        for name, count in zip(PICTURES, exam.pictures, strict=True):
            counts[name] += count
        if not exam.completed:
            continue
        if (woman, exam.month) not in screened:
            screened.add((woman, exam.month))
            counts.update(_of_woman(exam))
            counts["new_women"] += woman not in known
            known.add(woman)
        due = exam.positive and exam.answers.eligible_for_ablation
        if due and (woman, exam.month) not in eligible:
            eligible.add((woman, exam.month))
            counts["eligible"] += 1
            counts["treated"] += last_ablated.get(woman, -1) >= place
    return [Cell(*key, dict(+counts)) for key, counts in sorted(cells.items())]


def drift(exams: Iterable[Facts]) -> list[Drift]:
    values: dict[tuple[bool, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for exam in exams:
        for name, value in zip(MEASURES, exam.measures, strict=True):
            if value is not None and exam.month != UNKNOWN_MONTH:
                values[exam.simulated, exam.month][name].append(value)
    return [
        Drift(*key, {name: round(fmean(series), 3) for name, series in measures.items()})
        for key, measures in sorted(values.items())
    ]


def kappa(table: Sequence[int]) -> float | None:
    """Cohen's, from the counts of: both no, the second only, the first only, both yes."""
    neither, second, first, both = table
    chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / chance if chance else None


def _of_exam(exam: Facts) -> Iterator[str]:
    yield "exams" if exam.completed else "abandoned"
    if exam.referral_open:
        yield "referrals_open"
    if not exam.completed:
        return
    if exam.answers.adequacy is not Adequacy.ADEQUATE:
        yield "inadequate"
    if exam.answers.decision is Decision.REFER:
        yield "referred"
    if exam.outcome in (Outcome.LOW, Outcome.HIGH):
        hers = exam.blind_impression is not Impression.NEGATIVE
        yield PAIRINGS[2 * hers + (exam.outcome is Outcome.HIGH)]
    else:
        yield f"model_{(exam.outcome or Outcome.NOT_ASSESSED).value}"


def _of_woman(exam: Facts) -> Iterator[str]:
    answers = exam.answers
    yield "women"
    yield AGE_BANDS[-1 if answers.age is None else bisect.bisect_right(_AGES, answers.age)]
    yield f"hiv_{answers.hiv.value if answers.hiv else 'unknown'}"
    yield f"visit_{answers.visit_type.name.lower() if answers.visit_type else 'unknown'}"
    carrier = bool(answers.hpv and answers.hpv.high_risk)
    flags = {
        "positive": exam.positive,
        "suspected_cancer": answers.impression is Impression.CANCER,
        "first_positive": exam.positive and answers.visit_type is VisitType.FIRST,
        "hpv_positive": carrier,
        "hpv_positive_positive": carrier and exam.positive,
    }
    yield from (name for name, true in flags.items() if true)

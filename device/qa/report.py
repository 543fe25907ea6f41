"""The supervisor's report. Simulated exams stay apart, under their own heading (rule 4)."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from colpo.device.analysis.pictures import decode_picture
from colpo.device.diagnosis import Diagnosis
from colpo.device.exam.terms import Impression
from colpo.device.qa import agreement, indicators, pages
from colpo.device.qa.facts import MEASURES, UNKNOWN_MONTH, Facts
from colpo.device.qa.indicators import Cell, Totals
from colpo.device.qa.joining import Joined
from colpo.device.qa.pages import Chart
from colpo.device.qa.sticks import Sticks, in_order
from colpo.device.settings import Quality
from colpo.hw.parts import Reagent

GALLERY = 60  # visits
_KINDS = {
    "age_under_25": "Under 25",
    "age_25_29": "25–29",
    "age_30_39": "30–39",
    "age_40_49": "40–49",
    "age_50_up": "50 or more",
    "age_unknown": "Age unknown",
    "hiv_positive": "HIV+",
    "hiv_negative": "HIV−",
    "hiv_unknown": "HIV unknown",
    "visit_first": "First screen",
    "visit_rescreen": "Rescreen",
    "visit_follow_up": "After treatment",
    "visit_unknown": "Visit unknown",
}
_MEASURES = ("Exposure, ms × gain", "Red over green", "Blue over green", "Focus", "Raw score")

_Rate = tuple[str, str, str, tuple[float, float] | None]  # title, part, whole and band


@dataclass(frozen=True)
class Sources:
    devices: Sequence[Totals]
    sticks: Sticks | None = None  # opened with the key
    histology: Joined[Diagnosis] = field(default_factory=Joined)
    grades: Joined[Impression] = field(default_factory=Joined)
    gallery: int = GALLERY


def render(sources: Sources) -> str:
    cells, notes = _cells(sources)
    latest = max(sources.devices, key=lambda totals: totals.exported.date())
    rates = _rates(latest.quality)
    parts = [
        _part(sources, simulated, [cell for cell in cells if cell.simulated == simulated], rates)
        for simulated in sorted({False, *(cell.simulated for cell in cells)})
    ]
    return pages.fill(
        pages.ours("report.html"),
        devices=sources.devices,
        exported=latest.exported.date(),
        notes=notes,
        left_out=sources.histology.left_out + sources.grades.left_out,
        parts=parts,
        rates=rates,
        kinds=_KINDS,
    )


def _cells(sources: Sources) -> tuple[list[Cell], list[str]]:
    """Rows find a woman who was seen on two devices. Totals are whole when rows are not."""
    cells, notes, whole = [], [], []
    for totals in sources.devices:
        rows = sources.sticks.by_device.get(totals.device, []) if sources.sticks else []
        latest = max((row.revision for row in rows), default=0)
        if (len(rows), latest) == (totals.exams, totals.revision):
            whole.append(rows)
        else:
            cells += totals.cells
            if sources.sticks and totals.encrypted:
                notes.append(
                    f"Some rows of {totals.device} are on other sticks. Its indicators are whole; "
                    f"lists and agreement cover {len(rows)} of its {totals.exams} exams."
                )
        if not totals.encrypted:
            notes.append(f"{totals.device} has no key enrolled, so it exports totals only.")
    if sources.sticks:
        notes.append(
            "This report holds patients' numbers and pictures. Keep it as a medical record."
        )
    return cells + indicators.tally(in_order(whole)), notes


def _rates(quality: Quality) -> list[_Rate]:
    return [
        (
            "Positive at first screen",
            "first_positive",
            "visit_first",
            quality.first_screen_positivity,
        ),
        (
            "Positive, with HPV",
            "hpv_positive_positive",
            "hpv_positive",
            quality.hpv_positive_positivity,
        ),
        ("Eligible women treated", "treated", "eligible", quality.eligible_treated),
        ("Inadequate exams", "inadequate", "exams", None),
        ("Poor pictures kept", "faulty_pictures", "presses", None),
        ("Retakes", "retakes", "presses", None),
        ("Outside the time window", "pairs_outside_window", "acid_pairs", None),
    ]


def _part(
    sources: Sources, simulated: bool, cells: list[Cell], rates: list[_Rate]
) -> dict[str, Any]:
    groups: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    everyone = Counter[str]()
    for cell in cells:
        operator = f"{cell.operator}, {cell.site}" if cell.site else cell.operator
        for heading, name in (("Month", cell.month), ("Site", cell.site), ("Operator", operator)):
            groups[heading][name].update(cell.counts)
        everyone.update(cell.counts)
    months = sorted(groups["Month"].keys() - {UNKNOWN_MONTH})
    exams = [e for e in sources.sticks.exams if e.simulated == simulated] if sources.sticks else []
    tables, disagreements = agreement.compare(
        exams, sources.grades.values, sources.histology.values
    )
    tables["Nurse and model"] = [everyone[name] for name in indicators.PAIRINGS]
    return {
        "simulated": simulated,
        "all": everyone,
        "groups": {heading: dict(sorted(group.items())) for heading, group in groups.items()},
        "charts": [_rate_chart(rate, months, groups["Month"]) for rate in rates if rate[3]],
        "agreement": [(pair, t, indicators.kappa(t)) for pair, t in tables.items() if any(t)],
        "disagreements": disagreements,
        "referrals": [
            (e.patient, e.day, e.site, e.answers.impression.value if e.answers.impression else "")
            for e in exams
            if e.referral_open
        ],
        "drift": list(_drift_charts(sources.devices, simulated, months)),
        "health": [row for totals in sources.devices if (row := _health(totals, simulated))],
        "gallery": list(_gallery(sources, sources.sticks, exams)) if sources.sticks else [],
    }


def _rate_chart(rate: _Rate, months: list[str], counts: Mapping[str, Counter[str]]) -> Chart:
    title, part, whole, band = rate
    points = [
        (x, 100 * counts[month][part] / counts[month][whole])
        for x, month in enumerate(months)
        if counts[month][whole]
    ]
    return Chart(f"{title}, %", {"All": points}, months or [""], band)


def _drift_charts(devices: Sequence[Totals], simulated: bool, months: list[str]) -> Iterator[Chart]:
    places = {month: x for x, month in enumerate(months)}
    for measure, title in zip(MEASURES, _MEASURES, strict=True):
        lines = defaultdict(list)
        for totals in devices:
            for drift in totals.drift:
                if (
                    drift.simulated == simulated
                    and drift.month in places
                    and measure in drift.means
                ):
                    lines[totals.device].append((places[drift.month], drift.means[measure]))
        if lines:
            yield Chart(title, lines, months)


def _health(totals: Totals, simulated: bool) -> tuple[object, ...]:
    entries = [entry for entry in totals.health if entry.simulated == simulated]
    if not entries and not any(cell.simulated == simulated for cell in totals.cells):
        return ()
    kinds, last = Counter(e.kind for e in entries), {e.kind: e.detail for e in entries}
    levels = (last.get(kind, "–") for kind in ("white light", "green light", "fault"))
    day = totals.exported.date()
    return totals.device, day, totals.exams_left, kinds["fault"], kinds["clock"], *levels


def _gallery(sources: Sources, sticks: Sticks, exams: list[Facts]) -> Iterator[dict[str, object]]:
    """Visits not yet graded, from the latest month back. Their random ids shuffle each month."""
    waiting = [
        exam
        for exam in exams
        if exam.completed and exam.answers.consent_review and exam.id not in sources.grades.values
    ]
    order = heapq.nlargest(
        sources.gallery, waiting, lambda exam: (exam.day.replace(day=1), exam.id)
    )
    for facts in order:
        shot = (exam := sticks.exam(facts.id)).best_shot(Reagent.ACID)
        files = [sticks.picture(exam, photo) for photo in shot.photos] if shot else []
        if pictures := [pages.inline(decode_picture(f, exam.id), 1000) for f in files if f]:
            yield {"exam": facts, "pictures": pictures}

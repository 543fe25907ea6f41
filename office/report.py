"""The supervisor's report: what a device writes in the clear, and the figures about the women."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from colpo.device.analysis.overlays import data_url
from colpo.device.analysis.pictures import decode_picture
from colpo.device.clinic import care_wording
from colpo.device.clinic.agreement import kappa
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.clinic.entries import Need
from colpo.device.clinic.terms import Impression
from colpo.device.files import pages
from colpo.device.files.pages import Chart
from colpo.device.usb import report as clear
from colpo.device.usb.digest import MEASURES, UNKNOWN_MONTH
from colpo.device.usb.settings import Quality
from colpo.hw.parts import Reagent
from colpo.office import agreement, indicators
from colpo.office.census import Visit
from colpo.office.figures import Figures
from colpo.office.indicators import Drift
from colpo.office.joining import Joined
from colpo.office.sticks import Sticks
from colpo.office.women import Women

GALLERY = 60  # visits
_MEASURES = ("Exposure, ms × gain", "Red over green", "Blue over green", "Focus", "Raw score")

_Rate = tuple[str, str, str, tuple[float, float] | None]  # title, part, whole and band


@dataclass(frozen=True)
class Sources:
    figures: Figures
    sticks: Sticks | None = None  # opened with the key
    histology: Joined[Diagnosis] = field(default_factory=Joined)
    grades: Joined[Impression] = field(default_factory=Joined)
    gallery: int = GALLERY


def render(sources: Sources) -> str:
    figures = sources.figures
    if not figures.clinical:
        return clear.render(figures.devices, figures.cells, figures.notes, figures.signatures)
    rates, parts = _rates(figures.quality), list(clear.parts(figures.devices, figures.cells))
    return pages.fill(
        Path(__file__).with_name("templates") / "clinical.html",
        clear.TEMPLATE,
        devices=figures.devices,
        notes=[*figures.notes, *(_keyed_notes(sources.sticks) if sources.sticks else ())],
        left_out=sources.histology.left_out + sources.grades.left_out,
        signatures=figures.signatures,
        parts=parts,
        clinical={part.simulated: _clinical(sources, part, rates) for part in parts},
        rates=rates,
        kinds=indicators.KINDS,
        treated=indicators.TREATED,
    )


def _keyed_notes(sticks: Sticks) -> Iterator[str]:
    if elsewhere := sum(sticks.is_elsewhere(visit.exam) for visit in sticks.visits):
        yield f"The pictures of {elsewhere} exams are on other sticks. The figures include them."
    yield "This report holds patients' details and pictures. Keep it as a medical record."


def _rates(quality: Quality) -> list[_Rate]:
    first_screen, with_hpv = quality.first_screen_positivity, quality.hpv_positive_positivity
    return [
        ("Positive at first screen", "first_positive", "visit_first", first_screen),
        ("Positive, with HPV", "hpv_positive_positive", "hpv_positive", with_hpv),
        ("Eligible women treated", "treated", "eligible", quality.eligible_treated),
        ("Inadequate exams", "inadequate", "exams", None),
        ("Poor pictures kept", "faulty_pictures", "presses", None),
        ("Retakes", "retakes", "presses", None),
        ("Outside the time window", "pairs_outside_window", "acid_pairs", None),
    ]


def _clinical(sources: Sources, part: clear.Part, rates: list[_Rate]) -> dict[str, Any]:
    sticks, simulated, by_month = sources.sticks, part.simulated, part.groups.get("Month", {})
    months = sorted(by_month.keys() - {UNKNOWN_MONTH})
    visits = [v for v in sticks.visits if v.exam.simulated == simulated] if sticks else []
    tables, disagreements = agreement.compare(
        visits, sources.grades.values, sources.histology.values
    )
    tables["Nurse and model"] = [part.all[name] for name in indicators.PAIRINGS]
    return {
        "charts": [_rate_chart(rate, months, by_month) for rate in rates if rate[3]],
        "agreement": [(pair, t, kappa(t)) for pair, t in tables.items() if any(t)],
        "disagreements": disagreements,
        "waiting": _waiting(sticks.women, simulated) if sticks else None,
        "drift": list(_drift_charts(sources.figures.drift, simulated, months)),
        "gallery": list(_gallery(sources, sticks, visits)) if sticks else [],
    }


def _waiting(women: Women, simulated: bool) -> dict[str, object]:
    """Rescreens are counted and not named: a programme has thousands."""
    counts, named = Counter[tuple[Need, bool]](), []
    for her in women.waiting(simulated=simulated):
        if step := her.plan:
            counts[step.need, overdue := step.overdue(women.today)] += 1
            if step.need is not Need.RESCREEN:
                name, phone = (her.person.name, her.person.phone) if her.person else ("", "")
                need, late = care_wording.NEEDS[step.need], "▲ Yes" * overdue
                named.append((her.patient, name, phone, her.site, need, step.due, late))
    totals = [
        (words, counts[need, False] + counts[need, True], counts[need, True])
        for need, words in care_wording.NEEDS.items()
    ]
    return {"on": women.today, "totals": totals, "named": named}


def _rate_chart(rate: _Rate, months: list[str], counts: Mapping[str, Counter[str]]) -> Chart:
    title, part, whole, band = rate
    points = [
        (x, 100 * counts[month][part] / counts[month][whole])
        for x, month in enumerate(months)
        if counts[month][whole]
    ]
    return Chart(f"{title}, %", {"All": points}, months or [""], band)


def _drift_charts(
    drifts: Mapping[str, list[Drift]], simulated: bool, months: list[str]
) -> Iterator[Chart]:
    places = {month: x for x, month in enumerate(months)}
    for measure, title in zip(MEASURES, _MEASURES, strict=True):
        lines = defaultdict(list)
        for device, monthly in sorted(drifts.items()):
            for drift in monthly:
                dated = drift.simulated == simulated and drift.month in places
                if dated and measure in drift.means:
                    lines[device].append((places[drift.month], drift.means[measure]))
        if lines:
            yield Chart(title, lines, months)


def _gallery(sources: Sources, sticks: Sticks, visits: list[Visit]) -> Iterator[dict[str, object]]:
    """Visits not yet graded, from the latest month back. Their random ids shuffle each month."""
    waiting = (
        exam
        for exam in (visit.exam for visit in visits)
        if not exam.stopped and exam.answers.consent_review and not sticks.is_elsewhere(exam)
        if exam.id not in sources.grades.values
    )
    order = heapq.nlargest(
        sources.gallery, waiting, lambda exam: (exam.day.replace(day=1), exam.id)
    )
    for digest in order:
        if (exam := sticks.pictured(digest)) and (shot := exam.best_shot(Reagent.ACID)):
            files = [sticks.picture(exam, photo) for photo in shot.photos]
            if pictures := [data_url(decode_picture(f, exam.id), 1000) for f in files if f]:
                yield {"exam": digest, "pictures": pictures}

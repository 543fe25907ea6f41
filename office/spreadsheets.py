"""Figures as CSV files."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Sequence

from colpo.device.clinic.woman import folded
from colpo.device.files.tables import as_csv
from colpo.device.usb.totals import Totals
from colpo.office.figures import Figures
from colpo.office.indicators import BEGUN, COUNTS, is_whole

_DHIS2 = (
    "dataelement",
    "period",
    "orgunit",
    "categoryoptioncombo",
    "attributeoptioncombo",
    "value",
)


def spreadsheets(figures: Figures) -> dict[str, bytes]:
    """Simulated exams get a file of their own, and never reach DHIS2."""
    files = {"dhis2.csv": _dhis2(figures)} if figures.clinical else {}
    names = COUNTS if figures.clinical else (BEGUN,)
    for file, simulated in (("indicators.csv", False), ("simulated-indicators.csv", True)):
        rows = [
            (heading.month, heading.site, heading.operator, *_shown(cell.counts, names))
            for cell in figures.cells
            if (heading := cell.heading).simulated == simulated
        ]
        if rows or not simulated:
            files[file] = as_csv([("month", "site", "operator", *names), *rows])
    return files


def health(totals: Totals) -> bytes:
    rows = ((e.at.isoformat(), "yes" * e.simulated, e.kind, e.detail) for e in totals.health)
    return as_csv([("time", "simulated", "kind", "detail"), *rows])


def _shown(counts: Counter[str], names: Sequence[str]) -> list[int | None]:
    return [counts[name] if name == BEGUN or is_whole(counts) else None for name in names]


def _dhis2(figures: Figures) -> bytes:
    """A second value would replace the first there, so a unit's devices are summed."""
    sums: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for cell in figures.cells:
        if (heading := cell.heading).reportable:
            unit = figures.org_units.get(folded(heading.site), heading.site)
            sums[heading.month.replace("-", ""), unit].update(cell.counts)
    elements = figures.quality.dhis2_elements or {name: name for name in COUNTS}
    rows = [
        (element, period, unit, combination, "", counts[name])
        for (period, unit), counts in sums.items()
        if is_whole(counts)
        for name, (element, _, combination) in ((n, c.partition(".")) for n, c in elements.items())
    ]
    return as_csv([_DHIS2, *rows]).removeprefix(codecs.BOM_UTF8)  # which DHIS2 would take for text

"""A device's totals as CSV files."""

import codecs
from collections import Counter, defaultdict

from colpo.device.qa.facts import UNKNOWN_MONTH
from colpo.device.qa.indicators import COUNTS, Totals
from colpo.device.tables import as_csv

_DHIS2 = (
    "dataelement",
    "period",
    "orgunit",
    "categoryoptioncombo",
    "attributeoptioncombo",
    "value",
)


def spreadsheets(totals: Totals) -> dict[str, bytes]:
    """Simulated exams get a file of their own, and never reach DHIS2."""
    files = {"dhis2.csv": _dhis2(totals), "health.csv": _health(totals)}
    for name, simulated in (("indicators.csv", False), ("simulated-indicators.csv", True)):
        rows = [
            (cell.month, cell.site, cell.operator, *(cell.counts.get(name, 0) for name in COUNTS))
            for cell in totals.cells
            if cell.simulated == simulated
        ]
        if rows or not simulated:
            files[name] = as_csv([("month", "site", "operator", *COUNTS), *rows])
    return files


def _dhis2(totals: Totals) -> bytes:
    sums: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for cell in totals.cells:
        if not cell.simulated and cell.month != UNKNOWN_MONTH:
            unit = totals.quality.dhis2_org_unit or cell.site or totals.device
            sums[cell.month.replace("-", ""), unit].update(cell.counts)
    elements = totals.quality.dhis2_elements or {name: name for name in COUNTS}
    rows = [
        (element, period, unit, combination, "", counts[name])
        for (period, unit), counts in sums.items()
        for name, (element, _, combination) in ((n, c.partition(".")) for n, c in elements.items())
    ]
    return as_csv([_DHIS2, *rows]).removeprefix(codecs.BOM_UTF8)  # which DHIS2 would take for text


def _health(totals: Totals) -> bytes:
    rows = ((e.at.isoformat(), "yes" * e.simulated, e.kind, e.detail) for e in totals.health)
    return as_csv([("time", "simulated", "kind", "detail"), *rows])

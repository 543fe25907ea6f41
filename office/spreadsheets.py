"""Figures as CSV files."""

import codecs
from collections import Counter, defaultdict

from colpo.device.clinic.woman import folded
from colpo.device.files.tables import as_csv
from colpo.device.usb.report import indicator_sheets, is_whole
from colpo.office.figures import Figures
from colpo.office.indicators import COUNTS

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
    if not figures.clinical:
        return indicator_sheets(figures.cells)
    return {"dhis2.csv": _dhis2(figures)} | indicator_sheets(figures.cells, COUNTS)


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

"""The report and spreadsheets that need no key. The office adds the women's figures to them.

Simulated exams stay apart, under their own heading and in their own file (safety rule 4).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from colpo.device.files import pages
from colpo.device.files.tables import as_csv
from colpo.device.usb.totals import BEGUN, Cell, Totals, begun_cells
from colpo.hw.parts import LIGHTS

TEMPLATE = Path(__file__).with_name("templates") / "report.html"
_ONLY_BEGUN = "only the number of its exams. Enrol the key, and export again."
_UNDER_THE_KEY = (
    "Even totals can point to a person, so figures about the women need the programme's key: "
    "colpo qa report STICK --key programme.key --out report.html"
)


@dataclass(frozen=True)
class Part:
    """Of a report: the real exams, or the simulated ones."""

    simulated: bool
    all: Counter[str]
    groups: dict[str, dict[str, Counter[str]]]  # by month, by site and by operator
    health: list[tuple[object, ...]]  # a row for each device
    lights: tuple[str, ...] = tuple(light.words for light in LIGHTS)  # heads columns of `health`


def clear_files(totals: Totals) -> dict[str, bytes]:
    """What a device writes for a reader with no colpo."""
    devices = {totals.device: totals}
    cells = begun_cells(b.heading.sited(totals.device) for b in totals.begun for _ in b.marks)
    health = ((e.at.isoformat(), "yes" * e.simulated, e.kind, e.detail) for e in totals.health)
    return indicator_sheets(cells) | {
        "health.csv": as_csv([("time", "simulated", "kind", "detail"), *health]),
        "report.html": render(devices, cells, list(unenrolled(devices))).encode(),
    }


def render(
    devices: Mapping[str, Totals],
    cells: Sequence[Cell],
    notes: Sequence[str],
    signatures: Sequence[tuple[str, str]] = (),
) -> str:
    """Only a laptop has `signatures` to show: a page on a stick cannot vouch for itself."""
    about = {"notes": [_UNDER_THE_KEY, *notes], "signatures": signatures}
    return pages.fill(TEMPLATE, devices=devices, parts=parts(devices, cells), **about)


def parts(devices: Mapping[str, Totals], cells: Sequence[Cell]) -> Iterator[Part]:
    for simulated in sorted({False, *(cell.heading.simulated for cell in cells)}):
        groups: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        everyone = Counter[str]()
        for cell in cells:
            if (where := cell.heading).simulated == simulated:
                names = where.month, where.site, f"{where.operator}, {where.site}"
                for title, name in zip(("Month", "Site", "Operator"), names, strict=True):
                    groups[title][name].update(cell.counts)
                everyone.update(cell.counts)
        ordered = {title: dict(sorted(group.items())) for title, group in groups.items()}
        yield Part(simulated, everyone, ordered, list(_health(devices, simulated)))


def unenrolled(devices: Mapping[str, Totals]) -> Iterator[str]:
    """A note on each device that has no key."""
    for name, totals in devices.items():
        if not totals.encrypted:
            what = _ONLY_BEGUN if totals.begun else "totals only."
            yield f"{name} has no key enrolled, so it exports {what}"


def indicator_sheets(cells: Sequence[Cell], names: Sequence[str] = (BEGUN,)) -> dict[str, bytes]:
    files = {}
    for file, simulated in (("indicators.csv", False), ("simulated-indicators.csv", True)):
        rows = [
            (heading.month, heading.site, heading.operator, *_shown(cell.counts, names))
            for cell in cells
            if (heading := cell.heading).simulated == simulated
        ]
        if rows or not simulated:
            files[file] = as_csv([("month", "site", "operator", *names), *rows])
    return files


def is_whole(counts: Counter[str]) -> bool:
    """False where some exams are known only by their number, from a device with no key."""
    return counts[BEGUN] == counts["exams"] + counts["abandoned"]


def _shown(counts: Counter[str], names: Sequence[str]) -> list[int | None]:
    return [counts[name] if name == BEGUN or is_whole(counts) else None for name in names]


def _health(devices: Mapping[str, Totals], simulated: bool) -> Iterator[tuple[object, ...]]:
    for name, totals in devices.items():
        entries = [entry for entry in totals.health if entry.simulated == simulated]
        if entries or any(begun.heading.simulated == simulated for begun in totals.begun):
            kinds, last = Counter(e.kind for e in entries), {e.kind: e.detail for e in entries}
            levels = (f"{light.value} light" for light in LIGHTS)
            latest = (last.get(kind, "–") for kind in (*levels, "fault"))
            yield name, totals.day, totals.exams_left, kinds["fault"], kinds["clock"], *latest

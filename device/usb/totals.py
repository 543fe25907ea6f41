"""What a device writes in the clear: its health, and how many exams were begun.

No count of answers, results or even pictures is here. Each could be read for one woman, from the
difference between two months' sticks, however large the counts themselves are.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from colpo.device.records.store import HealthEntry
from colpo.device.usb.digest import UNKNOWN_MONTH, Digest, believed_months
from colpo.device.usb.settings import Quality

BEGUN = "exams_begun"  # the one count that needs no key
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Heading(msgspec.Struct, frozen=True, order=True):
    """Where an exam is counted."""

    simulated: bool
    month: str
    site: str
    operator: str

    @property
    def reportable(self) -> bool:
        """Whether its counts may go to the health ministry."""
        return not self.simulated and self.month != UNKNOWN_MONTH

    def sited(self, device: str) -> "Heading":
        """A device that has been given no site is a site of its own."""
        return self if self.site else replace(self, site=device)


class Cell(msgspec.Struct, frozen=True):
    heading: Heading
    counts: Counter[str]


class Begun(msgspec.Struct, frozen=True):
    heading: Heading
    marks: list[str]  # one for each exam, so that it counts once however many devices hold it


class Totals(msgspec.Struct, frozen=True, kw_only=True):
    """All that one device has done, up to an export."""

    format: Literal[2] = 2
    device: str
    exported: datetime
    encrypted: bool
    exams_left: Count
    quality: Quality
    begun: list[Begun]
    health: list[HealthEntry]

    @property
    def day(self) -> date:
        return self.exported.date()


def mark(exam: str) -> str:
    """From the exam's random identifier, so it says nothing."""
    return hashlib.sha256(exam.encode()).hexdigest()[:16]


def headings(exams: Sequence[Digest], today: date) -> list[Heading]:
    """Of one device's exams, in order. Those from before it had a site belong to its first."""
    first_site = next((exam.site for exam in exams if exam.site), "")
    return [
        Heading(exam.simulated, month, exam.site or first_site, exam.operator)
        for exam, month in zip(exams, believed_months(exams, today), strict=True)
    ]


def begun(exams: Sequence[Digest], today: date) -> list[Begun]:
    marks = defaultdict(list)
    for exam, heading in zip(exams, headings(exams, today), strict=True):
        marks[heading].append(mark(exam.id))
    return [Begun(heading, sorted(marks[heading])) for heading in sorted(marks)]


def begun_cells(headings: Iterable[Heading]) -> list[Cell]:
    return [Cell(heading, Counter({BEGUN: n})) for heading, n in sorted(Counter(headings).items())]

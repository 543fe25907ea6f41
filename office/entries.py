"""The entries of any number of exports as one: each as last revised, and given to a woman."""

from collections.abc import Iterator, Sequence
from datetime import date

import msgspec

from colpo.device.clinic.entries import Entry, Merge, filed_under
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.record import EARLIEST
from colpo.device.clinic.woman import folded, woman
from colpo.device.usb.digest import UNKNOWN_MONTH, Digest
from colpo.device.usb.register import Entered, Entries
from colpo.device.usb.totals import Heading, Totals
from colpo.office.census import Visit, Who


class Filed(msgspec.Struct, frozen=True, gc=False):
    """An entry, in its place in the programme."""

    entry: Entry
    heading: Heading
    device: str
    place: tuple[int, int]  # on that device: the exam before it, and then its own number
    women: tuple[Who, ...]  # hers; and after a merge's, that of the number it joins


class _Found(msgspec.Struct, frozen=True, gc=False):
    entered: Entered
    heading: Heading
    device: str
    numbers: tuple[tuple[str, str], ...]  # each with an exam of that number, if there is one


class Gathered:
    """What a later export holds back is dropped, even where an older stick still has it."""

    def __init__(self) -> None:
        self.intervals = Intervals()  # those of the latest export
        self._latest = date.min
        self._found: dict[str, tuple[tuple[int, int], _Found]] = {}
        self._shared: dict[str, tuple[int, str]] = {}  # how late each was last exported
        self._withheld: dict[str, tuple[int, str]] = {}

    def add(self, totals: Totals, entries: Entries, exams: Sequence[Digest]) -> None:
        if totals.day >= self._latest:
            self._latest, self.intervals = totals.day, entries.intervals
        lateness = entries.revision, totals.exported.isoformat()
        for identity in entries.withheld:
            self._withheld[identity] = max(self._withheld.get(identity, lateness), lateness)
        for found in _placed(totals, entries.shared, exams):
            identity, version = found.entered.entry.id, (found.entered.revision, entries.revision)
            self._shared[identity] = max(self._shared.get(identity, lateness), lateness)
            if identity not in self._found or self._found[identity][0] < version:
                self._found[identity] = version, found

    def filed(self, visits: Sequence[Visit], *, shared_numbers: bool) -> Iterator[Filed]:
        """An entry goes with the exams of its number, wherever the census has put them."""
        by_exam = {v.exam.id: v.woman for v in visits if v.exam.patient} if self._found else {}
        for identity, (_, found) in self._found.items():
            if self._withheld.get(identity, (-1, "")) >= self._shared[identity]:
                continue
            entered, heading = found.entered, found.heading
            women = []
            for number, exam in found.numbers:
                by_number = woman(heading.site, number, shared_numbers=shared_numbers)
                women.append(by_exam.get(exam, (heading.simulated, *by_number)))
            place = entered.after, entered.number
            yield Filed(entered.entry, heading, found.device, place, tuple(women))


def _placed(totals: Totals, shared: list[Entered], exams: Sequence[Digest]) -> Iterator[_Found]:
    if not shared:
        return
    first_site = next((exam.site for exam in exams if exam.site), "")

    def key(record: Digest | Entry, number: str) -> tuple[bool, str, str]:
        return record.simulated, folded(record.site or first_site), folded(number)

    an_exam = {key(exam, filed_under(exam.outline)): exam.id for exam in exams}
    for entered in shared:
        entry = entered.entry
        month = f"{entry.day:%Y-%m}" if EARLIEST <= entry.day <= totals.day else UNKNOWN_MONTH
        heading = Heading(entry.simulated, month, entry.site or first_site, entry.operator)
        numbers = (entry.patient, entry.into) if isinstance(entry, Merge) else (entry.patient,)
        with_exams = tuple((number, an_exam.get(key(entry, number), "")) for number in numbers)
        yield _Found(entered, heading.sited(totals.device), totals.device, with_exams)

"""Reading any number of sticks, or copies of them, on the supervisor's laptop."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from colpo.device.clinic import marks
from colpo.device.clinic.record import Exam, Photo
from colpo.device.clinic.rules import shares_pictures
from colpo.device.errors import BadInput, advising
from colpo.device.files.hashed_folder import decode
from colpo.device.records.naming import DEVICE
from colpo.device.usb.digest import Digest, digest
from colpo.device.usb.keys import SecretKey
from colpo.device.usb.layout import (
    DIGESTS,
    ENTRIES,
    EXPORTS,
    ROWS,
    Row,
    film_name,
    picture_name,
)
from colpo.device.usb.register import Entries
from colpo.device.usb.signatures import SignedFolder
from colpo.device.usb.totals import Heading, Totals, headings, mark
from colpo.office import format1
from colpo.office.census import Census, Visit, visit
from colpo.office.entries import Gathered
from colpo.office.format1 import Totals1
from colpo.office.known import KnownDevices
from colpo.office.provenance import BATCH_REMEDY, Export, Provenance, open_export
from colpo.office.versions import settled, with_version
from colpo.office.women import Women


class Sticks:
    """Each device's latest totals and, with the key, each exam's latest revision, once."""

    def __init__(
        self,
        folders: Sequence[Path],
        key: SecretKey | None = None,
        known: KnownDevices | None = None,
    ) -> None:
        """`known` judges the signatures, and learns from them. The caller saves it."""
        self.key, self._known = key, known or KnownDevices()
        self.older: dict[str, list[Totals1]] = defaultdict(list)  # devices known by no later format
        self._totals: list[Totals] = []
        self._versions: dict[str, tuple[Digest, ...]] = {}
        self._rows: dict[str, tuple[int, str, Path]] = {}  # each exam's revision, device and batch
        self._has_pictures: dict[str, bool] = {}  # that batch has none if she had not yet agreed
        self._packed: dict[str, list[Path]] = defaultdict(list)  # the batches with its pictures
        self._entries = Gathered()
        self._batches: dict[Path, SignedFolder] = {}  # as they were when they were verified
        self._open = lru_cache(8)(self._rows_of)
        exports = [open_export(device) for folder in folders for device in _devices(folder)]
        self.provenance = Provenance(exports, self._known)
        self.signed = self.provenance.signed
        for export in exports:
            self._read(export)
        vouched = {totals.device for totals in self._totals if totals.encrypted}
        batches = [(batch, export.totals.device) for export in exports for batch in export.batches]
        # The signed ones go last, so that theirs is the row that stands.
        for batch, device in sorted(batches, key=lambda pair: bool(pair[0].statement)):
            doubted = device in vouched and batch.folder in self.provenance.doubted
            self._read_batch(batch, device, doubted=doubted)
        self.census = Census(self._totals)
        self.notes = list(self.provenance.notes(self.census.devices))
        self.upgraded = {n: self.older.pop(n) for n in self.census.devices if n in self.older}
        older = {name: format1.latest(exports).as_totals for name, exports in self.older.items()}
        self.devices = dict(sorted((self.census.devices | older).items()))
        self.quality = max(self.devices.values(), key=lambda t: t.day).quality
        voters = (self.census.devices or self.devices).values()  # format 1 has no such setting
        self.shared_numbers = {totals.quality.shared_numbers for totals in voters}
        visits, today = self._visits(), max(totals.day for totals in self.devices.values())
        entries = self._entries.filed(visits, shared_numbers=all(self.shared_numbers))
        self.women = Women(visits, entries, self._entries.intervals, today)
        self.visits = self.women.visits

    @property
    def disputed(self) -> list[Visit]:
        """Those that two devices have corrected differently."""
        return [visit for visit in self.visits if len(self._versions[visit.exam.id]) > 1]

    def exam(self, identity: str) -> Exam:
        rows = self._open(self._rows[identity][2])
        return next(row.exam for row in rows if row.exam.id == identity)

    def pictured(self, exam: Digest) -> Exam | None:
        """The whole record, if its batch is here and she still lets her pictures be seen.

        Its number and answers are the latest: a correction's batch may be on another stick.
        """
        if not (shares_pictures(exam.answers) and self._holds_pictures(exam.id)):
            return None
        whole = self.exam(exam.id)
        return marks.consistent(replace(whole, patient=exam.patient, answers=exam.answers))

    def is_elsewhere(self, exam: Digest) -> bool:
        """Whether her pictures left the device on a stick that is not among these."""
        return shares_pictures(exam.answers) and not self._holds_pictures(exam.id)

    def picture(self, exam: Exam, photo: Photo) -> bytes | None:
        """None if it was not exported."""
        return self._file(exam, picture_name(photo))

    def film(self, exam: Exam) -> bytes | None:
        """As it was stored. None if it was not exported."""
        return self._file(exam, film_name(exam.film)) if exam.film else None

    def _holds_pictures(self, identity: str) -> bool:
        return bool(self._has_pictures.get(identity) and self._packed.get(identity))

    def _file(self, exam: Exam, name: str) -> bytes | None:
        """A row that left again after its pictures were freed has them in an earlier batch."""
        folders = self._packed[exam.id] if self._holds_pictures(exam.id) else ()
        for batch in (self._batches[folder] for folder in reversed(folders)):
            if self.key and name in batch.hashes:
                return self.key.read(batch, name)
        return None

    def _read(self, export: Export) -> None:
        top, totals = export.top, export.totals
        if isinstance(totals, Totals1):
            self.older[totals.device].append(totals)
            return
        self._totals.append(totals)
        if self.key and totals.encrypted:
            exams = decode(self.key.read(top, DIGESTS), list[Digest], top.folder / DIGESTS)
            for exam in exams:
                self._learn(exam)
            entries = decode(self.key.read(top, ENTRIES), Entries, top.folder / ENTRIES)
            self._entries.add(totals, entries, exams)

    def _read_batch(self, batch: SignedFolder, device: str, *, doubted: bool) -> None:
        with advising(BATCH_REMEDY):
            batch.check()
        self._batches[folder := batch.folder] = batch
        for row in self._rows_of(folder):
            identity = row.exam.id
            if doubted:
                if all(v.revision < row.revision for v in self._versions.get(identity, ())):
                    cause = "it holds an exam or a correction that the device has not signed"
                    raise self._known.passed_off(device, folder, cause)
            elif not self._is_known(row):
                self._learn(digest(row.number, row.revision, row.exam, row.corrected))
            if shares_pictures(row.exam.answers) and not row.freed:
                self._packed[identity].append(folder)
            if identity not in self._rows or self._rows[identity][0] <= row.revision:
                self._rows[identity] = row.revision, device, folder
                self._has_pictures[identity] = shares_pictures(row.exam.answers)

    def _is_known(self, row: Row) -> bool:
        versions = self._versions.get(row.exam.id, ())
        return any((v.revision, v.corrected) == (row.revision, row.corrected) for v in versions)

    def _learn(self, exam: Digest) -> None:
        self._versions[exam.id] = with_version(self._versions.get(exam.id, ()), exam)

    def _rows_of(self, folder: Path) -> list[Row]:
        plain = self.key.read(self._batches[folder], ROWS) if self.key else b"[]"
        return decode(plain, list[Row], folder / ROWS)

    def _visits(self) -> list[Visit]:
        """By date across devices, while each device's own order holds."""
        by_device, shared = defaultdict(list), all(self.shared_numbers)
        for exam, heading, device in self._placed():
            by_device[device].append(visit(exam, heading, device, shared_numbers=shared))
        self.census.reunite(by_device)
        runs = (sorted(run, key=lambda v: v.exam.number) for _, run in sorted(by_device.items()))
        return list(heapq.merge(*runs, key=lambda visit: visit.exam.day))

    def _placed(self) -> Iterator[tuple[Digest, Heading, str]]:
        """Under the heading that the clear totals give it, so that the two always agree."""
        unmarked = defaultdict(list)
        for exam in map(settled, self._versions.values()):
            if place := self.census.places.get(mark(exam.id)):
                yield exam, *place
            elif exam.id in self._rows:
                unmarked[self._rows[exam.id][1]].append(exam)
        for device, exams in unmarked.items():
            # Copies of a data folder use the same numbers. Only within a batch is the order known.
            copied, runs = len({exam.number for exam in exams}) < len(exams), defaultdict(list)
            for exam in sorted(exams, key=lambda exam: exam.number):
                runs[self._rows[exam.id][2] if copied else None].append(exam)
            exports = self.older.get(device, [self.devices[device]])
            today = max(totals.exported.date() for totals in exports)
            for run in runs.values():
                for exam, heading in zip(run, headings(run, today), strict=True):
                    yield exam, heading.sited(device), device


def _devices(folder: Path) -> list[Path]:
    """In a stick, in its colpo folder, or the folder itself."""
    if not folder.is_dir():
        raise BadInput(f"{folder}: no such folder")
    near = [folder, *folder.glob("device-*"), *folder.glob(f"{EXPORTS}/device-*")]
    found = [path for path in near if DEVICE.match(path.name) and path.is_dir()]
    if not (found := [path for path in found if any(path.glob("*.*"))]):
        raise BadInput(f"{folder}: holds no colpo export")
    return sorted(found)

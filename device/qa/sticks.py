"""Reading any number of sticks, or copies of them, on the supervisor's laptop."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.exam.record import Exam, Photo
from colpo.device.qa.facts import Facts, assign_months, facts
from colpo.device.qa.indicators import Totals
from colpo.device.qa.keys import SecretKey
from colpo.device.qa.layout import BATCH, DEVICE, EXPORTS, ROWS, TOTALS, Row, picture_name
from colpo.device.qa.parcel import HASHES, Parcel, decode


class Sticks:
    """Each device's latest totals and, with the key, each exam's latest revision, once."""

    def __init__(self, folders: Sequence[Path], key: SecretKey | None = None) -> None:
        self.key = key
        self.totals: dict[str, Totals] = {}
        self._facts: dict[str, Facts] = {}
        self._homes: dict[str, tuple[str, Path]] = {}  # each exam's device and batch
        self._open = lru_cache(8)(self._batch)
        for device in (device for folder in folders for device in _devices(folder)):
            self._read(device)
        self.by_device: dict[str, list[Facts]] = defaultdict(list)
        for exam in self._facts.values():
            self.by_device[self._homes[exam.id][0]].append(exam)
        for name, exams in self.by_device.items():
            exams.sort(key=lambda exam: exam.number)
            assign_months(exams, self.totals[name].exported.date())
        self.exams = in_order(self.by_device.values())

    def exam(self, identity: str) -> Exam:
        _, rows = self._open(self._homes[identity][1])
        return next(row.exam for row in rows if row.exam.id == identity)

    def picture(self, exam: Exam, photo: Photo) -> bytes | None:
        """None if it was not exported."""
        parcel, _ = self._open(self._homes[exam.id][1])
        if not self.key or (name := picture_name(photo)) not in parcel.hashes:
            return None
        return self.key.decrypt(parcel.read(name), parcel.folder / name)

    def _read(self, folder: Path) -> None:
        (parcel := Parcel(folder)).check()
        totals = decode(parcel.read(TOTALS), Totals, folder / TOTALS)
        rivals = [totals, self.totals.get(totals.device, totals)]
        self.totals[totals.device] = max(rivals, key=lambda one: (one.revision, len(one.health)))
        for batch in sorted(folder.iterdir()):
            # One with no hashes was cut short, so the device did not count it either.
            if BATCH.fullmatch(batch.name) and (batch / HASHES).exists():
                parcel, rows = self._batch(batch)
                parcel.check()
                for row in rows:
                    known = self._facts.get(row.exam.id)
                    if not known or known.revision <= row.revision:
                        self._facts[row.exam.id] = facts(row.number, row.revision, row.exam)
                        self._homes[row.exam.id] = totals.device, batch

    def _batch(self, folder: Path) -> tuple[Parcel, list[Row]]:
        parcel, path = Parcel(folder), folder / ROWS
        plain = self.key.decrypt(parcel.read(ROWS), path) if self.key else b"[]"
        return parcel, decode(plain, list[Row], path)


def in_order(devices: Iterable[Sequence[Facts]]) -> list[Facts]:
    """By date across devices, while each device's own order holds."""
    return list(heapq.merge(*devices, key=lambda exam: exam.day))


def _devices(folder: Path) -> list[Path]:
    """In a stick, in its colpo folder, or the folder itself."""
    if not folder.is_dir():
        raise BadInput(f"{folder}: no such folder")
    near = [folder, *folder.glob("device-*"), *folder.glob(f"{EXPORTS}/device-*")]
    found = [path for path in near if DEVICE.match(path.name) and path.is_dir()]
    if not (found := [path for path in found if any(path.glob("*.*"))]):
        raise BadInput(f"{folder}: holds no colpo export")
    return sorted(found)

"""Cho et al.'s five label systems."""

from dataclasses import dataclass

from colpo.device.clinic.diagnosis import Diagnosis
from colpo.export.manifest import Visit


@dataclass(frozen=True)
class System:
    classes: tuple[int | None, ...]  # of each Diagnosis; None where it does not say which
    first_positive: int
    by_last: bool = False

    @property
    def count(self) -> int:
        return 1 + max(label or 0 for label in self.classes)

    def label(self, visit: Visit) -> int | None:
        grade = visit.last if self.by_last and visit.last is not None else visit.histology
        return None if grade is None else self.classes[list(Diagnosis).index(grade)]


SYSTEMS = {
    "cin2plus": System((0, 0, 1, 1, 1, 1), 1),
    "cin5": System((0, 1, 2, None, 3, 4), 2),
    "hsil_plus": System((0, 0, 1, 1, 1, 1), 1, by_last=True),
    "last4": System((0, 1, 2, 2, 2, 3), 2, by_last=True),
    "biopsy": System((0, 1, 1, 1, 1, 1), 1),
}

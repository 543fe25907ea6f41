"""What nurses, reviewers and biopsies tell of where a lesion is, short of a drawn mask.

These are weak labels. They may teach a network, and are never the truth that it is judged by.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from colpo.device.analysis.pictures import read_layout
from colpo.device.analysis.whitening import find_opening, hours_around
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.export.manifest import Visit
from colpo.kernels.arrays import Box, Picture

BOX = "drawn box"  # the one source of the detector's labels
GUESS = "a larger network's guess"  # the teacher's
_TOUCH = 0.015  # of the crop's side: the radius round a point that is taken for lesion
_DOUBT = 3  # hours on each side of a marked one, into which its lesion may run
_UNSEEN = 20  # of 255: the weight of "nobody saw one here", since eyes miss faint lesions

Points = tuple[tuple[int, int], ...]


class Source(Enum):
    MASK = "drawn mask"
    NURSE = "nurse's marks"
    REVIEWER = "reviewers' marks"
    BIOPSY = "biopsy point"
    NORMAL = "normal histology"
    NEGATIVE = "negative to all"


@dataclass(frozen=True)
class Marks:
    sources: tuple[Source, ...]
    points: Points = ()  # on the upright white picture
    hours: tuple[int, ...] = ()
    os: Points = ()

    @property
    def clear(self) -> bool:
        """Whether the whole cervix is."""
        return not (self.points or self.hours)

    def drawn(self, crop: Picture, box: Box) -> tuple[Picture, Picture]:
        """Over the crop of that box, from 0 to 255: the lesion, and each pixel's weight."""
        side, corner, extent = len(crop), box[:2], np.subtract(box[2:], box[:2])
        lesion = np.zeros((side, side), np.uint8)
        if self.clear:
            return lesion, np.full_like(lesion, 255 if Source.NORMAL in self.sources else _UNSEEN)
        os, places = (
            (np.reshape(p, (-1, 2)) + 0.5 - corner) / extent for p in (self.os, self.points)
        )
        clock = hours_around((os[0, 0], os[0, 1]) if self.os else find_opening(crop), side)
        marked = set(self.hours)
        for x, y in np.floor(places * side).astype(int).tolist():
            cv2.circle(lesion, (x, y), round(_TOUCH * side), 255, cv2.FILLED)
            marked.add(int(clock[min(max(y, 0), side - 1), min(max(x, 0), side - 1)]))
        if Source.NURSE not in self.sources and Source.REVIEWER not in self.sources:
            return lesion, lesion  # a biopsy says nothing of the tissue that it left
        doubtful = [(h + step - 1) % 12 + 1 for h in marked for step in range(-_DOUBT, _DOUBT + 1)]
        return lesion, np.maximum(lesion, ~np.isin(clock, doubtful) * np.uint8(_UNSEEN))


def marks_of(visit: Visit) -> Marks | None:
    """None if they tell nothing, or if a drawn mask outranks them. Histology overrules an eye."""
    if visit.mask:
        return None
    if visit.histology is Diagnosis.NORMAL:
        return Marks((Source.NORMAL,))
    hours, proven = visit.lesion_hours, visit.histology is not None
    points = {
        Source.NURSE: visit.lesion_points,
        Source.REVIEWER: sum(visit.readers_points.values(), ()),
        Source.BIOPSY: visit.biopsy_point if proven else (),
    }
    if sources := tuple(s for s, some in points.items() if some or (s is Source.NURSE and hours)):
        return Marks(sources, sum(points.values(), ()), hours, visit.os_point)
    calls = {*visit.readers.values(), visit.impression and visit.impression.positive} - {None}
    return Marks((Source.NEGATIVE,)) if calls == {False} and not proven else None


def by_source(visits: Iterable[Visit]) -> dict[str, int]:
    """How many visits have an outline's label from each source. One may have several."""
    counts = Counter[Source]()
    for visit in visits:
        marks = marks_of(visit)
        counts.update(marks.sources if marks else [Source.MASK] * bool(visit.mask))
    return {source.value: counts[source] for source in Source if counts[source]}


def faults(visit: Visit) -> Iterator[str]:
    """What is wrong with its marks, in words."""
    if len(visit.os_point) > 1:
        yield f"os_point holds {len(visit.os_point)} points; there is one os"
    own = {name: getattr(visit, name) for name in ("lesion_points", "biopsy_point", "os_point")}
    for name, points in {**own, **visit.readers_points}.items():
        if not points:
            continue
        white = read_layout(visit.white)
        if outside := [(x, y) for x, y in points if x > white.width or y > white.height]:
            stored = white.sideways and all(
                x <= white.height and y <= white.width for x, y in points
            )
            yield (
                "the point {} {} in ".format(*outside[0])
                + f"{name} lies outside {visit.white.name}, of {white.width}×{white.height}"
                + "; the picture is stored on its side, and points go on it upright" * stored
            )

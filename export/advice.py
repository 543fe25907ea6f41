"""What `colpo-export check` says to do next: biopsies to collect, and visits to review."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from colpo.device.analysis.admission import MIN_PATIENTS, PATIENTS_TO_COLLECT, Shortfall, shortfall
from colpo.device.analysis.bundle import Bundle
from colpo.export import cameras, reviewing
from colpo.export.checking import Checked
from colpo.export.manifest import Biopsied, Visit
from colpo.export.opinions import Opinion, opinions_of
from colpo.export.reviewing import Pick
from colpo.export.splits import Seen


@dataclass(frozen=True)
class Need:
    camera: str | None  # none for the rows that name no camera
    positive: int  # women with CIN2 or worse
    negative: int  # women with histology who never had it
    more: Shortfall  # to train and validate on this manifest
    more_to_validate_only: Shortfall  # the bundle at hand, or else one trained on other women
    unseen: Biopsied | None  # by the bundle at hand

    def summary(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self).items() if key != "unseen"}

    def __str__(self) -> str:
        has = Biopsied(self.positive, self.negative)
        if self.camera is None:
            return f"No camera is named for {has}. Fill in the column camera."
        which = "a bundle trained on others"
        if self.unseen:
            which = f"this bundle, to which {self.unseen} are new"
        return (
            f"{self.camera}: {has}.\n"
            f"  To train and validate ({PATIENTS_TO_COLLECT} of each): {_words(self.more)}.\n"
            f"  To validate {which} ({MIN_PATIENTS} of each): "
            f"{_words(self.more_to_validate_only)}."
        )


@dataclass(frozen=True)
class Advice:
    needs: list[Need]
    picks: list[Pick]
    notes: list[str]

    def summary(self) -> dict[str, object]:
        picks = [
            {
                "row": pick.visit.row.number,
                "patient": pick.visit.patient,
                "white": pick.visit.row.cells["white"],
                "kind": pick.kind.value,
                "reason": pick.reason,
            }
            for pick in self.picks
        ]
        return {
            "biopsies": [need.summary() for need in self.needs],
            "review": picks,
            "notes": self.notes,
        }

    def lines(self) -> Iterator[str]:
        if self.needs:
            yield "\nBiopsies, at the very least, if they find CIN2+ as often as so far:"
            yield from map(str, self.needs)
        yield "\nMost worth a review:" if self.picks else "\nNo visit is put up for review."
        for pick in self.picks:
            yield f"Row {pick.visit.row.number}, patient {pick.visit.patient}: {pick.reason}"
        yield from self.notes


def advise(checked: Checked, scorer: tuple[Bundle, Seen] | None, count: int) -> Advice:
    """Rows with a problem are left out."""
    faulty = {row for row, _ in checked.problems}
    visits = [visit for visit in checked.visits if visit.row.number not in faulty]
    opinions, notes, known = dict[Visit, Opinion](), [], None
    if scorer:
        bundle, seen = scorer
        opinions, known = opinions_of(bundle, visits), set(seen.overlap(checked))
        notes.append("The model's scores only choose what to look at. They are no outcome.")
        if learnt := sum(visit.histology is not None for visit in known):
            notes.append(
                f"The bundle was trained or tuned on {learnt} of these labels. "
                "It may agree with a wrong one because it learnt it."
            )
    copies = checked.copies
    needs = list(_needs([visit for visit in visits if visit not in copies], known))
    return Advice(needs, reviewing.most_worth(visits, opinions, count), notes)


def _needs(visits: list[Visit], known: set[Visit] | None) -> Iterator[Need]:
    """`known` are those that the bundle at hand has seen, which `validate` would refuse."""
    by_camera, spellings = defaultdict[str | None, list[Visit]](list), dict[str, str | None]()
    for visit in visits:
        name = visit.camera if cameras.is_known(visit.camera) else None
        by_camera[spellings.setdefault(cameras.key(name), name)].append(visit)
    for camera, its in sorted(by_camera.items(), key=lambda item: -len(item[1])):
        counts = Biopsied.of(its)
        unseen = None if known is None else Biopsied.of([v for v in its if v not in known])
        to_validate = shortfall(*counts, MIN_PATIENTS, unseen)
        if camera or any(counts):
            yield Need(camera, *counts, shortfall(*counts), to_validate, unseen)


def _words(more: Shortfall) -> str:
    if more.biopsies == 0:
        return "enough to try"
    kinds = f"{more.positive} more women with CIN2+ and {more.negative} without"
    if more.biopsies is None:
        return f"{kinds}; how many biopsies that takes is unknown until both kinds are seen"
    return f"about {more.biopsies} more biopsies, for {kinds}"

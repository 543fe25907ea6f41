"""Which visits are most worth a second look, and why."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice, zip_longest

import numpy as np

from colpo.device.clinic.terms import Impression
from colpo.export.checking import LABELS
from colpo.export.manifest import Visit
from colpo.export.opinions import Opinion

_MODEL = "the model"
_PER_LOG_ODDS = 0.1  # of its score, which is no probability, and so counts for little
_LEAST_DOUBT = math.log(1.5)  # in log odds: less is no reason to look at a slide again
_AGREEING, _DISSENTING = 3, 1  # calls that each judge is credited with, before any is counted


class Kind(Enum):
    LABEL = "doubtful label"
    NO_BIOPSY = "no biopsy"
    UNCERTAIN = "uncertain"
    UNFAMILIAR = "unfamiliar"


@dataclass(frozen=True)
class Pick:
    visit: Visit
    kind: Kind
    worth: float  # among its own kind
    reason: str


def most_worth(
    visits: Sequence[Visit], opinions: Mapping[Visit, Opinion], count: int
) -> list[Pick]:
    """The kinds take turns, so that none crowds out another. Each woman is listed once."""
    unlabelled = [visit for visit in visits if visit.histology is None]
    waiting = {v: opinions[v] for v in unlabelled if v in opinions and not v.suspected}
    kinds = (
        *(
            sorted(picks, key=lambda pick: -pick.worth)
            for picks in (_doubted(visits, opinions), _unproven(visits, opinions))
        ),
        *(_varied(list(picks), opinions, count) for picks in (_unsure(waiting), _strange(waiting))),
    )
    first: dict[str, Pick] = {}
    for pick in filter(None, chain.from_iterable(zip_longest(*kinds))):
        first.setdefault(pick.visit.patient, pick)
    return list(islice(first.values(), count))


def _calls(visit: Visit, opinion: Opinion | None) -> dict[str, bool]:
    """The model has a say only where it is confident by its own thresholds."""
    if opinion and not (opinion.unfamiliar or opinion.uncertain):
        return visit.calls | {_MODEL: opinion.lean > 0}
    return visit.calls


def _doubted(visits: Sequence[Visit], opinions: Mapping[Visit, Opinion]) -> Iterator[Pick]:
    """By naive Bayes, with each judge weighed by her own record in this manifest. So where only
    the nurse's positives have a biopsy, her word against a benign one counts for nothing."""
    called = {v: _calls(v, opinions.get(v)) for v in visits if v.histology is not None}
    record = Counter((j, v.positive, call) for v, its in called.items() for j, call in its.items())

    def chance(judge: str, truth: bool, call: bool) -> float:
        credit = _AGREEING if call == truth else _DISSENTING
        total = record[judge, truth, True] + record[judge, truth, False]
        return (record[judge, truth, call] + credit) / (total + _AGREEING + _DISSENTING)

    for visit, calls in called.items():
        label, opinion = visit.positive, opinions.get(visit)
        if visit.histology is None or all(call == label for call in calls.values()):
            continue
        odds = (chance(j, not label, call) / chance(j, label, call) for j, call in calls.items())
        lean = _PER_LOG_ODDS * opinion.lean * (-1 if label else 1) if opinion else 0
        reason = f"histology is {LABELS[visit.histology]}, but {_said(calls, not label, opinion)}"
        if (worth := sum(map(math.log, odds)) + lean) > _LEAST_DOUBT:
            yield Pick(visit, Kind.LABEL, worth, reason)


def _unproven(visits: Sequence[Visit], opinions: Mapping[Visit, Opinion]) -> Iterator[Pick]:
    """Suspected cancer first; then those where people differ; then by how many saw disease."""
    for visit in visits:
        if visit.histology is not None or not visit.suspected:
            continue
        calls = _calls(visit, opinion := opinions.get(visit))
        cancer = Impression.CANCER in visit.impressions.values()
        said = (_said(calls, call, opinion) for call in (True, False) if call in calls.values())
        reason = f"no histology, though {'; '.join(said)}" + "; cancer is suspected" * cancer
        worth = 1000 * cancer + 100 * (False in visit.calls.values()) + sum(calls.values())
        yield Pick(visit, Kind.NO_BIOPSY, worth, reason)


def _unsure(opinions: Mapping[Visit, Opinion]) -> Iterator[Pick]:
    """A high score that nobody shares is as open a question as a middling one."""
    for visit, one in opinions.items():
        if one.uncertain and not one.unfamiliar:
            reason = f"no histology, and the model is unsure (score {one.score:.2f})"
            yield Pick(visit, Kind.UNCERTAIN, 1 / (1 + abs(one.lean)), reason)
        elif one.lean > 0 and not one.unfamiliar:
            reason = f"no histology, and only the model finds disease (score {one.score:.2f})"
            yield Pick(visit, Kind.UNCERTAIN, 1, reason)


def _strange(opinions: Mapping[Visit, Opinion]) -> Iterator[Pick]:
    reason = "no histology, and the picture is unlike those that the model learnt from"
    return (Pick(v, Kind.UNFAMILIAR, 1, reason) for v, one in opinions.items() if one.unfamiliar)


def _varied(picks: list[Pick], opinions: Mapping[Visit, Opinion], count: int) -> Iterator[Pick]:
    """Each next has the most worth, times its distance from the nearest picture already chosen."""
    looks = np.array([opinions[pick.visit].look for pick in picks])
    worths, nearest = np.array([pick.worth for pick in picks]), np.full(len(picks), 1e9)
    for _ in range(min(count, len(picks))):
        yield picks[best := int(np.argmax(worths * nearest))]
        nearest = np.minimum(nearest, np.linalg.norm(looks - looks[best], axis=1))
        nearest[best] = -1


def _said(calls: Mapping[str, bool], call: bool, opinion: Opinion | None) -> str:
    score = f" (score {opinion.score:.2f})" if opinion else ""
    *others, last = (j + score * (j == _MODEL) for j, said in calls.items() if said == call)
    who = f"{', '.join(others)} and {last}" if others else last
    return f"{who} said {'positive' if call else 'negative'}"

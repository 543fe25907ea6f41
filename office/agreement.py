"""How nurse, model, reviewer and histology agree."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

from colpo.device.analysis.outcome import Outcome
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.clinic.terms import Impression
from colpo.office.census import Visit

JUDGES = ("Nurse", "Model", "Reviewer", "Histology")
_POSITIVE: dict[object, bool | None] = {
    **{impression: impression.positive for impression in Impression},
    **{grade: grade.positive for grade in Diagnosis},
    Outcome.LOW: False,
    Outcome.HIGH: True,
}


def compare(
    visits: Sequence[Visit], grades: Mapping[str, Impression], histology: Mapping[str, Diagnosis]
) -> tuple[dict[str, list[int]], list[tuple[object, ...]]]:
    """A two-by-two table for each pair of judges, and the exams on which any differ."""
    patterns, disagreements = Counter[tuple[bool | None, ...]](), []
    for visit in visits:
        if not (exam := visit.exam).stopped or visit.result:
            words = exam.blind_impression, exam.outcome, grades.get(exam.id), histology.get(exam.id)
            patterns[pattern := tuple(map(_POSITIVE.get, words))] += 1
            if True in pattern and False in pattern:
                who = exam.patient, exam.day, visit.heading.site, exam.operator
                disagreements.append((*who, *map(_words, words)))
    tables = {}
    for first, second in itertools.combinations(range(len(JUDGES)), 2):
        table = [0, 0, 0, 0]
        for pattern, count in patterns.items():
            if (one := pattern[first]) is not None and (other := pattern[second]) is not None:
                table[2 * one + other] += count
        tables[f"{JUDGES[first]} and {JUDGES[second].lower()}"] = table
    return tables, disagreements


def _words(judgement: Impression | Outcome | Diagnosis | None) -> str:
    if isinstance(judgement, Diagnosis):
        return judgement.name
    return judgement.value.replace("_", " ") if judgement else "–"

"""What a camera must show to enter a bundle. docs/researcher.md explains each figure."""

import math
from dataclasses import dataclass

MIN_PATIENTS = 30  # with CIN2 or worse, and again without
# Each bound is the unfavourable end of a 95% interval.
AT_LEAST = {"AUC": 0.80, "sensitivity": 0.85, "specificity": 0.50}
MAX_NOT_ASSESSED = 0.20

TEST_SHARE = 0.2  # of the patients, which a recipe keeps for validation unless it says otherwise
PATIENTS_TO_COLLECT = math.ceil(MIN_PATIENTS / TEST_SHARE)  # of each kind, and at the very least


@dataclass(frozen=True)
class Shortfall:
    positive: int  # more women with CIN2 or worse
    negative: int
    biopsies: int | None  # that would bring both; unknown until each kind has been seen


def shortfall(
    positive: int,
    negative: int,
    needed: int = PATIENTS_TO_COLLECT,
    usable: tuple[int, int] | None = None,
) -> Shortfall:
    """If later biopsies find CIN2 or worse as often as these women's did. All of them count
    towards the need, unless only some of each kind are `usable`.

    >>> shortfall(20, 80)
    Shortfall(positive=130, negative=70, biopsies=650)
    """
    more = [max(needed - count, 0) for count in usable or (positive, negative)]
    if not (positive and negative):
        return Shortfall(more[0], more[1], None)
    women = positive + negative
    biopsies = math.ceil(max(more[0] * women / positive, more[1] * women / negative))
    return Shortfall(more[0], more[1], biopsies)

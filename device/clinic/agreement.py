"""How well two judges agree, be they nurse, model, reviewer or histology."""

from collections.abc import Sequence


def kappa(table: Sequence[int]) -> float | None:
    """Cohen's, from the counts of: both no, the second only, the first only, both yes."""
    neither, second, first, both = table
    chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / chance if chance else None

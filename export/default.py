"""The recipe that suits a manifest, for when none is named."""

import sys
from typing import Any

from colpo.export.checking import Checked
from colpo.export.recipe import Recipe, read_recipe
from colpo.export.splits import split
from colpo.export.unlabelled import why_no_grades


def default_recipe(checked: Checked, changes: dict[str, Any]) -> Recipe:
    visits, names = checked.visits, ("parallel", "few-biopsies")
    if 2 * sum(bool(visit.green) for visit in visits) < len(visits):
        print("Most visits have no green picture, so white light alone is used.", file=sys.stderr)
        names = "white-balanced", "few-biopsies-white"
    plain, taught = (read_recipe(name, changes) for name in names)
    if all(visit.histology is not None for visit in visits):
        return plain
    if reason := why_no_grades(taught, split(checked, taught.split).training):
        print(f"No teacher labels the visits with no histology: {reason}.", file=sys.stderr)
        return plain
    print(
        f"Most visits have no histology, so the recipe is {taught.name}, which learns from them "
        f"too. To leave them out, use --recipe {plain.name}.",
        file=sys.stderr,
    )
    return taught

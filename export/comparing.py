"""`colpo-export compare`: several recipes on one split, beside the papers' figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from colpo.device.analysis.bundle import NETWORK, load_bundle
from colpo.device.errors import BadInput
from colpo.export import evaluation
from colpo.export.checking import Checked
from colpo.export.parity import ExportFailed
from colpo.export.processes import rank
from colpo.export.recipe import read_recipe
from colpo.export.training import train

SETS = {
    "skerrett": ("white-plain", "white-balanced", "green", "stack", "parallel", "parallel-inverse"),
    "cho": (
        "cho",
        "cho-inception",
        "cho-resnet18",
        "cho-cin5",
        "cho-hsil",
        "cho-last4",
        "cho-biopsy",
    ),
    "methods": ("all-methods",),
}
_FIGURES = ("AUC", "sensitivity", "specificity")


def compare(
    checked: Checked, names: Sequence[str], changes: dict[str, Any], seeds: int, out: Path
) -> Iterator[str]:
    """Lines of a table, for CIN2+ on the test split. Seeds change the training, never the split."""
    recipes = [read_recipe(name, changes) for each in names for name in SETS.get(each, [each])]
    if len({recipe.split for recipe in recipes}) > 1:
        raise BadInput("the recipes must share one [split], to be compared")
    yield _line("", "seed", *_FIGURES, "paper's AUC")
    for recipe in recipes:
        for seed in range(recipe.seed, recipe.seed + seeds):
            folder = out / f"{recipe.name}-{seed}"
            try:
                trained = train(checked, folder, replace(recipe, seed=seed), out / "checkpoints")
            except ExportFailed as error:
                yield f"{recipe.name:<18}{seed:<6}{error}"
                continue
            if rank() > 0:
                continue
            bundle = load_bundle(folder)
            cases = evaluation.evaluate(
                bundle, [v for v in trained.split.test if v.histology is not None]
            )
            for method, figures in evaluation.by_method(bundle, cases).items():
                name = recipe.name if method == NETWORK else f"  {method}"
                published = recipe.published_auc if method == recipe.outcome_by else None
                yield _line(name, seed, *(figures[key] for key in _FIGURES), published or "")


def _line(name: str, seed: object, *cells: object) -> str:
    return f"{name:<18}{seed!s:<6}" + "".join(f"{cell!s:<25}" for cell in cells).rstrip()

"""`colpo-export compare`: several recipes on one split, beside the papers' figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from colpo.device.analysis.bundle import NETWORK, load_bundle
from colpo.device.errors import BadInput
from colpo.export import evaluation
from colpo.export.checking import Checked
from colpo.export.manifest import Visit
from colpo.export.metrics import auc, auc_gain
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
_Runs = dict[str, list[dict[Visit, float]]]  # each recipe's scores, for each seed
_FIGURES = ("AUC", "sensitivity", "specificity")


def compare(
    checked: Checked, names: Sequence[str], changes: dict[str, Any], seeds: int, out: Path
) -> Iterator[str]:
    """Lines of a table, for CIN2+ on the test split. Seeds change the training, never the split."""
    recipes = [read_recipe(name, changes) for each in names for name in SETS.get(each, [each])]
    if len({recipe.split for recipe in recipes}) > 1:
        raise BadInput("the recipes must share one [split], to be compared")
    if seeds < 1:
        raise BadInput("--seeds must be at least 1")
    if len({recipe.name for recipe in recipes}) < len(recipes):
        raise BadInput("two of the recipes have one name")
    runs: _Runs = defaultdict(list)
    yield _line("", "seed", *_FIGURES, "paper's AUC")
    for recipe in recipes:
        for seed in range(recipe.seed, recipe.seed + seeds):
            folder = out / f"{recipe.name}-{seed}"
            try:
                trained = train(checked, folder, replace(recipe, seed=seed), out / "checkpoints")
            except ExportFailed as error:
                yield _line(recipe.name, seed, error)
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
            if leader := bundle.card.outcome_by:
                scores = {c.visit: c.scores[leader] for c in cases if leader in c.scores}
                runs[recipe.name].append(scores)
    yield from ranking(runs)


def ranking(runs: _Runs) -> Iterator[str]:
    """The recipes from the best down, each with those that it clearly beats."""
    every = [scores for seeds in runs.values() for scores in seeds]
    visits = [v for v in every[0] if all(v in scores for scores in every)] if every else []
    sick, patients = [v.positive for v in visits], [v.patient for v in visits]
    if len(runs) < 2 or len(set(sick)) < 2:
        return
    rows = {name: [[run[v] for v in visits] for run in seeds] for name, seeds in runs.items()}
    means = {name: fmean(auc(sick, row) for row in seeds) for name, seeds in rows.items()}
    names = sorted(means, key=means.__getitem__, reverse=True)
    yield ""
    yield _line("", "seeds", "mean AUC", "against the first", "clearly better than")
    for place, name in enumerate(names):
        first = auc_gain(sick, rows[names[0]], rows[name], patients) if place else ""
        gains = {n: auc_gain(sick, rows[n], rows[name], patients) for n in names[place + 1 :]}
        beaten = ", ".join(other for other, gain in gains.items() if gain.low > 0)
        yield _line(name, len(rows[name]), f"{means[name]:.3f}", first, beaten)
    yield ""
    yield f"On the {len(visits)} test visits that all scored, with 95% intervals for each pair."
    if min(map(len, runs.values())) < 2:
        yield "With one seed they leave out the luck of training, which is large: use --seeds 3."


def _line(name: str, seed: object, *cells: object) -> str:
    return f"{name:<19} {seed!s:<7}" + "".join(f"{cell!s:<27}" for cell in cells).rstrip()

"""`colpo-export compare`: several recipes on one split, beside the papers' figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from colpo.device.analysis.bundle import NETWORK, Bundle, load_bundle
from colpo.device.errors import BadInput
from colpo.export import evaluation
from colpo.export.checking import Checked
from colpo.export.evaluation import Case
from colpo.export.manifest import Visit
from colpo.export.metrics import auc, auc_gain, share
from colpo.export.parity import ExportFailed
from colpo.export.processes import rank
from colpo.export.recipe import Recipe, merge, read_recipe
from colpo.export.splits import Seen, split, trusted
from colpo.export.training import train
from colpo.export.unlabelled import require_teacher, why_no_grades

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
_HEADINGS = ("AUC", "sensitivity of high", "specificity of high", "CIN2+ scored low")


def compare(
    checked: Checked,
    names: Sequence[str],
    changes: dict[str, Any],
    seeds: int,
    out: Path,
    test: Checked | None = None,
) -> Iterator[str]:
    """Lines of two tables, for CIN2+ on `test` or else the test split. Seeds change the training,
    never the split."""
    changes = merge(changes, {"split": {"test": 0}}) if test else changes
    recipes = [read_recipe(name, changes) for each in names for name in SETS.get(each, [each])]
    tested = _tested(checked, recipes, test)
    if seeds < 1:
        raise BadInput("--seeds must be at least 1")
    runs: _Runs = defaultdict(list)
    yield _line("", "seed", *_HEADINGS, "paper's AUC")
    for recipe in recipes:
        for seed in range(recipe.seed, recipe.seed + seeds):
            folder = out / f"{recipe.name}-{seed}"
            try:
                train(checked, folder, replace(recipe, seed=seed), out / "checkpoints")
            except ExportFailed as error:
                yield _line(recipe.name, seed, error)
                continue
            if rank() > 0:
                continue
            cases = evaluation.evaluate(bundle := load_bundle(folder), tested)
            yield from _rows(recipe, seed, bundle, cases)
            if leader := bundle.card.outcome_by:
                runs[recipe.name].append(_scores(cases, leader))
    yield from ranking(runs)


def _rows(recipe: Recipe, seed: int, bundle: Bundle, cases: Sequence[Case]) -> Iterator[str]:
    for method, figures in evaluation.by_method(bundle, cases).items():
        sick = _scores([case for case in cases if case.visit.positive], method)
        cut = bundle.card.thresholds[method].low_below
        missed = share([score < cut for score in sick.values()], [v.patient for v in sick])
        name = recipe.name if method == NETWORK else f"  {method}"
        published = recipe.published_auc if method == recipe.outcome_by else None
        yield _line(name, seed, *(figures[key] for key in _FIGURES), missed, published or "")


def _scores(cases: Sequence[Case], method: str) -> dict[Visit, float]:
    return {case.visit: case.scores[method] for case in cases if method in case.scores}


def _tested(checked: Checked, recipes: Sequence[Recipe], test: Checked | None) -> list[Visit]:
    """Whatever would spoil the comparison is refused now, and not after hours."""
    if len({recipe.split for recipe in recipes}) > 1:
        raise BadInput("the recipes must share one [split], to be compared")
    if twice := [name for name, n in Counter(r.name for r in recipes).items() if n > 1]:
        raise BadInput(f"two of the recipes have one name, {twice[0]}")
    parts = split(checked, recipes[0].split)
    for recipe in recipes:
        trusted(parts, recipe)
        if recipe.unlabelled.classifier_epochs:
            if reason := why_no_grades(recipe, parts.training):
                raise BadInput(f"{recipe.name} would learn from the biopsies alone: {reason}")
            require_teacher(recipe, parts.training)
    if test:
        seen = Seen.of(checked, parts.training + parts.tuning)
        seen.refuse_overlap(test, "Take them out of one of the two manifests.")
    return [visit for visit in (test.visits if test else parts.test) if visit.histology is not None]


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
    repeated = min(map(len, runs.values())) > 1
    yield ""
    yield _line("", "seeds", "mean AUC", "less the best's", "clearly better than")
    for place, name in enumerate(names):
        behind = auc_gain(sick, rows[names[0]], rows[name], patients)
        below = names[place + 1 :] if repeated else []
        beaten = (n for n in below if auc_gain(sick, rows[n], rows[name], patients).low > 0)
        shown = "" if not place else "these women cannot tell" if behind.low == -1 else behind
        yield _line(name, len(rows[name]), f"{means[name]:.3f}", shown, ", ".join(beaten))
    yield ""
    yield f"On the {len(visits)} test visits that all scored, with 95% intervals for each pair."
    if not repeated:
        yield "One seed cannot tell a better recipe from a luckier training: use --seeds 3."


def _line(name: str, seed: object, *cells: object) -> str:
    return f"{name:<19} {seed!s:<7}" + "".join(f"{cell!s:<27}" for cell in cells).rstrip()

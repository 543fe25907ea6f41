"""A recipe: the small TOML file that says what to train. docs/researcher.md is its guide."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from colpo.device.analysis.admission import TEST_SHARE
from colpo.device.analysis.bundle import NETWORK
from colpo.device.analysis.preprocessing import Preprocessing
from colpo.device.errors import BadInput, blaming
from colpo.device.files.toml import Table, read_toml

FOLDER = Path(__file__).with_name("recipes")
FILM_METHOD = "whitening_course"
TEACHER = "facebook/dinov2-small"

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
_Portion = Annotated[float, msgspec.Meta(gt=0, le=1)]
Method = Literal[
    "sectors",
    "sectors_svm",
    "sectors_tree",
    "acetic_iodine",
    "clinical",
    "radiomics",
    "pocket",
    "whitening_course",
]
Labels = Literal["cin2plus", "cin5", "hsil_plus", "last4", "biopsy"]


class Schedule(Table, frozen=True):
    epochs: _Count = 0  # none: that network is left out
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] = 0.001
    batch: Annotated[int, msgspec.Meta(ge=2)] = 16  # over all processes
    shard: Annotated[int, msgspec.Meta(ge=2)] = 16  # the least that one process works at a time
    frozen_layers: _Count = 0  # 5 keeps a ResNet's stem and first stage as they are
    sizes: tuple[Annotated[int, msgspec.Meta(ge=32)], ...] = ()  # the schedule repeats at each
    head_epochs: _Count = 0  # first, with the backbone frozen
    early_rate: _Portion = 1  # the first layers' share of the rate


class DetectorPlan(Schedule, frozen=True):
    kind: Literal["yolo", "box"] = "yolo"
    decoys: _Share = 0.35


class ClassifierPlan(Schedule, frozen=True):
    arm: Literal["white", "green", "stack", "parallel"] = "parallel"
    backbone: Literal["resnet18", "resnet152", "inception_resnet_v2"] = "resnet18"
    weights: str | None = None  # in place of the recipe's
    labels: Labels = "cin2plus"
    loss: Literal["plain", "class_balanced", "inverse_frequency"] = "class_balanced"
    beta: _Share = 0.999
    dropout: _Share = 0
    teacher: str = ""  # a recipe, whose classifier is trained first
    veils: _Share = 0  # the share of examples shown under a thin film, or with weaker acid
    retakes: _Share = 0  # the share shown sharper or softer, as by another camera

    @property
    def lights(self) -> tuple[str, ...]:
        return (self.arm,) if self.arm in ("white", "green") else ("white", "green")


class InspectorPlan(Schedule, frozen=True):
    epochs: _Count = 40  # on unless a recipe says otherwise, since every low rests on it
    size: Annotated[int, msgspec.Meta(ge=32)] = 160  # or the crop's, if that is less
    dry_side: _Share = 0.12  # the share of negatives shown with no acid on one side


class LoupePlan(Schedule, frozen=True):
    epochs: _Count = 150  # each shows one small window of each visit
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] = 0.006


class OutlinePlan(Schedule, frozen=True):
    least_batches: _Count = 0  # an epoch of fewer is repeated, or few masks would be half learnt


class UnlabelledPlan(Table, frozen=True):
    classifier_epochs: _Count = 0  # over the visits with no histology; with 0 they are not used
    outline_epochs: _Count = 0  # over those with no mask
    most_labels: _Count = 200  # with more, the network learns from them alone
    teacher: str = ""  # DINOv2, as a Hugging Face model or a folder
    size: Annotated[int, msgspec.Meta(ge=28, le=518, multiple_of=14)] = 224  # of its crops


class SplitPlan(Table, frozen=True):
    tuning: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.15
    test: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = TEST_SHARE
    seed: _Count = 0
    test_site: str = ""
    test_camera: str = ""


class CutOffs(Table, frozen=True):
    low_sensitivity: Annotated[float, msgspec.Meta(ge=0.5, le=1)] = 0.98
    high_sensitivity: _Portion | None = None  # or else Youden's
    low_specificity: _Portion | None = None  # low is never wider than this many negatives need


class Recipe(Table, frozen=True):
    name: str
    published_auc: float | None = None
    width: Annotated[int, msgspec.Meta(ge=8)] = 64  # channels in a ResNet's first stage
    weights: str = ""  # a Hugging Face model or a folder; random if empty
    seed: _Count = 0
    methods: tuple[Method, ...] = ()
    outcome_by: str = NETWORK
    # If any is named, the others' masks are not used, and they teach neither inspector nor loupe.
    clean_sites: tuple[str, ...] = ()
    split: SplitPlan = SplitPlan()
    thresholds: CutOffs = CutOffs()
    preprocessing: Preprocessing = Preprocessing()
    detector: DetectorPlan = DetectorPlan()
    classifier: ClassifierPlan = ClassifierPlan()
    outline: OutlinePlan = OutlinePlan()
    inspector: InspectorPlan = InspectorPlan()
    loupe: LoupePlan = LoupePlan()
    unlabelled: UnlabelledPlan = UnlabelledPlan()

    @property
    def teacher(self) -> str:
        """Unless one is named, it is fetched only if the weights are: there may be no network."""
        fetched = self.weights and not Path(self.weights).is_dir()
        return self.unlabelled.teacher or (TEACHER if fetched else "")

    def is_clean(self, site: str | None) -> bool:
        return not self.clean_sites or site in self.clean_sites

    def __post_init__(self) -> None:
        if self.outcome_by == FILM_METHOD:
            raise ValueError(
                f"outcome_by cannot be {FILM_METHOD}: the film is a measurement, never an outcome. "
                "List it under methods, and its score is kept for research"
            )
        if self.outcome_by not in (NETWORK, *self.methods):
            raise ValueError("outcome_by is neither the network nor one of the methods")
        if "radiomics" in self.methods and not self.outline.epochs:
            raise ValueError("radiomics needs an [outline]")
        if "clinical" in self.methods and "acetic_iodine" not in self.methods:
            raise ValueError("clinical needs the method acetic_iodine")


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def read_recipe(name: str, changes: dict[str, Any] | None = None) -> Recipe:
    """One of ours by its name, or the user's by its path, with `changes` laid over it."""
    tables = merge(_tables(name), changes or {}) | {"name": Path(name).stem}
    if isinstance(plan := tables.get("classifier"), dict) and "aware_epochs" in plan:
        print("aware_epochs no longer does anything: delete it from the recipe.", file=sys.stderr)
        tables["classifier"] = {key: plan[key] for key in plan if key != "aware_epochs"}
    with blaming(name, msgspec.ValidationError):
        return msgspec.convert(tables, Recipe)


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    tables = {k: base[k] | v for k, v in changes.items() if type(base.get(k)) is type(v) is dict}
    return base | changes | tables


def _tables(name: str, depth: int = 0) -> dict[str, Any]:
    path = FOLDER / f"{name}.toml" if name in names() else Path(name)
    if not path.is_file():
        raise BadInput(f"{name}: no such recipe; give a file, or one of {', '.join(names())}")
    if depth > 8:
        raise BadInput(f"{path}: it extends itself")
    tables = read_toml(path, dict[str, Any])
    if not (parent := str(tables.pop("extends", ""))):
        return tables
    inherited = _tables(parent if parent in names() else str(path.parent / parent), depth + 1)
    inherited.pop("published_auc", None)
    return merge(inherited, tables)

"""A recipe: the small TOML file that says what to train, and for how long."""

from pathlib import Path
from typing import Annotated

import msgspec

from colpo.device.analysis.preprocessing import Preprocessing
from colpo.device.errors import BadInput
from colpo.device.settings import read_toml

FOLDER = Path(__file__).with_name("recipes")

_Count = Annotated[int, msgspec.Meta(ge=1)]


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: _Count
    learning_rate: Annotated[float, msgspec.Meta(gt=0)]
    batch: Annotated[int, msgspec.Meta(ge=2)] = 16


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    detector: Schedule
    classifier: Schedule
    width: _Count = 64  # channels in the first stage; ResNet-18's own is 64
    weights: str | None = None  # a Hugging Face model or a folder; random if left out
    beta: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.999  # of the class-balanced loss
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    preprocessing: Preprocessing = Preprocessing()


def read_recipe(name: str) -> Recipe:
    """One of ours by its name, or the user's by its path."""
    ours = {path.stem: path for path in FOLDER.glob("*.toml")}
    path = ours.get(name, Path(name))
    if not path.is_file():
        raise BadInput(f"{name}: no such recipe; give a file, or one of {', '.join(sorted(ours))}")
    return read_toml(path, Recipe)

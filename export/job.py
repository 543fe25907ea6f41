"""One run of training: its recipe, its visits, and where it keeps its work."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import torch

from colpo.export.manifest import PICTURES, Visit
from colpo.export.networks import make_backbone
from colpo.export.networks.backbone import WEIGHTS, Backbone
from colpo.export.recipe import Recipe
from colpo.export.splits import Split

_TRAINER = 3  # raise it when a fault in training is mended, so that no faulty checkpoint resumes


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    split: Split
    work: Path  # outlives a kill
    scratch: Path

    def checkpoint(self, name: str, *plans: object) -> Path:
        """Named for all that the weights depend on, so that a changed run never resumes it."""
        recipe = self.recipe
        inputs = recipe.width, recipe.weights, recipe.seed, recipe.preprocessing, recipe.detector
        digest = hashlib.sha256(msgspec.json.encode([_TRAINER, inputs, plans, self._material]))
        return self.work / f"{name}-{digest.hexdigest()[:12]}.pt"

    def backbone(self) -> Backbone:
        torch.manual_seed(self.recipe.seed)
        return make_backbone("resnet18", self.recipe.width, self.recipe.weights)

    def having(self, column: str) -> list[list[Visit]]:
        """The training and the tuning visits with something in that column."""
        return [[v for v in part if getattr(v, column) is not None] for part in self.split[:2]]

    @cached_property
    def _material(self) -> str:
        """By content, since a mask may be corrected in place, or weights be replaced."""
        recipe, visits = self.recipe, self.split.training
        digest = hashlib.sha256(msgspec.json.encode([visit.row.cells for visit in visits]))
        folders = recipe.weights, recipe.classifier.weights, recipe.unlabelled.teacher
        files = [Path(folder, WEIGHTS) for folder in folders if folder]
        files += filter(None, (getattr(visit, name) for visit in visits for name in PICTURES))
        for path in filter(Path.is_file, files):
            digest.update(path.read_bytes())
        return digest.hexdigest()

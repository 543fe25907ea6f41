"""What the device measures on each training visit, and what a method makes of it."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import skl2onnx
from sklearn.model_selection import StratifiedGroupKFold

from colpo.device.analysis.measuring import Instruments, Stopwatch, measure
from colpo.device.analysis.models import Tabular
from colpo.device.analysis.whitening import hours_around
from colpo.device.errors import BadInput
from colpo.export.examples import lesion_mask
from colpo.export.manifest import Visit
from colpo.export.methods.prototypes import MIN_PATIENTS, Array
from colpo.export.parity import ExportFailed

_DRAWS = 64  # of made-up rows, from which the known ones are chosen
_DISEASED_SHARE = 0.1  # of a sector's tissue


@dataclass(frozen=True)
class Sample:
    patient: str
    positive: bool
    features: dict[str, float]
    sectors: dict[int, tuple[float, ...]]
    diseased_hours: set[int] | None  # unknown for a positive visit with no mask


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    features: tuple[str, ...]
    rows: Array  # that it was fitted on

    def to_onnx(self) -> bytes:
        """Raises ExportFailed unless ONNX Runtime answers as scikit-learn does."""
        rows = self.rows.astype(np.float32)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            options = {"zipmap": False}
            graph = skl2onnx.to_onnx(
                self.estimator, rows[:1], options=options, target_opset={"": 17, "ai.onnx.ml": 3}
            )
        model = bytes(graph.SerializeToString())
        errors = (
            Tabular(model, self.features).score(rows) - self.estimator.predict_proba(rows)[:, 1]
        )
        if np.mean(np.abs(errors) > 1e-3) > 0.01:  # float32 may break a tie the other way
            raise ExportFailed(f"ONNX departs from scikit-learn by {np.abs(errors).max():.3f}")
        return model

    def known_rows(self) -> list[list[float]]:
        """Made-up rows with the mean and covariance of the real ones, and a range of scores."""
        mean, count = self.rows.mean(0), len(self.rows)
        noise = np.random.default_rng(0).normal(size=(_DRAWS, count)) / np.sqrt(count)
        drawn = (mean + noise @ (self.rows - mean)).astype(np.float32)
        order = np.argsort(self.estimator.predict_proba(drawn)[:, 1])
        return [drawn[order[place]].tolist() for place in (0, _DRAWS // 2, -1)]


def sample(visit: Visit, tools: Instruments) -> Sample:
    pair = visit.pair()
    found = measure(pair, visit.context(), tools, Stopwatch())
    hours = None if visit.positive else set[int]()
    if visit.positive and visit.mask and found.whitening:
        size = tools.settings.crop_size
        lesion = lesion_mask(visit, pair.white, found.box, size) > 127
        clock = hours_around(found.opening, size) * found.whitening.region
        hours = {h for h in found.whitening.sectors if lesion[clock == h].mean() > _DISEASED_SHARE}
    sectors = found.whitening.sectors if found.whitening else {}
    return Sample(visit.patient, visit.positive, found.features, sectors, hours)


def table(samples: Sequence[Sample], names: Sequence[str]) -> tuple[Array, Array, Array]:
    """The features, labels and patients of the samples that have all these features."""
    whole = [s for s in samples if names and all(name in s.features for name in names)]
    require_both([(s.patient, s.positive) for s in whole])
    rows = np.array([[s.features[name] for name in names] for s in whole], np.float32)
    return rows, np.array([int(s.positive) for s in whole]), np.array([s.patient for s in whole])


def named(samples: Sequence[Sample], prefix: str) -> list[str]:
    return sorted({name for s in samples for name in s.features if name.startswith(prefix)})


def require_both(labelled: Iterable[tuple[str, bool]], having: str = "its pictures") -> None:
    """Counts patients, not rows: a model of one woman's many rows would describe her."""
    counts = Counter(positive for _, positive in set(labelled))
    if min(counts[True], counts[False]) < MIN_PATIENTS:
        raise BadInput(
            f"it needs {MIN_PATIENTS} or more positives and negatives with {having}, "
            "each a different patient"
        )


def folds(rows: Array, labels: Array, patients: Array, seed: int) -> list[tuple[Array, Array]]:
    splitter = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
    return list(splitter.split(rows, labels, patients))

"""The networks, run by ONNX Runtime. Each takes uint8 pictures, and normalises them itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from colpo.device.analysis.preprocessing import Preprocessing, centre_box, overview, pixel_box
from colpo.kernels.arrays import Box, Picture

Floats = NDArray[np.float32]

_FLIPS = ((), (1,), (0,), (0, 1))  # as it is, mirrored, upside down, and both (Cho et al.)


@dataclass(frozen=True)
class Detection:
    box: Box
    confidence: float


@dataclass(frozen=True, eq=False)
class Reading:
    """The classifier's view of one pair."""

    scores: tuple[float, ...]  # one per flip, from 0 to 1
    activation: Floats  # each part of the crop's share in the log odds
    strangeness: float  # distance from the training pictures


class Network:
    def __init__(self, model: bytes, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Spinning between runs would take the cores that live view and the kernels need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def run(self, **pictures: Picture) -> list[Floats]:
        """Raw outputs for one example. Raises FloatingPointError unless all are finite."""
        batch = {name: np.ascontiguousarray(rgb)[None] for name, rgb in pictures.items()}
        outputs = [output[0] for output in self._session.run(None, batch)]
        if not all(np.isfinite(output).all() for output in outputs):
            raise FloatingPointError("a network gave a number that is not finite")
        return outputs


class Detector(Network):
    """Its output has a row per candidate: confidence, then x0, y0, x1, y1 from 0 to 1."""

    def detect(self, rgb: Picture, settings: Preprocessing) -> Detection:
        (candidates,) = self.run(picture=overview(rgb, settings))
        confidence, shares = best_candidate(candidates)
        return Detection(pixel_box(shares, rgb), confidence)


class Classifier(Network):
    def read(self, white: Picture, green: Picture, *, flips: bool = True) -> Reading:
        maps, distances = [], []
        for axes in _FLIPS if flips else _FLIPS[:1]:
            activation, distance = self.run(white=np.flip(white, axes), green=np.flip(green, axes))
            maps.append(np.flip(activation, axes))
            distances.append(distance)
        scores = tuple(probability(float(activation.mean())) for activation in maps)
        return Reading(scores, np.mean(maps, axis=0), float(np.mean(distances)))


def locate(
    rgb: Picture, detector: Detector | None, settings: Preprocessing
) -> tuple[Box, Detection | None]:
    """The box to crop: the detector's if it is sure, or else the centre."""
    detection = detector.detect(rgb, settings) if detector else None
    sure = detection and detection.confidence > settings.min_confidence
    return detection.box if detection and sure else centre_box(rgb), detection


def best_candidate(candidates: Floats) -> tuple[float, tuple[float, ...]]:
    """The highest confidence, and a vote of the boxes around it, which is steadier than one."""
    confidences, boxes = candidates[:, 0], candidates[:, 1:]
    best = int(confidences.argmax())
    weights = (overlap(boxes, boxes[best]) > 0.5) * confidences.astype(float) ** 2
    weights[best] += 1e-12
    return float(confidences[best]), tuple(np.average(boxes, axis=0, weights=weights).tolist())


def overlap(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float64]:
    """Intersection over union of boxes along the last axis."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    both = (high - low).clip(0).prod(-1)
    areas = sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (first, second))
    return np.asarray(both / np.maximum(areas - both, 1e-12))


def probability(log_odds: float) -> float:
    return float(0.5 + 0.5 * np.tanh(log_odds / 2))

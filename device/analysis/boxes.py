"""Boxes: placing them, carrying them between pictures, and comparing them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Box, Floats, Picture


def centre_box(rgb: Picture, share: float = 0.8) -> Box:
    """A square in the middle, with a side of this share of the shorter edge."""
    height, width = rgb.shape[:2]
    side = max(1, round(share * min(width, height)))
    x0, y0 = (width - side) // 2, (height - side) // 2
    return x0, y0, x0 + side, y0 + side


def move_box(box: Box, source: Picture, target: Picture) -> Box:
    """The same part of a picture of another size."""
    return scale_box(box, source.shape[1::-1], target)


def scale_box(box: Box, size: tuple[int, ...], target: Picture) -> Box:
    """The same, from a picture of which only the width and height are to hand."""
    return pixel_box(tuple(edge / size[axis % 2] for axis, edge in enumerate(box)), target)


def pixel_box(shares: tuple[float, ...], rgb: Picture) -> Box:
    """From shares of the width and height to pixels: within the picture, and never empty."""
    height, width = rgb.shape[:2]
    x0 = min(max(round(shares[0] * width), 0), width - 1)
    y0 = min(max(round(shares[1] * height), 0), height - 1)
    x1 = min(max(round(shares[2] * width), x0 + 1), width)
    y1 = min(max(round(shares[3] * height), y0 + 1), height)
    return x0, y0, x1, y1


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

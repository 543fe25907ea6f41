"""An assessment's marks, drawn on its pictures. The screen and `analyse --picture` share them."""

import base64
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from colpo.device.analysis.boxes import scale_box
from colpo.device.analysis.pictures import encode_jpeg
from colpo.device.analysis.whitening import WHITENED, Point
from colpo.kernels import glare_mask, resample
from colpo.kernels.arrays import Box, Floats, Mask, Picture

_BOX, _GLARE = (255, 214, 10), (40, 160, 255)
_SUSPECT, _OUTLINE = (255, 40, 40), (0, 255, 140)


def fitted(rgb: Picture, width: int, height: int) -> Picture:
    """As large as fits, in its own proportions."""
    scale = min(width / rgb.shape[1], height / rgb.shape[0])
    return resample(rgb, max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))


def data_url(rgb: Picture, side: int) -> str:
    """For a page that stands alone: a JPEG no larger than `side`."""
    small = fitted(rgb, side, side) if max(rgb.shape) > side else rgb
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(small, 85)).decode()


def marked(small: Picture, box: Box | None, size: tuple[int, ...]) -> Picture:
    """A reduced picture with its glare and the box on it. `box` is within a picture of `size`."""
    out = small.copy()
    out[glare_mask(small)] = _GLARE
    if box:
        x0, y0, x1, y1 = scale_box(box, size, small)
        cv2.rectangle(out, (x0, y0), (x1 - 1, y1 - 1), _BOX, 2)
    return out


def close_up(small: Picture, box: Box | None, size: tuple[int, ...]) -> Picture:
    """The box, with a margin."""
    x0, y0, x1, y1 = scale_box(box, size, small) if box else (0, 0, *small.shape[1::-1])
    margin = (x1 - x0) // 10
    return small[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin]


def heat_map(crop: Picture, activation: Floats) -> Picture:
    """Colour the parts that speak for disease. Weak evidence stays faint."""
    spread = cv2.resize(activation, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    strength = (spread.clip(0) / max(spread.max(), 8))[..., None] ** 2
    return np.asarray(crop + 0.7 * strength * (np.array(_BOX) - crop), np.uint8)


def whitening_map(crop: Picture, rise: Floats) -> Picture:
    spread = cv2.resize(rise, crop.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    strength = np.interp(spread, (0.7 * WHITENED, WHITENED, 4 * WHITENED), (0, 0.25, 0.7))
    return np.asarray(crop + strength[..., None] * (np.array(_GLARE) - crop), np.uint8)


def clock_ring(
    crop: Picture, opening: Point, ring: Sequence[float], suspect: Sequence[int]
) -> Picture:
    """Twelve arcs around the opening. Each is as thick as its hour is white."""
    out, size = crop.copy(), len(crop)
    x, y = round(opening[0] * size), round(opening[1] * size)
    radius = round(max(min(x, y, size - x, size - y) - 0.05 * size, 0.25 * size))
    for hour, share in enumerate(ring, 1):
        colour = _SUSPECT if hour in suspect else _GLARE if share > 0.05 else (255, 255, 255)
        angle, thickness = 30 * hour - 90, round(size * (0.005 + 0.05 * share))
        cv2.ellipse(out, (x, y), (radius, radius), angle, -10, 10, colour, thickness, cv2.LINE_AA)
    for hour in (3, 6, 9, 12):
        _numeral(out, hour, (x, y), radius - 0.07 * size, 0.55, 1)
    cv2.drawMarker(out, (x, y), _BOX, cv2.MARKER_CROSS, size // 18, 2)
    return out


def outlined(crop: Picture, outlines: Sequence[Sequence[Point]]) -> Picture:
    paths = [np.rint(np.array(points) * len(crop)).astype(np.int32) for points in outlines]
    return np.asarray(cv2.polylines(crop.copy(), paths, True, _OUTLINE, 2, cv2.LINE_AA))


def with_marks(
    rgb: Picture,
    lesion: Sequence[Point],
    biopsy: Sequence[Point] = (),
    opening: Point | None = None,
    radius: float | None = None,
) -> Picture:
    """A ring for the lesion, a crossed square for a biopsy, and a small cross for the os.

    Places are shares of the width and height. Each shape is white, edged with black, so that it
    reads on any tissue, and on a printer with no colour.
    """
    out, size = rgb.copy(), np.array(rgb.shape[1::-1])
    reach = round(radius or max(min(size) / 55, 4))
    width = max(round(reach / 5), 1)

    def pixels(points: Sequence[Point]) -> list[list[int]]:
        return [np.floor(size * point).astype(int).tolist() for point in points]

    for colour, thickness in (((0, 0, 0), 2 * width + 1), ((255, 255, 255), width)):
        for centre in pixels(lesion):
            cv2.circle(out, centre, reach, colour, thickness, cv2.LINE_AA)
        for centre in pixels(biopsy):
            for shape in (cv2.MARKER_SQUARE, cv2.MARKER_TILTED_CROSS):
                cv2.drawMarker(out, centre, colour, shape, 3 * reach, thickness, cv2.LINE_AA)
        for centre in pixels([opening] if opening else []):
            cv2.drawMarker(out, centre, colour, cv2.MARKER_CROSS, 2 * reach, thickness, cv2.LINE_AA)
    return out


def with_hours(rgb: Picture, opening: Point, picked: Sequence[int]) -> Picture:
    """A tick for each hour round the os, and a numbered arc for each that is picked."""
    out, (height, width) = rgb.copy(), rgb.shape[:2]
    x, y, size = round(opening[0] * width), round(opening[1] * height), min(width, height)
    radius = round(max(min(x, y, width - x, height - y) - 0.03 * size, 0.33 * size))
    line = max(size // 200, 1)
    for colour, edge in (((0, 0, 0), line + 1), ((255, 255, 255), 0)):
        for hour in range(1, 13):
            half, thick = (12, 3 * line + edge) if hour in picked else (1, line + edge)
            angle, axes = 30 * hour - 90, (radius, radius)
            cv2.ellipse(out, (x, y), axes, angle, -half, half, colour, thick, cv2.LINE_AA)
    for hour in {12, *picked}:
        _numeral(out, hour, (x, y), radius - 0.055 * size, size / 600, line)
    return out


def _numeral(
    rgb: Picture, hour: int, centre: tuple[int, int], reach: float, scale: float, line: int
) -> None:
    """White, edged with black, so that it reads on any tissue."""
    font, turn = cv2.FONT_HERSHEY_SIMPLEX, hour * np.pi / 6
    (across, up), _ = cv2.getTextSize(str(hour), font, scale, line)
    left = round(centre[0] + reach * np.sin(turn) - across / 2)
    foot = round(centre[1] - reach * np.cos(turn) + up / 2)
    for x, y in product((-line, 0, line), repeat=2):
        cv2.putText(rgb, str(hour), (left + x, foot + y), font, scale, (0, 0, 0), line, cv2.LINE_AA)
    cv2.putText(rgb, str(hour), (left, foot), font, scale, (255, 255, 255), line, cv2.LINE_AA)


def dimmed(crop: Picture, region: Mask) -> Picture:
    return np.where(region[..., None], crop, crop // 3)

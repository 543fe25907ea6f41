"""A film as one picture: its maps, its curve, and the square before and at the peak."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from colpo.device.analysis.film.film import Film, Map
from colpo.device.analysis.film.painting import KEYS, legend, paint
from colpo.device.analysis.film.summary import as_text
from colpo.device.analysis.overlays import clock_ring
from colpo.device.analysis.whitening import WHITENED
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_TILE, _GAP, _LINE = 384, 12, 28
_STEP = _TILE + _GAP
_PAPER, _INK, _FAINT, _CURVE = (18, 22, 28), (236, 240, 244), (120, 130, 142), (40, 180, 235)


def as_picture(film: Film) -> Picture:
    lines = as_text(film).split("\n")
    top, row = 2 * _GAP + _LINE * len(lines), _LINE + _STEP
    height = top + (2 * row + _LINE + _GAP if film.measured else row * bool(film.stills))
    sheet = Image.new("RGB", (_GAP + 3 * _STEP, height), _PAPER)
    pen = ImageDraw.Draw(sheet)
    for index, line in enumerate(lines):
        pen.text((_GAP, _GAP + _LINE * index), line, _INK, ImageFont.load_default(20))

    def tile(column: int, y: int, caption: str, rgb: Picture) -> None:
        _write(pen, _GAP + column * _STEP, y, caption)
        sheet.paste(Image.fromarray(rgb), (_GAP + column * _STEP, y + _LINE))

    def still(index: int) -> Picture:
        return resample(film.still(index), _TILE, _TILE)

    if film.stills:
        tile(0, top, "At the start", still(0))
    if film.measured:
        peak = film.peak_index
        ring = clock_ring(still(peak), film.opening, film.by_hour() or (), ())
        tile(1, top, f"At {film.seconds[peak]:.0f} s, with each hour's whitened share", ring)
        _chart(pen, _GAP + 2 * _STEP, top, film)
        for column, which in enumerate(Map):
            unit, form = KEYS[which]
            painted = paint(still(peak), film, np.eye(3), which)
            tile(column, top + row, f"{which.value}: {unit}", painted)
            for index, (value, colour) in enumerate(legend(which)):
                x, y = _GAP + column * _STEP + index * _TILE // 4, top + 2 * row
                pen.rectangle((x, y, x + 20, y + 20), colour, _INK)
                _write(pen, x + 26, y, form.format(value))
    return np.asarray(sheet)


def _chart(pen: ImageDraw.ImageDraw, x: int, y: int, film: Film) -> None:
    _write(pen, x, y, "Mean rise, by seconds")
    white = film.mean_curve(film.whitened)
    highest, end_s = max(0.2, 1.15 * white[1].max(initial=0)), float(film.seconds[-1])
    left, right, top, foot = x + 40, x + _TILE - 12, y + _LINE, y + _TILE - 30

    def at(seconds: float, rise: float) -> tuple[float, float]:
        across, up = max(seconds, 0) / end_s, max(rise, -0.02) / highest
        return left + (right - left) * across, foot - (foot - top) * up

    pen.line([(left, top), (left, foot), (right, foot)], _FAINT)
    for rise in np.arange(0, highest, 0.1).tolist():
        _write(pen, left - 8, at(0, rise)[1], f"{rise:.1f}", "rm")
    step_s = next(step for step in (10, 30, 60, 120, 300) if end_s <= 6 * step)
    for seconds in range(0, int(end_s) + 1, step_s):
        _write(pen, at(seconds, 0)[0], foot + 10, str(seconds), "mt")
    for dash in range(left, right, 10):
        pen.line([(dash, at(0, WHITENED)[1]), (dash + 4, at(0, WHITENED)[1])], _FAINT)
    _write(pen, right, at(0, WHITENED)[1] - 4, "counts as whitened", "rb")
    curves = (
        ("whitened tissue", _CURVE, 4, white),
        ("the rest", _INK, 1, film.mean_curve(~film.whitened)),
    )
    for index, (name, colour, width, (times, rises)) in enumerate(curves):
        pen.line([at(*point) for point in zip(times, rises, strict=True)], colour, width, "curve")
        key = left + 170 * index
        pen.line([(key, foot + 46), (key + 24, foot + 46)], colour, width)
        _write(pen, key + 30, foot + 46, name, "lm")
    if film.peak_s is not None:
        pen.line([at(film.peak_s, 0), at(film.peak_s, highest)], _FAINT)
        _write(pen, at(film.peak_s, 0)[0] - 4, top, "peak", "ra")


def _write(pen: ImageDraw.ImageDraw, x: float, y: float, words: str, anchor: str = "la") -> None:
    pen.text((x, y), words, _INK, ImageFont.load_default(16), anchor)

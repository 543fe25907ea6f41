"""An assessment as one picture."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from colpo.device.analysis import feature_maps, overlays
from colpo.device.analysis.assessment import Assessment
from colpo.device.analysis.boxes import move_box
from colpo.device.analysis.gabor import gabor_region
from colpo.device.analysis.overlays import fitted, heat_map, marked
from colpo.device.analysis.preprocessing import Pair
from colpo.device.analysis.summary import as_text
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_TILE, _GAP, _CAPTION, _COLUMNS = 384, 12, 26, 3
_PAPER, _INK = (18, 22, 28), (236, 240, 244)


def as_picture(pair: Pair, iodine: Picture | None, assessment: Assessment) -> Picture:
    tiles = _tiles(pair, assessment)
    if assessment.white and assessment.box:
        tiles |= _findings(resample(assessment.white.filled, _TILE, _TILE), assessment)
        if iodine is not None:
            stained = resample(iodine, _TILE, _TILE, move_box(assessment.box, pair.white, iodine))
            tiles |= {"Iodine crop": stained, "Iodine: b*": feature_maps.yellowness(stained)}
    lines = [part for line in as_text(assessment).split("\n") for part in textwrap.wrap(line, 110)]
    step_x, step_y, top = _TILE + _GAP, _TILE + _GAP + _CAPTION, 2 * _GAP + 28 * len(lines)
    size = (_GAP + _COLUMNS * step_x, top + -(-len(tiles) // _COLUMNS) * step_y)
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    for row, line in enumerate(lines):
        pen.text((_GAP, _GAP + 28 * row), line, _INK, ImageFont.load_default(20 if row else 24))
    for index, (caption, tile) in enumerate(tiles.items()):
        x, y = _GAP + index % _COLUMNS * step_x, top + index // _COLUMNS * step_y
        pen.text((x, y), caption, _INK, ImageFont.load_default(16))
        sheet.paste(Image.fromarray(fitted(tile, _TILE, _TILE)), (x, y + _CAPTION))
    return np.asarray(sheet)


def _tiles(pair: Pair, assessment: Assessment) -> dict[str, Picture]:
    tiles = {}
    for light, rgb, crop in (
        ("White", pair.white, assessment.white),
        ("Green", pair.green, assessment.green),
    ):
        if rgb is not None:
            small = fitted(rgb, _TILE, _TILE)
            tiles[f"{light} light: box and glare"] = marked(
                small, assessment.box, pair.white.shape[1::-1]
            )
        if crop:
            tiles[f"{light} crop"] = crop.original
            tiles[f"{light} crop, glare filled"] = crop.filled
    return tiles


def _findings(crop: Picture, found: Assessment) -> dict[str, Picture]:
    tiles = {}
    if found.whitening and found.opening:
        mapped = overlays.whitening_map(crop, found.whitening.rise)
        ring = overlays.clock_ring(mapped, found.opening, found.whitening.ring, found.suspect_hours)
        tiles[f"Whitening: {found.whitening.share:.0%} of the cervix"] = ring
    if found.lesion:
        tiles[f"Outline: {found.lesion.area:.0%} of the cervix"] = overlays.outlined(
            crop, found.lesion.outlines
        )
    if found.activation is not None:
        tiles["What raised the score"] = heat_map(crop, found.activation)
    if found.score is not None:  # it would pass for an outline (safety rule 1)
        tiles["Gabor region"] = overlays.dimmed(crop, gabor_region(crop))
    return tiles | {"a*": feature_maps.redness(crop), "Texture": feature_maps.roughness(crop)}

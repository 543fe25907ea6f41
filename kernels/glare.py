"""Finding specular reflections."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_rgb
from colpo.kernels.compiling import kernel

_SAMPLES, _CELL = 256, 4  # across the shorter side, and across one cell of the grid
_CELLS_PER_REACH = 26  # a highlight is at most some 6% of the side across; a lesion is wider
_NOISE = 4
_CLIPPED = 15  # levels below the peak; in green light below 255, since its peak may be a lesion
# In percent. Each pair is for white light and then green, which has no colour to go by.
_OVER_PALLOR = (120, 145)  # of the surroundings' weakest channel
_OVER_COLOUR = 90  # of their strongest; dense acetowhite reaches 85
_OF_PEAK = (50, 70)  # below this, it is texture in a shadow
_PATCH_OF_PEAK = 88
_PATCH_OVER_PALLOR = 125
_PATCH_OVER_COLOUR = (112, 210)
_WELL_LIT = (60, 70)  # the percentile of the picture that stands for its tissue


def specular_mask(rgb: Picture, threshold: int = 220) -> Mask:
    """Pixels whose three channels all exceed `threshold` (Skerrett et al., after Das et al.).

    >>> specular_mask(np.array([[[221, 221, 221], [255, 255, 220]]], np.uint8))
    array([[ True, False]])
    """
    rgb = as_rgb(rgb)
    if not 0 <= threshold <= 255:
        raise ValueError(f"expected a threshold from 0 to 255, got {threshold}")
    return _all_above(rgb.reshape(-1), np.uint8(threshold)).reshape(rgb.shape[:2])


def glare_mask(rgb: Picture) -> Mask:
    """Highlights under white or green light, at any exposure and any size.

    A pixel's pallor is its weakest channel, or its green where green leads the picture. A spot is
    glare if it is paler than the tissue around it, and nearly as bright in every channel as that
    tissue is in red. Acetowhite is neither: it is too wide to stand out, and it stays pink. A
    wide patch is glare if it is near the picture's peak and outshines the tissue as a whole.

    >>> rgb = np.full((64, 64, 3), (150, 90, 90), np.uint8)
    >>> rgb[10:30, 10:30], rgb[50, 50] = (155, 135, 135), 180
    >>> np.argwhere(glare_mask(rgb)).tolist()
    [[50, 50]]
    """
    rgb = as_rgb(rgb)
    height, width = rgb.shape[:2]
    if not rgb.size:
        return np.zeros((height, width), np.bool_)
    step = max((min(height, width) + _SAMPLES // 2) // _SAMPLES, 1)
    return _highlights(rgb.reshape(height, -1), step)


@kernel
def _highlights(rows: Picture, step: int) -> Mask:
    cells = _brightest(rows, step)
    green = 10 * cells[1].sum() > 13 * cells[0].sum()
    side = _CELL * step
    limits = _limits(cells, _tissue(rows, 2 * side, green), green)
    mask = np.empty((len(rows), rows.shape[1] // 3), np.bool_)
    limit = np.empty(limits.shape[1] * side, np.uint8)
    for y in range(len(rows)):
        if y % side == 0:
            _stretch(limits[y // side], side, limit)
        row, found = rows[y], mask[y]
        if green:
            for x in range(found.size):
                found[x] = row[3 * x + 1] > limit[x]
        else:
            for x in range(found.size):
                found[x] = min(row[3 * x], row[3 * x + 1], row[3 * x + 2]) > limit[x]
    return mask


@kernel
def _brightest(rows: Picture, step: int) -> Picture:
    """A plane for each channel, with the greatest of each cell's samples."""
    height, length = rows.shape
    side = _CELL * step
    cells = np.empty((3, -(-height // side), -(-length // (3 * side))), np.uint8)
    down = np.zeros(3 * side * (cells.shape[2] + 1), np.uint8)
    across = np.empty(3 * side * cells.shape[2], np.uint8)
    second, third, fourth = down[3 * step :], down[6 * step :], down[9 * step :]
    for j in range(cells.shape[1]):
        y, last = j * side, (height - 1) // step * step
        a, b = rows[y], rows[min(y + step, last)]
        c, d = rows[min(y + 2 * step, last)], rows[min(y + 3 * step, last)]
        for i in range(length):
            down[i] = max(a[i], b[i], c[i], d[i])
        for i in range(across.size):
            across[i] = max(down[i], second[i], third[i], fourth[i])
        for i in range(cells.shape[2]):
            at = np.uint64(3 * side * i)  # unsigned, or each read would look for a negative index
            for channel in range(3):
                cells[channel, j, i] = across[at + np.uint64(channel)]
    return cells


@kernel
def _limits(cells: Picture, tissue: tuple[int, int], green: bool) -> Picture:
    """For each cell, the pallor above which a pixel is glare."""
    light, shape = int(green), cells.shape[1:]
    reds, greens, blues = cells[0].ravel(), cells[1].ravel(), cells[2].ravel()
    pallor, colour = greens.copy(), greens.copy()
    if not green:
        for i in range(greens.size):
            pallor[i] = min(reds[i], greens[i], blues[i])
            colour[i] = max(reds[i], greens[i], blues[i])
    own, peak, over = np.empty_like(pallor), np.uint8(0), _OVER_PALLOR[light]
    for i in range(own.size):
        paler = np.uint16(over * pallor[i]) // np.uint16(100) + _NOISE
        whiter = np.uint16(_OVER_COLOUR * colour[i]) // np.uint16(100)
        own[i] = min(max(np.uint16(paler), np.uint16(whiter)), np.uint16(255))
        peak = max(peak, colour[i])
    # An opening: it takes away whatever is narrow, and leaves the edge of whatever is wide.
    reach = max(min(shape) // _CELLS_PER_REACH, 1)
    limits = _greatest_near(~_greatest_near(~own.reshape(shape), reach), reach + 1)
    floor = np.uint8(_OF_PEAK[light] * peak // 100)
    clipped = (255 if green else np.int64(peak)) - _CLIPPED
    patch = max(
        _PATCH_OF_PEAK * peak // 100,
        _PATCH_OVER_PALLOR * tissue[0] // 100 + _NOISE,
        min(_PATCH_OVER_COLOUR[light] * tissue[1] // 100, clipped),
    )
    ceiling, flat = np.uint8(min(patch, 255)), limits.ravel()
    for i in range(flat.size):
        flat[i] = min(max(flat[i], floor), ceiling)
    return limits


@kernel
def _greatest_near(cells: Picture, reach: int) -> Picture:
    """A dilation by a square. With a border of noughts, each shift is one long loop."""
    height, width = cells.shape
    stride = width + 2 * reach
    source = np.zeros((height + 2 * reach + 1) * stride, np.uint8)
    for y in range(height):
        _raise_to(source[(y + reach) * stride + reach :], cells[y])
    for shift in (1, stride):
        spread = source.copy()
        for times in range(1, 2 * reach + 1):
            _raise_to(spread, source[times * shift :])
        source = spread
    out = np.zeros((height, width), np.uint8)
    for y in range(height):
        _raise_to(out[y], source[y * stride : y * stride + width])
    return out


@kernel
def _raise_to(levels: Picture, others: Picture) -> None:
    for i in range(others.size):
        levels[i] = max(levels[i], others[i])


@kernel
def _tissue(rows: Picture, pace: int, green: bool) -> tuple[int, int]:
    """The pallor and the colour of well lit tissue. The cells would not do: a spray of glare
    reaches them all."""
    pallors, colours = np.zeros(256, np.int32), np.zeros(256, np.int32)
    for y in range(0, len(rows), pace):
        for x in range(0, rows.shape[1], 3 * pace):
            r, g, b = rows[y, x], rows[y, x + 1], rows[y, x + 2]
            pallors[g if green else min(r, g, b)] += 1
            colours[g if green else max(r, g, b)] += 1
    return _percentile(pallors, 50), _percentile(colours, _WELL_LIT[int(green)])


@kernel
def _percentile(counts: NDArray[np.int32], percent: int) -> int:
    level, left = 0, counts.sum() * percent // 100
    while left >= counts[level]:
        level, left = level + 1, left - counts[level]
    return level


@kernel
def _stretch(limits: Picture, side: int, out: Picture) -> None:
    words, each = out.view(np.uint32), side // _CELL  # a word holds four pixels' limits
    for i in range(limits.size):
        for k in range(each):
            words[np.uint64(i * each + k)] = np.uint32(0x01010101) * limits[i]


@kernel
def _all_above(samples: Picture, threshold: np.uint8) -> Mask:
    mask = np.empty(samples.size // 3, np.bool_)
    for i in range(mask.size):
        mask[i] = min(samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]) > threshold
    return mask

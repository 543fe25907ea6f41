"""A picture's colours, each with its count. Tissue has far fewer colours than pixels."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_mask, as_rgb
from colpo.kernels.compiling import kernel

# Colours are counted in cubes of 4×4×4 bytes, made as they are met. Each is one cache line.
_CUBES = 64**3
_OUTSIDE = 64 * _CUBES  # the key of a pixel outside the mask, in a cube of its own

Words = NDArray[np.uint32]


def palette(rgb: Picture, mask: Mask | None) -> tuple[Words, Words]:
    """Colours, as the bytes R, G, B and 0, and their counts. A colour may come again."""
    rgb = as_rgb(rgb)
    rows, inside = rgb.reshape(len(rgb), 3 * rgb.shape[1]), as_mask(mask, rgb)
    most = min(_CUBES, inside.size) + 2
    cubes, counts = np.empty(most, np.uint32), np.empty(64 * most, np.uint8)
    carried, made = _count_colours(rows, inside, cubes, counts)
    return _list_colours(cubes[:made], counts, carried)


@kernel
def _count_colours(rows: Picture, inside: Mask, cubes: Words, counts: Picture) -> tuple[Words, int]:
    """Returns a key for each time that its byte ran over, and the number of cubes made."""
    height, width = inside.shape
    places = np.zeros(_CUBES + 1, np.uint32)  # of each cube's counts; 0 until it is met
    keys, made = np.empty(width, np.uint32), 0
    carried, carries = np.empty(inside.size // 256, np.uint32), 0
    for y in range(height):
        row, within = rows[y], inside[y]
        for x in range(width):
            r, g, b = np.uint32(row[3 * x]), np.uint32(row[3 * x + 1]), np.uint32(row[3 * x + 2])
            cube = r >> 2 << 12 | g >> 2 << 6 | b >> 2
            key = np.uint32(cube << 6 | (r & 3) << 4 | (g & 3) << 2 | b & 3)
            keys[x] = key if within[x] else np.uint32(_OUTSIDE | x & 63)
        for key in keys:
            place = places[np.uint32(key >> 6)]
            if place == 0:
                cubes[made] = key >> 6
                made += 1
                place = places[key >> 6] = np.uint32(64 * made)
                for cell in range(64):
                    counts[64 * made + cell] = 0
            at = np.uint32(place | key & 63)
            counts[at] += np.uint8(1)
            if counts[at] == 0 and key < _OUTSIDE:
                carried[carries] = key
                carries += 1
    return carried[:carries], made


@kernel
def _list_colours(cubes: Words, counts: Picture, carried: Words) -> tuple[Words, Words]:
    most = len(carried) + 64 * len(cubes)
    keys, times = np.empty(most, np.uint32), np.empty(most, np.uint32)
    keys[: len(carried)], times[: len(carried)], found = carried, 256, np.uint64(len(carried))
    for place, cube in enumerate(cubes, 1):
        if cube != _CUBES:
            for cell in range(64):  # a branch here would be guessed wrong too often
                count = counts[np.uint64(64 * place + cell)]
                keys[found], times[found] = cube << 6 | cell, count
                found += np.uint64(count != 0)
    for i in range(found):
        key = keys[i]
        r, g = key >> 16 & 252 | key >> 4 & 3, key >> 10 & 252 | key >> 2 & 3
        keys[i] = r | g << 8 | (key >> 4 & 252 | key & 3) << 16
    return keys[:found], times[:found]

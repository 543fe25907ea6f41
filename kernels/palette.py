"""A picture's colours, each with its count. Tissue has far fewer colours than pixels."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Mask, Picture, as_mask, as_rgb
from colpo.kernels.compiling import kernel
from colpo.kernels.parallel import in_parallel

# Colours are counted in cubes of 4×4×4 bytes, made as they are met. Each is one cache line.
_CUBES = 64**3
_OUTSIDE = 64 * _CUBES  # the key of a pixel outside the mask, in a cube of its own

Words = NDArray[np.uint32]
_Result = TypeVar("_Result")


def for_each_part(
    job: Callable[[Words, Words], _Result], rgb: Picture, mask: Mask | None, threads: int
) -> list[_Result]:
    """Each thread counts a band of rows, and then gives `job` its part of all bands' colours.

    `job` takes colours, as the bytes R, G, B and 0, and their counts. A colour may come again.
    """
    rgb = as_rgb(rgb)
    rows, inside = rgb.reshape(len(rgb), 3 * rgb.shape[1]), as_mask(mask, rgb)
    most = min(_CUBES, inside.size) + 2
    places = np.empty((threads, _CUBES + 1), np.uint32)  # of each cube's counts; 0 until it is met
    cubes, counts = np.empty((threads, most), np.uint32), np.empty((threads, 64 * most), np.uint8)

    def count(part: int) -> tuple[Words, int]:
        band = slice(len(rgb) * part // threads, len(rgb) * (part + 1) // threads)
        return _count_colours(rows[band], inside[band], places[part], cubes[part], counts[part])

    def hand_over(part: int) -> _Result:
        return job(*_list_colours(places, cubes, counts, np.array(made), carried[part], part))

    carried, made = zip(*in_parallel(count, range(threads), threads), strict=True)
    return in_parallel(hand_over, range(threads), threads)


@kernel
def _count_colours(
    rows: Picture, inside: Mask, places: Words, cubes: Words, counts: Picture
) -> tuple[Words, int]:
    """Returns a key for each time that its byte ran over, and the number of cubes made."""
    height, width = inside.shape
    places[:] = 0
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
def _list_colours(
    places: Words, cubes: Words, counts: Picture, made: NDArray[np.int64], carried: Words, part: int
) -> tuple[Words, Words]:
    bands, most = len(made), len(carried) + 64 * sum(made)
    keys, times = np.empty(most, np.uint32), np.empty(most, np.uint32)
    total = np.empty(64, np.uint32)
    keys[: len(carried)], times[: len(carried)], found = carried, 256, np.uint64(len(carried))
    for band in range(bands):
        for cube in cubes[band, : made[band]]:
            if cube % bands != part or cube == _CUBES or not places[band, cube]:
                continue
            for cell in range(64):
                total[cell] = 0
            for other in range(band, bands):
                place, places[other, cube] = np.uint64(places[other, cube]), 0  # it is listed once
                for cell in range(64 if place else 0):
                    total[cell] += counts[other, place + np.uint64(cell)]
            for cell in range(64):  # a branch here would be guessed wrong too often
                count = total[cell]
                keys[found], times[found] = cube << 6 | cell, count
                found += np.uint64(count != 0)
    for i in range(found):
        key = keys[i]
        r, g = key >> 16 & 252 | key >> 4 & 3, key >> 10 & 252 | key >> 2 & 3
        keys[i] = r | g << 8 | (key >> 4 & 252 | key & 3) << 16
    return keys[:found], times[:found]

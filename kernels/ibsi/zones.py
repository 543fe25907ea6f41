"""Runs, zones and dependences. Each is a count by level and size, with the same features."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.compiling import kernel

Levels = NDArray[np.int16]
Counts = NDArray[np.int64]


def _names(family: str, names: str) -> tuple[str, ...]:
    return tuple(f"{family}_{name}" for name in names.split())


RUN_NAMES = _names(
    "rlm",
    "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc "
    "gl_var rl_var rl_entr",
)
ZONE_NAMES = _names(
    "szm",
    "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc "
    "gl_var zs_var zs_entr",
)
DEPENDENCE_NAMES = _names(
    "ngl",
    "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc "
    "gl_var dc_var dc_entr dc_energy",
)


def entries(counts: Counts) -> tuple[Counts, Counts, Counts]:
    """The level, size and count of each cell that is used."""
    used = np.flatnonzero(counts > 0)
    levels, sizes = np.divmod(used, counts.shape[1])
    return levels, sizes, counts.ravel()[used]


def find_zones(levels: Levels) -> tuple[Counts, Counts, Counts]:
    keys, counts = np.unique(_zone_keys(levels), return_counts=True)
    return keys % 256, keys // 256, counts


@kernel
def count_along(levels: Levels, top: int, down: int, right: int) -> tuple[Counts, Counts]:
    """Pairs by their two levels, and runs by level and length, in one direction."""
    height, width = levels.shape
    flat, step = levels.ravel(), down * width + right
    pairs = np.zeros((top + 2, top + 2), np.int64)  # shifted by one, to take in the outside
    runs = np.zeros((top + 2, max(height, width) + 1), np.int64)
    lengths = np.zeros(flat.size, np.int32)
    here, ahead, lengths_ahead = flat[: flat.size - step], flat[step:], lengths[step:]
    for i in range(here.size):
        level, other, length = np.uint16(here[i] + 1), np.uint16(ahead[i] + 1), lengths[i] + 1
        going_on = (level == other) & (level != 0)
        pairs[level, other] += 1
        lengths_ahead[i] = length * going_on
        runs[level, np.uint32(length)] += not going_on
    return pairs[1:, 1:].copy(), runs[1:]


@kernel
def _zone_keys(levels: Levels) -> Counts:
    """Each zone of equal, 8-connected pixels, as its size × 256 + its level."""
    width, flat = levels.shape[1], levels.ravel().copy()
    keys, stack, found = np.empty(flat.size, np.int64), np.empty(flat.size, np.int64), 0
    for seed in range(flat.size):
        level = flat[seed]
        if level < 0:
            continue
        flat[seed], stack[0], done, size = -1, seed, 0, 1
        while done < size:
            for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
                pixel = np.uint64(stack[done] + step)
                if flat[pixel] == level:
                    flat[pixel], stack[size] = -1, pixel
                    size += 1
            done += 1
        keys[found] = size * 256 + level
        found += 1
    return keys[:found]


@kernel
def emphases(levels: Counts, sizes: Counts, counts: Counts, pixels: int) -> NDArray[np.float64]:
    """In the order of DEPENDENCE_NAMES."""
    out, n = np.zeros(17), float(sum(counts))
    by_level, by_size = np.zeros(256), np.zeros(max(sizes) + 1)
    mean_level = mean_size = 0.0
    for k in range(len(counts)):
        p, high, large = counts[k] / n, float(levels[k]) ** 2, float(sizes[k]) ** 2
        low, small = 1 / max(high, 1), 1 / large
        weights = (small, large, low, high, small * low, small * high, large * low, large * high)
        for place, weight in enumerate(weights):
            out[place] += p * weight
        by_level[levels[k]] += p
        by_size[sizes[k]] += p
        mean_level += p * levels[k]
        mean_size += p * sizes[k]
        out[15] -= p * np.log2(p)
        out[16] += p * p
    for k in range(len(counts)):
        p = counts[k] / n
        out[9] += p * by_level[levels[k]]
        out[11] += p * by_size[sizes[k]]
        out[13] += p * (levels[k] - mean_level) ** 2
        out[14] += p * (sizes[k] - mean_size) ** 2
    out[8], out[10], out[12] = n * out[9], n * out[11], n / pixels
    return out

"""The 25 features of a co-occurrence matrix."""

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.compiling import kernel

NAMES = tuple(
    f"cm_{name}"
    for name in (
        *("joint_max", "joint_avg", "joint_var", "joint_entr", "diff_avg", "diff_var", "diff_entr"),
        *("sum_avg", "sum_var", "sum_entr", "energy", "contrast", "dissimilarity", "inv_diff"),
        *("inv_diff_norm", "inv_diff_mom", "inv_diff_mom_norm", "inv_var", "corr", "auto_corr"),
        *("clust_tend", "clust_shade", "clust_prom", "info_corr1", "info_corr2"),
    )
)


def of_one_level(level: int) -> NDArray[np.float64]:
    """For a region in which no two pixels touch."""
    counts = np.zeros((level + 1, level + 1), np.int64)
    counts[level, level] = 1
    return features(counts)


@kernel
def _bits(p: float) -> float:
    return float(-p * np.log2(p)) if p > 0 else 0.0


@kernel
def features(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """`counts` are of ordered pairs; they are made symmetric here."""
    size, pairs = len(counts), 2.0 * sum(counts.ravel())
    margin, by_difference, by_sum = np.zeros(size), np.zeros(size), np.zeros(2 * size)
    highest = entropy = energy = product = mean = 0.0
    for i in range(size):
        for j in range(size):
            p = (counts[i, j] + counts[j, i]) / pairs
            if p > 0:
                margin[i] += p
                by_difference[abs(i - j)] += p
                by_sum[i + j] += p
                highest = max(highest, p)
                entropy += _bits(p)
                energy += p * p
                product += p * i * j
                mean += p * i
    variance = margin_entropy = difference = contrast = difference_entropy = 0.0
    inverse, top = np.zeros(5), max(size - 1, 1)
    for k in range(size):
        variance += margin[k] * (k - mean) ** 2
        margin_entropy += _bits(margin[k])
        p = by_difference[k]
        difference += p * k
        contrast += p * k * k
        difference_entropy += _bits(p)
        for place, divisor in enumerate((1.0 + k, 1 + k / top, 1.0 + k * k, 1 + (k / top) ** 2)):
            inverse[place] += p / divisor
        inverse[4] += p / (k * k) if k else 0
    tendency = shade = prominence = sum_entropy = 0.0
    for k in range(2 * size):
        tendency += by_sum[k] * (k - 2 * mean) ** 2
        shade += by_sum[k] * (k - 2 * mean) ** 3
        prominence += by_sum[k] * (k - 2 * mean) ** 4
        sum_entropy += _bits(by_sum[k])
    information, varied = max(2 * margin_entropy - entropy, 0.0), margin_entropy > 1e-12
    out = np.empty(25)
    out[:4] = (highest, mean, variance, entropy)
    out[4:7] = (difference, contrast - difference**2, difference_entropy)
    out[7:13] = (2 * mean, tendency, sum_entropy, energy, contrast, difference)
    out[13:18] = inverse
    out[18] = 1 - contrast / (2 * variance) if varied else 1.0
    out[19:23] = (product, tendency, shade, prominence)
    out[23] = -information / margin_entropy if varied else 0.0
    out[24] = np.sqrt(1 - np.exp(-2 * information))
    return out

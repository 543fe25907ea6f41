"""Laplace's equation on wide regions, in time that grows in step with their area.

Conjugate gradients, preconditioned by a multigrid cycle that merges 2×2 cells. Grids have a
border of zeros, and a cell that is not an unknown has a zero diagonal.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from colpo.kernels.arrays import Picture
from colpo.kernels.compiling import kernel

Grid = NDArray[np.float64]

_OVER_CORRECTION = 1.8  # merged cells are twice too stiff; below 2 the cycle stays definite
_SMALL_ENOUGH = 0.01  # grey levels of estimated error


class _Level(NamedTuple):
    diagonal: Grid
    east: Grid  # the weight of the link to the next column
    south: Grid  # and to the next row


def fill(rgb: Picture, pixels: NDArray[np.intp]) -> None:
    """Solve, in place, for the pixels of `rgb` with these flat indices."""
    rows, columns = np.divmod(pixels, rgb.shape[1])
    top, left = max(int(rows.min()) - 1, 0), max(int(columns.min()) - 1, 0)
    window = rgb[top : rows.max() + 2, left : columns.max() + 2]
    present = np.pad(np.ones(window.shape[:2]), 1)
    unknown = np.zeros_like(present)
    unknown[rows - top + 1, columns - left + 1] = 1
    east, south = unknown * np.roll(unknown, -1, 1), unknown * np.roll(unknown, -1, 0)
    levels = [_Level(unknown * _around(present), east, south)]
    while levels[-1].diagonal.shape != (3, 3):
        levels.append(_merge(*levels[-1]))
    for channel in range(3):
        known = np.pad(window[..., channel], 1) * (1 - unknown)
        solution = _solve(levels, unknown * _around(known))
        found = solution[rows - top + 1, columns - left + 1]
        rgb[rows, columns, channel] = np.clip(np.rint(found), 0, 255)


def _around(grid: Grid) -> Grid:
    return np.pad(grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:], 1)


def _solve(levels: list[_Level], residual: Grid) -> Grid:
    solution = np.zeros_like(residual)
    direction = error = _cycle(levels, residual)
    alignment = np.einsum("ij,ij", residual, error)
    while max(error.max(), -error.min()) > _SMALL_ENOUGH:
        response = _apply(*levels[0], direction)
        step = alignment / np.einsum("ij,ij", direction, response)
        solution += step * direction
        residual -= step * response
        error = _cycle(levels, residual)
        previous, alignment = alignment, np.einsum("ij,ij", residual, error)
        direction = error + alignment / previous * direction
    return solution


def _cycle(levels: list[_Level], source: Grid) -> Grid:
    level, guess = levels[0], np.zeros_like(source)
    _smooth(*level, source, guess, 0)
    if len(levels) > 1:
        coarse = _restrict(source, _apply(*level, guess))
        _correct(guess, _cycle(levels[1:], coarse))
        _smooth(*level, source, guess, 1)
    return guess


def _merge(diagonal: Grid, east: Grid, south: Grid) -> _Level:
    """Links from an odd column or row lie within a merged cell."""
    y, x = np.ogrid[: len(diagonal), : diagonal.shape[1]]
    inner_east, inner_south = east * (x % 2), south * (y % 2)
    inner = 2 * (inner_east + inner_south)
    return _Level(*map(_restrict, (diagonal, east, south), (inner, inner_east, inner_south)))


@kernel
def _pull(east: Grid, south: Grid, u: Grid, y: int, x: int) -> float:
    across = east[y, x - 1] * u[y, x - 1] + east[y, x] * u[y, x + 1]
    return float(across + south[y - 1, x] * u[y - 1, x] + south[y, x] * u[y + 1, x])


@kernel
def _apply(diagonal: Grid, east: Grid, south: Grid, u: Grid) -> Grid:
    out = np.zeros_like(u)
    for y in range(1, u.shape[0] - 1):
        for x in range(1, u.shape[1] - 1):
            out[y, x] = diagonal[y, x] * u[y, x] - _pull(east, south, u, y, x)
    return out


@kernel
def _smooth(diagonal: Grid, east: Grid, south: Grid, source: Grid, u: Grid, first: int) -> None:
    """One red-black Gauss-Seidel sweep, starting with colour `first`."""
    for colour in (first, 1 - first):
        for y in range(1, u.shape[0] - 1):
            for x in range(1 + (y + colour) % 2, u.shape[1] - 1, 2):
                pull = source[y, x] + _pull(east, south, u, y, x)
                u[y, x] = pull / diagonal[y, x] if diagonal[y, x] else 0.0


@kernel
def _restrict(source: Grid, reached: Grid) -> Grid:
    """Their difference, summed over each merged cell."""
    height, width = source.shape
    coarse = np.zeros(((height + 3) // 2, (width + 3) // 2))
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            coarse[(y + 1) // 2, (x + 1) // 2] += source[y, x] - reached[y, x]
    return coarse


@kernel
def _correct(u: Grid, coarse: Grid) -> None:
    for y in range(1, u.shape[0] - 1):
        for x in range(1, u.shape[1] - 1):
            u[y, x] += _OVER_CORRECTION * coarse[(y + 1) // 2, (x + 1) // 2]

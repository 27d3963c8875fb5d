"""Contingency tables of categorical variables: the BDeu score and the G-squared statistic."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import inner_kernel, kernel, variable_int

_COPIES = 4  # a power of 2


class Counts(NamedTuple):
    codes: np.ndarray  # variables x distinct rows
    repeats: np.ndarray  # how often each distinct row occurs
    levels: np.ndarray
    cell_of_row: np.ndarray
    cells: np.ndarray
    margins: np.ndarray
    occupied: np.ndarray  # the two levels of each cell of a two-way table that holds any rows


def new_counts(codes: np.ndarray, repeats: np.ndarray, levels: np.ndarray) -> Counts:
    # A table with many more cells than rows is uninformative, so it is never built.
    capacity = max(1 << 12, min(16 * int(repeats.sum()), 1 << 20))
    most_levels = int(levels.max(initial=1))
    return Counts(
        codes,
        repeats,
        levels,
        cell_of_row=np.empty(len(repeats), np.uint32),
        cells=np.empty(capacity, np.int32),
        margins=np.empty((2, most_levels)),
        occupied=np.empty((most_levels**2, 2), np.uint8),
    )


def no_counts() -> Counts:
    return new_counts(np.empty((0, 0), np.uint8), np.empty(0, np.int32), np.empty(0, np.int64))


@inner_kernel
def tabulate(counts: Counts, given: np.ndarray, size: int, x: int, y: int) -> int:
    """Count (given..., x, y), y varying fastest; x may be -1. Returns the cells used, or -1."""
    index = counts.cell_of_row
    total = 1
    for i in range(size + 2):
        variable = given[i] if i < size else (x if i == size else y)
        if variable < 0:
            continue
        levels = np.uint32(counts.levels[variable])
        if total == 1:
            for row in range(len(index)):
                index[row] = counts.codes[variable, row]
        else:
            for row in range(len(index)):
                index[row] = index[row] * levels + counts.codes[variable, row]
        total *= counts.levels[variable]
        if total > len(counts.cells):
            return -1
    # Most rows may fall into one cell, and each would wait for the last. So they take turns among copies of the table.
    copies = _COPIES if _COPIES * total <= min(len(index) // 4, len(counts.cells)) else 1
    for cell in range(copies * total):
        counts.cells[cell] = 0
    for row in range(len(index)):
        counts.cells[index[row] + np.uint64((row & (copies - 1)) * total)] += counts.repeats[row]
    for copy in range(1, copies):
        for cell in range(total):
            counts.cells[cell] += counts.cells[copy * total + cell]
    return total


@inner_kernel
def bdeu(counts: Counts, child: int, parents: np.ndarray, size: int, prior_rows: float, scale: float) -> float:
    """Log marginal likelihood, with every count multiplied by `scale`. NaN: the table is too large."""
    total = tabulate(counts, parents, size, variable_int(-1), child)
    if total < 0:
        return math.nan
    levels = counts.levels[child]
    cell_prior = prior_rows / total
    empty_cell = math.lgamma(cell_prior)
    empty_row = math.lgamma(cell_prior * levels)
    score = 0.0
    # Σ_j [ln Γ(r a) - ln Γ(r a + n_j) + Σ_k (ln Γ(a + n_jk) - ln Γ(a))], over parent states j and the child's
    # r levels k, where a is the prior of one cell.
    for first in range(0, total, levels):
        seen = 0
        for cell in range(first, first + levels):
            if counts.cells[cell]:
                seen += counts.cells[cell]
                score += math.lgamma(cell_prior + scale * counts.cells[cell]) - empty_cell
        if seen:
            score += empty_row - math.lgamma(cell_prior * levels + scale * seen)
    return score


@kernel
def family_table(counts: Counts, child: int, parents: np.ndarray) -> np.ndarray:
    """Parent states x levels of the child, valid until the next count. Empty: the table is too large."""
    total = max(tabulate(counts, parents, len(parents), variable_int(-1), child), 0)
    levels = counts.levels[child]
    return counts.cells[:total].reshape(total // levels, levels)


@inner_kernel
def _sum_margins(counts: Counts, first: int, x_levels: int, y_levels: int) -> int:
    """Fill `margins` and `occupied` for the two-way table that begins at cell `first`. Returns its occupied cells."""
    for j in range(y_levels):
        counts.margins[1, j] = 0.0
    found = np.uint64(0)
    cell = np.uint64(first)
    for i in range(x_levels):
        of_level = 0
        for j in range(y_levels):
            count = counts.cells[cell]
            cell += np.uint64(1)
            of_level += count
            counts.margins[1, j] += count
            # An empty cell's entry is overwritten by the next. A branch would be mispredicted on sparse tables.
            counts.occupied[found, 0] = i
            counts.occupied[found, 1] = j
            found += np.uint64(count > 0)
        counts.margins[0, i] = of_level
    return int(found)


@inner_kernel
def g_squared(counts: Counts, x: int, y: int, given: np.ndarray, size: int) -> tuple[float, int]:
    """The statistic and its degrees of freedom, less those of empty margins. -1: too large."""
    total = tabulate(counts, given, size, x, y)
    if total < 0:
        return 0.0, -1
    x_levels, y_levels = counts.levels[x], counts.levels[y]
    margins = counts.margins
    statistic = 0.0
    freedom = 0
    # G² = 2 Σ n_ij ln(n_ij n / (n_i n_j)), summed over the states of `given`.
    for first in range(0, total, x_levels * y_levels):
        occupied_cells = _sum_margins(counts, first, x_levels, y_levels)
        seen = 0.0
        x_seen = y_seen = 0
        for i in range(x_levels):
            seen += margins[0, i]
            x_seen += int(margins[0, i] > 0.0)
        for j in range(y_levels):
            y_seen += int(margins[1, j] > 0.0)
        if x_seen < 2 or y_seen < 2:
            continue
        freedom += (x_seen - 1) * (y_seen - 1)
        for place in range(occupied_cells):
            x_level, y_level = counts.occupied[place, 0], counts.occupied[place, 1]
            count = counts.cells[first + x_level * y_levels + y_level]
            statistic += 2.0 * count * math.log(count * seen / (margins[0, x_level] * margins[1, y_level]))
    return statistic, freedom

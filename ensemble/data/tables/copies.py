"""Rows that are copies of others, as opposed to rows that happen to be alike."""

import numpy as np

_FEWEST_DISTINCT = 12
_MOST_NEIGHBOURED = 0.2


def _column_hashes(values: np.ndarray, column: int) -> np.ndarray:
    """A row's hash is the sum of these, so a column can be taken out of it. The mixer is SplitMix64's."""
    bits = values[column].view(np.uint32).astype(np.uint64) + np.uint64((column + 1) << 32)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def original_rows(values: np.ndarray) -> np.ndarray:
    """Marks the rows of `values` (float32, variables x rows) that are not copies.

    Rows that are equal by chance come with many that differ from them in just one column, and copies do not.
    Where chance could explain them, equal rows count as copies only if the whole table was repeated.
    """
    hashes = np.zeros(values.shape[1], np.uint64)
    for column in range(len(values)):
        hashes += _column_hashes(values, column)
    _, first, pattern, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    if counts.max() == 1 or len(counts) < _FEWEST_DISTINCT:
        return np.ones(len(hashes), bool)
    distinct = np.ascontiguousarray(values[:, first])  # variables x patterns
    has_neighbour = np.zeros(len(counts), bool)
    for column in range(len(values)):
        other_columns = hashes[first] - _column_hashes(distinct, column)
        _, group, group_sizes = np.unique(other_columns, return_inverse=True, return_counts=True)
        has_neighbour |= group_sizes[group] > 1
    if has_neighbour[counts > 1].mean() < _MOST_NEIGHBOURED:
        wanted = np.where(has_neighbour & (counts > 2 * np.median(counts[counts > 1])), counts, 1)
    else:
        # A designed experiment also repeats every setting equally, but then no count is larger than another.
        wanted = counts // np.gcd.reduce(counts) if np.ptp(counts) or has_neighbour.mean() < 1 else counts
    by_pattern = np.argsort(pattern, kind="stable")
    occurrence = np.empty(len(hashes), int)
    starts = np.cumsum(counts) - counts
    occurrence[by_pattern] = np.arange(len(hashes)) - np.repeat(starts, counts)
    return occurrence < wanted[pattern]

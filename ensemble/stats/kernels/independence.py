"""The conditional independence test of the PC family, whatever the kind of data."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import inner_kernel, variable_int
from .counts import Counts, g_squared
from .gram import Gram, loading, push_causes, push_columns, unexplained
from .memo import SUBJECT, Memo, locate

# Stands for the p-value of a test that cannot be made. It counts as dependence.
TOO_LARGE = -1e-300
_NEGLIGIBLE = 1e-17
_WELL_POSED = 1e-6  # with less unexplained variance, rounding could decide a test


class IndependenceTest(NamedTuple):
    counted: bool  # G-squared; otherwise Fisher's z, or Wilks' lambda on one-hot columns
    gram: Gram
    counts: Counts
    memo: Memo
    rows: float
    row_weight: float


@inner_kernel
def chi_squared_tail(statistic: float, freedom: int) -> float:
    if freedom == 0 or statistic <= 0.0:
        return 1.0
    # The regularised gamma function Q(freedom / 2, h), by Q(a + 1, h) = Q(a, h) + h^a exp(-h) / Γ(a + 1).
    # The terms peak at a = h. Each sum below leads away from that peak, so it can end once they are negligible.
    half = statistic / 2.0
    shape = freedom / 2.0
    term = math.exp(shape * math.log(half) - half - math.lgamma(shape + 1.0))
    total = 0.0
    if half < shape:  # upwards, to Q(∞, h) = 1
        while term > _NEGLIGIBLE * total:
            total += term
            shape += 1.0
            term *= half / shape
        return 1.0 - total
    while shape >= 1.0 and term > _NEGLIGIBLE * total:  # downwards, to Q(0, h) = 0 or Q(1/2, h) = erfc(√h)
        term *= shape / half
        shape -= 1.0
        total += term
    return total + (math.erfc(math.sqrt(half)) if freedom % 2 else 0.0)


@inner_kernel
def _fisher_z(gram: Gram, depth: int, x: int, y: int, rows: float) -> float:
    top = push_columns(gram, depth, gram.start[x], gram.own_width[x])
    top = push_columns(gram, top, gram.start[y], gram.own_width[y])
    if top < 0:
        return TOO_LARGE
    # p = erfc(atanh|r| √((n - 3) / 2)), for the partial correlation r. `rows` is n, already less the stacked columns.
    shared = loading(gram, depth + 1, depth) ** 2
    correlation = min(math.sqrt(shared / (shared + gram.variance[depth + 1])), 1.0 - 1e-12)
    return math.erfc(math.atanh(correlation) * math.sqrt(max(rows - 3.0, 0.0) / 2.0))


@inner_kernel
def _wilks(gram: Gram, depth: int, x: int, y: int, rows: float) -> float:
    before, y_rank = unexplained(gram, depth, y)
    _, x_rank = unexplained(gram, depth, x)
    if x_rank < 0 or y_rank < 0:
        return TOO_LARGE
    after, room = unexplained(gram, depth + gram.own_width[x], y)
    if room < 0:
        return TOO_LARGE
    # Bartlett's approximation: -(n - 1 - (p + q + 1) / 2) ln Λ is χ² with p q degrees, and ln Λ = after - before.
    multiplier = max(rows - 1.0 - (x_rank + y_rank + 1) / 2, 0.0)
    return chi_squared_tail(multiplier * (before - after), x_rank * y_rank)


@inner_kernel
def is_plainly_dependent(test: IndependenceTest, x: int, y: int, given: np.ndarray, size: int, bar: float) -> bool:
    """Whether Fisher's z surely has a p-value below exp(-bar / 2), by erfc(t) <= exp(-t²) and r <= atanh(r).

    Most tests of a skeleton end here. The last of `given` is stacked last, so the next set costs one row of the factor.
    """
    gram = test.gram
    if test.counted or not size or gram.own_width[x] * gram.own_width[y] * gram.width[given[size - 1]] != 1:
        return False
    depth = top = push_causes(gram, given, size - 1)
    for variable in (x, y, given[size - 1]):
        top = push_columns(gram, top, gram.start[variable], variable_int(1))
    if top < 0 or min(gram.variance[depth], gram.variance[depth + 1], gram.variance[depth + 2]) < _WELL_POSED:
        return False
    # The last three rows of the factor give the precision of x, y and that variable, and so the partial correlation.
    of_x, of_y, of_last = gram.inverse_root[depth], gram.inverse_root[depth + 1], gram.inverse_root[depth + 2]
    y_on_x = loading(gram, depth + 1, depth) * of_x
    last_on_y = loading(gram, depth + 2, depth + 1) * of_y
    last_on_x = loading(gram, depth + 2, depth) * of_x - last_on_y * y_on_x
    xx = of_x**2 + (y_on_x * of_y) ** 2 + (last_on_x * of_last) ** 2
    xy = last_on_x * last_on_y * of_last**2 - y_on_x * of_y**2
    yy = of_y**2 + (last_on_y * of_last) ** 2
    # r² = xy² / (xx yy)
    return xy * xy * (test.rows * test.row_weight - depth - 4.0) > bar * xx * yy


@inner_kernel
def p_value(test: IndependenceTest, x: int, y: int, given: np.ndarray, size: int) -> float:
    """For x and y independent given the first `size` entries of `given`."""
    memo = test.memo
    key, slot = locate(memo, memo.tags[SUBJECT, x] ^ memo.tags[SUBJECT, y], given, size)
    if memo.keys[slot] == key:
        return memo.values[slot]
    if test.counted:
        statistic, freedom = g_squared(test.counts, x, y, given, size)
        value = TOO_LARGE if freedom < 0 else chi_squared_tail(statistic * test.row_weight, freedom)
    else:
        gram = test.gram
        depth = push_causes(test.gram, given, size)
        if (gram.own_width[x], x) < (gram.own_width[y], y):  # y is stacked twice, so it is the narrower
            x, y = y, x
        rows = test.rows * test.row_weight - depth
        is_plain = gram.own_width[x] == 1 and gram.own_width[y] == 1
        value = _fisher_z(gram, depth, x, y, rows) if is_plain else _wilks(gram, depth, x, y, rows)
    memo.keys[slot], memo.values[slot] = key, value
    return value

"""The local score that every search maximises, in nats, whatever the kind of data."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import TIE, inlined_kernel, inner_kernel
from .counts import Counts, bdeu
from .entropy import Histogram, negentropy
from .gram import Gram, fill_residual, push_causes, unexplained, variances_with_each
from .memo import SHAPE, SUBJECT, Memo, locate
from .near import Near, around

# Finite, so that a family which knowledge forces can still be compared.
UNAFFORDABLE = -1e9
# Among nearly collinear columns a family could grow without end, at a cost of about its size to the fourth power.
MAX_PARENTS = 24
SHAPE_COST = 4.0  # nats that a histogram must gain over a Gaussian, since it gains a few by chance


class Shape(NamedTuple):
    """Rows on which residuals are measured. With none, noise is taken as Gaussian."""

    features: np.ndarray
    dither: np.ndarray  # a row per variable, of jitter that breaks its ties
    residual: np.ndarray
    weights: np.ndarray
    histogram: Histogram


class Score(NamedTuple):
    counted: bool  # BDeu on counts; otherwise the better of the enabled regressions
    use_straight: bool
    use_curved: bool
    straight: Gram
    curved: Gram
    counts: Counts
    shape: Shape
    memo: Memo
    rows: float
    row_weight: float  # below 1 where rows repeat, as in a bootstrap
    edge_cost: float
    column_cost: float
    curve_cost: float
    prior_rows: float
    may_cause: np.ndarray  # effect x cause, so that a variable's possible parents lie together
    required: np.ndarray
    near: Near  # the pairs that are allowed or required, either way
    likely: np.ndarray  # those of them for which every change of order is tried
    scans_candidates: bool  # every variable is one linear term, so all further parents are scored at once
    spent: np.ndarray  # one cell: the squared sizes of all families that were scored, as a measure of time
    gains: np.ndarray  # scratch space, a cell per variable
    listed: np.ndarray  # likewise
    work: np.ndarray  # scratch space of that scan: a row per parent, and two more


@inner_kernel
def _regression_score(score: Score, gram: Gram, child: int, parents: np.ndarray, size: int) -> float:
    """-n/2 ln det Cov(child | parents), less a penalty for each coefficient."""
    depth = push_causes(gram, parents, size)
    log_determinant, rank = unexplained(gram, depth, child)
    rows = score.rows * score.row_weight
    if rank < 0 or depth + 2 >= rows:
        return UNAFFORDABLE * size
    columns = 0
    for i in range(size):
        columns += gram.own_width[parents[i]]
    cost = columns * score.column_cost + (depth - columns) * score.curve_cost
    # The second term is the small-sample correction of AICc (Hurvich and Tsai 1989); it stops saturated fits.
    cost += depth * (depth + 1) / (rows - depth - 1) if 10 * depth > rows else 0.0
    return -0.5 * rows * log_determinant - cost * gram.own_width[child]


@inner_kernel
def _computed_score(score: Score, child: int, parents: np.ndarray, size: int) -> float:
    score.spent[0] += size**2
    value = -math.inf
    if score.counted:
        value = bdeu(score.counts, child, parents, size, score.prior_rows, score.row_weight)
        value = UNAFFORDABLE * size if math.isnan(value) else value
    else:
        is_nonlinear = score.use_curved and score.curved.width[child] > score.curved.own_width[child]
        if score.use_straight or not is_nonlinear:
            value = _regression_score(score, score.straight, child, parents, size)
        if is_nonlinear:
            value = max(value, _regression_score(score, score.curved, child, parents, size))
    return value - score.edge_cost * size


@inlined_kernel
def local_score(score: Score, child: int, parents: np.ndarray, size: int) -> float:
    """The score of `child` given the first `size` entries of `parents`."""
    key, slot = locate(score.memo, score.memo.tags[SUBJECT, child], parents, size)
    if score.memo.keys[slot] != key:
        score.memo.keys[slot], score.memo.values[slot] = key, _computed_score(score, child, parents, size)
    return score.memo.values[slot]


@inner_kernel
def shape_bonus(score: Score, child: int, parents: np.ndarray, size: int) -> float:
    """What a family gains when its residual need not be Gaussian."""
    shape = score.shape
    if len(shape.residual) == 0:
        return 0.0
    key, slot = locate(score.memo, score.memo.tags[SHAPE, child], parents, size)
    if score.memo.keys[slot] == key:
        return score.memo.values[slot]
    straight = _regression_score(score, score.straight, child, parents, size)
    curved = _regression_score(score, score.curved, child, parents, size)
    bonus = 0.0
    if max(straight, curved) > UNAFFORDABLE:
        gram = score.curved if curved > straight + TIE else score.straight
        depth = push_causes(gram, parents, size)
        fill_residual(gram, depth, shape.features, shape.residual, shape.weights)
        for row in range(len(shape.residual)):
            shape.residual[row] += shape.dither[child, row]
        gain = score.rows * score.row_weight * negentropy(shape.histogram, shape.residual)
        bonus = max(0.0, gain - SHAPE_COST * score.rows / len(shape.residual))
    score.memo.keys[slot], score.memo.values[slot] = key, bonus
    return bonus


@inlined_kernel
def score_without(score: Score, child: int, parents: np.ndarray, size: int, place: int) -> float:
    """The local score with `parents[place]` left out."""
    parents[place], parents[size - 1] = parents[size - 1], parents[place]
    value = local_score(score, child, parents, size - 1)
    parents[place], parents[size - 1] = parents[size - 1], parents[place]
    return value


@inner_kernel
def place_of(items: np.ndarray, size: int, item: int) -> int:
    for i in range(size):
        if items[i] == item:
            return i
    return -1


@inner_kernel
def fill_additions(
    score: Score, child: int, parents: np.ndarray, size: int, wanted: np.ndarray, gains: np.ndarray, floor: float
) -> None:
    """Fill `gains` with the gain from each further parent that is `wanted` and allowed.

    The other cells of variables near `child` get minus infinity, as may those whose gain is below `floor`.
    `parents` must have room for one more.
    """
    rows = score.rows * score.row_weight
    count = 0
    for other in around(score.near, child):
        gains[other] = -math.inf
    for i in range(size):
        gains[parents[i]] = 0.0
    for other in around(score.near, child):
        score.listed[count] = other
        is_new = gains[other] < 0.0
        count += wanted[other] & score.may_cause[child, other] & is_new
    for i in range(size):
        gains[parents[i]] = -math.inf
    if not count or size >= MAX_PARENTS:
        return
    # The scan leaves out the small-sample correction, which starts at a tenth of the rows.
    if score.scans_candidates and 10 * (size + 1) <= rows:
        score.listed[count] = child
        depth = push_causes(score.straight, parents, size)
        before = variances_with_each(score.straight, depth, score.listed[: count + 1], score.work)
        cost = score.column_cost + score.edge_cost
        # gain = n/2 ln(before / after) - cost, so it passes `floor` only where the variance after is below `most`.
        most = before * math.exp(-2.0 * (floor + cost) / rows)
        for i in range(count):
            if score.work[-1, i] < most:
                gains[score.listed[i]] = 0.5 * rows * math.log(before / score.work[-1, i]) - cost
        return
    value = local_score(score, child, parents, size)
    for other in score.listed[:count]:
        parents[size] = other
        gains[other] = local_score(score, child, parents, size + 1) - value

"""The neutral score, and the walk over causal orders."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.samples.views import GIVEN
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.stats.kernels.products import inner_products
from causal_ensemble.vote.anchor.association import Associations
from causal_ensemble.vote.anchor.neutral_score import NeutralScore
from causal_ensemble.vote.anchor.order_walk import Families, OrderWalk
from causal_ensemble.vote.anchor.search import worth_moving

ROWS = 2000


def score_of(**columns):
    """Variables are numbered in name order. At a density of a half, an edge costs nothing of itself."""
    return NeutralScore(Sample.in_order(read_table(pd.DataFrame(columns)), ROWS, np.random.default_rng(0)), 0.5)


def test_a_linear_gaussian_edge_scores_its_bic_either_way_round():
    a, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    score = score_of(a=a, b=a + noise)
    bic = -ROWS / 2 * np.log(1 - np.corrcoef(a, a + noise)[0, 1] ** 2) - np.log(ROWS) / 2
    assert score.gain(1, frozenset(), 0) == pytest.approx(bic, abs=0.01)
    assert score.gain(0, frozenset(), 1) == pytest.approx(bic, abs=0.01)


@pytest.mark.parametrize("mechanism", ["nonlinear", "skewed noise"])
def test_the_score_prefers_the_true_direction(mechanism):
    rng = np.random.default_rng(1)
    a = rng.normal(size=ROWS)
    b = np.tanh(2 * a) + 0.3 * rng.normal(size=ROWS) if mechanism == "nonlinear" else a + rng.exponential(size=ROWS)
    score, forward = score_of(a=a, b=b), np.eye(2, k=1)
    assert score.of_graph(forward) > score.of_graph(forward.T) + 20


def test_a_parent_counts_through_an_interaction_but_not_through_variance_alone():
    a, b, first, second = np.random.default_rng(2).normal(size=(4, ROWS))
    score = score_of(a=a, b=b, c=a * b + 0.5 * first, d=np.exp(a / 3) * second)
    assert score.gain(2, frozenset({0}), 1) > 100
    assert score.gain(3, frozenset(), 0) < 0 < score(3, [0]) - score(3, [])


@pytest.mark.parametrize(("height", "width"), [(0, 3), (1, 1), (4, 8), (5, 7), (13, 13)])
def test_tiled_inner_products_are_numpys_up_to_the_last_partial_tile(height, width):
    rng = np.random.default_rng(height)
    left, right = rng.normal(size=(2, 20, 101)).astype(np.float32)
    left_places, right_places = rng.permutation(20)[:height], rng.permutation(20)[:width]
    expected = left[left_places] @ right[right_places].T
    assert inner_products(left, left_places, right, right_places, False) == pytest.approx(expected, abs=1e-4)
    upper = inner_products(left, left_places, right, right_places, True)
    assert np.triu(upper) == pytest.approx(np.triu(expected), abs=1e-4)


class OrderScore:
    """Every earlier variable is worth having, each by its own amount."""

    rows, work = 1000, 0
    worth = np.array([[0, 1.0, 0.2], [0.3, 0, 1.5], [0.9, 0.1, 0]])

    def __call__(self, child, parents):
        return sum(self.worth[parent, child] for parent in parents)

    def gain(self, child, parents, other):
        return self.worth[other, child]


def walk_with(constraints):
    families = Families(OrderScore(), ~np.eye(3, dtype=bool), constraints)
    return OrderWalk(families, [2, 1, 0], np.zeros((3, 3)), np.random.default_rng(0), np.arange(3))


def test_the_walk_visits_each_order_in_proportion_to_its_weight():
    walk, visits = walk_with(Constraints.none(3)), Counter()
    for _ in range(4000):
        walk.sweep(1.0)
        visits[tuple(walk.order)] += 1 / 4000
    orders = list(itertools.permutations(range(3)))
    weights = np.exp([sum(OrderScore.worth[pair] for pair in itertools.combinations(order, 2)) for order in orders])
    assert [visits[order] for order in orders] == pytest.approx(weights / weights.sum(), abs=0.025)


def test_the_walk_never_leaves_a_required_edge():
    constraints = Constraints.none(3)
    constraints.required[2, 1], constraints.allowed[1, 2] = True, False
    walk = walk_with(constraints)
    orders = set()
    for _ in range(50):
        walk.sweep(5.0)
        orders.add(tuple(walk.order))
        assert walk.order.index(2) < walk.order.index(1)
        assert walk.edge_probabilities(5.0)[2, 1] == 1
    assert len(orders) == 3


def moved(values):
    sample = Sample.in_order(read_table(pd.DataFrame(values).add_prefix("q")), ROWS, np.random.default_rng(0))
    return {sample.variables[place] for place in worth_moving(Associations(sample), ROWS)}


def test_under_one_hidden_factor_only_the_ends_of_real_edges_are_moved():
    rng = np.random.default_rng(3)
    factor = rng.normal(size=(ROWS, 1))
    items = factor + rng.normal(size=(ROWS, 24))
    assert moved(items) == set()
    assert len(moved(items[:, :10])) == 10
    assert len(moved(np.hstack([factor, items]))) == 25  # a column that is the factor is no hidden one
    items[:, 1] += 0.3 * items[:, 0]
    assert moved(items) == {"q0", "q1"}


def test_the_statistics_of_a_sorted_table_describe_all_of_it():
    """`asked` is missing in the first 24,000 rows, and `late` follows `cause` only after the first third."""
    rng = np.random.default_rng(0)
    rows = np.arange(40_000)
    cause, noise, other = rng.normal(size=(3, len(rows)))
    columns = {"asked": np.where(rows < 24_000, np.nan, cause + other), "cause": cause}
    frame = pd.DataFrame(columns | {"late": 2 * cause * (rows > 13_000) + noise})
    in_order, shuffled = (
        ce.discover(table, design="none", resamples=3, experts=["hc"]).evidence[GIVEN]
        for table in (frame, frame.sample(frac=1, random_state=0))
    )
    assert in_order.columns["holes"] == pytest.approx([0.6**0.5, 0, 0])
    assert in_order.columns["number of values"] == pytest.approx(shuffled.columns["number of values"], abs=0.01)
    # Each run draws its own few thousand rows. The second statistic has three times the scale.
    for name, noise in (("explained within bins", 0.1), ("size of that dependence", 0.3)):
        assert in_order.pairs[name] == pytest.approx(shuffled.pairs[name], abs=noise)

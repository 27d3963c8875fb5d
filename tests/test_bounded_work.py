"""Dense, collinear and many-levelled tables cost a bounded amount of work. Work is counted, never timed."""

import numpy as np
import pandas as pd

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.stats.kernels import order_search
from causal_ensemble.stats.kernels.score import MAX_PARENTS
from causal_ensemble.vote.anchor import category_score, order_walk
from causal_ensemble.vote.anchor.neutral_score import NeutralScore


def sample_of(frame):
    return Sample.in_order(read_table(frame), len(frame), np.random.default_rng(0))


def noisy_copies(levels, columns, rows=2000):
    rng = np.random.default_rng(0)
    shared = rng.integers(levels, size=rows)
    codes = np.where(rng.random((columns, rows)) < 0.7, shared, rng.integers(levels, size=(columns, rows)))
    return pd.DataFrame(codes.T).map("level {}".format).add_prefix("kind").assign(size=rng.normal(size=rows))


def test_the_order_search_on_nearly_collinear_columns_keeps_to_its_limits():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(250, 40)) @ rng.normal(size=(40, 60)) + 0.01 * rng.normal(size=(250, 60))
    score = sample_of(pd.DataFrame(values).add_prefix("x")).score(penalty=1.0, sparsity=0.0, curved=True)
    dag, _ = order_search.search_orders(score, np.arange(60), True)
    assert dag.sum(axis=0).max() == MAX_PARENTS
    assert 1 < score.spent[0] / (60 * order_search._MOST_SPENT) < 1.5


def test_a_parent_with_many_levels_counts_as_more_work():
    few, many = (NeutralScore(sample_of(noisy_copies(levels, 3)), 0.5) for levels in (2, 21))
    for score in (few, many):
        score(0, [1, 2])
    assert (few.work, many.work) == (2, 200)


def test_a_walk_stops_within_a_sweep_once_its_work_is_spent():
    score = NeutralScore(sample_of(noisy_copies(4, 6)), 0.5)
    families = order_walk.Families(score, ~np.eye(7, dtype=bool), Constraints.none(7))
    walk = order_walk.OrderWalk(families, range(7), np.zeros((7, 7)), np.random.default_rng(0), np.arange(7))
    score.work = spent = 7 * order_walk._MOST_WORK
    walk.sweep(1000.0)
    first_move = score.work - spent
    score.work = 0
    walk.sweep(1000.0)
    assert 0 < first_move < score.work


def test_skipping_the_regressions_that_cannot_win_changes_no_score(monkeypatch):
    sample = sample_of(ce.simulate(variables=7, rows=1000, categorical_share=0.8, seed=1)[0])
    categories = np.flatnonzero(sample.levels).tolist()
    families = [(child, (a, b)) for child in categories for a in range(7) for b in range(a) if child not in (a, b)]
    fitted, fit = [], category_score.softmax_log_likelihood
    monkeypatch.setattr(category_score, "softmax_log_likelihood", lambda *given: fitted.append(1) or fit(*given))

    def scores():
        score = category_score.CategoryScore(sample, sample.features(curved=False))
        return [score(*family) for family in families]

    with_skips, fewer = scores(), len(fitted)
    with_softmax = category_score.CategoryScore._with_softmax
    monkeypatch.setattr(category_score.CategoryScore, "_with_softmax", lambda *given: with_softmax(*given[:-1], np.inf))
    assert with_skips == scores() and fewer < len(fitted) - fewer

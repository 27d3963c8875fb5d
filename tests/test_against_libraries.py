"""Our kernels against implementations that we did not write."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

import causal_ensemble as ce
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.experts.lingam import direct_order, ica_order
from causal_ensemble.graphs.endpoints import from_endpoints
from causal_ensemble.graphs.orientation import cpdag, extension, is_acyclic
from causal_ensemble.lab.simulation.shapes import random_dag
from causal_ensemble.stats.kernels.counts import bdeu, g_squared, new_counts
from causal_ensemble.stats.kernels.entropy import negentropy, new_histogram
from causal_ensemble.stats.kernels.gram import new_gram, push_causes, unexplained
from causal_ensemble.stats.kernels.hill_climbing import climb
from causal_ensemble.stats.kernels.independence import chi_squared_tail, is_plainly_dependent, p_value
from causal_ensemble.stats.kernels.selection import select_columns
from causal_ensemble.stats.softmax import softmax_log_likelihood
from causal_ensemble.vote.anchor import category_score

call_p_value = njit(lambda test, x, y, given: p_value(test, x, y, given, len(given)))
call_g_squared = njit(lambda counts, x, y, given: g_squared(counts, x, y, given, len(given)))
call_tail = njit(lambda statistic, freedom: chi_squared_tail(statistic, freedom))
call_unexplained = njit(lambda gram, child, given: unexplained(gram, push_causes(gram, given, len(given)), child))
call_bdeu = njit(lambda counts, child, parents: bdeu(counts, child, parents, len(parents), 1.0, 1.0))


def sample_of(frame):
    return Sample.in_order(read_table(frame), len(frame), np.random.default_rng(0))


@pytest.mark.parametrize(("share", "method"), [(0, "fisherz"), (1, "gsq")])
def test_p_values_equal_causal_learns(share, method):
    from causallearn.utils.cit import CIT

    sample = sample_of(ce.simulate(variables=5, rows=300, strength=0.3, categorical_share=share, seed=2)[0])
    theirs = CIT(sample.values.T.astype(int if share else float), method)
    for x, y, *rest in itertools.islice(itertools.permutations(range(5)), 0, None, 5):
        for size in range(4):
            ours = call_p_value(sample.test, x, y, np.array(rest[:size], np.int64))
            assert ours == pytest.approx(theirs(x, y, rest[:size]), abs=1e-5)


@pytest.mark.parametrize("rows", [30, 200, 5000], ids=["mostly empty", "partly empty", "full"])
def test_g_squared_equals_scipys_summed_over_the_given_states(rows):
    levels = np.array([3, 7, 4])
    codes = np.random.default_rng(0).integers(levels, size=(rows, 3)).T.astype(np.uint8)
    tables = [pd.crosstab(*codes[:2, codes[2] == state]) for state in range(levels[2])]
    theirs = [stats.chi2_contingency(table, correction=False, lambda_="log-likelihood") for table in tables]
    counts = new_counts(codes.copy(), np.ones(rows, np.int32), levels)
    for x, y in ((0, 1), (1, 0)):
        statistic, freedom = call_g_squared(counts, x, y, np.array([2]))
        assert statistic == pytest.approx(sum(test.statistic for test in theirs))
        assert freedom == sum(test.dof for test in theirs)


def test_the_mixed_test_agrees_with_analysis_of_variance():
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=500)
    value = 0.1 * group + rng.normal(size=500)
    sample = sample_of(pd.DataFrame({"group": group, "value": value}))
    expected = stats.f_oneway(*(value[group == level] for level in range(4))).pvalue
    assert call_p_value(sample.test, 0, 1, np.empty(0, np.int64)) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 49, 50, 1421, 2400])
def test_the_chi_squared_tail_is_scipys(freedom):
    for tail in (1 - 1e-9, 0.99, 0.6, 0.5, 0.4, 0.01, 1e-12, 1e-200):
        assert call_tail(stats.chi2.isf(tail, freedom), freedom) == pytest.approx(tail, rel=1e-8, abs=0)
    assert call_tail(1e9, freedom) == 0 and call_tail(1e-300, freedom) == 1


def test_a_factor_that_is_kept_between_calls_gives_numpys_determinants_whatever_came_before():
    rng = np.random.default_rng(0)
    widths = np.array([1, 12, 1, 3, 9, 1, 1])
    starts = np.cumsum(widths) - widths
    matrix = np.cov(rng.normal(size=(widths.sum(), 60)))
    used = new_gram(matrix, starts, widths, widths)

    def log_determinant(variables):
        places = np.flatnonzero(np.isin(np.repeat(np.arange(len(widths)), widths), variables))
        return np.linalg.slogdet(matrix[np.ix_(places, places)])[1]

    for _ in range(300):
        family = rng.permutation(len(widths))[: rng.integers(1, len(widths) + 1)]
        child, parents = family[0], family[1:]
        found = call_unexplained(used, child, parents)
        assert found == (pytest.approx(log_determinant(family) - log_determinant(parents)), widths[child])
        assert found == call_unexplained(new_gram(matrix, starts, widths, widths), child, parents)


@pytest.mark.parametrize("levels", [2, 5])
def test_the_softmax_reaches_the_likelihood_of_statsmodels_despite_a_repeated_column(levels):
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    columns = rng.normal(size=(3, 1000)).cumsum(axis=0)
    codes = np.argmax(0.4 * rng.normal(size=(levels, 3)) @ columns + rng.gumbel(size=(levels, 1000)), axis=0)
    theirs = sm.MNLogit(codes, sm.add_constant(columns.T)).fit(disp=False).llf
    centred = (columns - columns.mean(axis=1, keepdims=True))[[0, 1, 2, 2]].astype(np.float32)
    indicators = (codes == np.arange(1, levels)[:, None]).astype(np.float32)
    ours = softmax_log_likelihood(centred, np.cov(centred, bias=True), indicators, np.bincount(codes) / 1000)
    assert ours == pytest.approx(theirs, abs=0.1)


def test_bdeu_gains_equal_causal_learns():
    from causallearn.score.LocalScoreFunction import local_score_BDeu

    sample = sample_of(ce.simulate(variables=4, rows=400, categorical_share=1)[0])
    codes = sample.values.T.astype(int)
    # At an expected one and a half parents of three, their prior on structure is flat.
    options = {"sample_prior": 1, "structure_prior": 1.5, "r_i_map": dict(enumerate(sample.levels))}
    families = ([], [1], [1, 3])
    theirs = np.diff([np.ravel(local_score_BDeu(codes, 0, parents, options))[0] for parents in families])
    ours = np.diff([call_bdeu(sample.test.counts, 0, np.array(parents, np.int64)) for parents in families])
    assert ours == pytest.approx(theirs)


def test_the_evidence_of_a_table_is_scipys_dirichlet_multinomial_without_its_orderings():
    table = np.array([[9, 0, 2], [0, 0, 0], [1, 4, 3]])
    shares, seen = (table.sum(axis=0) + 1) / (table.sum() + 3), table[[0, 2]]
    priors = [np.full(3, weight) for weight in category_score._CELL_WEIGHTS]
    priors += [rows * shares for rows in category_score._MARGIN_WEIGHTS]
    orderings = stats.multinomial.pmf(seen, seen.sum(axis=1), np.ones(3) / 3).prod() * 3.0 ** table.sum()
    theirs = np.mean([stats.dirichlet_multinomial.pmf(seen, prior, seen.sum(axis=1)).prod() for prior in priors])
    assert category_score.table_evidence(table, has_parents=True) == pytest.approx(np.log(theirs / orderings))


@pytest.mark.parametrize("seed", range(4))
def test_pc_skeleton_and_ges_equal_causal_learns(seed):
    from causallearn.search.ConstraintBased.PC import pc
    from causallearn.search.ScoreBased.GES import ges

    frame, _ = ce.simulate(variables=8, rows=1000, edges_per_variable=1.5, seed=seed)
    theirs, ours = (
        from_endpoints(pc(frame.values, 0.01, show_progress=False).G.graph),
        ce.run_expert("pc", frame).matrix,
    )
    assert ((ours | ours.T) == (theirs | theirs.T)).all()
    assert (ce.run_expert("ges", frame, sparsity=0).matrix == from_endpoints(ges(frame.values)["G"].graph)).all()


@pytest.mark.parametrize("seed", range(3))
def test_lingam_orders_equal_the_packages(seed):
    lingam = pytest.importorskip("lingam")
    frame, _ = ce.simulate(variables=5, rows=3000, noise="exp", seed=seed)  # complete, so the order is unique
    assert direct_order(frame.values).tolist() == list(lingam.DirectLiNGAM().fit(frame).causal_order_)
    assert ica_order(frame.values, 0).tolist() == list(lingam.ICALiNGAM(random_state=0).fit(frame).causal_order_)


@given(st.integers(0, 10_000), st.integers(2, 9), st.floats(0.5, 2.5))
def test_cpdags_equal_causal_learns(seed, size, density):
    from causallearn.graph.Dag import Dag
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.utils.DAG2CPDAG import dag2cpdag

    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    dag = random_dag(size, density, "er", rng)[np.ix_(order, order)]
    theirs = Dag(nodes := [GraphNode(str(i)) for i in range(size)])
    for i, j in np.argwhere(dag):
        theirs.add_directed_edge(nodes[i], nodes[j])
    assert (cpdag(dag) == from_endpoints(dag2cpdag(theirs).graph)).all()
    assert (cpdag(extension(cpdag(dag))) == cpdag(dag)).all()


@pytest.mark.parametrize("seed", range(3))
def test_hill_climbing_ends_where_no_move_improves_least_squares_bic(seed):
    sample = sample_of(ce.simulate(variables=7, rows=400, seed=seed)[0])
    points, dag = sample.standardised(400), np.zeros((7, 7), np.int8)

    def bic(graph):
        errors = [y - points[:, p > 0] @ np.linalg.lstsq(points[:, p > 0], y)[0] for y, p in zip(points.T, graph.T)]
        return -200 * np.log(np.var(errors, axis=1)).sum() - graph.sum() * np.log(400) / 2

    climb(sample.score(penalty=1.0, sparsity=0.0), dag)
    assert is_acyclic(dag)
    for a, b in itertools.permutations(range(7), 2):
        moved = dag.copy()
        moved[a, b], moved[b, a] = 1 - dag[a, b], 0
        assert not is_acyclic(moved) or bic(moved) <= bic(dag) + 1e-3


@pytest.mark.parametrize("law", [stats.norm, stats.laplace, stats.gumbel_r, stats.t(5)])
def test_negentropy_matches_the_exact_value(law):
    exact = stats.norm(scale=law.std()).entropy() - law.entropy()
    draws = law.rvs(size=20_000, random_state=0).astype(np.float32)
    assert negentropy(new_histogram(len(draws)), draws) == pytest.approx(exact, abs=0.012)


def test_forward_selection_gives_least_squares_on_the_columns_that_matter():
    columns = np.random.default_rng(0).normal(size=(8, 500)).cumsum(axis=0)
    target = 0.01 * columns[0] + 2 * columns[5] + np.random.default_rng(1).normal(size=500)
    weights, taken = select_columns(
        columns @ columns.T / 500, columns @ target / 500, np.mean(target**2), 1, 500.0, 5.0
    )
    assert taken == 1
    assert weights[[0, 5]] == pytest.approx(np.linalg.lstsq(columns[[0, 5]].T, target)[0])


def test_the_shortcut_is_taken_just_where_the_partial_correlation_passes_its_threshold():
    frame = ce.simulate(variables=8, rows=300, seed=4)[0]
    sample, rng = sample_of(frame), np.random.default_rng(0)
    is_plain = njit(lambda test, x, y, given, bar: is_plainly_dependent(test, x, y, given, len(given), bar))
    for size in rng.integers(1, 6, 50):
        chosen = rng.permutation(8)[: size + 2]
        precision = np.linalg.inv(np.cov(sample.values[chosen]))
        statistic = precision[0, 1] ** 2 / precision[0, 0] / precision[1, 1] * (300 - size - 3)
        assert is_plain(sample.test, *chosen[:2], chosen[2:], statistic - 0.01)
        assert not is_plain(sample.test, *chosen[:2], chosen[2:], statistic + 0.01)

"""The shared statistics, against statsmodels and SciPy, and by their defining properties."""

from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from causal_ensemble.stats import least_squares as module
from causal_ensemble.stats.curves import hinge, smooth_curves
from causal_ensemble.stats.estimates import Estimates, pooled, ratio_interval
from causal_ensemble.stats.imputation import draw_missing, fill_at_random
from causal_ensemble.stats.least_squares import fit_from_gram, gram, least_squares, with_intercept
from causal_ensemble.stats.scaling import normal_score_function, normal_scores, z_scores

ROWS = 240
SLOPES = [1, 2, 3]
WEIGHTS = {
    "none": lambda rng: None,
    "uneven": lambda rng: rng.lognormal(size=ROWS),
    "some zero": lambda rng: rng.poisson(1.5, ROWS).astype(float),
}
CLUSTERS = {
    "none": lambda rng: None,
    "even": lambda rng: np.arange(ROWS) // 8,
    "few, uneven and with gaps": lambda rng: 3 * rng.geometric(0.4, ROWS).clip(1, 6),
}
SHAPES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "flat": lambda rng, rows: rng.random(rows),
    "skewed": lambda rng, rows: rng.lognormal(size=rows),
    "heavy tails": lambda rng, rows: rng.standard_t(3, rows),
    "counts": lambda rng, rows: rng.poisson(6, rows).astype(float),
    "mostly zero": lambda rng, rows: rng.exponential(size=rows) * (rng.random(rows) < 0.3),
}


def close(expected, tolerance=1e-8):
    return pytest.approx(expected, rel=tolerance, abs=1e-13, nan_ok=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def regression(rng):
    """Correlated regressors, one of them skewed, a factor with three levels, and heteroskedastic noise."""
    x = rng.normal(size=(ROWS, 3)).cumsum(axis=1)
    x[:, 2] = np.exp(x[:, 2] / 2)
    design = with_intercept(x, rng.integers(3, size=(ROWS, 1)) == [1, 2])
    return design, design @ [3, 1, -2, 0.5, 1, 2] + (1 + np.abs(x[:, 0])) * rng.normal(size=ROWS)


@pytest.mark.parametrize(
    ("weighting", "clustering", "is_collinear", "has_missing"), list(product(WEIGHTS, CLUSTERS, *[(False, True)] * 2))
)
def test_least_squares_is_that_of_statsmodels(rng, weighting, clustering, is_collinear, has_missing):
    design, outcome = regression(rng)
    weights, clusters = WEIGHTS[weighting](rng), CLUSTERS[clustering](rng)
    if has_missing:
        outcome[rng.random(ROWS) < 0.1] = design[rng.random(ROWS) < 0.1, 2] = np.nan
        outcome[:8] = np.nan  # a whole cluster
    redundant = [design[:, 0] - design[:, 4] - design[:, 5], np.zeros(ROWS)] if is_collinear else []
    fit = least_squares(np.column_stack([design, *redundant]), outcome, weights)

    # The reference gets only the rows and columns that count.
    weights = np.ones(ROWS) if weights is None else weights
    used = ~np.isnan(outcome + design[:, 2]) & (weights > 0)
    model = sm.WLS(outcome[used], design[used], weights[used])
    assert fit.rank == 6
    assert fit.residuals == close(outcome - design @ model.fit().params)
    assert fit.leverage[used] == close(sm.OLS(model.wendog, model.wexog).fit().get_influence().hat_matrix_diag)
    if clusters is None:
        kinds = {"classical": ("nonrobust", None), **{name: (name, None) for name in ("HC0", "HC1", "HC3")}}
    else:
        groups = {"groups": np.unique(clusters[used], return_inverse=True)[1]}
        kinds = {"HC1": ("cluster", groups), "HC0": ("cluster", groups | {"use_correction": False})}
    for variance, (kind, options) in kinds.items():
        expected = model.fit(cov_type=kind, cov_kwds=options, use_t=True)
        found = fit.estimates(SLOPES, variance, clusters)
        assert found.values == close(expected.params[SLOPES])
        assert found.covariance == close(expected.cov_params()[np.ix_(SLOPES, SLOPES)])
        assert fit.estimate(2, variance, clusters).interval == close(tuple(expected.conf_int()[2]))


def test_hc3_in_clusters_of_one_row_is_hc3(rng):
    fit = least_squares(*regression(rng))
    assert fit.estimates(SLOPES, "HC3", np.arange(ROWS)).covariance == close(fit.estimates(SLOPES, "HC3").covariance)


def test_hc3_bears_a_row_that_is_fitted_exactly(rng):
    design, outcome = regression(rng)
    with_dummy = least_squares(np.column_stack([design, np.arange(ROWS) == 0]), outcome).estimate(1, "HC3")
    assert with_dummy.interval == close(least_squares(design[1:], outcome[1:]).estimate(1, "HC3").interval)


def test_two_clusters_count_as_independent_rows_and_the_classical_variance_takes_none(rng):
    fit = least_squares(*regression(rng))
    assert fit.estimate(1, clusters=np.arange(ROWS) % 2) == fit.estimate(1)
    with pytest.raises(ValueError, match="takes no clusters"):
        fit.estimate(1, "classical", np.arange(ROWS) % 10)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_coefficient_that_is_not_identified_has_no_estimate(rng, precision):
    design, outcome = regression(rng)
    design = np.column_stack([design, design[:, 1] + 0.01 * design[:, 2]]).astype(precision)
    fit = least_squares(design, outcome)
    assert fit.rank == 6 and np.flatnonzero(~fit.is_identified).tolist() == [1, 2, 6]
    assert np.isnan(fit.estimate(2).interval).all()
    assert fit.estimate(3).interval == close(least_squares(design[:, :6], outcome).estimate(3).interval, 1e-6)


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_rows_that_leave_no_degree_of_freedom_give_no_interval(rng, rows):
    fit = least_squares(rng.normal(size=(rows, 6)), rng.normal(size=rows))
    assert fit.rank == rows and np.isnan(fit.estimate(1).interval).all()


def test_units_do_not_matter(rng):
    design, outcome = regression(rng)
    units = np.array([1, 1e15, 1e-15, 1, 1e6, 1])
    rescaled, plain = (least_squares(columns, outcome) for columns in (design * units, design))
    assert rescaled.coefficients * units == close(plain.coefficients)
    assert rescaled.estimate(1).error * 1e15 == close(plain.estimate(1).error)


def test_several_outcomes_are_fitted_as_each_alone_and_no_regressor_leaves_them_whole(rng):
    design, outcome = regression(rng)
    outcomes, weights = np.column_stack([outcome, outcome**2]), rng.random(ROWS)
    alone = [least_squares(design, column, weights).residuals for column in outcomes.T]
    assert least_squares(design, outcomes, weights).residuals == close(np.transpose(alone))
    assert (least_squares(design[:, :0], outcomes).residuals == outcomes).all()


def test_a_penalty_is_that_of_ridge_regression(rng):
    design, outcome = regression(rng)
    penalty = np.array([0, 5, 5, 50, 5, 5.0])
    expected = sm.OLS(outcome, design).fit_regularized(alpha=penalty / ROWS, L1_wt=0).params
    assert least_squares(design, outcome, penalty=penalty).coefficients == close(expected)


@pytest.mark.parametrize("penalty", [0, 3.0])
def test_a_gram_matrix_gives_the_fit_of_its_rows(rng, monkeypatch, penalty):
    monkeypatch.setattr(module, "_CHUNK", 100)
    columns, weights = np.column_stack(regression(rng)), rng.random(ROWS)
    regressors, outcomes = [0, 3, 1], [6, 2]
    fit = fit_from_gram(gram(columns, weights), regressors, outcomes, penalty)
    monkeypatch.undo()
    of_rows = least_squares(columns[:, regressors], columns[:, outcomes], weights, penalty)
    assert fit.coefficients == close(of_rows.coefficients)
    assert fit.residual_gram == close(columns[:, outcomes].T * weights @ of_rows.residuals)


def test_copies_in_a_gram_matrix_share_their_coefficient(rng):
    design, outcome = regression(rng)
    products = gram(np.column_stack([design, outcome]), np.ones(ROWS))
    once, twice = (fit_from_gram(products, regressors, [-1]) for regressors in ([0, 1], [0, 1, 1]))
    assert twice.coefficients[1:] == close(once.coefficients[[1, 1]] / 2)
    assert twice.residual_gram == close(once.residual_gram)
    assert fit_from_gram(products, [], [-1]).residual_gram.item() == close(outcome @ outcome)


def test_a_contrast_of_estimates_is_that_of_statsmodels(rng):
    design, outcome = regression(rng)
    estimates = least_squares(design, outcome).estimates([1, 2])
    expected = sm.OLS(outcome, design).fit(cov_type="HC1", use_t=True).t_test("x1 - 2 * x2 = 0")
    assert estimates.derived(estimates.values @ [1, -2], [1, -2]).interval == close(tuple(expected.conf_int()[0]))


def test_the_ends_of_fiellers_interval_are_just_rejected(rng):
    estimates = least_squares(*regression(rng)).estimates([1, 2])
    for ratio in ratio_interval(estimates):
        gap = estimates.derived(estimates.values @ [1, -ratio], [1, -ratio])
        assert abs(gap.value) == close(gap.margin)
    assert ratio_interval(estimates._replace(values=np.array([1, 1e-3]))) == (-np.inf, np.inf)


def test_rubins_rules_add_the_variance_between_imputations():
    found = pooled([Estimates(np.array([value]), np.array([[2.0]]), np.inf) for value in (1.0, 2.0, 3.0)]).single(0)
    assert found == close((2, (2 + 4 / 3) ** 0.5, 2 * (1 + 2 / (4 / 3)) ** 2))


@pytest.fixture(params=product(SHAPES, range(3)), ids=str)
def column(request):
    shape, seed = request.param
    rng = np.random.default_rng(seed)
    return SHAPES[shape](rng, rng.integers(200, 3000))


def with_missing(column):
    return np.where(np.arange(len(column)) % 7 == 0, np.nan, column)


def test_z_scores_are_those_of_scipy_in_any_unit_with_0_for_a_missing_value(column):
    for values in (column, with_missing(column)):
        expected = np.nan_to_num(stats.zscore(values, nan_policy="omit"))
        assert z_scores(np.array([values, 5 - 1000 * values])) == pytest.approx(
            np.array([expected, -expected]), abs=1e-9
        )


def test_winsorised_z_scores_are_standardised_again_and_keep_their_order(column):
    scores = z_scores(column, limit=1.5)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1))
    assert np.corrcoef(scores, np.clip(z_scores(column), -1.5, 1.5))[0, 1] == close(1)


def test_z_scores_keep_their_precision_spare_their_input_and_bear_empty_columns():
    values = np.array([[1, 2, 4], [3, 3, 3], [np.nan] * 3], np.float32)
    scores = z_scores(values)
    assert scores.dtype == np.float32 and not scores[1:].any() and values[0, 2] == 4
    assert z_scores(np.array([True, False])) == close([1, -1])


@pytest.mark.parametrize("offset", [0, 0.5])
def test_normal_scores_depend_on_ranks_alone(column, offset):
    values = with_missing(column)
    count = np.count_nonzero(~np.isnan(values))
    shares = (stats.rankdata(values, nan_policy="omit") - offset) / (count if offset else count + 1)
    assert normal_scores(np.arcsinh(values), offset) == close(stats.norm.ppf(shares))


def test_interpolated_normal_scores_keep_the_order_and_are_near_the_exact_ones(column):
    scores, exact = normal_score_function(with_missing(column))(column), normal_scores(column)
    assert (np.diff(scores[np.argsort(column)]) >= 0).all()
    if len(np.unique(column)) == len(column):  # ties are scored by another rule
        assert np.abs(scores - exact)[np.abs(exact) < 2].max() < 0.2


def test_curves_are_orthonormal_beside_a_line_and_do_not_depend_on_the_order_of_rows(column):
    line = z_scores(column)
    curves = smooth_curves(line, 5)
    basis = np.vstack([np.ones(len(line)), line, curves])
    assert basis @ basis.T / len(line) == pytest.approx(np.eye(7), abs=0.01)
    assert np.abs(smooth_curves(line[::-1], 3)[:, ::-1]) == pytest.approx(np.abs(curves[:3]), abs=1e-4)


@pytest.mark.parametrize("function", [np.square, np.tanh, np.sin, lambda x: np.logaddexp(0, 2 * x)])
def test_curves_follow_a_smooth_function(column, function):
    line = z_scores(column)
    values = function(line / np.abs(line).max() * 3)
    residuals = least_squares(with_intercept(line, smooth_curves(line, 10).T), values).residuals
    assert residuals.var() < 0.01 * values.var()


@pytest.mark.parametrize("count", [2, 3, 5])
def test_few_distinct_values_get_no_more_curves_than_they_can_tell_apart(rng, count):
    assert len(smooth_curves(z_scores(rng.integers(count, size=500)), 5)) == count - 2


def test_hinges_fit_a_broken_line_exactly(column):
    knots = np.quantile(column, [0.75, 0.9])
    broken = np.interp(column, [column.min(), *knots, column.max()], [0, 2, -1, 1])
    design = with_intercept(column, *(hinge(column, knot) for knot in knots))
    assert least_squares(design, broken).residuals == pytest.approx(0, abs=1e-8)


def test_imputed_numbers_keep_the_residuals_skew_and_heteroskedasticity(rng):
    predicted, is_observed = rng.uniform(1, 3, 20_000), rng.random(20_000) < 0.5
    truth = predicted + predicted * (rng.exponential(size=20_000) - 1)
    drawn = draw_missing(truth[is_observed], predicted[None], is_observed, 0, rng)
    assert stats.kstest(drawn / predicted[~is_observed], "expon").statistic < 0.03


def test_imputed_categories_follow_their_predicted_shares(rng):
    share, is_observed = rng.choice([0.1, 0.8], 20_000), rng.random(20_000) < 0.5
    truth = rng.random(20_000) < share
    drawn = draw_missing(truth[is_observed], np.array([1 - share, share]), is_observed, 2, rng)
    assert [drawn[share[~is_observed] == p].mean() for p in (0.1, 0.8)] == pytest.approx([0.1, 0.8], abs=0.03)


def test_a_chain_starts_from_observed_values_or_else_from_0(rng):
    values = np.array([[2, np.nan, 5, np.nan], [np.nan] * 4])
    for row in values:
        fill_at_random(row, ~np.isnan(row), rng)
    assert set(values[0]) == {2, 5} and not values[1].any()

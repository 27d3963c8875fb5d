"""The features that the model of links reads for each ordered pair of a series' variables."""

from typing import NamedTuple

import numpy as np
import scipy

from ...data.series.effective import effective_rows, z_of_correlation
from ...data.series.table import History
from ...data.series.unrolling import numbers_of
from ...data.tables.scaling import largest_share
from ...stats.scaling import z_scores
from .regressions import Lagged, Statistics, chi_square, significance
from .scales import Trace, detrended_trace, level_trace, observed_trace

_FEWEST_ROWS, _MOST_ROWS = 25, 20_000
_LEADS = (0, 1, 2, 4, 8, 16)
_FINER_LAGS = (1, 2, 3, 4)
_COARSER = 3
_COST_OF_A_PRODUCT = 10.0  # in χ², since many are tried
_COST_OF_REGIMES = 8.0  # in χ²: how much better separate slopes for each regime must fit before they choose the lag


class Features(NamedTuple):
    names: tuple[str, ...]
    values: np.ndarray  # sources x targets x features
    # For each lag in the table, as its variable's place and the steps back, and for each target: the probability that a
    # link acts there, if there is one.
    columns: list[tuple[int, int]]
    lag_shares: np.ndarray
    chi_squares: np.ndarray  # likewise, the test of that lag in a vector autoregression


def _prefixed(prefix: str, named: Statistics) -> Statistics:
    return {f"{prefix}: {name}": values for name, values in named.items()}


def _leads(trace: Trace) -> Statistics:
    """Cross-correlations with the source some steps ahead."""
    rows = len(trace.timeline)
    return {
        f"lead {lead}": 2 * np.nan_to_num(trace.timeline.shifted(trace.values, lead)) @ trace.values.T / rows
        for lead in _LEADS
    }


def _at_effective_rows(trace: Trace) -> Statistics:
    """Correlations within a step, alone and given all other variables, with no lags and whatever the memory."""
    rows = np.arange(0, len(trace.timeline), 1 + len(trace.timeline) // _MOST_ROWS)
    timeline, values = trace.timeline.of_rows(rows), z_scores(trace.values[:, rows])
    correlations = values @ values.T / len(rows)
    ridge = 1e-4 + 0.1 * (2 * len(values) > len(rows))
    residuals = z_scores(np.linalg.solve(correlations + ridge * np.eye(len(values)), values))
    named = {}
    for name, scores, sign in (("marginal", values, 1), ("partial", residuals, -1)):
        correlation = sign * scores @ scores.T / len(rows)
        effective = effective_rows(timeline, scores)
        named[f"{name}, size"] = 2 * correlation
        named[f"{name}, effective rows"] = np.log(effective / 50) / 2
        named[f"{name}, significance"] = np.arcsinh(z_of_correlation(correlation**2, effective) / 2)
    return named


def _at_scale(trace: Trace, lags: list[tuple[int, ...]], *, is_there: bool = True) -> Statistics:
    """All 0 where the series has no such scale."""
    lagged = Lagged.of(trace.timeline, trace.values, lags)
    is_there = is_there and lagged.rows >= _FEWEST_ROWS
    if not is_there:  # for the names alone
        lagged = Lagged(np.eye(2), np.zeros(2, int), np.arange(2), np.arange(2))
    named = lagged.tests() | {"is there": np.ones((1, 1))}
    return named if is_there else dict.fromkeys(named, np.zeros((1, 1)))


def _shapes(lagged: Lagged) -> Statistics:
    """Nonlinear dependence, and Hyvärinen and Smith's (2013) measures of direction within a step."""
    shocks = lagged.shocks
    rows = lagged.rows
    sizes = z_scores(np.abs(shocks))
    named = {}
    transforms = {"even": np.abs(lagged.values), "odd": np.tanh(2 * lagged.values)}
    for name, term in transforms.items():
        term = z_scores(term - lagged.values * (term * lagged.values).mean(axis=1, keepdims=True))
        # A score test with White's variance.
        statistic = (term @ shocks.T) ** 2 / (term**2 @ (shocks**2).T + 1e-9)
        named[f"{name} bend, past"] = significance(lagged.strongest_past(statistic))
        named[f"{name} bend, present"] = significance(statistic[: lagged.size])
    correlation = shocks @ shocks.T / rows
    tails = shocks @ np.tanh(shocks).T / rows
    skewed = shocks * np.sign((shocks**3).mean(axis=1, keepdims=True))
    skews = skewed**2 @ skewed.T / rows
    return named | {
        "turmoil together": 2 * sizes @ sizes.T / rows,
        "direction by tails": np.arcsinh(np.sqrt(rows) * correlation * (tails - tails.T) * 3),
        "direction by skew": np.arcsinh(np.sqrt(rows) * (skewed @ skewed.T / rows) * (skews - skews.T) / 2),
    }


def _of_variables(history: History, detrended: Trace, levels: Trace, observed: Trace, shocks: np.ndarray) -> Statistics:
    observations = history.observations
    numbers = numbers_of(history.detrended)
    is_kept = np.isin([observations.table.variables[place] for place in observations.measured], list(history.plan.lags))
    read = numbers_of(observations)[is_kept]
    jumps = observations.timeline.changes(z_scores(read) + 0 * read)  # missing values stay missing
    step_jumps = levels.timeline.changes(levels.values)

    def autocorrelation(trace: Trace, lag: int) -> np.ndarray:
        products = trace.values * trace.timeline.shifted(trace.values, lag)
        return np.clip(np.nansum(products, axis=1) / max(np.sum(~np.isnan(products[0])), 1), -0.999, 0.999)

    changes = levels.changes()
    return {
        "memory": np.arctanh(autocorrelation(detrended, 1)) / 2,
        "memory of levels": np.arctanh(autocorrelation(levels, 1)) / 2,
        "long memory of levels": np.arctanh(autocorrelation(levels, 6)) / 2,
        "memory of changes": 2 * autocorrelation(changes, 1),
        "long memory of changes": 2 * autocorrelation(changes, 3),
        "skew of levels": np.arcsinh((levels.values**3).mean(axis=1)),
        "skew of changes": np.arcsinh((changes.values**3).mean(axis=1)),
        "tails of shocks": np.log((shocks**4).mean(axis=1) / 3 + 0.1),
        "ties": 2 * np.array([largest_share(column.round(5)) for column in jumps]),
        "roughness of readings": np.log(np.nansum(jumps**2, axis=1) / jumps.shape[1] + 1e-6) / 3 + 1,
        "roughness of steps": np.log(np.nansum(step_jumps**2, axis=1) / step_jumps.shape[1] + 1e-6) / 3 + 1,
        "distinct values": np.log([len(np.unique(column)) / len(column) for column in read]) / 2,
        "is binary": np.array([len(np.unique(column[~np.isnan(column)])) == 2 for column in read]) * 1.0,
        "share within units": np.log(observed.timeline.centred(observed.values).var(axis=1) + 0.01) / 2,
        "memory as observed": np.arctanh(autocorrelation(observed, 1)) / 2,
        "holes": 5 * np.isnan(numbers).mean(axis=1),
        "lags": np.log([len(lags) for lags in history.plan.lags.values()]),
        "is differenced": np.isin(list(history.plan.lags), history.plan.detrending.differenced) * 1.0,
    }


def _of_the_series(history: History, lagged: Lagged) -> dict[str, float]:
    plan = history.plan
    return {
        "rows": np.log(lagged.rows / 400) / 2,
        "variables": np.log(lagged.size / 8),
        "crowding": min(len(lagged.values) / lagged.rows, 1) * 3,
        "readings per step": np.log(max(plan.readings_per_step, 1)) / 2,
        "has seasons": bool(plan.detrending.seasons),
        "is a panel": history.detrended.timeline.is_panel,
        "steps of a unit": np.log(history.detrended.timeline.longest / 50) / 2,
        "lags are screened": bool(plan.longest_screened),
    }


def _lag_shares(lagged: Lagged, statistic: np.ndarray) -> np.ndarray:
    """The posterior over lags, from the likelihood of each lag alone, and a prior that falls with its length."""
    scores = statistic / 2 - np.log1p(lagged.lags)[:, None]
    shares = np.empty_like(scores)
    for source in range(lagged.size):
        shares[lagged.owners == source] = scipy.special.softmax(scores[lagged.owners == source], axis=0)
    return shares


def features_of(history: History) -> Features:
    """The variables are in the order of the plan's lags. The model's file holds the features' names, so they stay."""
    plan = history.plan
    lags = list(plan.lags.values())
    size = len(lags)
    detrended = detrended_trace(history)
    lagged = Lagged.of(detrended.timeline, detrended.values, lags)
    levels = level_trace(history, 1)
    parts = min(int(plan.readings_per_step), 3) if history.observations.timeline.clock.is_even else 1
    parts = next(count for count in (parts, 2, 1) if plan.readings_per_step % count == 0 or count == 1)
    finer = level_trace(history, 1 / parts) if parts > 1 else levels
    can_coarsen = bool(plan.longest_screened) and detrended.timeline.longest >= 4 * _COARSER
    coarser = level_trace(history, _COARSER) if can_coarsen else levels

    observed = observed_trace(history)
    products = lagged.interactions()

    during = map(lagged.during, history.regimes.values())
    regimes = [part for part in during if part.rows >= _FEWEST_ROWS] or [lagged]
    by_regime = np.sum([chi_square(part.given_the_best(with_present=True) ** 2, part.rows) for part in regimes], axis=0)
    pairs = {
        **_prefixed("steady", lagged.tests() | _shapes(lagged)),
        **_prefixed("ranks", _at_scale(detrended.ranked(), lags)),
        **_prefixed("levels", _at_scale(levels, lags) | _leads(levels)),
        **_prefixed("changes", _at_scale(levels.changes().ranked(), lags) | _leads(levels.changes())),
        **_prefixed("finer", _at_scale(finer, [_FINER_LAGS] * size, is_there=parts > 1) | _leads(finer.changes(parts))),
        **_prefixed("coarser", _at_scale(coarser, [(1, 2)] * size, is_there=can_coarsen)),
        **_prefixed("levels", _at_effective_rows(levels)),
        **_prefixed("observed", _at_effective_rows(observed)),
        **_prefixed("observed ranks", _at_effective_rows(observed.ranked())),
        "products: past": significance(lagged.strongest_past(products), 3),
        "products: present": significance(products[:size], 3),
        "regimes: past": significance(lagged.strongest_past(by_regime), len(regimes)),
        "regimes: present": significance(by_regime[:size], len(regimes)),
    }
    variables = _of_variables(history, detrended, levels, observed, lagged.shocks)
    pairs |= _prefixed("source", {name: values[:, None] for name, values in variables.items()})
    pairs |= _prefixed("target", variables)
    pairs |= {name: np.array(value, float) for name, value in _of_the_series(history, lagged).items()}
    values = np.stack([np.broadcast_to(values, (size, size)) for values in pairs.values()], axis=-1)
    values = np.clip(np.nan_to_num(values), -6, 6).astype(np.float32)

    overall = chi_square(lagged.given_the_best(with_present=True) ** 2, lagged.rows)
    shares = _lag_shares(lagged, np.max([overall, by_regime - _COST_OF_REGIMES, products - _COST_OF_A_PRODUCT], axis=0))
    columns = list(zip(lagged.owners.tolist(), lagged.lags.tolist()))
    return Features(tuple(pairs), values, columns, shares, lagged.robust_chi_squares)

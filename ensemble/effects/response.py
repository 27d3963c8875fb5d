"""Impulse responses by local projections (Jordà 2005).

The outcome h steps later is regressed on the cause, adjusting for the past and for the cause's contemporaneous parents.
So the estimate includes every path, and depends on the graph only for the causal order within that step.
"""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

from ..data.samples.views import with_numeric_columns
from ..data.series.table import SeriesTable, Steps
from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role, Table
from ..errors import InputError, require_range
from ..runs.results.findings import Findings
from ..stats.estimates import Estimate
from ..stats.least_squares import least_squares, with_intercept
from .adjustment_groups import PLAUSIBLE
from .contrast import in_units
from .draws import Draw
from .question import place_of, place_of_outcome
from .rows import by_association, encoded
from .timing import is_ruled_out, reachable

_LONGEST_HORIZON = 1000
_MOST_ALTERNATIVES = 4
_MOST_COVARIATES, _ROWS_PER_COVARIATE = 80, 5
_MOST_LEADS, _ROWS_PER_LEAD = 24, 10
_MOST_ROWS = 200_000
_SHORTEST_USUAL, _LONGEST_USUAL = 8, 120
_COLUMNS = ["lag", "estimate", "low", "high", "delay", "total", "total_low", "total_high"]


def usual_horizon(found: Findings, series: Table, outcome: str) -> int:
    """Twice the longest lag of the outcome's causes, within limits."""
    assert isinstance(series, SeriesTable)
    causes = np.flatnonzero(found.decision.dag[:, found.variables.index(outcome)])
    longest = max((series.columns[place].lag for place in causes), default=0)
    return min(max(_SHORTEST_USUAL, 2 * longest), _LONGEST_USUAL, series.history.detrended.timeline.longest // 3)


def _orders(table: Table, draws: list[Draw], cause: int) -> list[frozenset[int]]:
    """The plausible sets of variables that come before the cause within its step, likeliest first."""

    def before(draw: Draw) -> frozenset[int]:
        parents = {source for source, target in draw.edges if target == cause}
        partners = {end for pair in draw.confounded if cause in pair for end in pair} - {cause}
        return frozenset(place for place in parents | partners if not table.columns[place].is_given)

    counts = Counter(map(before, draws))
    likeliest = counts.most_common(1)[0][0]
    # In a wide table nearly all sets differ, so each uncertain member gives an alternative set of its own.
    members = Counter(place for covariates, count in counts.items() for place in covariates for _ in range(count))
    doubts = {place: abs(count / len(draws) - (place in likeliest)) for place, count in members.items()}
    doubtful = sorted((place for place in doubts if doubts[place] >= PLAUSIBLE), key=lambda place: -doubts[place])
    alternatives = [likeliest ^ {place} for place in doubtful[:_MOST_ALTERNATIVES]]
    return list(dict.fromkeys([likeliest, *alternatives, likeliest.union(doubtful), likeliest.difference(doubtful)]))


def _past_covariates(table: Table, draws: list[Draw], cause: int, outcome: int) -> list[int]:
    """Contexts and the cause's plausible parents first, and then other lags, up to the limit on covariates."""
    given = [place for place, column in enumerate(table.columns) if column.is_given]
    causing = Counter(source for draw in draws for source, target in draw.edges if target == cause)
    ranked = list(by_association(table, given, [cause, outcome]))
    ranked.sort(
        key=lambda place: table.columns[place].role is not Role.CONTEXT and causing[place] < PLAUSIBLE * len(draws)
    )
    return ranked[: min(_MOST_COVARIATES, table.rows // _ROWS_PER_COVARIATE)]


def _projection(cause: np.ndarray, outcome: np.ndarray, given: np.ndarray, clusters: np.ndarray) -> Estimate:
    """The slope, with the wider of two intervals. Given enough lags, the heteroskedasticity-robust one is valid
    (Montiel Olea and Plagborg-Møller 2021). The cluster-robust one allows for too few lags."""
    fit = least_squares(with_intercept(cause, given), outcome)
    return max(fit.estimate(1, "HC3"), fit.estimate(1, "HC3", clusters), key=lambda estimate: estimate.margin)


def _outcomes(steps: Steps, name: str, rows: np.ndarray, horizon: int, *, is_differenced: bool) -> np.ndarray:
    """Horizons x rows, in the table's units. Differences are summed to give the change in the level."""
    table = with_numeric_columns(steps.table, also_codes=False)
    place = table.variables.index(name)
    values = np.append(in_units(table.columns[place], table.values[place]), np.nan)  # row -1 picks the NaN
    later = values[steps.timeline.earlier(-np.arange(horizon + 1)[:, None], rows)]
    return later.cumsum(axis=0) if is_differenced else later


def has_memory(found: Findings, cause: str) -> bool:
    """Whether a change in it may move its own later values, directly or by feedback."""
    origins = found.run.design.origin_places(found.variables)
    place = found.variables.index(cause)
    links = (found.link_probabilities > PLAUSIBLE) & (origins == np.arange(len(origins)))[:, None]
    has_own_lags = (found.decision.probability[origins == place, place] > PLAUSIBLE).any()
    return bool(has_own_lags or links[reachable(links, place), place].any())


def _later_causes(found: Findings, history: Steps, cause: str, rows: np.ndarray, horizon: int) -> np.ndarray:
    """Rows x later steps, as z-scores. No columns if the cause has a memory.

    Without one, its later values are independent of the change, and adjusting for them only removes noise.
    """
    if has_memory(found, cause) or horizon * _ROWS_PER_LEAD > len(rows):
        return np.empty((len(rows), 0))
    later = _outcomes(history, cause, rows, min(horizon, _MOST_LEADS), is_differenced=False)
    return np.nan_to_num((later[1:] - np.nanmean(later[0])) / np.nanstd(later[0])).T


def _ends(table: Table, cause: str, outcome: str) -> tuple[int, int]:
    places = place_of(cause, table), place_of_outcome(outcome, table)
    if table.columns[places[0]].is_given:
        raise InputError(f"the cause of a response must be a measured variable, named without a lag; got {cause!r}")
    for place in places:
        if table.columns[place].is_untimed or table.columns[place].is_derived:
            raise InputError(f"{table.variables[place]!r} has no lags, so ask for its effect without a horizon")
        if table.levels[place] > 2:
            raise InputError(
                f"a response needs numeric or binary variables, but {table.variables[place]!r} has "
                f"{table.levels[place]} categories"
            )
    return places


def response_frame(
    found: Findings, series: Table, draws: list[Draw], cause: str, outcome: str, horizon: int
) -> pd.DataFrame:
    if not isinstance(series, SeriesTable):
        raise InputError("a response needs a series; discover with --time or --lags")
    require_range("horizon", horizon, 0, _LONGEST_HORIZON, whole=True)
    cause, outcome = map(found.run.design.whole_of, (cause, outcome))
    history = series.history
    table = with_numeric_columns(series, also_codes=False)
    source, target = _ends(table, cause, outcome)
    recent = slice(-min(_MOST_ROWS, 100 * _MOST_ROWS // (horizon + 1)), None)
    rows = history.rows[recent]
    is_differenced = outcome in history.plan.detrending.differenced
    outcomes = _outcomes(history.detrended, outcome, rows, horizon, is_differenced=is_differenced)
    scale = table.columns[source].scale
    causes = (in_units(table.columns[source], table.values[source, recent]) - scale.centre) / scale.unit
    past = _past_covariates(table, draws, source, target)
    counts = (~np.isnan(outcomes) & ~np.isnan(causes)).sum(axis=1)
    if (is_short := counts < MIN_ROWS + len(past)).any():
        raise InputError(f"too few rows have an outcome {is_short.argmax()} steps later; choose a shorter horizon")

    orders = _orders(table, draws, source)
    places = sorted({*past, *frozenset[int]().union(*orders)})
    covariates = encoded([table.values[place, recent] for place in places], places, table.levels, len(rows))
    assert table.structure.clusters is not None
    blocks = table.structure.clusters[recent]
    later_causes = _later_causes(found, history.detrended, cause, rows, horizon)
    if cause == outcome:
        later_causes = later_causes[:, :0]

    def over_orders(lag: int, first: int) -> tuple[float, float, float]:
        """The sum of the responses from lag `first` to `lag`. Its interval covers all orders.

        It also covers the fit without the cause's later values, since the graph can miss a weak memory.
        """
        fits = list(product(dict.fromkeys([min(lag, later_causes.shape[1]), 0]), orders))
        answers = np.zeros((len(fits), 3))
        for answer, (leads, before) in zip(answers, fits):
            is_possible = [can_act_at_once and target not in before, *[can_act_later] * lag]
            if steps := [step for step in range(first, lag + 1) if is_possible[step]]:
                given = np.hstack([covariates.of([*past, *before]).values, later_causes[:, :leads]])
                slope = _projection(causes, outcomes[steps].sum(axis=0), given, blocks)
                slope = slope._replace(error=slope.error * (table.structure.error_of_lags if lag else 1))
                answer[:] = slope.value, *slope.interval
        slopes, lows, highs = answers.T / scale.unit
        return slopes[0], lows.min(), highs.max()

    can_act_at_once, can_act_later = (
        cause == outcome or not is_ruled_out(found, source, target, is_later=is_later) for is_later in (False, True)
    )
    records = [
        (lag, *over_orders(lag, lag), history.plan.pace.in_words(lag), *over_orders(lag, 0))
        for lag in range(horizon + 1)
    ]
    return pd.DataFrame(records, columns=_COLUMNS)

"""What a page shows of the table: charts of pairs, and rough total effects."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...data.samples.views import with_numeric_columns
from ...data.series.table import SeriesTable
from ...data.tables.table import Table
from ...effects.contrast import in_units
from ...effects.rows import GLANCED_ROWS, glance
from ...effects.timing import reachable
from ...plain import to_plain
from ...runs.results.findings import Findings
from ...stats.least_squares import least_squares
from ...vote.hidden import PROBABLE
from ..pictures.chart import Chart, rounded
from ..pictures.pairs import PairPictures
from ..pictures.series import SeriesPictures

Portion = Callable[[], dict[str, list[Any]]]

_MOST_PICTURED, _IN_A_PORTION = 300, 50
_MOST_RESPONSES, _ROWS_OF_RESPONSES = 15, 30_000
_WIDEST_WITH_TOTALS = 150


def _is_over_time(found: Findings, cause: int, outcome: int) -> bool:
    ends = {found.variables[cause], found.variables[outcome]}
    return isinstance(found.table, SeriesTable) and ends <= found.run.design.lags.keys()


def charts_of(found: Findings, cause: int, outcome: int) -> list[Chart]:
    """The charts of any two variables at lag 0."""
    assert found.table is not None
    if not _is_over_time(found, cause, outcome):
        return PairPictures(found.table, found.decision.dag).of(cause, outcome).charts
    assert isinstance(found.table, SeriesTable)
    series = SeriesPictures(found, found.table)
    traces = [chart for place in dict.fromkeys((cause, outcome)) for chart in series.trace(found.variables[place])]
    return [*traces, *series.response(cause, outcome)]


def _linked_pairs(found: Findings) -> list[tuple[int, int]]:
    """The pairs that the drawing joins, most probable first, with lagged sources replaced by their variables."""
    origins = found.run.design.origin_places(found.variables)
    edges = [(int(origins[found.places[edge.source]]), found.places[edge.target]) for edge in found.edge_list]
    hidden = [(a, b) for a, b in np.argwhere(np.triu(found.decision.hidden > PROBABLE)).tolist()]
    return list(dict.fromkeys([*edges, *hidden]))[:_MOST_PICTURED]


def _totals(table: Table, dag: np.ndarray) -> dict[str, list[float | None]]:
    """Each variable's total effect on each descendant: the slope adjusted for its parents, with a 95% interval."""
    is_read = np.arange(table.rows) % (1 + table.rows // GLANCED_ROWS) == 0
    table = with_numeric_columns(table.with_rows(is_read), also_codes=False)
    has_numbers = table.levels <= 2
    rows = glance(table, [])[0]
    values = np.array([in_units(column, cells[rows]) for column, cells in zip(table.columns, table.values)], float)
    is_known = ~np.isnan(values)
    values = np.where(
        is_known, values - np.nansum(values, 1, keepdims=True) / is_known.sum(1, keepdims=True).clip(1), 0
    )
    sizes = np.array([column.scale.unit for column in table.columns])
    units = None if table.structure.clusters is None else table.structure.clusters[rows]
    totals = {}
    for cause in np.flatnonzero(has_numbers & dag.any(axis=1)):
        outcomes = [place for place in np.flatnonzero(reachable(dag, cause) & has_numbers) if place != cause]
        covariates = glance(table, np.flatnonzero(dag[:, cause]).tolist())[1].values
        ends = [cause, *outcomes]
        # One fit partials the parents out of the cause and all outcomes, which keeps each slope (Frisch-Waugh 1933).
        of_cause, *of_outcomes = least_squares(covariates, values[ends].T / sizes[ends]).residuals.T
        for outcome, residuals in zip(outcomes, of_outcomes):
            fit = least_squares(of_cause[:, None], residuals, is_known[cause] & is_known[outcome])
            slope = fit.estimate(0, "HC1", units)
            ratio = float(sizes[outcome]) / float(sizes[cause])
            totals[f"{cause},{outcome}"] = rounded(ratio * figure for figure in (slope.value, *slope.interval))
    return totals


def _two_levels(found: Findings, name: str) -> list[str]:
    """The categories coded 0 and 1, by name if they are common enough. Empty unless the column is binary."""
    assert found.table is not None
    column = found.table.columns[found.places[name]]
    if len(column.categories) != 2:
        return []
    is_named = bool(found.run.columns.used[name].levels)
    in_order = column.levels_in_order if column.numbers else sorted(column.categories)
    return in_order if is_named else ["its first value", "its second value"]


def _stored(charts: dict[tuple[int, int], list[Chart]]) -> dict[str, list[Any]]:
    """Pairs are named by their two places."""
    return {f"{a},{b}": list(map(to_plain, of_pair)) for (a, b), of_pair in charts.items()}


def _pictured(pictures: PairPictures, pairs: list[tuple[int, int]]) -> dict[str, list[Any]]:
    return _stored({pair: pictures.of(*pair).charts for pair in pairs})


def portions_of_charts(found: Findings) -> list[Portion]:
    """The charts of the pairs without lags, in portions. Each portion can be drawn in another process."""
    if found.table is None:
        return []
    pictures = PairPictures(found.table, found.decision.dag, is_stored=True)
    pairs = [pair for pair in _linked_pairs(found) if not _is_over_time(found, *pair)]
    starts = range(0, len(pairs), _IN_A_PORTION)
    return [partial(_pictured, pictures, pairs[start : start + _IN_A_PORTION]) for start in starts]


def stored_evidence(found: Findings, portions: Sequence[Portion]) -> dict[str, Any]:
    """All charts and total effects, computed ahead for a page that has no server."""
    table = found.table
    if table is None:
        return {"hasTable": False, "charts": {}, "traces": {}, "totals": {}}
    responses = {}
    traces: dict[int, list[Chart]] = {}
    totals = {}
    if isinstance(table, SeriesTable) and found.run.design.past:
        series = SeriesPictures(found, table)
        over_time = [pair for pair in _linked_pairs(found) if _is_over_time(found, *pair)]
        traced = dict.fromkeys(place for pair in over_time for place in pair)
        traces = {place: series.trace(found.variables[place]) for place in traced}
        count = min(_MOST_RESPONSES, _ROWS_OF_RESPONSES // table.rows)
        between_two = [pair for pair in over_time if pair[0] != pair[1]]
        responses = {pair: series.response(*pair) for pair in between_two[:count]}
    elif len(table.variables) <= _WIDEST_WITH_TOTALS:
        totals = _totals(table, found.decision.dag)
    levels = [_two_levels(found, name) for name in found.variables]
    return {
        "hasTable": True,
        "changes": [
            f"{name} being {two[1]} and not {two[0]}" if two else f"one more unit of {name}"
            for name, two in zip(found.variables, levels)
        ],
        "measures": [
            f"the chance that {name} is {two[1]}" if two else name for name, two in zip(found.variables, levels)
        ],
        "charts": {pair: charts for portion in portions for pair, charts in portion().items()} | _stored(responses),
        "traces": {place: list(map(to_plain, of_place)) for place, of_place in traces.items()},
        "totals": totals,
    }

"""What a page shows of the table: charts of pairs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...data.series.table import SeriesTable
from ...plain import to_plain
from ...runs.results.findings import Findings
from ...vote.hidden import PROBABLE
from ..pictures.chart import Chart
from ..pictures.pairs import PairPictures
from ..pictures.series import SeriesPictures

Portion = Callable[[], dict[str, list[Any]]]

_MOST_PICTURED, _IN_A_PORTION = 300, 50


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
    return [chart for place in dict.fromkeys((cause, outcome)) for chart in series.trace(found.variables[place])]


def _linked_pairs(found: Findings) -> list[tuple[int, int]]:
    """The pairs that the drawing joins, most probable first, with lagged sources replaced by their variables."""
    origins = found.run.design.origin_places(found.variables)
    edges = [(int(origins[found.places[edge.source]]), found.places[edge.target]) for edge in found.edge_list]
    hidden = [(a, b) for a, b in np.argwhere(np.triu(found.decision.hidden > PROBABLE)).tolist()]
    return list(dict.fromkeys([*edges, *hidden]))[:_MOST_PICTURED]


def _pictured(pictures: PairPictures, pairs: list[tuple[int, int]]) -> dict[str, list[Any]]:
    """Pairs are named by their two places."""
    return {f"{a},{b}": list(map(to_plain, pictures.of(a, b).charts)) for a, b in pairs}


def portions_of_charts(found: Findings) -> list[Portion]:
    """The charts of the pairs without lags, in portions. Each portion can be drawn in another process."""
    if found.table is None:
        return []
    pictures = PairPictures(found.table, found.decision.dag, is_stored=True)
    pairs = [pair for pair in _linked_pairs(found) if not _is_over_time(found, *pair)]
    starts = range(0, len(pairs), _IN_A_PORTION)
    return [partial(_pictured, pictures, pairs[start : start + _IN_A_PORTION]) for start in starts]


def stored_evidence(found: Findings, portions: Sequence[Portion]) -> dict[str, Any]:
    """All charts, computed ahead for a page that has no server."""
    traces = {}
    if isinstance(found.table, SeriesTable):
        series = SeriesPictures(found, found.table)
        traced = {place for pair in _linked_pairs(found) if _is_over_time(found, *pair) for place in pair}
        traces = {place: list(map(to_plain, series.trace(found.variables[place]))) for place in sorted(traced)}
    charts = {pair: of_pair for portion in portions for pair, of_pair in portion().items()}
    return {"hasTable": found.table is not None, "charts": charts, "traces": traces}

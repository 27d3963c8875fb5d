"""Links of a series whose slope differs between its contexts or periods."""

from collections.abc import Iterator

import numpy as np
import scipy

from ...data.samples.views import with_numeric_columns
from ...data.series.table import SeriesTable
from ...data.tables.table import Role
from ...notices import Notice, Severity, Topic
from ...stats.least_squares import least_squares, with_intercept
from ...text import number

_ALPHA = 0.001
_FEWEST_ROWS, _MOST_ROWS = 25, 20_000
_LEAST_CHANGE = 0.5  # of the largest slope
_LISTED = 5


def _slopes(causes: np.ndarray, effect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of causes x rows, with White's (1980) variances."""
    slopes = least_squares(with_intercept(causes.T), effect).estimates(range(1, len(causes) + 1), "HC0")
    return slopes.values, slopes.covariance.diagonal() + 1e-12


def _changing(series: SeriesTable, dag: np.ndarray) -> Iterator[Notice]:
    table = with_numeric_columns(series, also_codes=False)
    steps = series.history.rows
    regimes = {label: np.flatnonzero(marks[steps])[-_MOST_ROWS:] for label, marks in series.history.regimes.items()}
    is_numeric = (table.levels == 0) & [column.role is Role.MEASURED for column in table.columns]
    for target in np.flatnonzero(dag.any(axis=0) & is_numeric):
        causes = np.flatnonzero((dag[:, target] > 0) & is_numeric)
        values = table.values[[*causes, target]].astype(float)
        is_complete = ~np.isnan(values).any(axis=0)
        parts = {label: values[:, rows[is_complete[rows]]] for label, rows in regimes.items()}
        parts = {label: part for label, part in parts.items() if part.shape[1] >= max(_FEWEST_ROWS, 3 * len(values))}
        if len(parts) < 2:
            continue
        slopes, variances = np.array([_slopes(part[:-1], part[-1]) for part in parts.values()]).swapaxes(0, 1)
        # Cochran's Q, over the regimes.
        spread = ((slopes - np.average(slopes, axis=0, weights=1 / variances)) ** 2 / variances).sum(axis=0)
        is_significant = scipy.stats.chi2.sf(spread, len(parts) - 1) < _ALPHA / dag.sum()
        is_large = np.ptp(slopes, axis=0) > _LEAST_CHANGE * np.abs(slopes).max(axis=0)
        for place in np.flatnonzero(is_significant & is_large):
            cause, effect = table.columns[causes[place]], table.columns[target]
            if cause.origin != effect.name:
                in_units = slopes[:, place] * effect.scale.unit / cause.scale.unit
                sizes = " and ".join(f"{number(slope, '+', 2)} {label}" for label, slope in zip(parts, in_units))
                message = f"the slope of {cause.name} -> {effect.name} is {sizes}, so a single slope is misleading"
                yield Notice(Topic.CHANGING_LINK, Severity.WARNING, message, (cause.origin or cause.name, effect.name))


def changing_links(series: SeriesTable, dag: np.ndarray) -> list[Notice]:
    return list(_changing(series, dag))[:_LISTED]

"""Charts of one column against another: unadjusted, and adjusted for the outcome's other direct causes.

The rows are grouped by the cause's categories, or by its quantiles. Each group gets the quartiles of a numeric outcome,
or the proportions of a categorical one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...data.samples.views import with_numeric_columns
from ...data.tables.table import FEWEST_NAMED, Table, Variable
from ...effects.contrast import in_units
from ...effects.imputation import impute
from ...effects.rows import encoded
from ...stats.least_squares import least_squares
from ...text import in_a_row
from .chart import Chart, Curve, rounded

_MOST_ROWS = 10_000
_FEWEST_IN_A_GROUP = 10
_MOST_GROUPS, _MOST_SHARES = 12, 4
MOST_NAMED = 10


class Pair(NamedTuple):
    """The charts, and the rows behind them for a figure that may show those."""

    charts: list[Chart]
    x: np.ndarray  # numbers, or the places of categories
    ys: list[np.ndarray]  # for each chart; none for a categorical outcome


def _title(column: Variable) -> str:
    return column.name if column.scale.transform == "none" else f"{column.scale.transform}({column.name})"


def _common_levels(column: Variable, codes: np.ndarray, fewest: int, most: int) -> list[str]:
    counts = dict(zip(column.categories, np.bincount(codes.astype(int), minlength=len(column.categories))))
    commonest = sorted((label for label in counts if counts[label] >= fewest), key=lambda label: -counts[label])[:most]
    in_order = column.labels_as_shown
    return [label for label in in_order if label in commonest]


def _groups(column: Variable, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's group or -1, and the labels of categories."""
    if column.categories:
        labels = _common_levels(column, values, _FEWEST_IN_A_GROUP, _MOST_GROUPS)
        places = np.array([labels.index(label) if label in labels else -1 for label in column.categories])
        return places[values.astype(int)], labels
    count = int(np.clip(len(values) // (2 * _FEWEST_IN_A_GROUP), 2, _MOST_GROUPS))
    cuts = np.unique(np.quantile(values, np.linspace(0, 1, count + 1)[1:-1], method="lower"))
    groups = np.searchsorted(cuts, values)
    is_large = np.bincount(groups) >= _FEWEST_IN_A_GROUP
    return np.where(is_large, is_large.cumsum() - 1, -1)[groups], []


def _curve(label: str, values: np.ndarray, members: np.ndarray) -> Curve:
    """A `label` names the category of which `values` are an indicator. `members` is groups x rows."""
    if not label:
        low, middle, high = np.array([np.quantile(values[rows], [0.25, 0.5, 0.75]) for rows in members]).T
        return Curve(label, rounded(middle), rounded(low), rounded(high))
    shares = np.array([values[rows].mean() for rows in members])
    margins = np.array([1.96 * values[rows].std() / rows.sum() ** 0.5 for rows in members])
    return Curve(label, *(rounded(np.clip(part, 0, 1)) for part in (shares, shares - margins, shares + margins)))


def _without_names(column: Variable) -> Variable:
    if column.numbers or len(column.categories) <= MOST_NAMED:
        return column
    return replace(column, categories=tuple(f"value {code + 1}" for code in range(len(column.categories))))


class PairPictures:
    def __init__(self, table: Table, dag: np.ndarray, *, is_stored: bool = False) -> None:
        """Stored pictures do not name the values of a column that has many, since those may be people."""
        if is_stored:
            table = replace(table, columns=tuple(map(_without_names, table.columns)))
        step = 1 + (table.rows - 1) // _MOST_ROWS
        some = table.with_rows(np.arange(table.rows) % step == 0) if step > 1 else table
        self._table = with_numeric_columns(some, also_codes=False)
        self._dag = dag
        self._is_stored = is_stored

    def _as_observed(self, source: Table, *ends: Variable) -> Pair:
        """For a variable of a series that detrending leaves nothing of."""
        # A site that never changes within a unit is absorbed by the fixed effects, and is no variable.
        source = source.of_variables([k for k, name in enumerate(source.variables) if name in self._table.variables])
        places = [self._table.variables.index(name) for name in source.variables]
        pictures = PairPictures(source, self._dag[np.ix_(places, places)], is_stored=self._is_stored)
        return pictures.of(*(source.variables.index(end.origin or end.name) for end in ends))

    def _covariates(self, ends: list[int], places: list[int], rows: np.ndarray) -> np.ndarray:
        """Missing values are imputed as for an effect. Their mean would leave a part of the confounding in."""
        table = self._table
        values = table.values[[*ends, *places]][:, rows]
        impute(values, table.levels[[*ends, *places]], np.isnan(values), np.random.default_rng(0))
        return encoded(list(values[len(ends) :]), places, table.levels, len(rows)).values

    def of(self, cause: int, outcome: int) -> Pair:
        """No charts where too few rows have both."""
        table = self._table
        first, second = table.columns[cause], table.columns[outcome]
        if table.source and (first.is_untimed or second.is_untimed):
            return self._as_observed(table.source.table, first, second)
        rows = np.flatnonzero(~np.isnan(table.values[[cause, outcome]]).any(axis=0))
        x, y = table.values[cause, rows], table.values[outcome, rows]
        groups, labels = _groups(first, x) if len(rows) >= 2 * _FEWEST_IN_A_GROUP else (np.empty(0), [])
        if groups.max(initial=-1) < 0:
            return Pair([], x, [])
        members = groups == np.arange(groups.max() + 1)[:, None]
        x = np.where(groups < 0, np.nan, groups) if first.categories else in_units(first, x)
        outcomes = {"": in_units(second, y)} if not second.categories else {}
        shown = _common_levels(second, y, FEWEST_NAMED, _MOST_SHARES) if second.categories else []
        outcomes |= {label: 1.0 * (y == second.categories.index(label)) for label in shown[len(shown) == 2 :]}
        versions = {"Unadjusted": outcomes}
        if covariates := [place for place in np.flatnonzero(self._dag[:, outcome]).tolist() if place != cause]:
            others = self._covariates([cause, outcome], covariates, rows)
            line = np.nan_to_num((x - np.nanmean(x)) / first.scale.unit)
            design = np.column_stack([others, members.T, groups < 0, line])
            coefficients = {
                label: least_squares(design, values).coefficients[: others.shape[1]]
                for label, values in outcomes.items()
            }
            title = f"Adjusted for {in_a_row([table.variables[place] for place in covariates], 3)}"
            versions[title] = {label: values - others @ coefficients[label] for label, values in outcomes.items()}
        charts = [
            Chart(
                title,
                _title(first),
                f"proportion of {second.name}" if shown else _title(second),
                [_curve(label, values, members) for label, values in version.items()],
                [] if labels else rounded(x[rows].mean() for rows in members),
                labels,
                "Proportions, with 95% intervals." if shown else "The median and the middle half of the rows.",
            )
            for title, version in versions.items()
        ]
        return Pair(charts if outcomes else [], x, [version[""] for version in versions.values() if "" in version])

"""The sign and size of each edge, where one slope describes it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...data.samples.sample import Sample
from ...data.tables.options import MIN_ROWS
from ...data.tables.table import FEWEST_NAMED, Table
from ...stats.least_squares import fit_from_gram, least_squares, with_intercept


@dataclass(frozen=True)
class Slope:
    source: str
    target: str
    effect: float | None = None  # in the table's units
    standardised_effect: float | None = None
    # Where a variable has two categories, the one that counts as 0.
    source_reference: str | None = None
    target_reference: str | None = None
    # The 95% interval of `effect`, if the graph is right.
    low: float | None = None
    high: float | None = None


def _margin(table: Table, sample: Sample, source: int, target: int, others: list[int]) -> float:
    """Half the width of the standardised slope's interval. Imputed values do not count as observations."""
    features = sample.features(curved=True)
    units = table.structure.clusters
    design = with_intercept(features.columns[[features.start[source], *others]].T).astype(float)
    if units is not None:
        units = units[sample.rows_taken]
    margin = least_squares(design, features.columns[features.start[target]]).estimate(1, clusters=units).margin
    margin *= table.structure.error_of_lags if table.columns[source].lag else 1
    known = np.mean(~np.isnan(table.values[[source, target]]).any(axis=0))
    return margin / math.sqrt(max(known, 1 / table.rows))


def _slopes(table: Table, sample: Sample, dag: np.ndarray) -> list[Slope]:
    """For each edge, the slope of the effect on the cause, given its other parents.

    A variable with two categories counts as 0 and 1, in their declared order or else that of their names. There is
    no slope for more categories without an order, or where the relation is mostly nonlinear.
    """
    if sample.levels.min() > 2:
        return []
    features = sample.features(curved=True)
    # A column's step per unit: one-hot columns mark the rarer category, which may be either.
    units = np.array([column.scale.unit for column in table.columns]) * sample.values.std(axis=1, dtype=float)
    references = {}
    for node in np.flatnonzero(sample.levels == 2):
        column = table.columns[node]
        references[node] = column.levels_in_order[0] if column.numbers else min(column.categories)
        counts_as_one = sample.values[node] != column.categories.index(references[node])
        units[node] = float(np.mean(features.columns[features.start[node]] * counts_as_one))
        if np.count_nonzero(~counts_as_one) < FEWEST_NAMED:
            references[node] = "(a rare category)"
    effects = []
    for source, target in np.argwhere(dag):
        ends = sample.variables[source], sample.variables[target]
        other_parents = [parent for parent in np.flatnonzero(dag[:, target]) if parent != source]
        others = [feature for parent in other_parents for feature in features.span(parent)]
        source_features = list(features.span(source))
        # Without the source, with all its spline terms, and with its linear term alone.
        nested = (others, others + source_features, others + source_features[:1])
        fits = [fit_from_gram(features.gram, regressors, [features.start[target]]) for regressors in nested]
        without, flexible, linear = (fit.residual_gram.item() for fit in fits)
        coefficient = fits[-1].coefficients[-1].item()
        expected_gain = 2 * (len(source_features) - 1) * flexible / sample.rows
        is_nonlinear = linear - flexible - expected_gain > without - linear
        if max(sample.levels[source], sample.levels[target]) > 2 or is_nonlinear or not units[source]:
            effects.append(Slope(*ends))
            continue
        slope = coefficient * float(units[target]) / float(units[source])
        sized = slope if math.isfinite(slope) and (slope or not coefficient) else None  # it may overflow or underflow
        standardised = math.copysign(coefficient, slope)
        margin = _margin(table, sample, source, target, others) * abs(float(units[target]) / float(units[source]))
        interval = (sized - margin, sized + margin) if sized and math.isfinite(margin) else (None, None)
        effects.append(Slope(*ends, sized, standardised, references.get(source), references.get(target), *interval))
    return effects


def edge_slopes(table: Table, sample: Sample, dag: np.ndarray) -> list[Slope]:
    """An intervention may cut a variable off from its causes, so their slopes come from the rows without it."""
    slopes = {(slope.source, slope.target): slope for slope in _slopes(table, sample, dag)}
    for name in {target for column in table.columns for target in column.targets}:
        acting = [k for k, column in enumerate(table.columns) if name in column.targets]
        target = table.variables.index(name)
        is_alone = ~sample.values[acting].any(axis=0)
        causes = np.zeros_like(dag)
        causes[:, target] = dag[:, target]
        causes[acting, target] = 0
        found = [Slope(table.variables[source], name) for source in np.flatnonzero(causes[:, target])]
        if found and is_alone.sum() >= MIN_ROWS:
            rows = np.compress(is_alone, np.asarray(sample.rows_taken))
            untouched = replace(sample, values=sample.values[:, is_alone], rows_taken=rows, _shared={})
            found = _slopes(table, untouched, causes)
        slopes |= {(slope.source, slope.target): slope for slope in found}
    return list(slopes.values())

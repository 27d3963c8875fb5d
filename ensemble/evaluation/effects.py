"""The sign and size of each edge, where one number can stand for it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..samples.sample import Sample
from ..tables.options import MIN_ROWS
from ..tables.table import FEWEST_NAMED, Table
from .regression import robust_fit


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


def _fit(gram: np.ndarray, target: int, places: list[int]) -> tuple[np.ndarray, float]:
    weights = np.linalg.lstsq(gram[np.ix_(places, places)], gram[places, target], rcond=1e-9)[0]
    return weights, float(gram[target, target] - weights @ gram[places, target])


def _margin(table: Table, sample: Sample, source: int, target: int, others: list[int]) -> float:
    """Half the width of the standardised slope's interval. Cells that were imputed add no evidence."""
    features, units = sample.features(curved=True), table.structure.units
    columns = features.columns[[features.start[source], *others]].T
    fit = robust_fit(
        features.columns[features.start[target]], columns, units if units is None else units[sample.rows_taken]
    )
    known = np.mean(~np.isnan(table.values[[source, target]]).any(axis=0))
    return float(np.ptp(fit.conf_int()[0]) / 2 / math.sqrt(max(known, 1 / table.rows)))


def _slopes(table: Table, sample: Sample, dag: np.ndarray) -> list[Slope]:
    """For each edge, the slope of the effect on the cause, given its other parents.

    A variable with two categories counts as 0 and 1, in their declared order or else that of their names. There is
    no slope for more categories without an order, or where a line would mislead.
    """
    if sample.levels.min() > 2:
        return []
    features = sample.features(curved=True)
    # A column's step per unit: one-hot columns mark the rarer category, which may be either.
    units = np.array([column.scale.unit for column in table.columns]) * sample.values.std(axis=1, dtype=float)
    references = {}
    for v in np.flatnonzero(sample.levels == 2):
        column = table.columns[v]
        references[v] = column.levels_in_order[0] if column.numbers else min(column.categories)
        last = sample.values[v] != column.categories.index(references[v])
        units[v] = float(np.mean(features.columns[features.start[v]] * last))
        if np.count_nonzero(~last) < FEWEST_NAMED:
            references[v] = "(a rare category)"
    effects = []
    for source, target in np.argwhere(dag):
        ends = sample.variables[source], sample.variables[target]
        others = [i for v in np.flatnonzero(dag[:, target]) if v != source for i in features.span(v)]
        own, place = list(features.span(source)), int(features.start[target])
        without, curved = (_fit(features.gram, place, others + extra)[1] for extra in ([], own))
        weights, straight = _fit(features.gram, place, others + own[:1])
        luck = 2 * (len(own) - 1) * curved / sample.rows
        mostly_curved = straight - curved - luck > without - straight
        if max(sample.levels[source], sample.levels[target]) > 2 or mostly_curved or not units[source]:
            effects.append(Slope(*ends))
        else:
            slope = float(weights[-1]) * float(units[target]) / float(units[source])
            sized = slope if math.isfinite(slope) and (slope or not weights[-1]) else None  # units may be too far apart
            standardised = math.copysign(weights[-1], slope)
            margin = _margin(table, sample, source, target, others) * abs(float(units[target]) / float(units[source]))
            interval = (sized - margin, sized + margin) if sized and math.isfinite(margin) else (None, None)
            effects.append(Slope(*ends, sized, standardised, references.get(source), references.get(target), *interval))
    return effects


def edge_slopes(table: Table, sample: Sample, dag: np.ndarray) -> list[Slope]:
    """An intervention may cut a variable off from its causes, so their slopes come from the rows that left it alone."""
    slopes = {(own.source, own.target): own for own in _slopes(table, sample, dag)}
    for name in {target for column in table.columns for target in column.targets}:
        acting, target = [k for k, own in enumerate(table.columns) if name in own.targets], table.variables.index(name)
        is_alone, causes = ~sample.values[acting].any(axis=0), np.zeros_like(dag)
        causes[:, target], causes[acting, target] = dag[:, target], 0
        found = [Slope(table.variables[source], name) for source in np.flatnonzero(causes[:, target])]
        if found and is_alone.sum() >= MIN_ROWS:
            rows = np.compress(is_alone, np.asarray(sample.rows_taken))
            found = _slopes(
                table, replace(sample, values=sample.values[:, is_alone], rows_taken=rows, _shared={}), causes
            )
        slopes |= {(own.source, own.target): own for own in found}
    return list(slopes.values())

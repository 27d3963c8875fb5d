"""What a run keeps of each variable's mechanism: sums of products, from which any of its regressions follows."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...data.tables.table import FEWEST_NAMED, Kind, Table
from ...stats.least_squares import fit_from_gram
from .terms import Cells, Factor, Term, design_of, digest_of

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000
_DOUBTFUL, _MOST_DOUBTFUL = 0.03, 3  # the least probability of the rarer answer to "is it a cause?"
_MOST_CAUSES, _MOST_LABELS, _MOST_INTERACTING = 12, 8, 4
_ROWS_PER_TERM = 25
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles
_COST_OF_A_TERM = 2.5  # in χ²; low, since a missed nonlinearity looks like a change when a cause shifts
_ENDS = (0.005, 0.995)


@dataclass(frozen=True)
class Mechanism:
    variable: str
    outcomes: tuple[Factor, ...]  # the numeric variable, or all its categories but one
    terms: tuple[Term, ...]
    causes: tuple[str, ...]  # in the DAG
    doubtful: tuple[str, ...]  # each may be a cause or not
    ranges: dict[str, tuple[float, float]]  # of the causes with spline terms, which must not be extrapolated
    products: list[list[float]]  # the means of all products of two among the terms and the outcomes
    rows: int
    kurtosis: float | None  # of the residuals, for a continuous variable that is not fitted exactly


def _factors(table: Table, cells: Cells, place: int) -> list[Factor]:
    column = table.columns[place]
    if not column.categories or (len(column.numbers) > 2 and column.kind is not Kind.CATEGORICAL):
        numbers = cells.numbers(column.name)
        if np.isnan(numbers).all():
            return []
        size = float(np.nanmax(np.abs(numbers))) or 1.0  # squares of very large or very small numbers would overflow
        centre, unit = (size * float(moment(numbers / size)) for moment in (np.nanmean, np.nanstd))
        return [Factor(column.name, centre=centre, unit=unit or 1.0)]
    codes = table.values[place, latest_rows(table)]
    rows = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(column.categories))
    counts = dict(zip(map(digest_of, column.categories), rows))
    common = sorted((label for label in counts if counts[label] >= FEWEST_NAMED), key=lambda label: -counts[label])
    return [Factor(column.name, label) for label in common[1 : _MOST_LABELS + 1]]


def _nonlinear_terms(linear: list[Factor], cells: Cells) -> list[list[Term]]:
    """Groups of terms that may be added: each numeric cause's linear spline, and each interaction of two causes."""
    numeric = [factor for factor in linear if factor.label is None]
    groups: list[list[Term]] = []
    for factor in numeric:
        knots = np.unique(np.nanquantile(factor.values(cells), _KNOTS if len(cells) >= 300 else _KNOTS[1::2]))
        groups.append([(replace(factor, knot=float(knot)),) for knot in knots])
    interacting = combinations(linear[:_MOST_INTERACTING], 2)
    return groups + [[(a, b)] for a, b in interacting if a.variable != b.variable]


def _misfit(products: np.ndarray, kept: list[int], outcomes: int) -> float:
    """The logarithm of the residual variance, summed over the outcomes, which come last."""
    variances = fit_from_gram(products, kept, range(-outcomes, 0)).residual_gram.diagonal()
    return float(np.log(np.maximum(variances, 1e-12)).sum())


def _mechanism(table: Table, cells: Cells, target: int, causes: list[int], doubtful: list[int]) -> Mechanism | None:
    outcomes = _factors(table, cells, target)
    linear = [factor for place in dict.fromkeys([*causes, *doubtful]) for factor in _factors(table, cells, place)]
    groups = _nonlinear_terms(linear, cells)
    terms: list[Term] = [(), *((factor,) for factor in linear), *(term for group in groups for term in group)]
    values = design_of([*terms, *((outcome,) for outcome in outcomes)], cells)
    values = values[:, ~np.isnan(values).any(axis=0)]
    rows = values.shape[1]
    if not outcomes or rows < len(linear) + 2 * FEWEST_NAMED:
        return None
    products = values @ values.T / rows
    kept = list(range(1 + len(linear)))
    for group in groups:
        more = kept + [terms.index(term) for term in group]
        gain = rows * (_misfit(products, kept, len(outcomes)) - _misfit(products, more, len(outcomes)))
        if gain > _COST_OF_A_TERM * len(group) * len(outcomes) and rows >= _ROWS_PER_TERM * len(more):
            kept = more
    nonlinear = {terms[place][0].variable for place in kept if terms[place] and terms[place][0].knot is not None}
    residuals = values[-1] - fit_from_gram(products, kept, [-1]).coefficients[:, 0] @ values[kept]
    has_residuals = table.columns[target].kind is Kind.CONTINUOUS and residuals.var() > 1e-9
    stored = [*kept, *range(len(terms), len(values))]
    return Mechanism(
        table.variables[target],
        tuple(outcomes),
        tuple(terms[place] for place in kept),
        tuple(table.variables[place] for place in causes),
        tuple(table.variables[place] for place in doubtful),
        {name: tuple(np.nanquantile(cells.numbers(name), _ENDS).tolist()) for name in sorted(nonlinear)},
        products[np.ix_(stored, stored)].round(10).tolist(),
        rows,
        float(np.mean(residuals**4) / residuals.var() ** 2) if has_residuals else None,
    )


def latest_rows(table: Table) -> np.ndarray:
    """As many as a mechanism needs: a series' last ones, or else some that are evenly spread."""
    most = min(_MOST_ROWS, _MOST_CELLS // len(table.variables))
    return table.structure.representative_rows(table.rows, most)


def summarise(table: Table, probability: np.ndarray, dag: np.ndarray) -> list[Mechanism]:
    """The mechanism of each variable that can have causes. `probability` and `dag` are causes x effects."""
    cells = Cells(table, latest_rows(table))
    found = []
    for target, column in enumerate(table.columns):
        if column.is_given or column.is_untimed:
            continue
        chances = probability[:, target].round(6)
        causes = [place for place in np.argsort(-chances, kind="stable").tolist() if dag[place, target]][:_MOST_CAUSES]
        doubts = np.where(dag[:, target] > 0, 1 - chances, chances)
        doubtful = [
            place for place in np.argsort(-doubts, kind="stable")[:_MOST_DOUBTFUL] if doubts[place] >= _DOUBTFUL
        ]
        found.append(_mechanism(table, cells, target, causes, doubtful))
    return [mechanism for mechanism in found if mechanism is not None]

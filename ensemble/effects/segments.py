"""For whom an effect is larger or smaller.

A shallow tree is grown on the doubly robust scores of half the rows, and its leaves are estimated on the other half,
so that choosing them biases no estimate (Athey and Imbens 2016).
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..data.tables.stand_ins import as_read
from ..data.tables.table import Table
from ..errors import InputError
from ..stats.estimates import Estimate
from ..stats.least_squares import least_squares, with_intercept
from ..text import in_a_row, number
from .estimators.adjustment import Adjustment
from .inquiry import Inquiry
from .obstacles import NotEstimable
from .total import estimated

EVERYONE = "all rows"
_COLUMNS = ["rule", "rows", "estimate", "low", "high"]
_DEPTH = 2
_LEAST_SHARE, _FEWEST_ROWS = 0.08, 40  # in a leaf
_FIRST_SPLIT, _FURTHER_SPLIT = 4.0, 11.0  # the chi-square that a split needs among the rows that choose it
_ALPHA, _ALPHA_OF_A_HINT = 0.03, 0.05
_UNBALANCED = 3.0  # standard errors
_MOST_COLUMNS = 100
_CUTS = 19
_FEW_ROWS = 1000


class _Rule(NamedTuple):
    column: str
    text: str
    is_member: np.ndarray


def _rounded(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    middle = (low + high) / 2
    candidates = (float(f"{middle:.{digits}g}") for digits in range(1, 8))
    return next((value for value in candidates if low <= value <= high), middle)


def _by_number(name: str, values: np.ndarray, labels: dict[float, str]) -> Iterator[tuple[_Rule, _Rule]]:
    if np.isnan(values).all():
        return
    shares = np.arange(1, _CUTS + 1)[:, None] / (_CUTS + 1) + [-0.01, 0.01]
    for cut in sorted({_rounded(*ends) for ends in np.nanquantile(values, shares, method="lower")}):
        is_low = values <= cut
        highest = max(level for level in labels if level <= cut) if labels else cut
        written = labels.get(highest) or number(cut, digits=7)
        or_missing = " or missing" * bool(np.isnan(values).any())
        yield _Rule(name, f"{name} <= {written}", is_low), _Rule(name, f"{name} > {written}{or_missing}", ~is_low)


def _by_category(name: str, labels: pd.Series, scores: pd.Series) -> Iterator[tuple[_Rule, _Rule]]:
    """The best split of categories keeps the order of their means (Fisher 1958). `scores` are of the choosing half."""
    in_order = scores.groupby(labels).mean().reindex(labels.unique()).fillna(scores.mean()).sort_values().index
    for count in range(1, len(in_order)):
        low, high = (
            _Rule(name, f"{name} is {' or '.join(sorted(side))}", labels.isin(side).to_numpy())
            for side in (in_order[:count], in_order[count:])
        )
        yield low, high


class _Tree:
    def __init__(
        self, table: Table, names: list[str], rows: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        """`weights` are 0 in the rows that are kept for estimating."""
        self._table, self._names, self._rows = table, names, rows
        self._scores, self._weights = scores, weights
        self._fewest = max(_FEWEST_ROWS, _LEAST_SHARE * np.count_nonzero(weights))

    def _splits(self, name: str, is_choosing: np.ndarray) -> Iterator[tuple[_Rule, _Rule]]:
        place = self._table.variables.index(name)
        column = self._table.columns[place]
        if not column.categories:
            digits = 4 - math.floor(math.log10(column.scale.unit))  # without the rounding of z-scores
            return _by_number(name, np.round(as_read(self._table, name)[self._rows], digits), {})
        if column.is_ordered:
            return _by_number(
                name, as_read(self._table, name)[self._rows], dict(zip(column.numbers, column.categories))
            )
        codes = np.nan_to_num(self._table.values[place, self._rows], nan=-1).astype(int)
        labels = pd.Series(np.array([*column.categories, "missing"])[codes])
        return _by_category(name, labels, pd.Series(self._scores)[is_choosing])

    def _chi_square(self, is_choosing: np.ndarray, is_low: np.ndarray) -> float:
        """Of the difference between the two sides' mean scores."""
        means, variances = [], []
        for side in (is_choosing & is_low, is_choosing & ~is_low):
            if side.sum() < self._fewest:
                return 0.0
            scores, weights = self._scores[side], self._weights[side] / self._weights[side].sum()
            means.append(weights @ scores)
            variances.append(weights**2 @ (scores - means[-1]) ** 2)
        return float(np.diff(means)[0] ** 2 / (sum(variances) + 1e-300))

    def leaves(self, rules: tuple[_Rule, ...] = ()) -> Iterator[tuple[_Rule, ...]]:
        is_choosing = np.logical_and.reduce([self._weights > 0, *(rule.is_member for rule in rules)])
        best, most = None, _FURTHER_SPLIT if rules else _FIRST_SPLIT
        for name in self._names if len(rules) < _DEPTH else ():
            for split in self._splits(name, is_choosing):
                if (gain := self._chi_square(is_choosing, split[0].is_member)) > most:
                    best, most = split, gain
        if best is None:
            yield rules
        for side in best or ():
            yield from self.leaves((*rules, side))


def _in_words(rules: tuple[_Rule, ...]) -> str:
    """A later rule on the same column may make an earlier one redundant."""
    needed = [
        rule
        for place, rule in enumerate(rules)
        if not any(
            later.column == rule.column and (rule.is_member >= later.is_member).all() for later in rules[place + 1 :]
        )
    ]
    return " and ".join(f"({rule.text})" if " or " in rule.text and len(needed) > 1 else rule.text for rule in needed)


def _modifiers(inquiry: Inquiry, estimator: Adjustment, balance: np.ndarray) -> list[str]:
    """The covariates, and the columns that are balanced between the arms, so that the cause does not move them."""
    table, graphs = estimator.table, inquiry.graphs
    covariates = list(estimator.study.adjustment)
    barred = {estimator.estimand.cause, estimator.estimand.outcome, *graphs.names(graphs.timing.afterwards)}
    for place, column in enumerate(table.columns):
        if place in covariates or column.name in barred or column.is_derived or len(covariates) >= _MOST_COLUMNS:
            continue
        features = estimator.rows.encoded(table, [place]).values
        fit = least_squares(with_intercept(balance), features, estimator.rows.weights)
        errors = np.sqrt(fit.bread[1, 1] * np.mean(fit.residuals**2, axis=0))
        if (np.abs(fit.coefficients[1]) <= _UNBALANCED * errors).all():
            covariates.append(place)
    return [table.variables[place] for place in covariates]


def _trend(estimator: Adjustment, names: list[str]) -> str | None:
    """The column on which the scores of all rows have the clearest slope, if that passes Bonferroni's test."""
    rows, scores = estimator.rows, estimator.score().terms
    features = rows.encoded(estimator.table, [estimator.table.variables.index(name) for name in names])
    slopes = [
        least_squares(with_intercept(x), scores, rows.weights).estimate(1, "HC3", rows.clusters)
        for x in features.values.T
    ]
    chances = np.nan_to_num([2 * scipy.stats.t.sf(abs(s.value) / (s.error + 1e-300), s.freedom) for s in slopes], nan=1)
    if chances.min(initial=1) * len(chances) >= _ALPHA_OF_A_HINT or not len(chances):
        return None
    return estimator.table.variables[features.owners[chances.argmin()]]


def _differ(estimates: list[Estimate]) -> bool:
    """Cochran's test, with the degrees of freedom of the least precise estimate."""
    values, errors, freedoms = np.array(estimates).T
    precisions = 1 / (errors**2 + 1e-300)
    spread = precisions @ (values - np.average(values, weights=precisions)) ** 2
    return bool(scipy.stats.f.sf(spread / (len(values) - 1), len(values) - 1, freedoms.min()) < _ALPHA)


def _segments(inquiry: Inquiry, estimator: Adjustment, rng: np.random.Generator) -> tuple[list[tuple], list[str]]:
    """No records unless the segments differ in the rows that did not choose them. Then the columns that were tried."""
    rows, score = estimator.rows, estimator.score()
    clusters = np.arange(len(rows)) if rows.clusters is None else rows.clusters
    is_choosing = (rng.permutation(clusters.max() + 1) % 2 == 0)[clusters]
    names = _modifiers(inquiry, estimator, score.balance)
    tree = _Tree(estimator.estimand.source.table, names, rows.places, score.terms, rows.weights * is_choosing)
    records, estimates = [], []
    for rules in tree.leaves():
        is_member = np.logical_and.reduce([np.ones(len(rows), bool), *(rule.is_member for rule in rules)])
        if not rules or (answer := estimator.answer_within(is_member & ~is_choosing)) is None:
            return [], names
        estimates.append(answer.estimate)
        records.append((_in_words(rules), int(is_member.sum()), answer.estimate.value, *answer.interval))
    return sorted(records, key=lambda record: -record[2]) if _differ(estimates) else [], names


def segment_frame(inquiry: Inquiry, rng: np.random.Generator) -> pd.DataFrame:
    """`attrs["summary"]` says in words what the estimates are of, and whether they differ."""
    effect = estimated(inquiry)
    if not effect.rows:
        reason = effect.warnings[0] if math.isnan(effect.estimate) else f"There is no effect: {effect.method}."
        raise InputError(f"the effect of {effect.cause!r} on {effect.outcome!r} has no segments. {reason}")
    estimator = inquiry.estimator
    if not isinstance(estimator, Adjustment):
        raise InputError(
            f"segments need an effect that is found by adjustment, and this one is found by {estimator.method}; "
            "ask for the effect with --by instead"
        )
    if doubtful := inquiry.doubtful_covariates:
        with suppress(NotEstimable):
            estimator = inquiry.fit(replace(inquiry.estimand, adjustment=[*inquiry.estimand.adjustment, *doubtful]))
    assert isinstance(estimator, Adjustment)
    records, names = _segments(inquiry, estimator, rng)
    if records:
        finding = "The effect varies. Half the rows chose the rules, and the other half gave the estimates."
        if doubtful:
            finding += (
                f" These assume that {effect.cause} does not affect {in_a_row(doubtful)}, which the graph leaves open."
            )
    elif trend := _trend(estimator, names):
        finding = f"The effect seems to change with {trend}, but not clearly enough for rules. Ask for it with --by."
    elif names:
        finding = f"The effect does not vary clearly with {in_a_row(sorted(names), 8)}."
        finding += " With so few rows, only a large difference would show." * (effect.rows < _FEW_ROWS)
    else:
        finding = f"No other column is unaffected by {effect.cause}, so there is none to define segments."
    frame = pd.DataFrame(
        records or [(EVERYONE, effect.rows, effect.estimate, *effect.interval_as_asked)], columns=_COLUMNS
    )
    frame.attrs["summary"] = "\n".join([effect.headline, *(f"Warning: {text}" for text in effect.warnings), finding])
    return frame

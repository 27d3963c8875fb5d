"""Columns that were computed from others: totals, ratios and sets of dummies. Arithmetic is not causation."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...notices import Notice, Severity, Topic
from ...text import listed
from .columns import Column, categorical_column

_ROWS = 2000
_UNEXPLAINED = 0.01  # the largest share of a computed column's variance that can be due to rounding
_DECIMALS = 9


def _step(values: np.ndarray) -> float:
    """The last decimal place that is written."""
    for step in 10.0 ** -np.arange(_DECIMALS):
        if np.abs(values / step - np.rint(values / step)).max() < 1e-4:
            return float(step)
    return 1e-7 * float(np.abs(values).max())


def _complete_rows(numeric: Mapping[str, np.ndarray]) -> tuple[list[str], np.ndarray]:
    """The columns that can be checked together, and their values in an evenly spaced subset of the complete rows."""
    thinned = {name: values[:: max(1, len(values) // _ROWS)] for name, values in numeric.items()}
    names = [
        name
        for name, column in thinned.items()
        if np.isnan(column).mean() < 0.5 and 1e-100 < np.nanmax(abs(column)) < 1e100
    ]
    values = np.array([thinned[name] for name in names], ndmin=2)
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.shape[1] < len(names) + 15:
        return [], values[:0]
    varies = np.ptp(values, axis=1) > 0
    return [name for name, is_varying in zip(names, varies) if is_varying], values[varies]


def _formulas(values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each column that the others almost determine, with its regression weights in their units."""
    if len(values) < 3:
        return
    # `values` is columns x n rows. With P the inverse of their correlations, regressing column t on the rest leaves
    # 1 / P_tt of its variance. The standardised weights are b_j = -P_tj / P_tt, with variance (P_jj / P_tt - b_j²) / n.
    precision = np.linalg.inv(np.corrcoef(values) + 1e-10 * np.eye(len(values)))
    spread = values.std(axis=1)
    for target in np.flatnonzero(precision.diagonal() > 1 / _UNEXPLAINED).tolist():
        standard = -precision[target] / precision[target, target]
        error = np.sqrt(np.maximum(precision.diagonal() / precision[target, target] - standard**2, 0) / values.shape[1])
        # Weights within five standard errors of 0 are noise.
        is_term = np.abs(standard) > np.maximum(5 * error, 1e-3)
        weights = np.where(is_term, standard * spread[target] / spread, 0)
        weights[target] = 0
        yield target, weights


def totals(numeric: Mapping[str, np.ndarray]) -> dict[str, str]:
    """The formula of each column that is the sum or the mean of others, up to rounding."""
    names, values = _complete_rows(numeric)
    found = {}
    for target, weights in _formulas(values):
        terms = np.flatnonzero(weights)
        if len(terms) < 2:
            continue
        for divisor in (1, len(terms)):
            slack = (_step(values[target]) + sum(_step(values[term]) for term in terms) / divisor) / 2
            fits = np.abs(values[target] - values[terms].sum(axis=0) / divisor).max() <= slack * 1.001
            spreads = values[terms].std(axis=1)  # nobody averages columns of quite different sizes
            is_plausible = divisor == 1 or spreads.max() < 10 * spreads.min()
            if fits and is_plausible and np.allclose(weights[terms] * divisor, 1, atol=0.2):
                formula = " + ".join(names[term] for term in terms)
                found[names[target]] = formula if divisor == 1 else f"({formula}) / {divisor}"
    return found


def _product(names: Sequence[str], powers: np.ndarray) -> str:
    def factors(sign: int) -> list[str]:
        return [f"{name}²" if abs(power) == 2 else name for name, power in zip(names, powers) if power * sign > 0]

    return " / ".join([" * ".join(factors(1)) or "1", *factors(-1)])


class _Candidate(NamedTuple):
    """One of three related columns, taken as the one that was computed."""

    misfit: float  # the largest error, as a multiple of what its rounding explains
    name: str
    formula: str


def ratios(numeric: Mapping[str, np.ndarray]) -> tuple[dict[str, str], list[Notice]]:
    """The formula of each ratio or product of two columns, and a notice if it is unclear which of the three it is."""
    names, values = _complete_rows({name: column for name, column in numeric.items() if np.nanmin(column) > 0})
    # y = 10^decade * a^p * b^q is linear in logarithms, where rounding moves a value x by about step / 2x at most.
    logs = np.log(values)
    trios: dict[tuple[int, ...], list[_Candidate]] = {}
    for target, weights in _formulas(logs):
        powers = np.rint(weights)
        terms = np.flatnonzero(powers).tolist()
        if len(terms) != 2 or np.abs(powers).max() > 2:
            continue
        gap = logs[target] - powers @ logs
        decade = round(float(np.median(gap)) / np.log(10))  # per cent, per thousand, or centimetres for metres
        errors = np.abs(gap - decade * np.log(10))
        slack = {column: _step(values[column]) / values[column] * 0.51 for column in (target, *terms)}
        if (errors <= slack[target] + sum(abs(powers[term]) * slack[term] for term in terms)).all():
            formula = (f"{10.0**decade:g} * " if decade else "") + _product(names, powers)
            # Only the column that was computed is exact to its own last decimal.
            misfit = float((errors / slack[target]).max())
            trios.setdefault(tuple(sorted(slack)), []).append(_Candidate(misfit, names[target], formula))
    found = {}
    notices = []
    for trio, candidates in trios.items():
        exact = [candidate for candidate in candidates if candidate.misfit <= 1]
        fineness = {names[column]: float(np.median(values[column])) / _step(values[column]) for column in trio}
        middle = sorted(fineness.values())[1]
        finest = [candidate for candidate in exact if fineness[candidate.name] > 30 * middle]
        chosen = finest or exact
        if len(chosen) == 1:
            found[chosen[0].name] = chosen[0].formula
        else:
            _, name, formula = min(candidates)
            message = f"{name} = {formula}, so edges among these three reflect the formula, not causation"
            remedy = "leave out the one that was computed, with --drop"
            notices.append(Notice(Topic.DERIVED_COLUMN, Severity.WARNING, message, tuple(fineness), remedy))
    return found, notices


def _flags(columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """The columns of 0 and 1, or of false and true."""
    found = {}
    for name, column in columns.items():
        labels = [label.casefold() for label in column.categories]
        if sorted(labels) in (["0", "1"], ["false", "true"]):
            true_code = labels.index(max(labels))
            found[name] = np.where(np.isnan(column.values), np.nan, column.values == true_code)
    return found


def _stem(name: str) -> str:
    return name[: max(map(name.find, "_.=: ")) + 1]


def _dummy_sets(flags: Mapping[str, np.ndarray]) -> Iterator[list[str]]:
    """Sets of mutually exclusive flags. They cover every row, or share a stem and would overlap if independent."""
    names = list(flags)
    marks = np.nan_to_num(np.array(list(flags.values()), np.float32))  # flags x rows
    overlap = marks @ marks.T
    left = set(range(len(flags)))
    by_stem = [list(group) for stem, group in groupby(range(len(names)), lambda k: _stem(names[k])) if stem]
    for members in by_stem:
        counts = overlap.diagonal()[members]
        # Independent flags would overlap this often: the sum over pairs of count_i * count_j / rows.
        by_chance = (counts.sum() ** 2 - counts @ counts) / 2 / marks.shape[1]
        if by_chance >= 7 and overlap[np.ix_(members, members)].sum() == counts.sum():
            left -= set(members)
            yield [names[k] for k in members]
    for first in sorted(left):
        if first not in left:
            continue
        members = [first]
        for other in sorted(left):
            if not overlap[other, members].any():
                members.append(other)
        if len(members) > 2 and (marks[members].any(axis=0) | np.isnan(flags[names[first]])).all():
            left -= set(members)
            yield [names[k] for k in members]


def factors(columns: Mapping[str, Column], taken: Sequence[str]) -> dict[str, Column]:
    """One categorical column for each set of dummies, under a name that is not `taken`."""
    flags = _flags(columns)
    if len(flags) < 2:
        return {}
    found = {}
    for members in _dummy_sets(flags):
        prefix = os.path.commonprefix(members)  # noqa: RUF071 (names, not paths)
        prefix = prefix[: max(map(prefix.rfind, "_.=: ")) + 1]
        name = prefix.rstrip("_.=: ")
        if not name or name in taken or name in found:
            name = "/".join(members)
        marks = np.array([flags[member] for member in members])
        codes = np.where((marks == 1).any(axis=0), (marks == 1).argmax(axis=0), len(members))
        codes[(codes == len(members)) & np.isnan(marks).any(axis=0)] = -1
        column = categorical_column(name, codes, [*(member.removeprefix(prefix) for member in members), "(none)"])
        message = f"{listed(members)} are the dummies of one factor, so they are read as the one variable {name!r}"
        remedy = "name them in --categorical to keep them separate"
        notice = Notice(Topic.DUMMIES, Severity.NOTE, message, tuple(members), remedy)
        found[name] = replace(column, notice=notice, parts=tuple(members))
    return found

"""Columns that were computed from several others: totals and ratios. Arithmetic is not causation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...stats.least_squares import least_squares, with_intercept

_ROWS = 2000
_UNEXPLAINED = 0.01  # the largest share of a computed column's variance that can be due to rounding
_DECIMALS = 9
_FEWEST_ROWS = 15
_MOST_SLIPS = 0.03  # of the rows
_OFF_THE_WHOLE = 0.02


class Formula(NamedTuple):
    name: str
    terms: tuple[str, ...]
    expression: str
    is_sure: bool = True  # whether the rows show that `name` was computed, and not one of its terms
    weights: tuple[float, ...] = ()  # of the terms, where it can be solved for any of them
    multiplies: bool = False  # whether the weights are powers


def sum_in_words(terms: Sequence[str], weights: np.ndarray) -> str:
    pairs = sorted(zip(weights, terms), key=lambda pair: pair[0] < 0)
    text = " ".join(f"{'-' if weight < 0 else '+'} {abs(weight):.3g} * {term}" for weight, term in pairs)
    return text.replace(" 1 * ", " ").removeprefix("+ ")


def last_decimal(values: np.ndarray) -> float:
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
    if values.shape[1] < len(names) + _FEWEST_ROWS:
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


def totals(numeric: Mapping[str, np.ndarray]) -> list[Formula]:
    """The columns that are the sum or the mean of others, up to rounding."""
    names, values = _complete_rows(numeric)
    found = {}
    for target, weights in _formulas(values):
        terms = np.flatnonzero(weights)
        if len(terms) < 2:
            continue
        for divisor in (1, len(terms)):
            slack = (last_decimal(values[target]) + sum(last_decimal(values[term]) for term in terms) / divisor) / 2
            fits = np.abs(values[target] - values[terms].sum(axis=0) / divisor).max() <= slack * 1.001
            spreads = values[terms].std(axis=1)  # nobody averages columns of quite different sizes
            is_plausible = divisor == 1 or spreads.max() < 10 * spreads.min()
            if fits and is_plausible and np.allclose(weights[terms] * divisor, 1, atol=0.2):
                parts = tuple(names[term] for term in terms)
                total = " + ".join(parts)
                expression = total if divisor == 1 else f"({total}) / {divisor}"
                found[target] = Formula(names[target], parts, expression, weights=(1 / divisor,) * len(parts))
    return list(found.values())


def _as_weighted_sum(numeric: Mapping[str, np.ndarray], name: str, terms: Sequence[str]) -> Formula | None:
    """If it holds up to rounding in nearly all rows. Slips are left out of a second fit."""
    values = np.array([numeric[column] for column in (name, *terms)])
    values = values[:, ~np.isnan(values).any(axis=0)]
    steps = np.array([last_decimal(column) for column in values])
    design = with_intercept((values[1:] - values[1:].mean(axis=1, keepdims=True)).T)
    errors = np.abs(least_squares(design, values[0]).residuals)
    fit = least_squares(design, values[0], (errors <= np.quantile(errors, 1 - _MOST_SLIPS)).astype(float))
    weights = fit.coefficients[1:]
    slack = 0.6 * steps[0] + 0.6 * np.abs(weights) @ steps[1:]
    if np.allclose(np.abs(weights), 1, atol=0.01):  # no chance gives those, so the terms may be rounded more coarsely
        slack = max(slack, 0.01 * values[0].std())
    is_exact = np.mean(np.abs(fit.residuals) > min(slack, 0.1 * values[0].std())) <= _MOST_SLIPS
    if not is_exact or len(errors) < 3 * len(terms) + _FEWEST_ROWS:
        return None
    is_term = np.abs(weights) * values[1:].std(axis=1) > 1e-3 * values[0].std()
    terms, weights = list(compress(terms, is_term)), weights[is_term]
    return Formula(name, tuple(terms), sum_in_words(terms, weights), weights=tuple(weights)) if len(terms) > 1 else None


def weighted_sums(numeric: Mapping[str, np.ndarray]) -> list[Formula]:
    """The columns that are any linear function of others. The shortest come first."""
    names, values = _complete_rows(numeric)
    found = [
        _as_weighted_sum(numeric, names[target], [names[term] for term in np.flatnonzero(weights)])
        for target, weights in _formulas(values)
        if np.count_nonzero(weights) > 1
    ]
    return sorted(filter(None, found), key=lambda formula: len(formula.terms))


def fixed_sums(numeric: Mapping[str, np.ndarray]) -> list[tuple[tuple[str, ...], float]]:
    """Each set of three or more shares, with the whole that they add up to."""
    positive = {name: column for name, column in numeric.items() if np.nanmin(column) >= 0}
    names, values = _complete_rows(positive)
    candidates = {
        tuple(names[place] for place in sorted([target, *np.flatnonzero(weights < -0.5)]))
        for target, weights in _formulas(values)
    }
    # With more shares than rows no regression can find them, but they are then all the small columns.
    candidates |= {tuple(name for name in positive if np.nanmax(positive[name]) <= whole) for whole in (1, 100)}
    found: list[tuple[tuple[str, ...], float]] = []
    for shares in sorted(candidates, key=lambda shares: (len(shares), shares)):
        if len(shares) < 3 or any(set(shares) & set(taken) for taken, _ in found):
            continue
        parts = np.array([positive[name] for name in shares])
        sums = parts.sum(axis=0)[~np.isnan(parts).any(axis=0)]
        if len(sums) >= _FEWEST_ROWS:
            whole = float(np.median(sums))
            error = np.quantile(np.abs(sums - whole), 0.9)
            is_round = whole > 0 and abs(np.log10(whole) - round(np.log10(whole))) < 0.01
            slack = whole * (_OFF_THE_WHOLE if is_round else 1e-3)
            if error <= min(slack, 0.2 * np.nanstd(parts, axis=1).max()):
                found.append((shares, whole))
    return found


def product_in_words(names: Sequence[str], powers: np.ndarray) -> str:
    def factors(sign: int) -> list[str]:
        return [f"{name}²" if abs(power) == 2 else name for name, power in zip(names, powers) if power * sign > 0]

    return " / ".join([" * ".join(factors(1)) or "1", *factors(-1)])


def rough_products(numeric: Mapping[str, np.ndarray]) -> Iterator[Formula]:
    """The columns that are a product or ratio of two others, apart from 1% of the variance of their logarithm."""
    positive = {
        name: np.where(column > 0, column, np.nan) for name, column in numeric.items() if np.mean(column > 0) > 0.9
    }
    names, values = _complete_rows(positive)
    logs = np.log(values)
    for target, weights in _formulas(logs):
        powers = np.rint(weights)
        terms = np.flatnonzero(powers)
        spread = (logs[target] - powers @ logs).std()
        if len(terms) == 2 and np.abs(powers).max() <= 2 and spread**2 < _UNEXPLAINED * logs[target].var():
            expression = f"proportional to {product_in_words(names, powers)}, to within about {max(spread, 0.01):.0%}"
            yield Formula(names[target], tuple(names[term] for term in terms), expression, weights=tuple(powers[terms]))


def shares_of_a_sum(numeric: Mapping[str, np.ndarray], name: str) -> Iterator[Formula]:
    """If the column is a / (a + b), perhaps in per cent. A few rows pick out the pair, and all rows test it."""
    others = [other for other in numeric if other != name and np.nanmin(numeric[other]) >= 0]
    share = numeric[name]
    values = np.array([numeric[other] for other in others], ndmin=2)
    if len(others) < 2 or not len(rows := np.flatnonzero(~np.isnan(share))):
        return
    whole = 1 if np.nanmax(share) <= 1 else 100
    slack = 0.6 * last_decimal(share[rows]) + 1e-4 * whole

    def is_off(a: np.ndarray, b: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.abs(whole * a - wanted * (a + b)) > slack * (a + b)

    some = rows[:: 1 + len(rows) // 8]
    for a, b in np.argwhere(~is_off(values[:, None, some], values[None, :, some], share[some]).any(axis=2)):
        is_known = values[a] + values[b] + 0 * share > 0
        if is_known.sum() >= _FEWEST_ROWS and is_off(values[a], values[b], share)[is_known].mean() <= _MOST_SLIPS:
            expression = f"{'100 * ' * (whole == 100)}{others[a]} / ({others[a]} + {others[b]})"
            yield Formula(name, (others[a], others[b]), expression)


class _Candidate(NamedTuple):
    """One of three related columns, taken as the one that was computed."""

    misfit: float  # the largest error, as a multiple of what its rounding explains
    formula: Formula


def ratios(numeric: Mapping[str, np.ndarray]) -> list[Formula]:
    """The columns that are a ratio or product of two others."""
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
        slack = {column: last_decimal(values[column]) / values[column] * 0.51 for column in (target, *terms)}
        if (errors <= slack[target] + sum(abs(powers[term]) * slack[term] for term in terms)).all():
            expression = (f"{10.0**decade:g} * " if decade else "") + product_in_words(names, powers)
            factors = tuple(names[term] for term in terms)
            formula = Formula(names[target], factors, expression, weights=tuple(powers[terms]), multiplies=True)
            # Only the column that was computed is exact to its own last decimal.
            misfit = float((errors / slack[target]).max())
            trios.setdefault(tuple(sorted(slack)), []).append(_Candidate(misfit, formula))
    found = []
    for trio, candidates in trios.items():
        exact = [candidate for candidate in candidates if candidate.misfit <= 1]
        fineness = {names[column]: float(np.median(values[column])) / last_decimal(values[column]) for column in trio}
        middle = sorted(fineness.values())[1]
        finest = [candidate for candidate in exact if fineness[candidate.formula.name] > 30 * middle]
        chosen = finest or exact
        found.append(chosen[0].formula if len(chosen) == 1 else min(candidates).formula._replace(is_sure=False))
    return found

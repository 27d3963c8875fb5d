"""Numeric columns that are a transform of one other, such as its logarithm."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from ...stats.correlation import correlations
from ..tables.formulas import Formula, last_decimal
from .names import words

_TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "{}": lambda x: x,
    "log({})": np.log,
    "log(1 + {})": np.log1p,
    "{}²": np.square,
    "√{}": np.sqrt,
    "{}³": lambda x: x * x * x,
    "1 / {}": lambda x: 1 / x,
}
_SCREENED_ROWS = 300
_CLOSE = 0.999  # a correlation
_FEWEST_VALUES = 4
_MOST_SLIPS = 0.02  # of the rows


def _applied(form: str, values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        changed = _TRANSFORMS[form](values)
    return np.where(np.abs(changed) < 1e100, changed, np.nan)


def _fits(target: np.ndarray, source: np.ndarray, form: str) -> tuple[float, float] | None:
    """The intercept and slope with which the transform gives the target, if it does so up to rounding."""
    changed = _applied(form, source)
    rows = ~np.isnan(target + changed)
    if rows.sum() < np.count_nonzero(~np.isnan(target)) / 2 or len(np.unique(changed[rows])) < _FEWEST_VALUES:
        return None
    target, source, changed = target[rows], source[rows], changed[rows]
    slope = np.cov(target, changed)[0, 1] / changed.var(ddof=1)
    errors = target - slope * changed
    intercept = np.median(errors)
    moved = np.abs(_applied(form, source + last_decimal(source)) - changed)
    slack = 0.6 * (last_decimal(target) + abs(slope) * np.nan_to_num(moved)) + 1e-6 * np.abs(target).max()
    return (intercept, slope) if np.mean(np.abs(errors - intercept) > slack) <= _MOST_SLIPS else None


def _named_logarithms(names: list[str]) -> Iterator[tuple[str, str]]:
    """Such as `logpop` beside `pop`, which may have any constant added first."""
    by_letters = {"".join(words(name)): name for name in names}
    for letters, name in by_letters.items():
        if (source := by_letters.get(re.sub(r"^(log\d*|ln)|(log|ln)$", "", letters), name)) != name:
            yield name, source


def transforms(numeric: Mapping[str, np.ndarray]) -> Iterator[Formula]:
    """Where a transform can be turned round, as a change of unit can, both ways are given."""
    names = list(numeric)
    if len(names) < 2:
        return
    values = np.array(list(numeric.values()))
    some = values[:, :: 1 + values.shape[1] // _SCREENED_ROWS]
    for form in _TRANSFORMS:
        is_close = np.abs(correlations(_applied("{}", some), _applied(form, some))) > _CLOSE
        for target, source in np.argwhere(is_close & ~np.eye(len(names), dtype=bool)):
            if line := _fits(values[target], values[source], form):
                expression = form.format(names[source])
                is_bare = abs(line[1] - 1) < 0.01 and abs(line[0]) < 0.01 * np.nanstd(values[target])
                yield Formula(names[target], (names[source],), expression if is_bare else f"{expression}, rescaled")
    for name, source in _named_logarithms(names):
        ranks = pd.DataFrame({name: numeric[name], source: numeric[source]}).dropna().rank()
        if ranks[name].nunique() >= _FEWEST_VALUES and (ranks[name] == ranks[source]).all():
            yield Formula(name, (source,), f"a logarithm of {source}")

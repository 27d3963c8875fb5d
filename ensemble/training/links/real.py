"""Real series and panels from R's packages: as they are, and drawn anew from a graph that was fitted to them.

The tiers and links in `labels.csv` are model-labelled, from what the columns mean. Nothing causes a column of an
earlier tier at any lag. The tables keep their authors' credit and licences.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ...lab.simulation.logged import Logged
from ...stats.least_squares import LinearFit, least_squares
from ...stats.scaling import z_scores
from ..everyday import Labelled, meaningless_names, read_labels

_MOST_ROWS, _MOST_UNITS = 3000, 300
_MOST_PARENTS, _MOST_MEMORY = 4, 0.97


@dataclass(frozen=True, eq=False)
class PartlyKnown(Logged):
    """`links` has only the plain ones, and any link may be there unless it is in `impossible`."""

    impossible: frozenset[tuple[str, str]] = frozenset()


def labelled_series(*, held_out: bool) -> tuple[Labelled, ...]:
    return tuple(table for table in read_labels(__package__) if table.is_held_out == held_out)


def _extract(table: Labelled, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Some units, one stretch of time and most columns. The second frame has each row's unit and step."""
    frame = table.read(also=(table.unit, table.time))
    units = pd.Series(pd.factorize(frame.pop(table.unit))[0] if table.unit else 0, frame.index)
    steps = frame.pop(table.time).rank(method="dense") - 1 if table.time else units.groupby(units).cumcount()
    length = int(steps.max()) + 1
    span = min(_MOST_ROWS, max(round(length * rng.uniform(0.5, 1)), min(length, 60 if not table.unit else 3)))
    start = rng.integers(length - span + 1)
    count = min(_MOST_UNITS, max(round(units.nunique() * rng.uniform(0.5, 1)), 5), max(_MOST_ROWS // span, 1))
    is_kept = steps.between(start, start + span - 1) & units.isin(rng.permutation(units.nunique())[:count])
    columns = np.sort(rng.permutation(frame.shape[1])[: max(round(frame.shape[1] * rng.uniform(0.7, 1.1)), 2)])
    places = pd.DataFrame({"unit": units, "time": (steps - start).astype(int)})
    return frame[is_kept].iloc[:, columns], places[is_kept]


def _design(table: Labelled) -> dict[str, str]:
    return {"time": "time", "group": "unit"} if table.unit else {"time": "time"}


def _with_places(frame: pd.DataFrame, places: pd.DataFrame, table: Labelled) -> pd.DataFrame:
    return frame.assign(**{name: places[name].to_numpy() for name in _design(table).values()})


def as_it_is(table: Labelled, rng: np.random.Generator) -> PartlyKnown:
    frame, places = _extract(table, rng)
    names = meaningless_names(frame, rng)
    tier = {name: number for number, members in enumerate(table.tiers) for name in members}
    return PartlyKnown(
        _with_places(frame.rename(columns=names), places, table),
        frozenset((names[a], names[b]) for a, b in table.links if a in names and b in names),
        _design(table),
        frozenset((names[a], names[b]) for a in names for b in names if tier[a] > tier[b]),
    )


def _balanced(column: pd.Series, places: pd.DataFrame) -> np.ndarray:
    """Units x steps, with gaps filled from their neighbours. Categories count by their codes."""
    numbers = column if column.dtype.kind in "fiu" else pd.Series(pd.factorize(column, sort=True)[0], column.index)
    grid = numbers.groupby([places.unit, places.time]).first().unstack().astype(float)
    return grid.ffill(axis=1).bfill(axis=1).fillna(numbers.median()).to_numpy()


def _lagged(values: np.ndarray, lag: int) -> np.ndarray:
    return np.hstack([np.repeat(values[:, :1], lag, axis=1), values[:, : values.shape[1] - lag]])


def _decoupled(noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same noise, with its memory, trend and season, but unrelated to that of the other columns.

    A panel's units are shuffled. A series starts elsewhere and turns back at its end, so that it has no jump.
    """
    units, steps = noise.shape
    if units > 1:
        return noise[rng.permutation(units)]
    return np.roll(np.hstack([noise, noise[:, ::-1]]), rng.integers(2 * steps), axis=1)[:, :steps]


def _with_margin_of(real: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The real values, in the order of the new ones, which keeps their skew and ties."""
    return np.sort(real.ravel())[values.ravel().argsort(kind="stable").argsort()].reshape(real.shape)


Term = tuple[int, int]  # a column's place, and its lag


def _standardised(values: np.ndarray) -> np.ndarray:
    return z_scores(values.ravel()).reshape(values.shape)


class _Mechanism(NamedTuple):
    """y_t = memory y_(t-1) + Σ slope x_(t-lag) + residual_t, for z-scores."""

    slopes: dict[Term, float]
    memory: float

    def response(self, columns: list[np.ndarray]) -> np.ndarray:
        """What the causes among these columns add to y."""
        parts = [slope * _lagged(_standardised(columns[place]), lag) for (place, lag), slope in self.slopes.items()]
        push = np.sum(parts, axis=0)
        return lfilter([1], [1, -self.memory], push, zi=push[:, :1] * self.memory / (1 - self.memory))[0]


def _fitted(real: list[np.ndarray], child: int, has_memory: bool, least_gain: float) -> _Mechanism:
    """By forward selection among the earlier columns, while one explains that share of what is left."""
    target = _standardised(real[child])
    is_fixed = not np.ptp(target, axis=1).any()
    own = [_lagged(target, 1).ravel()] if has_memory and not is_fixed else []
    causes = [place for place in range(child) if not (is_fixed and np.ptp(real[place], axis=1).any())]
    terms = {(place, lag): _lagged(_standardised(real[place]), lag).ravel() for place in causes for lag in (0, 1)}

    def fit(chosen: list[Term]) -> LinearFit:
        design = np.column_stack([np.ones(target.size), *own, *(terms[term] for term in chosen)])
        return least_squares(design, target.ravel())

    chosen: list[Term] = []
    while len(chosen) < _MOST_PARENTS and (open_terms := [term for term in terms if term[0] not in dict(chosen)]):
        best = min(open_terms, key=lambda term: fit([*chosen, term]).residuals.var())
        if fit([*chosen, best]).residuals.var() > (1 - least_gain) * fit(chosen).residuals.var():
            break
        chosen.append(best)
    coefficients = fit(chosen).coefficients
    memory = float(np.clip(coefficients[1], 0, _MOST_MEMORY)) if own else 0.0
    return _Mechanism(dict(zip(chosen, coefficients[1 + len(own) :])), memory)


def refitted(table: Labelled, rng: np.random.Generator) -> Logged:
    """A plasmode: each column is its fitted response to earlier ones, plus its own real residuals."""
    frame, places = _extract(table, rng)
    order = [str(name) for tier in table.tiers for name in rng.permutation(tier) if name in frame]
    real = [_balanced(frame[name], places) for name in order]
    has_memory = rng.random() < 0.5
    least_gain = max(rng.choice([0.02, 0.05, 0.15, 1], p=[0.35, 0.35, 0.2, 0.1]), 10 / real[0].size)
    drawn: list[np.ndarray] = []
    links = set()
    for child, column in enumerate(real):
        mechanism = _fitted(real, child, has_memory, least_gain)
        if not mechanism.slopes:
            drawn.append(_decoupled(column, rng))
            continue
        values = mechanism.response(drawn) + _decoupled(_standardised(column) - mechanism.response(real), rng)
        has_ties = len(np.unique(column)) < column.size / 10
        drawn.append(_with_margin_of(column, values) if has_ties else values)
        links |= {(order[place], order[child]) for place, _ in mechanism.slopes}

    names = meaningless_names(frame, rng)
    units, steps = np.indices(real[0].shape).reshape(2, -1)
    new = pd.DataFrame({names[name]: column.ravel() for name, column in zip(order, drawn)})
    new = _with_places(new, pd.DataFrame({"unit": units, "time": steps}), table)
    return Logged(new, frozenset((names[a], names[b]) for a, b in links), _design(table))

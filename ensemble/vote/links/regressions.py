"""Tests of one variable's lags on another. Results are sources x targets.

They are read off one matrix of correlations and its inverse, since `least_squares` would pass over the rows for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.series.timeline import Timeline
from ...stats.scaling import z_scores

_MOST_ROWS = 20_000
_MOST_SELECTED = 10
_OWN_LAGS = 2
_ROWS_FOR_PRODUCTS, _MOST_PARTNERS = 4000, 16

Statistics = dict[str, np.ndarray]


def chi_square(share: np.ndarray, freedom: float) -> np.ndarray:
    """The χ² statistic of a partial R²."""
    return -freedom * np.log1p(-np.clip(share, 0, 1 - 1e-9))


def significance(statistic: np.ndarray, tested: np.ndarray | float = 1.0) -> np.ndarray:
    """A χ² with `tested` degrees of freedom as a normal score (Wilson and Hilferty 1931), on a compressed scale."""
    spread = 2 / (9 * tested)
    return np.arcsinh((np.cbrt(statistic / tested) - 1 + spread) / np.sqrt(spread) / 2)


@dataclass(frozen=True, eq=False)
class Lagged:
    """The first columns are the variables now, and the others their past."""

    values: np.ndarray  # columns x rows, standardised
    owners: np.ndarray
    lags: np.ndarray
    steps: np.ndarray  # each row's place in the timeline

    @classmethod
    def of(cls, timeline: Timeline, values: np.ndarray, lags: Sequence[Sequence[int]]) -> "Lagged":
        """From variables x rows without missing values, and the lags of each."""
        columns = [(place, 0) for place in range(len(values))]
        columns += [(place, lag) for place, of_variable in enumerate(lags) for lag in of_variable]
        owners, of_columns = np.array(columns).T
        latest = np.arange(len(timeline))[-_MOST_ROWS:]
        earlier = {lag: timeline.earlier(lag, latest) for lag in set(of_columns)}
        is_whole = np.all([places >= 0 for places in earlier.values()], axis=0)
        stacked = np.array([values[place, earlier[lag][is_whole]] for place, lag in columns])
        return cls(z_scores(stacked), owners, of_columns, latest[is_whole])

    def during(self, regime: np.ndarray) -> "Lagged":
        is_kept = regime[self.steps]
        return Lagged(z_scores(self.values[:, is_kept]), self.owners, self.lags, self.steps[is_kept])

    @property
    def size(self) -> int:
        return int(np.sum(self.lags == 0))

    @property
    def rows(self) -> int:
        return len(self.steps)

    @cached_property
    def correlations(self) -> np.ndarray:
        return self.values @ self.values.T / max(self.rows, 1) + 1e-6 * np.eye(len(self.values))

    @cached_property
    def _shrunk(self) -> np.ndarray:
        """With a ridge penalty where the rows are too few for a regression on all columns."""
        return self.correlations + 0.1 * (2 * len(self.values) > self.rows) * np.eye(len(self.values))

    @cached_property
    def _past_precision(self) -> np.ndarray:
        return np.linalg.inv(self._shrunk[self.size :, self.size :])

    @cached_property
    def weights(self) -> np.ndarray:
        """Past columns x variables, of the vector autoregression."""
        return self._past_precision @ self._shrunk[self.size :, : self.size]

    @cached_property
    def _residuals(self) -> np.ndarray:
        """Variables x rows, of the vector autoregression."""
        return self.values[: self.size] - self.weights.T @ self.values[self.size :]

    @cached_property
    def shocks(self) -> np.ndarray:
        """Those residuals as winsorised z-scores."""
        return z_scores(self._residuals, limit=5)

    @cached_property
    def robust_chi_squares(self) -> np.ndarray:
        """Columns x targets, with White's (1980) variances, which are robust to a few coinciding large shocks."""
        shocks = self._residuals
        influence = self._past_precision @ self.values[self.size :] / self.rows
        past = self.weights**2 / (influence**2 @ (shocks**2).T + 1e-12)
        present = (shocks @ shocks.T) ** 2 / (shocks**2 @ (shocks**2).T + 1e-12)
        return np.vstack([present, past])

    def robust_tests(self) -> Statistics:
        return {
            "robust, past": significance(self.strongest_past(self.robust_chi_squares)),
            "robust, present": significance(self.robust_chi_squares[: self.size]),
        }

    def _of_blocks(self, weights: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """w' P^-1 w, over the lags of each source."""
        blocks = [np.flatnonzero(self.owners[self.size :] == source) for source in range(self.size)]
        solved = [np.linalg.solve(precision[np.ix_(block, block)], weights[block]) for block in blocks]
        return np.array([(weights[block] * part).sum(axis=0) for block, part in zip(blocks, solved)])

    def block_tests(self) -> Statistics:
        """Joint tests of a source's lags, given all other lags (Granger 1969), and given the present values too."""
        size = self.size
        freedom = max(self.rows - len(self.values), self.rows / 4)
        tested = np.bincount(self.owners[size:])[:, None]
        shocks = self._shrunk[:size, :size] - self._shrunk[:size, size:] @ self.weights
        gains = self._of_blocks(self.weights, self._past_precision)
        precision = np.linalg.inv(self._shrunk)
        shares = {
            "past": gains / (gains + shocks.diagonal()),
            "past given present": self._of_blocks(precision[size:, :size], precision[size:, size:])
            / precision.diagonal()[:size],
        }
        named = {}
        for name, share in shares.items():
            named[f"{name}, significance"] = significance(chi_square(share, freedom), tested)
            named[f"{name}, size"] = 2 * np.sqrt(np.maximum(share, 0))
        for name, matrix in (("shocks", shocks), ("partial shocks", -precision[:size, :size])):
            correlation = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
            named[f"{name}, significance"] = significance(chi_square(correlation**2, freedom))
            named[f"{name}, size"] = 2 * correlation
        return named

    def _partial(self, target: int, given: list[int]) -> np.ndarray:
        """Each column's correlation with the target, conditional on the `given` columns."""
        matrix = self.correlations
        solved = np.linalg.solve(matrix[np.ix_(given, given)], matrix[given])
        variances = np.maximum(matrix.diagonal() - (matrix[given] * solved).sum(axis=0), 1e-6)
        found = (matrix[target] - matrix[target, given] @ solved) / np.sqrt(variances * variances[target])
        found[[target, *given]] = 0
        return found

    def _own_past(self, target: int) -> list[int]:
        return np.flatnonzero((self.owners == target) & (self.lags > 0))[:_OWN_LAGS].tolist()

    def given_own_past(self) -> np.ndarray:
        """Columns x targets: partial correlations."""
        return np.array([self._partial(target, self._own_past(target)) for target in range(self.size)]).T

    def given_the_best(self, *, with_present: bool) -> np.ndarray:
        """The same, given the columns of other sources that forward selection picks by BIC."""
        is_candidate = (self.lags > 0) | with_present
        found = np.empty((len(self.values), self.size))
        for target in range(self.size):
            given = self._own_past(target)
            partial = self._partial(target, given)
            for _ in range(min(_MOST_SELECTED, self.rows // 8)):
                best = int(np.argmax(np.abs(partial) * is_candidate))
                if not is_candidate[best] or chi_square(partial[best] ** 2, self.rows) < np.log(self.rows) + 2:
                    break
                given.append(best)
                partial = self._partial(target, given)
            for source in set(self.owners[given]) - {target}:
                others = [column for column in given if self.owners[column] != source]
                partial[self.owners == source] = self._partial(target, others)[self.owners == source]
            found[:, target] = partial
        return found

    def interactions(self) -> np.ndarray:
        """Columns x targets: the largest χ² of the column's product with a column of a third variable, or with the
        target's past. It is a score test with White's variance. Only each variable's first lag is tried.
        """
        first_lags = np.unique(self.owners[self.size :], return_index=True)[1] + self.size
        tried = np.r_[np.arange(self.size), first_lags]
        values = np.clip(self.values[tried, -_ROWS_FOR_PRODUCTS:], -3, 3).astype(np.float32)
        squares = values**2
        found = np.zeros((len(self.values), self.size))
        for target, shock in enumerate(self.shocks[:, -_ROWS_FOR_PRODUCTS:].astype(np.float32)):
            ranked = np.argsort(-np.abs(self.correlations[tried, target]), kind="stable")
            partners = ranked[ranked != target][:_MOST_PARTNERS]
            weighted = values[partners] * shock
            statistic = (values @ weighted.T) ** 2 / (squares @ (weighted**2).T + 1e-6)
            statistic *= self.owners[tried, None] != self.owners[tried[partners]]
            found[tried, target] = statistic.max(axis=1)
        return found

    def strongest_past(self, of_columns: np.ndarray) -> np.ndarray:
        """From columns x targets, each source's value at the lag at which it is furthest from 0."""
        blocks = (of_columns[(self.owners == source) & (self.lags > 0)] for source in range(self.size))
        return np.array([block[np.abs(block).argmax(axis=0), np.arange(self.size)] for block in blocks])

    def summaries(self, name: str, partial: np.ndarray) -> Statistics:
        """Of partial correlations, columns x targets."""
        named = {}
        for when, correlation in (("past", self.strongest_past(partial)), ("present", partial[: self.size])):
            named[f"{name}, {when}, significance"] = significance(chi_square(correlation**2, self.rows))
            named[f"{name}, {when}, size"] = 2 * correlation
        return named

    def tests(self) -> Statistics:
        return {
            **self.block_tests(),
            **self.robust_tests(),
            **self.summaries("given own past", self.given_own_past()),
            **self.summaries("given the best past", self.given_the_best(with_present=False)),
            **self.summaries("given the best", self.given_the_best(with_present=True)),
        }

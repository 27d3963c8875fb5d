"""Estimating how much the model of links, the experts' vote and the rows as observed count, from whole runs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy
from sklearn.linear_model import LogisticRegression

from ...vote.links.levels import Levels, with_levels
from ...vote.links.model import LinkModel, Pool, Trust
from ...vote.links.pooling import log_odds_of_vote
from .corpus import Arrays

_MOST_SHARE = 0.7  # the levels alone never make an edge sure, since a slow hidden cause would look the same


class _Run(NamedTuple):
    """Matrices are over the variables that have lags."""

    by_model: np.ndarray  # as log-odds
    voted: np.ndarray  # at any lag
    share_now: np.ndarray  # the probability that a link acts within the step
    levels: Levels
    is_link: np.ndarray
    weights: np.ndarray

    @property
    def is_whole(self) -> bool:
        """Whether its whole graph is known."""
        return bool((self.weights + np.eye(len(self.weights))).all())

    @classmethod
    def of(cls, run: Arrays, model: LinkModel) -> "_Run":
        timed = run["timed"]
        names = (*Levels._fields[2:], "voted", "voted_now", "is_link", "is_known")
        at = {name: run[name][np.ix_(timed, timed)] for name in names}
        levels = Levels(timed, run["is_untimed"][timed], *(at[name] for name in Levels._fields[2:]))
        share_now = np.minimum(at["voted_now"] + (1 - at["voted"]) * run["share_now"], 1)
        weights = at["is_known"] / len(timed)  # each variable counts alike
        return cls(model.predict(run["features"]), at["voted"], share_now, levels, at["is_link"], weights)


def _fitted_pool(runs: Sequence[_Run]) -> Pool:
    """A logistic regression."""
    columns = [(run.by_model, log_odds_of_vote(run.voted), run.is_link, run.weights) for run in runs]
    pairs = np.vstack([np.stack(of_run, axis=-1).reshape(-1, 4) for of_run in columns])
    fitted = LogisticRegression(C=100).fit(pairs[:, :2], pairs[:, 2], pairs[:, 3])
    return Pool(*(round(float(value), 3) for value in (*fitted.coef_[0], fitted.intercept_[0])))


def _fitted_trust(runs: Sequence[_Run], pool: Pool) -> Trust:
    """By maximum likelihood."""
    pooled = [pool.probability(run.by_model, log_odds_of_vote(run.voted)) for run in runs]

    def loss(values: np.ndarray) -> float:
        total = 0.0
        for run, linked in zip(runs, pooled):
            now = linked * run.share_now
            links = np.clip(linked - now + with_levels(now, linked, run.levels, Trust(*values)), 1e-4, 1 - 1e-4)
            total -= np.sum(run.weights * np.log(np.where(run.is_link, links, 1 - links)))
        return total / len(runs)

    best = scipy.optimize.minimize(
        loss, Trust(0.3, 0.5, 0.3), bounds=[(0, _MOST_SHARE), (0, 3), (0, 2)], method="L-BFGS-B"
    )
    return Trust(*(round(float(value), 3) for value in best.x))


def with_pool(model: LinkModel, simulated: Sequence[Arrays], real: Sequence[Arrays]) -> LinkModel:
    """The pool needs whole graphs, since a plain link of a real series may be indirect.

    The networks have learned all that the levels of a simulation tell, so only real series can show their worth.
    """
    of_simulated, of_real = ([_Run.of(run, model) for run in runs] for runs in (simulated, real))
    pool = _fitted_pool([run for run in (*of_simulated, *of_real) if run.is_whole])
    return replace(model, pool=pool, trust=_fitted_trust(of_real, pool))

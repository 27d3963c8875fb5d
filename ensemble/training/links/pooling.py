"""Estimating the weights of the model of links and of the experts' vote, from whole runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...data.series.table import SeriesTable
from ...errors import InputError
from ...runs.estimating import with_competence
from ...runs.preparing import prepare_discovery
from ...runs.runner import Runner
from ...vote.links.features import Features, features_of
from ...vote.links.model import LinkModel, Pool
from ...vote.links.pooling import log_odds_of_vote, voted_edges
from ...vote.phases import tally_of
from .corpus import any_series, is_link_among

_RESAMPLES = 6
_WIDEST = 50  # columns with their lags; wider runs take long, and would outweigh the others


class VotedSeries(NamedTuple):
    features: Features
    by_vote: np.ndarray  # sources x targets, as log-odds
    is_link: np.ndarray


def voted_series(seed: int) -> VotedSeries | None:
    logged = any_series(seed)
    try:
        job = prepare_discovery(logged.frame, None, None, logged.design | {"resamples": _RESAMPLES})
    except InputError:
        return None
    assert isinstance(job.table, SeriesTable)
    names = list(job.table.history.plan.lags)
    if len(names) < 2 or len(job.table.variables) > _WIDEST:
        return None
    run = Runner()
    poll, competence = with_competence(run.fit(job), run)
    variables = poll.votes.variables
    is_given = np.array([column.is_given for column in job.table.columns])
    voted = voted_edges(competence.ballot(tally_of(poll.votes)), is_given)
    by_vote = log_odds_of_vote(voted, poll.record.design.origin_places(variables))
    places = [variables.index(name) for name in names]
    return VotedSeries(features_of(job.table.history), by_vote[np.ix_(places, places)], is_link_among(names, logged))


def fit_pool(model: LinkModel, runs: Sequence[VotedSeries]) -> Pool:
    """A logistic regression in which each variable counts alike."""
    stacked = [np.stack([model.log_odds(run.features), run.by_vote, run.is_link], axis=-1) for run in runs]
    pairs = np.vstack([of_run[~np.eye(len(of_run), dtype=bool)] for of_run in stacked])
    weights = np.concatenate([np.full(len(of_run) * (len(of_run) - 1), 1 / len(of_run)) for of_run in stacked])
    fitted = LogisticRegression(C=100).fit(pairs[:, :2], pairs[:, 2], weights)
    return Pool(*(round(float(value), 3) for value in (*fitted.coef_[0], fitted.intercept_[0])))

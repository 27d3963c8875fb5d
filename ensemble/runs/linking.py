"""The stage in which the model of links has its say on a series."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.series.table import SeriesTable
from ..text import lagged
from ..vote.ballot import Competence
from ..vote.links.features import features_of
from ..vote.links.model import LinkModel, shipped_link_model
from ..vote.links.pooling import hidden_if_apart_now, link_vote
from ..vote.phases import tally_of
from .job import Poll
from .runner import Runner, Stage, Values


def judged_links(table: SeriesTable, model: LinkModel) -> Values:
    """The first two fields of a `LinkVote`. The model knows only quantities, and no variable's link to itself."""
    features = features_of(table.history)
    names = list(table.history.plan.lags)
    owners = np.array([owner for owner, _ in features.columns])
    sources = [table.variables.index(lagged(names[owner], lag)) for owner, lag in features.columns]
    targets = sources[: len(names)]
    is_quantity = np.array([not table.levels[place] or len(table.columns[place].numbers) > 2 for place in targets])
    has_say = (np.outer(is_quantity, is_quantity) & ~np.eye(len(names), dtype=bool))[owners]
    log_odds, lag_shares = np.full((2, len(table.variables), len(table.variables)), np.nan, np.float32)
    log_odds[np.ix_(sources, targets)] = np.where(has_say, model.log_odds(features)[owners].round(3), np.nan)
    lag_shares[np.ix_(sources, targets)] = features.lag_shares
    return {"log_odds": log_odds, "lag_shares": np.nan_to_num(lag_shares)}


def with_link_vote(poll: Poll, competence: Competence, run: Runner) -> Competence:
    """The other estimators and rules are kept as their papers have them."""
    options, design, table = poll.terms.options, poll.record.design, poll.table
    if len(design.lags) < 2 or options.estimator != "learned" or options.rule != "bayes" or options.across_profiles:
        return competence
    model = shipped_link_model()
    if isinstance(table, SeriesTable) and not table.history.is_of_format_2:
        inputs = [table.fingerprint, table.source_hash, repr(table.history.plan), model.digest]
        judged = run.stage(Stage("judge the links over all lags", inputs, partial(judged_links, table, model)))
    elif poll.earlier is not None and poll.earlier.competence.link_vote is not None:
        judged = poll.earlier.competence.link_vote._asdict()
    else:
        return competence
    ballot = competence.ballot(tally_of(poll.votes, options.within_experts))
    origins = design.origin_places(poll.votes.variables)
    vote = link_vote(ballot, judged["log_odds"], judged["lag_shares"], origins, poll.terms.constraints, model.pool)
    if competence.hidden_if_apart is not None:
        competence = replace(competence, hidden_if_apart=hidden_if_apart_now(ballot, vote, competence.hidden_if_apart))
    return replace(competence, link_vote=vote)

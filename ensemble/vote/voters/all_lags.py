"""The voter of a series' links, which the model of links judges over all their lags together."""

from functools import partial

import numpy as np

from ...data.series.table import SeriesTable
from ...stage import Stage, Values
from ...text import lagged
from ..ballot import Competence, Row
from ..links.features import features_of
from ..links.model import LinkModel, shipped_link_model
from ..links.pooling import Links, hidden_if_apart_now, link_vote
from .voter import Count, Voter


def judged_links(table: SeriesTable, model: LinkModel) -> Values:
    """The first two fields of `Links`. The model judges only numeric variables, and not their own lags."""
    features = features_of(table.history)
    names = list(table.history.plan.lags)
    owners = np.array([owner for owner, _ in features.columns])
    sources = [table.variables.index(lagged(names[owner], lag)) for owner, lag in features.columns]
    targets = sources[: len(names)]
    is_numeric = np.array([not table.levels[place] or len(table.columns[place].numbers) > 2 for place in targets])
    is_judged = (np.outer(is_numeric, is_numeric) & ~np.eye(len(names), dtype=bool))[owners]

    log_odds, lag_shares = np.full((2, len(table.variables), len(table.variables)), np.nan, np.float32)
    log_odds[np.ix_(sources, targets)] = np.where(is_judged, model.log_odds(features)[owners].round(3), np.nan)
    lag_shares[np.ix_(sources, targets)] = features.lag_shares
    return {"log_odds": log_odds, "lag_shares": np.nan_to_num(lag_shares)}


class AllLags(Voter):
    name = "all lags"
    about = "The row 'all lags' judges the link at all lags jointly, and divides its probability among the lags."

    def vote(self, count: Count) -> Row | None:
        table = count.table
        if len(count.design.lags) < 2:
            return None
        model = shipped_link_model()
        digest: str | None = model.digest
        if isinstance(table, SeriesTable) and table.follows_its_plan:
            inputs = [table.fingerprint, table.source_hash, repr(table.history.plan), digest]
            judged = count.compute(Stage("judge the links over all lags", inputs, partial(judged_links, table, model)))
        elif earlier := count.earlier.get(self.name):
            judged, digest = dict(earlier.details), earlier.digest
        else:
            return None

        origins = count.design.origin_places(count.votes.variables)
        log_odds, lag_shares = judged["log_odds"], judged["lag_shares"]
        links, shares, terms = link_vote(count.ballot, log_odds, lag_shares, origins, count.constraints, model.pool)
        return Row(self.name, shares, terms[:, 0], terms[:, 1], links._asdict(), digest)

    def hidden_if_apart(self, count: Count, row: Row) -> np.ndarray | None:
        before = count.competence.hidden_if_apart
        return None if before is None else hidden_if_apart_now(count.ballot.edge, row.edge, before)


def links_of(competence: Competence) -> Links | None:
    """None unless this voter has voted."""
    row = competence.voters.get(AllLags.name)
    return row and Links(**row.details)

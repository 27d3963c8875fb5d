"""What the experts and the rows as observed make of a series. Nothing here depends on the model of links."""

import numpy as np

from ...data.series.table import SeriesTable
from ...errors import InputError
from ...runs.estimating import with_competence
from ...runs.preparing import prepare_discovery
from ...runs.runner import Runner
from ...runs.stages import count_of
from ...vote.links.features import features_of
from ...vote.links.pooling import at_any_lag, voted_edges
from ...vote.voters.as_observed import found_in_levels
from .corpus import MAKERS, Arrays, truth_among

_RESAMPLES = 6
_WIDEST = 50  # columns with their lags; wider runs take long, and would outweigh the others


def whole_run(kind: str, seed: int) -> Arrays | None:
    """Matrices are over the unlagged variables, and `timed` has the places of those that the features are about."""
    logged = MAKERS[kind](seed)
    try:
        job = prepare_discovery(logged.frame, None, None, logged.design | {"design": "none", "resamples": _RESAMPLES})
    except InputError:
        return None
    table = job.table
    if not isinstance(table, SeriesTable) or len(table.history.plan.lags) < 2 or len(table.variables) > _WIDEST:
        return None
    run = Runner()
    count = count_of(*with_competence(run.fit(job), run), run)
    voted = voted_edges(count.ballot, count.constraints)
    levels = found_in_levels(count, table, table.history.observations, table.history.plan)
    names = [table.variables[place] for place in levels["places"]]
    cells = np.ix_(levels["places"], levels["places"])
    features = features_of(table.history)
    return levels | {
        "features": features.values.astype(np.float16),
        "share_now": features.lag_shares[: len(features.values)],
        "timed": np.array([names.index(name) for name in table.history.plan.lags]),
        "voted": at_any_lag(voted, count.design.origin_places(table.variables))[cells],
        "voted_now": voted[cells],
        **truth_among(names, logged),
    }

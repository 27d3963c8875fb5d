"""The table of a series' links: one row for each ordered pair of variables, over all lags."""

import numpy as np
import pandas as pd

from ...data.series.plan import SeriesPlan
from ..evaluation.effects import Slope
from .findings import Findings

_COLUMNS = ["source", "target", "probability", "lag", "lag_low", "lag_high", "delay", "sign"]
_PLAUSIBLE = 0.2  # a plausible lag has at least this share of the likeliest lag's probability
_CANCELLING = 0.2  # slopes cancel if their sum is at most this share of the sum of their absolute values


def _sign(slopes: list[Slope]) -> float:
    """The sign of the sum of the significant slopes or, where they cancel over the lags, of the first one."""
    significant = [
        slope for slope in slopes if slope.low is not None and slope.high is not None and slope.low * slope.high > 0
    ]
    sizes = np.array([slope.standardised_effect or 0.0 for slope in significant])
    if not sizes.any():
        return np.nan
    return float(np.sign(sizes.sum() if abs(sizes.sum()) > _CANCELLING * np.abs(sizes).sum() else sizes[0]))


def link_frame(found: Findings) -> pd.DataFrame:
    design, names = found.run.design, found.variables
    plan = found.run.series or SeriesPlan()
    step = plan.pace
    origins = design.origin_places(names)
    lags = np.array([design.origin(name)[1] for name in names])
    targets = [place for place, name in enumerate(names) if not design.is_given(name)]
    rows = []
    for source in np.flatnonzero(lags == 0):
        lagged = np.flatnonzero(origins == source)
        lagged = lagged[np.argsort(lags[lagged])]
        for target in (target for target in targets if target != source):
            at_lags = found.decision.probability[lagged, target]
            plausible = lags[lagged[at_lags >= _PLAUSIBLE * at_lags.max()]].tolist()
            ends = sorted({plausible[0], plausible[-1]})
            delay = step.in_words(*ends) if ends[-1] else f"under {step.in_words()}"
            delay *= not {names[source], names[target]} & plan.untimed.keys()
            sign = _sign([found.slope_of(names[place], names[target]) for place in lagged])
            probability = round(float(found.link_probabilities[source, target]), 9)
            likeliest = lags[lagged[at_lags.argmax()]]
            rows.append((names[source], names[target], probability, likeliest, ends[0], ends[-1], delay, sign))
    return pd.DataFrame(sorted(rows, key=lambda row: -round(row[2], 6)), columns=_COLUMNS)

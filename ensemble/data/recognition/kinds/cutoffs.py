"""A two-valued column that is a threshold of another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....stats.least_squares import least_squares, with_intercept
from ....text import number
from ...tables.table import Form, StandIn
from ..classes import cuts
from ..derivations import FEWEST_SCORES
from ..glance import Glance, Recogniser
from ..structure import Finding
from .formulas import only_causes

_JUMP = 3.0  # a t statistic
_MOST_COLUMNS = 60


def _threshold(flag: np.ndarray, score: np.ndarray) -> float:
    """The least score of the upper class."""
    return float(max(np.nanmin(score[flag == code]) for code in (0, 1)))


def _jumping(glance: Glance, name: str, score: str, threshold: float) -> list[str]:
    """The columns that jump at the threshold, beside a cubic in the score's ranks with a kink there."""
    scores = glance.numbers(also_derived=True)[score]
    is_above = np.where(np.isnan(scores), np.nan, scores >= threshold)
    ranks = pd.Series(scores).rank(pct=True).to_numpy() - np.nanmean(1 - is_above)
    design = with_intercept(is_above, ranks, ranks * is_above, ranks**2, ranks**3)
    outcomes = {
        other: values if (values := column.as_numbers) is not None else (column.values == 0).astype(float)
        for other, column in list(glance.variables().items())[:_MOST_COLUMNS]
        if other not in (name, score)
    }
    jumps = {other: least_squares(design, values).estimate(1) for other, values in outcomes.items()}
    return [other for other, jump in jumps.items() if abs(jump.value) > _JUMP * jump.error]


class Cutoffs(Recogniser):
    kind = "cutoff"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        taken = {*glance.found("factorial"), *glance.with_known_causes}
        flags = {
            name: column
            for name, column in glance.variables().items()
            if len(column.categories) == 2 and name not in taken
            # A switch that is thrown once in a series is a threshold of any trend.
            if not glance.design.is_series or np.count_nonzero(np.diff(column.values)) > 1
        }
        numeric = glance.numbers(also_derived=True)
        scores = {
            name: values
            for name, values in numeric.items()
            if not 0 < len(glance.columns[name].categories) < FEWEST_SCORES
        }
        for name, score in cuts(glance, flags, scores):
            # The score may itself be the flag times another column.
            if name in glance.structure.terms_of(score) or not glance.may_cause([score], name):
                continue
            threshold = _threshold(flags[name].values, scores[score])
            above = flags[name].categories[int(np.nanmax(flags[name].values[scores[score] == threshold]))]
            evidence = f"{name} is {above} exactly where {score} is at least {number(threshold, digits=5)}"
            if name in glance.spoken_for or _jumping(glance, name, score, threshold):
                consequence = f"nothing else causes {name}, and its effects show only near the threshold"
                yield Finding(self.kind, (name, score), evidence, consequence, rules=only_causes(name, [score]))
            else:
                yield Finding(
                    self.kind,
                    (name, score),
                    f"{evidence}, and no other column jumps there",
                    f"the graph shows {name} as an effect of {score} alone",
                    rules={"required": [[score, name]]},
                    stand_ins={name: StandIn(Form.NOISE, (score,))},
                )

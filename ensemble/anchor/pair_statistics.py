"""The statistics of a proposed pair, for each of its two directions. Each lies within a few units of 0."""

import math
from collections.abc import Callable

import numpy as np

from ..votes.named import Named
from ..votes.states import hidden_shares
from .analysis import Analysis, compressed, strength
from .association import observed_z
from .confounding import reach_of_causes
from .neutral_score import FamilyScore

ALLOWED, DEPENDENCE, HIDDEN_BY_FCI = "allowed", "size of that dependence", "hidden by FCI"


class Pair:
    """What is measured once for both directions. Sizes are those of correlations, from 0 to 1."""

    def __init__(self, analysis: Analysis, number: int) -> None:
        a, b = analysis.ends[number].tolist()
        associations = analysis.associations
        self.marginal = associations.marginal[a, b]
        self.partial = associations.partial[a, b]
        self.beyond_factor = associations.beyond_factor[a, b]
        self.least_given_one, self.most_given_one = associations.given_one(a, b)
        self.observed_z, rows_together = observed_z(analysis.observed, analysis.sample.levels, a, b)
        self.share_together = (rows_together + 1) / (analysis.observed.shape[1] + 1)
        self.hidden_by_fci = hidden_shares(analysis.fci_votes[number])
        self._rows = min(rows_together, analysis.sample.rows)

    def z(self, size: float) -> float:
        return compressed(size**2 * self._rows)


def _gain(analysis: Analysis, source: int, target: int, others: frozenset[int]) -> FamilyScore:
    """What the source adds to the target's neutral score, beside the other parents."""
    family = analysis.search.score.family
    limit = 5 * analysis.sample.rows  # an unaffordable family has no meaningful score
    gain = np.subtract(family(target, others | {source}), family(target, others - {source}))
    return FamilyScore(*np.clip(gain, -limit, limit))


class Arc:
    """One direction of a pair. A lead is the gain of this direction less that of the other."""

    def __init__(self, analysis: Analysis, pair: Pair, source: int, target: int) -> None:
        parents = analysis.search.parents
        nobody = frozenset[int]()
        self.analysis = analysis
        self.pair = pair
        self.source, self.target = source, target
        self.rows = analysis.sample.rows
        self.gain = _gain(analysis, source, target, parents[target])
        self.lead = self.gain.total - _gain(analysis, target, source, parents[source]).total
        self.lone_lead = _gain(analysis, source, target, nobody).total - _gain(analysis, target, source, nobody).total
        self.in_mean, self.in_shape = analysis.residuals.dependence(source, target, parents[source], parents[target])
        self.conditional = analysis.conditionals(source, target)
        self.reach = reach_of_causes(analysis.sample, analysis.possible_parents, source, target)

    def against_strongest(self, sizes: np.ndarray) -> float:
        """This association, as a share of the strongest that the target has."""
        return sizes[self.source, self.target] / (sizes[self.target].max() + 1e-3)


# A line here reaches the stored run, and the model at its next training.
PAIR_STATISTICS: dict[str, Callable[[Arc], float]] = {
    "marginal": lambda arc: strength(arc.pair.marginal),
    "partial": lambda arc: strength(arc.pair.partial),
    "beyond the factor": lambda arc: strength(arc.pair.beyond_factor),
    "least given one": lambda arc: strength(arc.pair.least_given_one),
    "most given one": lambda arc: strength(arc.pair.most_given_one),
    "z of marginal": lambda arc: arc.pair.z(arc.pair.marginal),
    "z of partial": lambda arc: arc.pair.z(arc.pair.partial),
    "z of beyond the factor": lambda arc: arc.pair.z(arc.pair.beyond_factor),
    "z of least given one": lambda arc: arc.pair.z(arc.pair.least_given_one),
    "z of most given one": lambda arc: arc.pair.z(arc.pair.most_given_one),
    "observed z": lambda arc: compressed(arc.pair.observed_z**2),
    "rows together": lambda arc: math.log(arc.pair.share_together),
    "share left given one": lambda arc: (
        arc.pair.least_given_one / (arc.pair.marginal + 0.02 + arc.pair.least_given_one)
    ),
    ALLOWED: lambda arc: arc.analysis.sample.constraints.allowed[arc.source, arc.target],
    "gain": lambda arc: compressed(arc.gain.total),
    "gain in the mean": lambda arc: compressed(arc.gain.gaussian),
    "gain per row": lambda arc: math.sqrt(max(arc.gain.gaussian, 0) / arc.rows),
    "bends": lambda arc: compressed(arc.gain.bends),
    "lead": lambda arc: compressed(arc.lead),
    "lead per row": lambda arc: compressed(100 * arc.lead / arc.rows),
    "lone lead": lambda arc: compressed(arc.lone_lead),
    "lone lead per row": lambda arc: compressed(100 * arc.lone_lead / arc.rows),
    "marginal against the strongest": lambda arc: arc.against_strongest(arc.analysis.associations.marginal),
    "partial against the strongest": lambda arc: arc.against_strongest(arc.analysis.associations.partial),
    "dependence of the residual": lambda arc: compressed(arc.in_mean * arc.analysis.residuals.rows),
    "dependence of its shape": lambda arc: compressed(arc.in_shape * arc.analysis.residuals.rows / 3),
    DEPENDENCE: lambda arc: 3 * math.sqrt(arc.in_mean + arc.in_shape),
    "reach past the source": lambda arc: compressed(arc.reach.past_source),
    "reach at all": lambda arc: compressed(arc.reach.at_all),
    "lead of a hidden cause": lambda arc: min(max(arc.reach.lead, -3), 3),
    HIDDEN_BY_FCI: lambda arc: float(arc.pair.hidden_by_fci),
    "surely hidden by FCI": lambda arc: float(arc.pair.hidden_by_fci == 1),
    "explained within bins": lambda arc: math.sqrt(arc.conditional.explained),
    "information within bins": lambda arc: math.sqrt(arc.conditional.information),
    "uneven spread": lambda arc: math.sqrt(arc.conditional.uneven_spread),
    "uneven skew": lambda arc: math.sqrt(arc.conditional.uneven_skew),
}


def pair_statistics(analysis: Analysis) -> Named:
    """Proposed pairs x 2 x statistics."""
    values = np.zeros((len(analysis.ends), 2, len(PAIR_STATISTICS)), np.float32)
    for number, (a, b) in enumerate(analysis.ends.tolist()):
        pair = Pair(analysis, number)
        for way, arc in enumerate([Arc(analysis, pair, a, b), Arc(analysis, pair, b, a)]):
            values[number, way] = [statistic(arc) for statistic in PAIR_STATISTICS.values()]
    return Named(tuple(PAIR_STATISTICS), values)

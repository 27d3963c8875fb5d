"""The statistics of the proposed pairs, for each of their two directions. Each lies within a few units of 0."""

from collections.abc import Callable

import numpy as np

from ..named import Named
from ..states import hidden_shares
from .analysis import Analysis, compressed, strength
from .association import ObservedAssociations
from .conditionals import conditionals
from .confounding import reach_of_causes
from .residuals import Residuals

ALLOWED, DEPENDENCE, HIDDEN_BY_FCI = "allowed", "size of that dependence", "hidden by FCI"


class Arcs:
    """Each measure is pairs x 2, for a -> b and b -> a; or pairs x 1, where the two share it.

    Sizes are absolute correlations, from 0 to 1. A lead is the gain of one direction less that of the other.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.rows = analysis.sample.rows
        self.source, self.target = analysis.ends, analysis.ends[:, ::-1]
        associations, parents = analysis.associations, analysis.search.parents

        a, b = analysis.ends.T[..., None]
        self.marginal = associations.marginal[a, b]
        self.partial = associations.partial[a, b]
        self.beyond_factor = associations.beyond_factor[a, b]
        self.least_given_one, self.most_given_one = self._of_pairs(associations.given_one)
        self.observed_z, rows_together = self._of_pairs(ObservedAssociations(analysis.observed, analysis.sample.levels))
        self.share_together = (rows_together + 1) / (analysis.observed.shape[1] + 1)
        self._rows_together = np.minimum(rows_together, self.rows)
        self.hidden_by_fci = hidden_shares(analysis.fci_votes)[:, None]

        self.gain, self.gain_in_mean, self.nonlinear_terms = self._of_arcs(lambda x, y: self._gain(x, y, parents[y]))
        lone_gain, _, _ = self._of_arcs(lambda x, y: self._gain(x, y, frozenset()))
        self.lead = self.gain - self.gain[:, ::-1]
        self.lone_lead = lone_gain - lone_gain[:, ::-1]
        self.residuals = Residuals(analysis.sample)
        self.in_mean, self.in_shape = self._of_arcs(
            lambda x, y: self.residuals.dependence(x, y, parents[x], parents[y])
        )
        self.reach_past_source, self.reach_at_all, self.lead_of_hidden_cause = self._of_arcs(
            lambda x, y: reach_of_causes(analysis.sample, analysis.possible_parents, x, y)
        )
        self.conditional = conditionals(analysis.sample, self.source, self.target)

    def _of_pairs(self, measure: Callable[[int, int], tuple[float, ...]]) -> np.ndarray:
        return np.array([measure(a, b) for a, b in self.source.tolist()]).T[..., None]

    def _of_arcs(self, measure: Callable[[int, int], tuple[float, ...]]) -> np.ndarray:
        return np.array([[measure(a, b), measure(b, a)] for a, b in self.source.tolist()]).transpose(2, 0, 1)

    def _gain(self, source: int, target: int, others: frozenset[int]) -> tuple[float, ...]:
        """What the source adds to each part of the target's neutral score, given the other parents."""
        family = self.analysis.search.score.family
        limit = 5 * self.rows  # a family with too many parameters has no meaningful score
        parts = zip(family(target, others | {source}), family(target, others - {source}))
        return tuple(min(max(more - fewer, -limit), limit) for more, fewer in parts)

    def z(self, size: np.ndarray) -> np.ndarray:
        return compressed(size**2 * self._rows_together)

    def against_strongest(self, sizes: np.ndarray) -> np.ndarray:
        """This association, as a share of the strongest that the target has."""
        return sizes[self.source, self.target] / (sizes.max(axis=1)[self.target] + 1e-3)


# A new entry is stored with each run at once, and the model reads it after its next training. Never rename one.
PAIR_STATISTICS: dict[str, Callable[[Arcs], np.ndarray]] = {
    "marginal": lambda arcs: strength(arcs.marginal),
    "partial": lambda arcs: strength(arcs.partial),
    "beyond the factor": lambda arcs: strength(arcs.beyond_factor),
    "least given one": lambda arcs: strength(arcs.least_given_one),
    "most given one": lambda arcs: strength(arcs.most_given_one),
    "z of marginal": lambda arcs: arcs.z(arcs.marginal),
    "z of partial": lambda arcs: arcs.z(arcs.partial),
    "z of beyond the factor": lambda arcs: arcs.z(arcs.beyond_factor),
    "z of least given one": lambda arcs: arcs.z(arcs.least_given_one),
    "z of most given one": lambda arcs: arcs.z(arcs.most_given_one),
    "observed z": lambda arcs: compressed(arcs.observed_z**2),
    "rows together": lambda arcs: np.log(arcs.share_together),
    "share left given one": lambda arcs: arcs.least_given_one / (arcs.marginal + 0.02 + arcs.least_given_one),
    ALLOWED: lambda arcs: arcs.analysis.sample.constraints.allowed[arcs.source, arcs.target],
    "gain": lambda arcs: compressed(arcs.gain),
    "gain in the mean": lambda arcs: compressed(arcs.gain_in_mean),
    "gain per row": lambda arcs: np.sqrt(np.maximum(arcs.gain_in_mean, 0) / arcs.rows),
    "bends": lambda arcs: compressed(arcs.nonlinear_terms),
    "lead": lambda arcs: compressed(arcs.lead),
    "lead per row": lambda arcs: compressed(100 * arcs.lead / arcs.rows),
    "lone lead": lambda arcs: compressed(arcs.lone_lead),
    "lone lead per row": lambda arcs: compressed(100 * arcs.lone_lead / arcs.rows),
    "marginal against the strongest": lambda arcs: arcs.against_strongest(arcs.analysis.associations.marginal),
    "partial against the strongest": lambda arcs: arcs.against_strongest(arcs.analysis.associations.partial),
    "dependence of the residual": lambda arcs: compressed(arcs.in_mean * arcs.residuals.rows),
    "dependence of its shape": lambda arcs: compressed(arcs.in_shape * arcs.residuals.rows / 3),
    DEPENDENCE: lambda arcs: 3 * np.sqrt(arcs.in_mean + arcs.in_shape),
    "reach past the source": lambda arcs: compressed(arcs.reach_past_source),
    "reach at all": lambda arcs: compressed(arcs.reach_at_all),
    "lead of a hidden cause": lambda arcs: np.clip(arcs.lead_of_hidden_cause, -3, 3),
    HIDDEN_BY_FCI: lambda arcs: arcs.hidden_by_fci,
    "surely hidden by FCI": lambda arcs: arcs.hidden_by_fci == 1,
    "explained within bins": lambda arcs: np.sqrt(arcs.conditional.explained),
    "information within bins": lambda arcs: np.sqrt(arcs.conditional.information),
    "uneven spread": lambda arcs: np.sqrt(arcs.conditional.unequal_spread),
    "uneven skew": lambda arcs: np.sqrt(arcs.conditional.unequal_skew),
}


def pair_statistics(analysis: Analysis) -> Named:
    """Proposed pairs x 2 x statistics."""
    values = np.zeros((len(analysis.ends), 2, len(PAIR_STATISTICS)), np.float32)
    if len(values):
        arcs = Arcs(analysis)
        for place, statistic in enumerate(PAIR_STATISTICS.values()):
            values[..., place] = statistic(arcs)
    return Named(tuple(PAIR_STATISTICS), values)

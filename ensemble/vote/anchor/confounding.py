"""Evidence for hidden causes from conditional independence.

If x causes y, the causes of x affect y through x. If a hidden cause joins the two instead, y is independent of those
causes, and is associated only with the residual of x (the pseudo-variable of Drton and Richardson 2004).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.samples.sample import Sample
from ...stats.least_squares import fit_from_gram


class Reach(NamedTuple):
    """The evidence that the causes of an edge's source affect its target, as sums of squared z-scores."""

    past_source: float = 0.0  # given the source; about 0 under an edge
    at_all: float = 0.0  # given only the source's residual; about 0 under a hidden cause
    lead: float = 0.0  # about how many more edges a graph needs with the edge than with a hidden cause


def _squared_z(covariance: np.ndarray, rows: int) -> np.ndarray:
    """For each coefficient in the regression of the first column on the others: -n log(1 - partial r²)."""
    precision = np.linalg.inv(covariance + 1e-6 * np.eye(len(covariance)))
    partial = precision[0, 1:] ** 2 / precision[0, 0] / precision.diagonal()[1:]
    return -rows * np.log1p(-np.minimum(partial, 1 - 1e-9))


def reach_of_causes(sample: Sample, parents: Sequence[set[int]], source: int, target: int) -> Reach:
    features = sample.features(curved=False)
    causes = [place for cause in sorted(parents[source] - {target}) for place in features.span(cause)]
    if not causes:
        return Reach()
    other_parents = sorted(parents[target] - parents[source] - {source})
    others = [place for parent in other_parents for place in features.span(parent)]

    # Rows and columns: the target, the source, the source's causes, the target's other parents.
    places = [features.start[target], features.start[source], *causes, *others]
    covariance = features.gram[np.ix_(places, places)]
    of_causes = np.arange(2, 2 + len(causes))
    # This linear map replaces the source by its residual on its causes.
    to_residual = np.eye(len(places))
    to_residual[1, of_causes] = -fit_from_gram(covariance, of_causes, [1], penalty=1e-6).coefficients[:, 0]

    past = _squared_z(covariance, sample.rows)[1 : 1 + len(causes)]
    at_all = _squared_z(to_residual @ covariance @ to_residual.T, sample.rows)[1 : 1 + len(causes)]
    penalty = 2 * math.log(sample.rows)
    lead = (np.minimum(past, penalty) - np.minimum(at_all, penalty)).sum() / penalty
    return Reach(past.sum(), at_all.sum(), lead)

"""What independences say of hidden causes.

If x causes y, the causes of x reach y through x. If a hidden cause joins the two instead, they do not reach y at all,
and y goes with the residual of x alone (the pseudo-variable of Drton and Richardson 2004).
"""

import math
from collections.abc import Sequence

import numpy as np

from ..experts.fci import FCI, fit_fci
from ..samples.sample import Sample
from ..votes.states import NONE, as_shares, hidden_shares, permitted_by

_MAY_BE_PARENT = 0.25  # of the anchor's steps; an edge that may run either way has about half


def compressed(value: float) -> float:
    """A logarithm that keeps the sign, for statistics that run from 1 to millions."""
    return math.copysign(math.log1p(min(abs(value), 1e5)), value) / 3


def _squared_z(covariance: np.ndarray, rows: int) -> np.ndarray:
    """Of each coefficient, when the first column is regressed on the others."""
    precision = np.linalg.inv(covariance + 1e-6 * np.eye(len(covariance)))
    partial = precision[0, 1:] ** 2 / precision[0, 0] / precision.diagonal()[1:]
    return -rows * np.log1p(-np.minimum(partial, 1 - 1e-9))


def _reach_of_causes(sample: Sample, parents: Sequence[set[int]], source: int, target: int) -> list[float]:
    """The evidence that the source's causes reach the target: past the source, and at all; and which is cheaper."""
    features = sample.features(curved=False)
    causes = [place for cause in sorted(parents[source] - {target}) for place in features.span(cause)]
    if not causes:
        return [0.0, 0.0, 0.0]
    others = [place for v in sorted(parents[target] - parents[source] - {source}) for place in features.span(v)]
    places, own = [features.start[target], features.start[source], *causes, *others], slice(2, 2 + len(causes))
    covariance, to_residual = features.gram[np.ix_(places, places)], np.eye(len(places))
    to_residual[1, own] = -np.linalg.solve(covariance[own, own] + 1e-6 * np.eye(len(causes)), covariance[own, 1])
    past, at_all = (
        _squared_z(matrix, sample.rows)[1 : 1 + len(causes)]
        for matrix in (covariance, to_residual @ covariance @ to_residual.T)
    )
    price = 2 * math.log(sample.rows)
    lead = (np.minimum(past, price) - np.minimum(at_all, price)).sum() / price
    return [compressed(past.sum()), compressed(at_all.sum()), float(np.clip(lead, -3, 3))]


def confounding(sample: Sample, places: np.ndarray, anchor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the pairs at `places`, with the anchor's shares of them: statistics of both ways, and FCI's shares."""
    vote = permitted_by(sample.constraints.imposed_on_bits(fit_fci(sample, **FCI.options)))[places]
    ends = np.column_stack(np.triu_indices(sample.size, 1))[places]
    arcs = np.stack([ends, ends[:, ::-1]], axis=1)
    parents: list[set[int]] = [set() for _ in range(sample.size)]
    for source, target in arcs[anchor > _MAY_BE_PARENT].tolist():
        parents[target].add(source)
    reach = np.reshape([_reach_of_causes(sample, parents, *arc) for arc in arcs.reshape(-1, 2).tolist()], (-1, 2, 3))
    hidden = hidden_shares(vote)
    by_fci = np.column_stack([hidden, hidden == 1])[:, None].repeat(2, axis=1)
    return np.concatenate([reach, by_fci], axis=-1, dtype=np.float32), as_shares(vote)[:, :NONE]

"""Checks of a result that need no true graph."""

from typing import Any

import numpy as np

from ..competence.estimate import Competence
from ..experts.sample import Sample
from ..graphs.orientation import topological_order
from ..kernels.independence import TOO_LARGE
from ..kernels.separation import implied_p_values
from ..knowledge.constraints import Constraints
from ..settings import VoteOptions
from ..voting.decision import RESOLVED_SHARE, conditioned
from ..voting.phases import posterior
from ..voting.votes import Votes, edge_matrix

_REDRAWS = 20
_UNSTABLE = 0.2
LEVEL = 0.01
_LISTED = 25


def _verdicts(probability: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    presence = probability + probability.T
    return presence > threshold, (presence > threshold) & (probability >= RESOLVED_SHARE * presence)


def stability(
    votes: Votes, competence: Competence, constraints: Constraints, options: VoteOptions, probability: np.ndarray
) -> dict[str, Any]:
    """Vote again on resamples drawn from those at hand, with competence fixed, and see what moves."""
    rng = np.random.default_rng([options.seed, 4])
    adjacent, arrows = _verdicts(probability, options.threshold)
    changes = np.zeros(probability.shape)
    for _ in range(_REDRAWS):
        drawn = rng.integers(votes.valid.shape[1], size=votes.valid.shape[1])
        if not votes.valid[:, drawn].any(axis=1).all():
            drawn = np.arange(len(drawn))
        redrawn = Votes(votes.graphs[:, drawn], votes.experts, votes.variables, votes.valid[:, drawn])
        again = conditioned(edge_matrix(posterior(redrawn, competence, options)), constraints)
        turned = arrows & (again < again.T)
        changes += ((_verdicts(again, options.threshold)[0] != adjacent) | turned | turned.T) / _REDRAWS
    unstable = sorted(np.argwhere(np.triu(changes) >= _UNSTABLE).tolist(), key=lambda pair: -changes[pair[0], pair[1]])
    return {
        "judged": bool(votes.valid.sum(axis=1).min() >= 5),
        "expected_changes": round(float(changes.sum()) / 2, 2),
        "unstable": [
            {"a": votes.variables[a], "b": votes.variables[b], "share": round(float(changes[a, b]), 2)}
            for a, b in unstable[:_LISTED]
        ],
    }


def rejected_independences(sample: Sample, dag: np.ndarray) -> dict[str, Any]:
    """Each variable should be independent of earlier ones, given its parents. Bonferroni-corrected."""
    values = implied_p_values(sample.test_given_curves(), dag.astype(np.int8), np.array(topological_order(dag)))
    tested = values > TOO_LARGE
    rejected = np.argwhere(tested & (values < LEVEL / max(tested.sum(), 1))).tolist()
    names = sample.variables
    return {
        "tested": int(tested.sum()),
        "rejected": len(rejected),
        "strongest": [
            {"a": names[x], "b": names[y], "given": [names[i] for i in np.flatnonzero(dag[:, y])], "p": values[x, y]}
            for x, y in sorted(rejected, key=lambda pair: values[pair[0], pair[1]])[:_LISTED]
        ],
    }

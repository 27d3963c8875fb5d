"""What the voting theory says about a committee."""

from itertools import combinations
from typing import Any

import numpy as np

from ..voting.votes import STATES, Anchor, Votes
from .estimate import Competence

ENOUGH_EXPERTS = 2 * len(STATES) - 1  # Theorem 2
INFORMATIVE = 0.01  # nats between the two most alike rows of a matrix
NEAR_COPY = 0.9


def divergences(matrices: np.ndarray) -> np.ndarray:
    """`[..., j, k]` is the KL divergence of row k from row j."""
    logs = np.log(matrices)
    return np.einsum("...jv,...jkv->...jk", matrices, logs[..., :, None, :] - logs[..., None, :, :])


def theorem_bound(matrices: np.ndarray) -> float:
    """Theorem 1's lower bound on the chance of a right decision, for the worst true state."""
    tau = np.abs(np.log(matrices)).max()
    errors = np.exp(-len(matrices) * divergences(matrices).mean(axis=0) ** 2 / (2 * tau**2))
    return float(1 - (errors.sum(axis=1) - 1).max())


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The overlap of two experts' edge votes, from 0 to 1. Shared absences do not count."""
    total = first.sum() + second.sum()
    return float(1 - np.abs(first - second).sum() / total) if total else 1.0


def guidance(votes: Votes, competence: Competence, anchor: Anchor | None) -> dict[str, Any]:
    matrices = np.maximum(competence.matrices.mean(axis=1), 1e-9)
    informativeness = divergences(matrices)[:, ~np.eye(3, dtype=bool)].min(axis=1)
    informative, bound = int((informativeness > INFORMATIVE).sum()), theorem_bound(matrices)
    behind = [None] * len(matrices) if anchor is None else (anchor.scores.max() - anchor.scores).round(4).tolist()
    experts = {
        name: {
            "weight": float(weight),
            "score_behind_best": lag,
            "matrix": matrix.round(4).tolist(),
            "informativeness": float(divergence),
            "diagonally_dominant": bool((matrix.diagonal() > (matrix - np.eye(3)).max(axis=1) + 1e-9).all()),
        }
        for name, weight, matrix, divergence, lag in zip(
            votes.experts, competence.weights, matrices, informativeness, behind
        )
    }
    near_copies = [
        {"experts": [a, b], "agreement": overlap}
        for (a, first), (b, second) in combinations(zip(votes.experts, votes.shares), 2)
        if (overlap := agreement(first, second)) >= NEAR_COPY
    ]
    warning = (
        f"the theory asks for {ENOUGH_EXPERTS} informative experts to identify competence "
        f"from votes alone, and this run has {informative}"
    )
    return {
        "experts": experts,
        "near_copies": near_copies,
        "informative_experts": informative,
        "theorem_1": {"bound": bound, "vacuous": bound <= 0},
        "warning": warning if informative < ENOUGH_EXPERTS else None,
    }

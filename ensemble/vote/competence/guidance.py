"""Diagnostics of a committee, from the theorems of the voting paper."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..ballot import Competence
from ..states import STATES
from ..votes import Anchor, Votes

ENOUGH_EXPERTS = 2 * STATES - 1  # Theorem 2 of the voting paper
INFORMATIVE = 0.01  # nats between the two most alike rows of a matrix
NEAR_COPY = 0.9


@dataclass(frozen=True)
class Standing:
    """One expert's part in the vote."""

    weight: float
    score_behind_best: float | None  # nats per row
    matrix: list[list[float]]
    informativeness: float
    diagonally_dominant: bool


@dataclass(frozen=True)
class NearCopy:
    experts: tuple[str, str]
    agreement: float


@dataclass(frozen=True)
class Bound:
    bound: float
    vacuous: bool


@dataclass(frozen=True)
class Guidance:
    experts: dict[str, Standing]
    near_copies: list[NearCopy]
    informative_experts: int
    theorem_1: Bound
    warning: str | None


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


def guidance(votes: Votes, competence: Competence, anchor: Anchor | None) -> Guidance:
    matrices = np.maximum(competence.matrices.mean(axis=1), 1e-9)
    informativeness = divergences(matrices)[:, ~np.eye(STATES, dtype=bool)].min(axis=1)
    informative = int((informativeness > INFORMATIVE).sum())
    bound = theorem_bound(matrices)
    scores = np.full(len(matrices), np.nan) if anchor is None else anchor.scores
    behind = [None if np.isnan(score) else float((np.nanmax(scores) - score).round(4)) for score in scores]
    experts = {
        name: Standing(
            weight=float(weight),
            score_behind_best=lag,
            matrix=matrix.round(4).tolist(),
            informativeness=float(divergence),
            diagonally_dominant=bool((matrix.diagonal() > (matrix - np.eye(STATES)).max(axis=1) + 1e-9).all()),
        )
        for name, weight, matrix, divergence, lag in zip(
            votes.experts, competence.weights, matrices, informativeness, behind
        )
    }
    near_copies = [
        NearCopy((a, b), overlap)
        for (a, first), (b, second) in combinations(zip(votes.experts, votes.edge_shares), 2)
        if (overlap := agreement(first, second)) >= NEAR_COPY
    ]
    warning = (
        f"identifying the experts' competence from their votes alone needs {ENOUGH_EXPERTS} informative experts, "
        f"and this run has {informative}"
    )
    is_enough = informative >= ENOUGH_EXPERTS
    return Guidance(experts, near_copies, informative, Bound(bound, bound <= 0), None if is_enough else warning)

"""The voting paper's simulated experts: votes drawn from known competence matrices."""

import numpy as np

from ...vote.competence.matrices import PaperCompetence

# The range of the chance that an expert names a pair's true state.
COMPETENCE_LEVELS = {"strong": (0.5, 1.0), "medium": (0.4, 0.6), "weak": (0.3, 0.5)}


def _draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One state from each distribution along the last axis."""
    points = rng.random((*probabilities.shape[:-1], 1))
    bounds = probabilities.cumsum(axis=-1)[..., :-1]
    return (points > bounds).sum(axis=-1)


def simulate_votes(
    variables: int, experts: int, graphs: int, level: str, seed: int
) -> tuple[np.ndarray, np.ndarray, PaperCompetence]:
    """Each pair's true state, the votes (experts x graphs x pairs) and the parameters behind them.

    With one seed, a larger committee is a smaller one with more members.
    """
    rng = np.random.default_rng([seed, variables])
    pairs = variables * (variables - 1) // 2
    edge = rng.uniform(0, 0.5, (pairs, 2))
    prior = np.column_stack([edge, 1 - edge.sum(axis=1)])
    truth = _draw(prior, rng)
    matrices = np.empty((experts, pairs, 3, 3))  # P(vote | true state), with a row for each true state
    votes = np.empty((experts, graphs, pairs), np.int8)
    for expert, expert_rng in enumerate(rng.spawn(experts)):
        right = expert_rng.uniform(*COMPETENCE_LEVELS[level], (pairs, 3))
        split = expert_rng.uniform(size=(pairs, 3))
        rows = np.stack([right, (1 - right) * split, (1 - right) * (1 - split)], axis=-1)
        # Rolling puts `right` on the diagonal.
        matrices[expert] = np.stack([np.roll(rows[:, state], state, axis=-1) for state in range(3)], axis=1)
        given_truth = matrices[expert, np.arange(pairs), truth]
        votes[expert] = _draw(np.broadcast_to(given_truth, (graphs, pairs, 3)), expert_rng)
    return truth, votes, PaperCompetence(prior=prior, matrices=matrices)

"""How far experts agree with an anchor, or with each other. Shares are experts x pairs x states."""

import numpy as np

from ..states import BACKWARD, FORWARD, MIRRORED, STATES

_SMOOTHING = 0.003  # added to each direction's share, so that a pair without an edge has even directions
_ROUNDS = 3
_SHARPNESS = 8  # this power makes a consensus close to a majority vote, but leaves ties open


def _presence_and_direction(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    presence = states[..., FORWARD] + states[..., BACKWARD]
    return presence, (states[..., FORWARD] + _SMOOTHING) / (presence + 2 * _SMOOTHING)


def confusion_matrices(shares: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Experts x true state x vote: T[e, t, v] is in proportion to Σ over pairs p: anchor[p, t] shares[e, p, v]."""
    counts = anchor.T @ shares
    # Which variable of a pair comes first means nothing. The added counts are a prior that favours correct votes.
    counts = counts + counts[:, MIRRORED][:, :, MIRRORED] + 0.5 + np.eye(STATES)
    return counts / counts.sum(axis=2, keepdims=True)


def accuracy_weights(shares: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Experts x 2, for adjacency and direction: the inverse square of the expected number of mistakes."""
    presence, forward = _presence_and_direction(shares)
    true_presence, true_forward = _presence_and_direction(anchor)
    misplaced = np.abs(presence - true_presence).sum(axis=1)
    misdirected = (np.minimum(presence, true_presence) * np.abs(forward - true_forward)).sum(axis=1)
    # An expert that finds few edges misdirects few, which must not count as accuracy: each miss counts as a coin toss.
    misdirected += (np.maximum(true_presence - presence, 0) * np.abs(true_forward - 0.5)).sum(axis=1)
    weights = (np.column_stack([misplaced, misdirected]) + 1) ** -2.0
    return weights / weights.sum(axis=0)


def consensus(shares: np.ndarray) -> np.ndarray:
    """Without a table, the anchor is the vote itself, weighted by agreement with it."""
    weights = np.full(len(shares), 1 / len(shares))
    for _ in range(_ROUNDS):
        sharpened = np.tensordot(weights, shares, 1) ** _SHARPNESS
        agreed = sharpened / sharpened.sum(axis=1, keepdims=True)
        weights = (accuracy_weights(shares, agreed)[:, 0] + 1 / len(shares)) / 2
    return agreed

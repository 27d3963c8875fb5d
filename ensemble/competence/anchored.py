"""The anchored estimator: one competence matrix per expert, measured against the anchor.

Experts share data and assumptions, so their likelihoods are tempered and not multiplied in full.
Together they get one calibrated exponent, divided by how closely each follows the anchor.
"""

import json
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import torch
from torch import Tensor

from ..devices import one_torch_thread, resolve_device
from ..votes.states import BACKWARD, FORWARD, MIRRORED, STATES, pair_states, to_states
from ..votes.votes import Anchor
from .matrices import AnchoredCompetence

_DOUBT = 0.03  # keeps a sure anchor from overruling every expert
_ROUNDS = 3
_SHARPNESS = 8  # this power makes a consensus close to a majority vote, but leaves ties open


@dataclass(frozen=True)
class Calibration:
    """Fitted on simulations by `benchmarks/calibrate.py`."""

    edge_offset: float = 0.0
    edge_prior: float = 1.0
    edge_experts: float = 1.0
    direction_prior: float = 1.0
    direction_experts: float = 1.0

    @classmethod
    def stored(cls, has_anchor: bool) -> "Calibration":
        fitted = json.loads(files(__package__).joinpath("calibration.json").read_text())
        return cls(**fitted["with_table" if has_anchor else "votes_only"])


def _presence_and_lean(states: Tensor) -> tuple[Tensor, Tensor]:
    presence = states[..., FORWARD] + states[..., BACKWARD]
    return presence, (states[..., FORWARD] + _DOUBT / 10) / (presence + _DOUBT / 5)


def confusion_matrices(shares: Tensor, anchor: Tensor) -> Tensor:
    """Experts x true state x vote: T[e, t, v] is in proportion to Σ over pairs p: anchor[p, t] shares[e, p, v]."""
    counts = torch.einsum("pt,epv->etv", anchor, shares)
    # Which variable of a pair comes first means nothing. The added counts are a prior that leans to being right.
    counts = counts + counts[:, MIRRORED][:, :, MIRRORED] + 0.5 + torch.eye(STATES, device=shares.device)
    return counts / counts.sum(dim=2, keepdim=True)


def shares_of_say(shares: Tensor, anchor: Tensor) -> Tensor:
    """Experts x 2, for adjacency and direction: the inverse square of the expected number of mistakes."""
    presence, lean = _presence_and_lean(shares)
    true_presence, true_lean = _presence_and_lean(anchor)
    misplaced = (presence - true_presence).abs().sum(dim=1)
    misdirected = (torch.minimum(presence, true_presence) * (lean - true_lean).abs()).sum(dim=1)
    # An expert that finds few edges misdirects few, which earns it nothing: each miss counts as a coin toss.
    misdirected += ((true_presence - presence).clamp(min=0) * (true_lean - 0.5).abs()).sum(dim=1)
    weights = (torch.stack([misplaced, misdirected], dim=1) + 1) ** -2
    return weights / weights.sum(dim=0)


def consensus(shares: Tensor) -> Tensor:
    """Without a table, the anchor is the vote itself, weighted by agreement with it."""
    weights = torch.full((len(shares),), 1 / len(shares), dtype=shares.dtype, device=shares.device)
    for _ in range(_ROUNDS):
        sharpened = torch.einsum("e,epv->pv", weights, shares) ** _SHARPNESS
        agreed = sharpened / sharpened.sum(dim=1, keepdim=True)
        weights = (shares_of_say(shares, agreed)[:, 0] + 1 / len(shares)) / 2
    return agreed


def _doubting_log_odds(probability: Tensor) -> np.ndarray:
    return ((probability + _DOUBT) / (1 - probability + _DOUBT)).log().cpu().numpy()


def estimate_anchored(
    states: np.ndarray, anchor: Anchor | None, device: str = "cpu", calibration: Calibration | None = None
) -> AnchoredCompetence:
    """From vote shares (experts x pairs x states)."""
    fitted = calibration or Calibration.stored(anchor is not None)
    with one_torch_thread():
        shares = torch.tensor(states, dtype=torch.float64, device=resolve_device(device))
        target = consensus(shares) if anchor is None else shares.new_tensor(pair_states(anchor.edges))
        presence, lean = _presence_and_lean(target)
        if anchor is None:  # the votes must not count twice, so the prior is only the share of pairs with an edge
            presence = ((presence.sum() + 1) / (len(presence) + 2)).expand_as(lean)
            lean = torch.full_like(lean, 0.5)
        edge = fitted.edge_offset + fitted.edge_prior * _doubting_log_odds(presence)
        direction = fitted.direction_prior * _doubting_log_odds(lean)
        matrices = confusion_matrices(shares, target).cpu().numpy()
        say = shares_of_say(shares, target).cpu().numpy()
    return AnchoredCompetence(
        prior=to_states(edge, direction),
        matrices=matrices[:, None],
        saw_table=anchor is not None,
        exponents=say * [fitted.edge_experts, fitted.direction_experts],
    )

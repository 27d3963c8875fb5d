"""The anchored estimator: one competence matrix per expert, measured against the anchor.

Experts share data and assumptions, so their likelihoods are tempered and not multiplied in full.
Together they get one calibrated exponent, divided by how closely each follows the anchor.
"""

import json
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from ..states import pair_states, to_states
from ..votes import Anchor
from .agreement import DOUBT, confusion_matrices, consensus, presence_and_lean, shares_of_say
from .matrices import AnchoredCompetence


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


def _doubting_log_odds(probability: np.ndarray) -> np.ndarray:
    return np.log((probability + DOUBT) / (1 - probability + DOUBT))


def estimate_anchored(
    shares: np.ndarray, anchor: Anchor | None, calibration: Calibration | None = None
) -> AnchoredCompetence:
    """From vote shares (experts x pairs x states). It is a few sums, which no GPU would speed up."""
    fitted = calibration or Calibration.stored(anchor is not None)
    shares = shares.astype(float)
    target = consensus(shares) if anchor is None else pair_states(anchor.edges)
    presence, lean = presence_and_lean(target)
    if anchor is None:  # the votes must not count twice, so the prior is only the share of pairs with an edge
        presence = np.full_like(lean, (presence.sum() + 1) / (len(presence) + 2))
        lean = np.full_like(lean, 0.5)
    edge = fitted.edge_offset + fitted.edge_prior * _doubting_log_odds(presence)
    direction = fitted.direction_prior * _doubting_log_odds(lean)
    return AnchoredCompetence(
        prior=to_states(edge, direction),
        matrices=confusion_matrices(shares, target)[:, None],
        saw_table=anchor is not None,
        exponents=shares_of_say(shares, target) * [fitted.edge_experts, fitted.direction_experts],
    )

"""The loss: the negative log likelihood of each pair's true state, under the run's knowledge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid

from ..anchor.pair_statistics import ALLOWED
from ..competence.features import Features
from ..competence.worth_model import Batch, Prediction, WorthModel
from ..samples.views import GIVEN
from ..votes.states import NONE, pair_states
from .recipes import Fitting
from .voting import VotedTable

_IMPOSSIBLE = -30.0  # the logit of a direction that knowledge forbids


class Targets(NamedTuple):
    """Of one table."""

    states: np.ndarray  # proposed pairs
    is_allowed: np.ndarray  # proposed pairs x 2
    is_confounded: np.ndarray  # proposed pairs
    missed_edges: int  # among the pairs that nobody proposed
    gaps: np.ndarray  # the rest of those x 3: their two variables, and whether they share a hidden cause

    @classmethod
    def of(cls, table: VotedTable) -> Targets:
        given = table.evidence[GIVEN]
        a, b = np.triu_indices(given.size, 1)
        states = pair_states(table.true_edges).argmax(axis=1)
        is_confounded = table.confounded[a, b] > 0
        unproposed = np.delete(np.arange(len(states)), given.places)
        gaps = unproposed[states[unproposed] == NONE]
        return cls(
            states=states[given.places],
            is_allowed=given.pairs[ALLOWED] > 0,
            is_confounded=is_confounded[given.places],
            missed_edges=len(unproposed) - len(gaps),
            gaps=np.column_stack([a, b, is_confounded])[gaps],
        )


def _joined(targets: Sequence[Targets], field: str, like: Tensor) -> Tensor:
    return torch.tensor(np.concatenate([getattr(table, field) for table in targets]), device=like.device)


def _on_proposed(log_odds: Tensor, targets: Sequence[Targets]) -> Tensor:
    """P(a -> b) = s(edge) s(direction), P(b -> a) = s(edge) s(-direction), P(none) = s(-edge); s is the logistic."""
    edge, direction = log_odds[:, :1], log_odds[:, 1:]
    ways = logsigmoid(edge) + logsigmoid(torch.cat([direction, -direction], dim=1))
    ways = ways.masked_fill(~_joined(targets, "is_allowed", edge), _IMPOSSIBLE)
    return cross_entropy(torch.cat([ways, logsigmoid(-edge)], dim=1), _joined(targets, "states", edge), reduction="sum")


def _on_unproposed(edge: Tensor, targets: Sequence[Targets]) -> Tensor:
    """`edge` holds one log-odds for each table."""
    missed = edge.new_tensor([table.missed_edges for table in targets])
    gaps = edge.new_tensor([len(table.gaps) for table in targets])
    return -missed @ logsigmoid(edge) - gaps @ logsigmoid(-edge)


def _on_hidden_causes(predicted: Prediction, batch: Batch, targets: Sequence[Targets], fitting: Fitting) -> Tensor:
    """Among the pairs that have no edge."""
    is_apart = _joined(targets, "states", predicted.hidden) == NONE
    is_confounded = _joined(targets, "is_confounded", predicted.hidden)[is_apart].float()
    on_proposed = binary_cross_entropy_with_logits(predicted.hidden[is_apart], is_confounded, reduction="sum")

    first_columns = np.cumsum([0, *torch.bincount(batch.table_of_column).tolist()])
    gaps = np.vstack([table.gaps + np.array([first, first, 0]) for table, first in zip(targets, first_columns)])
    a, b, is_confounded = torch.tensor(gaps.T.copy(), device=predicted.hidden.device)
    log_odds = predicted.membership.index_select(0, a) + predicted.membership.index_select(0, b)
    on_gaps = binary_cross_entropy_with_logits(log_odds, is_confounded.float(), reduction="sum")
    return on_proposed + fitting.unproposed_weight * on_gaps


def mean_loss(model: WorthModel, features: Sequence[Features], targets: Sequence[Targets], fitting: Fitting) -> Tensor:
    """In nats for each table."""
    batch = Batch.of(features, str(next(model.parameters()).device))
    predicted = model(batch)
    proposed = len(batch.shares)
    loss = (
        _on_proposed(predicted.log_odds[:proposed], targets)
        + _on_unproposed(predicted.log_odds[proposed:, 0], targets)
        + fitting.hidden_weight * _on_hidden_causes(predicted, batch, targets, fitting)
        + fitting.term_price * (predicted.worth.square().sum() + predicted.prior.square().sum() / 8)
    )
    return loss / len(features)

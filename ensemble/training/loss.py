"""The loss: the negative log likelihood of each pair's true state, under the run's knowledge."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid

from ..vote.competence.features import Features
from ..vote.competence.worth_model import Batch, Prediction, WorthModel
from ..vote.states import NONE
from .recipes import Fitting
from .targets import Targets

_IMPOSSIBLE = -30.0  # the logit of a direction that knowledge forbids


def _joined(targets: Sequence[Targets], field: str, like: Tensor) -> Tensor:
    return like.new_tensor(np.concatenate([getattr(table, field) for table in targets]))


def _on_proposed(log_odds: Tensor, targets: Sequence[Targets]) -> Tensor:
    """P(a -> b) = s(edge) s(direction), P(b -> a) = s(edge) s(-direction), P(none) = s(-edge); s is the logistic."""
    edge, direction = log_odds[:, :1], log_odds[:, 1:]
    is_allowed = _joined(targets, "is_allowed", edge)
    ways = logsigmoid(edge) + logsigmoid(torch.cat([direction, -direction], dim=1))
    logits = torch.cat([ways.masked_fill(is_allowed == 0, _IMPOSSIBLE), logsigmoid(-edge)], dim=1)
    states = _joined(targets, "states", edge)
    states[:, :NONE] *= is_allowed
    return cross_entropy(logits, states, reduction="sum")


def _on_order(log_odds: Tensor, targets: Sequence[Targets]) -> Tensor:
    """Between tiers only the direction is known: -P(edge) log P(the right direction | edge).

    No gradient flows through P(edge), or the model could escape the loss by dropping the edge.
    """
    edge, direction = log_odds.T
    order = _joined(targets, "order", edge)
    return -(order.abs() * edge.detach().sigmoid()) @ logsigmoid(order * direction)


def _on_unproposed(edge: Tensor, targets: Sequence[Targets]) -> Tensor:
    """`edge` holds one log-odds for each table."""
    missed = edge.new_tensor([table.missed_edges for table in targets])
    gaps = edge.new_tensor([len(table.gaps) for table in targets])
    return -missed @ logsigmoid(edge) - gaps @ logsigmoid(-edge)


def _on_hidden_causes(predicted: Prediction, batch: Batch, targets: Sequence[Targets], fitting: Fitting) -> Tensor:
    """Among the pairs that have no edge."""
    is_apart = _joined(targets, "states", predicted.hidden)[:, NONE]
    is_confounded = _joined(targets, "is_confounded", predicted.hidden)
    on_proposed = binary_cross_entropy_with_logits(predicted.hidden, is_confounded, is_apart, reduction="sum")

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
        + fitting.order_weight * _on_order(predicted.log_odds[:proposed], targets)
        + _on_unproposed(predicted.log_odds[proposed:, 0], targets)
        + fitting.hidden_weight * _on_hidden_causes(predicted, batch, targets, fitting)
        + fitting.term_price * (predicted.worth.square().sum() + predicted.prior.square().sum() / 8)
    )
    return loss / len(features)

"""The CASTLE joint network (Kyono et al. 2020): one subnetwork predicts each variable from the others."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ..devices import one_torch_thread, resolve_device
from ..graphs.orientation import without_cycles

SPARSITY = 5.0
REFERENCE_BATCH = 32  # the published loss sums reconstruction errors over this many rows


@dataclass(frozen=True)
class Training:
    learning_rate: float = 0.001
    batch_size: int = 32
    max_epochs: int = 1000
    min_epochs: int = 50
    patience: int = 50


class JointNetwork(nn.Module):
    """`owners` gives the variable of each column; a categorical variable has several."""

    owners: Tensor
    mask: Tensor  # [i, j] is 1 where i -> j is allowed

    def __init__(self, owners: np.ndarray, target_share: float | None, seed: int) -> None:
        super().__init__()
        size = int(owners.max()) + 1
        generator = torch.Generator().manual_seed(seed)
        hidden = int(3.2 * size)

        # The published deviation of 1 lets later layers amplify tiny input weights, which then say little.
        def normal(*shape: int, deviation: float = hidden**-0.5) -> nn.Parameter:
            return nn.Parameter(deviation * torch.randn(shape, generator=generator))

        # The target, if any, is the last column. A binary one is standardised too, by its share of ones.
        self.target_share = target_share
        self.register_buffer("owners", torch.tensor(owners, dtype=torch.int64))
        self.register_buffer("mask", 1 - torch.eye(size))
        self.private = normal(len(owners), size, hidden, deviation=0.01)
        self.private_bias = normal(size, hidden, deviation=0.01)
        self.shared = normal(hidden, hidden)
        self.shared_bias = normal(hidden)
        self.heads = normal(len(owners), hidden)
        self.head_bias = normal(len(owners))

    def allow(self, allowed: np.ndarray) -> None:
        self.mask.copy_(torch.tensor((allowed != 0) & ~np.eye(len(allowed), dtype=bool)))

    def forward(self, columns: Tensor) -> Tensor:
        """Every column's prediction; a binary target's is a logit."""
        # `columns` is rows x columns; `first` and `second` are rows x variables x hidden, one subnetwork per variable.
        masked = self.private * self.mask[self.owners, :, None]
        first = (columns @ masked.flatten(1)).unflatten(1, self.private_bias.shape) + self.private_bias
        second = (first.relu() @ self.shared + self.shared_bias).relu()
        return (second[:, self.owners] * self.heads).sum(dim=2) + self.head_bias

    def squared_weights(self) -> Tensor:
        return torch.zeros_like(self.mask).index_add(0, self.owners, self.private.square().sum(dim=2)) * self.mask

    def weights(self) -> np.ndarray:
        """`[i, j]`: how strongly subnetwork j reads variable i."""
        return self.squared_weights().detach().sqrt().cpu().numpy().astype(float)

    def target_loss(self, predicted: Tensor, columns: Tensor) -> Tensor:
        if self.target_share is None:
            return nn.functional.mse_loss(predicted[:, -1], columns[:, -1])
        return nn.functional.binary_cross_entropy_with_logits(predicted[:, -1], (columns[:, -1] > 0).float())

    def loss(self, columns: Tensor, supervised: bool) -> Tensor:
        predicted = self(columns)
        target = self.target_loss(predicted, columns) if supervised else 0.0
        share = self.target_share
        if share is not None:
            standardised = (predicted[:, -1:].sigmoid() - share) / (share * (1 - share)) ** 0.5
            predicted = torch.cat([predicted[:, :-1], standardised], dim=1)
        reconstruction = REFERENCE_BATCH * (predicted - columns).square().sum(dim=1).mean()
        squared = self.squared_weights()
        cycles = _acyclicity(squared)
        return target + reconstruction + SPARSITY * (squared + 1e-12).sqrt().sum() + cycles + cycles**2 / 2


def _acyclicity(squared: Tensor) -> Tensor:
    """trace(exp(A)) - d, up to the ninth power."""
    term = squared
    total = torch.zeros_like(squared)
    for power in range(2, 10):
        term = term @ squared / power
        total = total + term
    return total.trace()


def train(network: JointNetwork, rows: Tensor, validation: Tensor | None, training: Training, seed: int) -> int:
    """Train in place and return the epochs run. With validation rows, keep the weights best for the target."""
    optimiser = torch.optim.Adam(network.parameters(), training.learning_rate, eps=1e-4, fused=True)
    generator = torch.Generator().manual_seed(seed)
    best_loss = float("inf")
    best_epoch = 0
    best_state = None
    epoch = 0
    with one_torch_thread():
        for epoch in range(1, training.max_epochs + 1):
            shuffled = rows[torch.randperm(len(rows), generator=generator)]
            for batch in shuffled.split(training.batch_size):
                optimiser.zero_grad()
                network.loss(batch, supervised=validation is not None).backward()
                optimiser.step()
            if validation is None or epoch < training.min_epochs:
                continue
            with torch.no_grad():
                loss = sum(
                    float(network.target_loss(network(part), part)) * len(part) for part in validation.split(1024)
                )
            if loss < best_loss:
                best_loss, best_epoch = loss, epoch
                best_state = {name: value.clone() for name, value in network.state_dict().items()}
            elif epoch - best_epoch >= training.patience:
                break
    if best_state is not None:
        network.load_state_dict(best_state)
    return epoch


def threshold_to_dag(weights: np.ndarray, threshold: float) -> np.ndarray:
    """Edges above the threshold that outweigh their reverse, less the weakest of each cycle."""
    is_kept = (weights > threshold) & (weights >= weights.T)
    return without_cycles(weights * is_kept)[0]


def learn_dag(
    table: np.ndarray, allowed: np.ndarray, seed: int, device: str, threshold: float, epochs: int
) -> np.ndarray:
    """CASTLE without a target, as a discovery algorithm."""
    device = resolve_device(device)
    network = JointNetwork(np.arange(table.shape[1]), None, seed).to(device)
    network.allow(allowed)
    rows = torch.tensor(table, dtype=torch.float32, device=device)
    train(network, rows, None, Training(max_epochs=epochs), seed)
    return threshold_to_dag(network.weights(), threshold)

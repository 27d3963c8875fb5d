"""The model of links. Each pair learns from its reverse, from the pairs that share an end, and from its triangles."""

import torch
from torch import Tensor, nn

_WIDTH, _ROUNDS, _PATHS = 48, 3, 6


def _layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, outputs))


class _Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.as_source = nn.Linear(4 * _WIDTH, _WIDTH)
        self.as_target = nn.Linear(4 * _WIDTH, _WIDTH)
        self.legs = nn.Linear(_WIDTH, 6 * _PATHS)
        self.update = _layers(3 * _WIDTH + 3 * _PATHS, _WIDTH)

    def forward(self, pairs: Tensor, is_pair: Tensor) -> Tensor:
        """`pairs` is series x sources x targets x width."""
        normed = self.norm(pairs) * is_pair
        others = max(pairs.shape[1] - 1, 1)
        ends = torch.cat([part for axis in (1, 2) for part in (normed.sum(axis) / others, normed.amax(axis))], -1)
        around = self.as_source(ends)[:, :, None] + self.as_target(ends)[:, None]
        # Through a third variable k: chains i -> k -> j, shared causes i <- k -> j, and shared effects i -> k <- j.
        legs = (torch.sigmoid(self.legs(normed) - 2) * is_pair).permute(0, 3, 1, 2).chunk(6, dim=1)
        triangles = torch.cat([legs[0] @ legs[1], legs[2].mT @ legs[3], legs[4] @ legs[5].mT], 1).permute(0, 2, 3, 1)
        return pairs + self.update(torch.cat([normed, normed.transpose(1, 2), around, triangles.log1p()], -1))


class LinkNetwork(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.embed = _layers(features, _WIDTH)
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.out = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 1))

    def forward(self, features: Tensor) -> Tensor:
        """From series x sources x targets x features, the log-odds of each link."""
        is_pair = 1 - torch.eye(features.shape[1])[..., None]
        pairs = self.embed(features)
        for one_round in self.rounds:
            pairs = one_round(pairs, is_pair)
        return self.out(pairs)[..., 0]

"""The network that says what each voter is worth on each pair.

It passes messages between pairs, their variables and the whole table (a graph network: Battaglia et al. 2018), and
around triangles. It treats a -> b and b -> a alike, and no weight depends on the number of variables.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus

from .briefing import COLUMN_STATISTICS, COLUMN_WIDTH, PAIR_STATISTICS, PAIR_WIDTH, SEATS, TABLE_WIDTH, Briefing

_HIDDEN, _NARROW, _ROUNDS = 64, 24, 3


class Batch(NamedTuple):
    """Briefings laid end to end. An arc is one way of a pair; rows 2k and 2k + 1 are the two ways of pair k."""

    arcs: Tensor
    columns: Tensor
    tables: Tensor
    shares: Tensor  # pairs x 2 x seats
    is_seated: Tensor  # tables x seats
    sources: Tensor
    targets: Tensor
    table_of_arc: Tensor
    table_of_column: Tensor
    triangles: Tensor

    @classmethod
    def of(cls, briefings: Sequence[Briefing], device: str = "cpu", dtype: torch.dtype = torch.float32) -> Batch:
        arcs, columns = [own.ends.size for own in briefings], [len(own.columns) for own in briefings]
        ends = np.vstack([own.ends + first for own, first in zip(briefings, np.cumsum([0, *columns]))])
        numbers = [
            np.vstack([own.pairs for own in briefings]).reshape(-1, PAIR_WIDTH),
            np.vstack([own.columns for own in briefings]),
            np.array([own.table for own in briefings]),
            np.vstack([own.shares for own in briefings]),
            np.array([own.is_seated for own in briefings]),
        ]
        places = [
            ends.ravel(),
            ends[:, ::-1].ravel(),
            np.repeat(np.arange(len(briefings)), arcs),
            np.repeat(np.arange(len(briefings)), columns),
            np.hstack([own.triangles + first for own, first in zip(briefings, np.cumsum([0, *arcs]))]),
        ]
        return cls(
            *(torch.tensor(array, dtype=dtype, device=device) for array in numbers),
            *(torch.tensor(array.copy(), dtype=torch.long, device=device) for array in places),
        )


class Judgement(NamedTuple):
    """Rows are the proposed pairs, and then for each table all its other pairs. The last axis is edge, direction."""

    prior: Tensor  # rows x 2
    worth: Tensor  # rows x seats x 2
    # The log-odds of a hidden common cause, if there is no edge: of each proposed pair, and each variable's term
    # of those of any other pair.
    hidden: Tensor
    membership: Tensor

    def terms(self, batch: Batch) -> Tensor:
        """Rows x seats x 2: what each seat adds to the log-odds."""
        forward, backward = torch.cat([batch.shares, batch.shares.new_zeros(len(batch.tables), 2, len(SEATS))]).unbind(
            1
        )
        return self.worth * torch.stack([2 * (forward + backward) - 1, forward - backward], dim=-1)


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values.index_select(0, places)  # its gradient is far cheaper than that of plain indexing


def _sums(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add(0, groups, values)


def _means(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return _sums(values, groups, count) / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


def _both_ways(arcs: Tensor) -> tuple[Tensor, Tensor]:
    return arcs[0::2], arcs[1::2]


def _turned(arcs: Tensor) -> Tensor:
    return torch.stack(_both_ways(arcs)[::-1], dim=1).flatten(0, 1)


class _Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(_HIDDEN), nn.Dropout(0.1)
        self.messages = nn.Linear(_HIDDEN, 4 * _NARROW)
        self.to_column = nn.Linear(_HIDDEN + _NARROW, _HIDDEN)
        self.to_table = nn.Linear(2 * _HIDDEN + _NARROW, _HIDDEN)
        self.from_source, self.from_target, self.from_table = (nn.Linear(_HIDDEN, _HIDDEN) for _ in range(3))
        self.to_arc = nn.Linear(2 * _HIDDEN + 3 * _NARROW, _HIDDEN)
        self.out = nn.Linear(_HIDDEN, _HIDDEN)

    def forward(self, arcs: Tensor, columns: Tensor, tables: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        normed, (own, first, second) = self.norm(arcs), batch.triangles
        inward, left, right, upward = softplus(self.messages(normed) - 1).chunk(4, dim=1)
        # Logarithms of sums, so that a hub larger than any in training stays in range.
        received = _sums(inward, batch.targets, len(columns))
        from_rivals = (_at(received, batch.targets) - inward).clamp(min=0).log1p()
        around = _sums(_at(left, first) * _at(right, second), own, len(arcs)).log1p()
        columns = columns + silu(self.to_column(torch.cat([columns, received.log1p()], dim=1)))
        pooled = _means(columns, batch.table_of_column, len(tables)), _means(upward, batch.table_of_arc, len(tables))
        tables = tables + silu(self.to_table(torch.cat([tables, *pooled], dim=1)))
        update = (
            self.to_arc(torch.cat([normed, _turned(normed), from_rivals, _turned(from_rivals), around], dim=1))
            + _at(self.from_source(columns), batch.sources)
            + _at(self.from_target(columns), batch.targets)
            + _at(self.from_table(tables), batch.table_of_arc)
        )
        return arcs + self.out(self.dropout(silu(update))), columns, tables


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read_arc = _perceptron(PAIR_WIDTH, _HIDDEN, _HIDDEN)
        self.read_column, self.read_table = nn.Linear(COLUMN_WIDTH, _HIDDEN), nn.Linear(TABLE_WIDTH, _HIDDEN)
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.prior = _perceptron(PAIR_STATISTICS + 2 * COLUMN_STATISTICS, _NARROW, 2)
        self.norm, self.worth = nn.LayerNorm(_HIDDEN), nn.Linear(_HIDDEN, 2 * len(SEATS))
        self.unproposed = _perceptron(_HIDDEN, _NARROW, 2 * len(SEATS) + 1)
        self.hidden, self.membership = _perceptron(_HIDDEN, _NARROW, 1), _perceptron(2 * _HIDDEN, _NARROW, 1)

    def _prior(self, batch: Batch) -> Tensor:
        """From the table's statistics alone: it has not heard the votes."""
        columns = batch.columns[:, :COLUMN_STATISTICS]
        seen = [batch.arcs[:, :PAIR_STATISTICS], _at(columns, batch.sources), _at(columns, batch.targets)]
        forward, backward = _both_ways(self.prior(torch.cat(seen, dim=1)))
        return torch.stack([forward[:, 0] + backward[:, 0], forward[:, 1] - backward[:, 1]], dim=1)

    def forward(self, batch: Batch) -> Judgement:
        arcs, columns, tables = (
            self.read_arc(batch.arcs),
            self.read_column(batch.columns),
            self.read_table(batch.tables),
        )
        columns, tables = silu(columns), silu(tables)
        for layer in self.rounds:
            arcs, columns, tables = layer(arcs, columns, tables, batch)
        arcs = self.norm(arcs)
        forward, backward = _both_ways(self.worth(arcs))
        rest = self.unproposed(tables)
        outputs = torch.cat([forward + backward, rest[:, 1:]])
        is_seated = torch.cat([_at(batch.is_seated, batch.table_of_arc[0::2]), batch.is_seated])
        # The fewer the voters, the more each must be able to say.
        scale = is_seated / is_seated.sum(dim=1, keepdim=True) * 4
        return Judgement(
            prior=torch.cat([self._prior(batch), torch.stack([rest[:, 0], torch.zeros_like(rest[:, 0])], dim=1)]),
            worth=softplus(outputs).unflatten(1, (len(SEATS), 2)) * scale[..., None],
            hidden=torch.add(*_both_ways(self.hidden(arcs)))[:, 0],
            membership=self.membership(torch.cat([columns, _at(tables, batch.table_of_column)], dim=1))[:, 0],
        )

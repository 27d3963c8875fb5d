"""The worth model: a network that predicts what each voter is worth on each pair.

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

from .features import Features, feature_names
from .inputs import Inputs

_WIDE, _NARROW, _ROUNDS = 64, 24, 3


class Batch(NamedTuple):
    """The features of several tables, end to end. Arcs 2k and 2k + 1 are the two directions of pair k."""

    arc_statistics: Tensor  # arcs x features
    arc_votes: Tensor
    column_statistics: Tensor  # columns x features
    column_votes: Tensor
    tables: Tensor  # tables x features
    shares: Tensor  # pairs x 2 x slots
    has_voted: Tensor  # tables x slots
    sources: Tensor  # arcs: a column
    targets: Tensor
    table_of_arc: Tensor
    table_of_column: Tensor
    triangles: Tensor  # 3 x triangles: arcs

    @classmethod
    def of(cls, tables: Sequence[Features], device: str = "cpu", dtype: torch.dtype = torch.float32) -> Batch:
        def numbers(arrays: list[np.ndarray]) -> Tensor:
            return torch.tensor(np.vstack(arrays), dtype=dtype, device=device)

        def places(array: np.ndarray) -> Tensor:
            return torch.tensor(array.copy(), dtype=torch.long, device=device)

        arc_counts = [table.ends.size for table in tables]
        column_counts = [len(table.column_votes.values) for table in tables]
        ends = np.vstack([table.ends + first for table, first in zip(tables, np.cumsum([0, *column_counts]))])
        triangles = np.hstack([table.triangles + first for table, first in zip(tables, np.cumsum([0, *arc_counts]))])
        return cls(
            arc_statistics=numbers([table.pair_statistics.values for table in tables]).flatten(0, 1),
            arc_votes=numbers([table.pair_votes.values for table in tables]).flatten(0, 1),
            column_statistics=numbers([table.column_statistics.values for table in tables]),
            column_votes=numbers([table.column_votes.values for table in tables]),
            tables=numbers([table.table.values for table in tables]),
            shares=numbers([table.shares for table in tables]),
            has_voted=numbers([table.has_voted for table in tables]),
            sources=places(ends.ravel()),
            targets=places(ends[:, ::-1].ravel()),
            table_of_arc=places(np.repeat(np.arange(len(tables)), arc_counts)),
            table_of_column=places(np.repeat(np.arange(len(tables)), column_counts)),
            triangles=places(triangles),
        )


class Prediction(NamedTuple):
    """Rows are the proposed pairs, and then for each table all its other pairs. The last axis is edge, direction."""

    prior: Tensor  # rows x 2
    worth: Tensor  # rows x slots x 2
    log_odds: Tensor  # rows x 2: the prior, plus each slot's worth times its stance
    # The log-odds of a hidden common cause, if there is no edge.
    hidden: Tensor  # of each proposed pair
    membership: Tensor  # of each variable; for a pair that nobody proposed, those of its two variables add up


def _stances(batch: Batch) -> Tensor:
    """Rows x slots x 2, as in `worth.stances`. No slot has an edge on the pairs that nobody proposed."""
    unproposed = batch.shares.new_zeros(len(batch.tables), *batch.shares.shape[1:])
    forward, backward = torch.cat([batch.shares, unproposed]).unbind(1)
    return torch.stack([2 * (forward + backward) - 1, forward - backward], dim=-1)


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values.index_select(0, places)  # its gradient is far cheaper than that of plain indexing


def _sums(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add(0, groups, values)


def _means(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return _sums(values, groups, count) / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


def _both_ways(arcs: Tensor) -> tuple[Tensor, Tensor]:
    return arcs[0::2], arcs[1::2]


def _turned(arcs: Tensor) -> Tensor:
    """In the place of each arc, its opposite."""
    forward, backward = _both_ways(arcs)
    return torch.stack([backward, forward], dim=1).flatten(0, 1)


class _Round(nn.Module):
    """One exchange of messages. The states of arcs, columns and tables each have `_WIDE` numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDE)
        self.dropout = nn.Dropout(0.1)
        self.messages = nn.Linear(_WIDE, 4 * _NARROW)
        self.to_column = nn.Linear(_WIDE + _NARROW, _WIDE)
        self.to_table = nn.Linear(2 * _WIDE + _NARROW, _WIDE)
        self.from_source = nn.Linear(_WIDE, _WIDE)
        self.from_target = nn.Linear(_WIDE, _WIDE)
        self.from_table = nn.Linear(_WIDE, _WIDE)
        self.to_arc = nn.Linear(2 * _WIDE + 3 * _NARROW, _WIDE)
        self.out = nn.Linear(_WIDE, _WIDE)

    def forward(self, arcs: Tensor, columns: Tensor, tables: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        normed = self.norm(arcs)
        inward, left, right, upward = softplus(self.messages(normed) - 1).chunk(4, dim=1)

        # Sums enter by their logarithms, so that a hub larger than any in training stays in range.
        # received[b] = Σ over a: inward[a -> b]
        received = _sums(inward, batch.targets, len(columns))
        from_others = (_at(received, batch.targets) - inward).clamp(min=0).log1p()
        # around[a -> b] = Σ over c: left[a -> c] right[b -> c]
        a_to_b, a_to_c, b_to_c = batch.triangles
        around = _sums(_at(left, a_to_c) * _at(right, b_to_c), a_to_b, len(arcs)).log1p()

        columns = columns + silu(self.to_column(torch.cat([columns, received.log1p()], dim=1)))
        mean_column = _means(columns, batch.table_of_column, len(tables))
        mean_arc = _means(upward, batch.table_of_arc, len(tables))
        tables = tables + silu(self.to_table(torch.cat([tables, mean_column, mean_arc], dim=1)))
        update = (
            self.to_arc(torch.cat([normed, _turned(normed), from_others, _turned(from_others), around], dim=1))
            + _at(self.from_source(columns), batch.sources)
            + _at(self.from_target(columns), batch.targets)
            + _at(self.from_table(tables), batch.table_of_arc)
        )
        return arcs + self.out(self.dropout(silu(update))), columns, tables


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class WorthModel(nn.Module):
    def __init__(self, inputs: Inputs, prior_width: int) -> None:
        super().__init__()
        names = feature_names(inputs)
        slots = len(inputs.slots)
        pair_statistics, column_statistics = len(names["pair_statistics"]), len(names["column_statistics"])

        self.read_arc = _perceptron(pair_statistics + len(names["pair_votes"]), _WIDE, _WIDE)
        self.read_column = nn.Linear(column_statistics + len(names["column_votes"]), _WIDE)
        self.read_table = nn.Linear(len(names["table"]), _WIDE)
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.prior = _perceptron(pair_statistics + 2 * column_statistics, prior_width, 2)
        self.norm = nn.LayerNorm(_WIDE)
        self.worth = nn.Linear(_WIDE, 2 * slots)
        self.unproposed = _perceptron(_WIDE, _NARROW, 1 + 2 * slots)
        self.hidden = _perceptron(_WIDE, _NARROW, 1)
        self.membership = _perceptron(2 * _WIDE, _NARROW, 1)

    def _prior(self, batch: Batch) -> Tensor:
        """Pairs x 2, from the table's statistics alone, without the votes."""
        ends = _at(batch.column_statistics, batch.sources), _at(batch.column_statistics, batch.targets)
        forward, backward = _both_ways(self.prior(torch.cat([batch.arc_statistics, *ends], dim=1)))
        return torch.stack([forward[:, 0] + backward[:, 0], forward[:, 1] - backward[:, 1]], dim=1)

    def _states(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        arcs = self.read_arc(torch.cat([batch.arc_statistics, batch.arc_votes], dim=1))
        columns = silu(self.read_column(torch.cat([batch.column_statistics, batch.column_votes], dim=1)))
        tables = silu(self.read_table(batch.tables))
        for exchange in self.rounds:
            arcs, columns, tables = exchange(arcs, columns, tables, batch)
        return self.norm(arcs), columns, tables

    def forward(self, batch: Batch) -> Prediction:
        arcs, columns, tables = self._states(batch)
        unproposed = self.unproposed(tables)
        unproposed_prior = torch.stack([unproposed[:, 0], torch.zeros_like(unproposed[:, 0])], dim=1)
        prior = torch.cat([self._prior(batch), unproposed_prior])

        raw_worth = torch.cat([torch.add(*_both_ways(self.worth(arcs))), unproposed[:, 1:]])
        has_voted = torch.cat([_at(batch.has_voted, batch.table_of_arc[0::2]), batch.has_voted])  # rows x slots
        # The fewer the voters, the larger the worth that each needs.
        scale = has_voted / has_voted.sum(dim=1, keepdim=True) * 4
        worth = softplus(raw_worth).unflatten(1, (-1, 2)) * scale[..., None]
        return Prediction(
            prior=prior,
            worth=worth,
            log_odds=prior + (worth * _stances(batch)).sum(dim=1),
            hidden=torch.add(*_both_ways(self.hidden(arcs)))[:, 0],
            membership=self.membership(torch.cat([columns, _at(tables, batch.table_of_column)], dim=1))[:, 0],
        )

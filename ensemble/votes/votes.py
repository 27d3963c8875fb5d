"""What every fit of every expert said about every pair."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .states import as_graphs, edge_matrix, mean_shares, permitted_by


@dataclass(frozen=True, eq=False)
class Votes:
    permitted: np.ndarray  # experts x resamples x pairs; each a set of states
    experts: tuple[str, ...]
    variables: tuple[str, ...]
    valid: np.ndarray  # experts x resamples; false where a fit failed or never ran

    @classmethod
    def gather(cls, graphs: Mapping[str, Sequence[np.ndarray | None]], variables: Sequence[str]) -> Votes:
        """Stack each expert's graphs. An expert without any has no vote."""
        voters = {name: found for name, found in graphs.items() if any(graph is not None for graph in found)}
        shape = (len(voters), max(map(len, voters.values())))
        empty = permitted_by(np.zeros((len(variables),) * 2, np.int8))
        permitted, valid = np.tile(empty, (*shape, 1)), np.zeros(shape, bool)
        for expert, found in enumerate(voters.values()):
            for resample, graph in enumerate(found):
                if graph is not None:
                    permitted[expert, resample], valid[expert, resample] = permitted_by(graph), True
        return cls(permitted, tuple(voters), tuple(variables), valid)

    @property
    def graphs(self) -> np.ndarray:
        """Experts x resamples x d x d."""
        return as_graphs(self.permitted)

    def graphs_of(self, expert: int, most: int) -> np.ndarray:
        return as_graphs(self.permitted[expert, self.valid[expert]][:most])

    @cached_property
    def shares(self) -> np.ndarray:
        """Experts x pairs x states: the share of each expert's votes that went to each state."""
        return np.stack([mean_shares(own[valid]) for own, valid in zip(self.permitted, self.valid)])

    @cached_property
    def edge_shares(self) -> np.ndarray:
        """Experts x d x d: the share that went to i -> j."""
        return edge_matrix(self.shares)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps([self.experts, self.variables]).encode() + self.valid.tobytes())
        digest.update(np.ascontiguousarray(self.permitted).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Anchor:
    """The table's own view of the votes; see `anchor.search`."""

    edges: np.ndarray  # d x d probabilities
    scores: np.ndarray  # each expert's median neutral score, in nats per row

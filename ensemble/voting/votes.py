"""Every graph that every expert proposed."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# The states of a pair (a, b), in the order of every axis of length 3.
FORWARD, BACKWARD, NONE = range(3)
STATES = ("forward", "backward", "none")


def pair_states(edges: np.ndarray) -> np.ndarray:
    """From matrices of edge probabilities (..., d, d) to states (..., pairs, 3), for a before b."""
    a, b = np.triu_indices(edges.shape[-1], 1)
    forward, backward = edges[..., a, b], edges[..., b, a]
    return np.stack([forward, backward, np.maximum(1 - forward - backward, 0)], axis=-1)


def edge_matrix(states: np.ndarray) -> np.ndarray:
    """The inverse of `pair_states`, for one set of pairs."""
    size = round((1 + (1 + 8 * len(states)) ** 0.5) / 2)
    a, b = np.triu_indices(size, 1)
    edges = np.zeros((size, size))
    edges[a, b], edges[b, a] = states[:, FORWARD], states[:, BACKWARD]
    return edges


def as_shares(graphs: np.ndarray) -> np.ndarray:
    """Graphs as votes: an undirected edge is half a vote each way."""
    return graphs * (1 - np.float32(0.5) * np.swapaxes(graphs, -1, -2))


@dataclass(frozen=True, eq=False)
class Votes:
    graphs: np.ndarray  # int8: experts x resamples x d x d
    experts: tuple[str, ...]
    variables: tuple[str, ...]
    valid: np.ndarray  # experts x resamples; false where a fit failed or never ran

    @classmethod
    def gather(cls, graphs: Mapping[str, Sequence[np.ndarray | None]], variables: Sequence[str]) -> Votes:
        """Stack each expert's graphs. An expert without any has no vote."""
        voters = {name: found for name, found in graphs.items() if any(graph is not None for graph in found)}
        shape = (len(voters), max(map(len, voters.values())))
        stacked, valid = np.zeros((*shape, len(variables), len(variables)), np.int8), np.zeros(shape, bool)
        for expert, found in enumerate(voters.values()):
            for resample, graph in enumerate(found):
                if graph is not None:
                    stacked[expert, resample], valid[expert, resample] = graph, True
        return cls(stacked, tuple(voters), tuple(variables), valid)

    def of(self, expert: int) -> np.ndarray:
        return self.graphs[expert, self.valid[expert]]

    @cached_property
    def shares(self) -> np.ndarray:
        """Experts x d x d: the share of each expert's votes that went to i -> j."""
        return np.stack([as_shares(self.of(e)).mean(axis=0, dtype=float) for e in range(len(self.experts))])

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps([self.experts, self.variables]).encode() + self.valid.tobytes())
        digest.update(np.ascontiguousarray(self.graphs).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Anchor:
    """The table's own view of the votes; see `competence.anchor`."""

    edges: np.ndarray  # d x d probabilities
    scores: np.ndarray  # each expert's median neutral score, in nats per row

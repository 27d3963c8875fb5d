"""What every fit of every expert said about every pair."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ..samples.views import ALL_VIEWS, VIEWS
from .states import HIDDEN, NONE, as_graphs, edge_matrix, hidden_shares, mean_shares, permitted_by

_LEAST_SHARE = 0.1  # of one voter's fits, for a pair to count as proposed
_PAIRS_PER_VARIABLE, _ALWAYS_AFFORDABLE = 8, 250


@dataclass(frozen=True, eq=False)
class Votes:
    permitted: np.ndarray  # experts x resamples x pairs; each a set of states
    experts: tuple[str, ...]
    variables: tuple[str, ...]
    valid: np.ndarray  # experts x resamples; false where a fit failed or never ran
    views: np.ndarray  # experts x resamples; the place in `ALL_VIEWS` of the view that was fitted

    @classmethod
    def gather(
        cls,
        graphs: Mapping[str, Sequence[np.ndarray | None]],
        variables: Sequence[str],
        views: Mapping[str, Sequence[str]] | None = None,
    ) -> Votes:
        """Stack each expert's graphs. An expert without any has no vote. By default all saw the table as given."""
        voters = {name: found for name, found in graphs.items() if any(graph is not None for graph in found)}
        shape = (len(voters), max(map(len, voters.values())))
        empty = permitted_by(np.zeros((len(variables),) * 2, np.int8))
        permitted, valid = np.tile(empty, (*shape, 1)), np.zeros(shape, bool)
        for expert, found in enumerate(voters.values()):
            for resample, graph in enumerate(found):
                if graph is not None:
                    permitted[expert, resample], valid[expert, resample] = permitted_by(graph), True
        seen = [[ALL_VIEWS.index(view) for view in views[name]] for name in voters] if views else np.zeros(shape)
        return cls(permitted, tuple(voters), tuple(variables), valid, np.array(seen, np.int8))

    def redrawn(self, rng: np.random.Generator) -> Votes:
        """A bootstrap of the resamples, in which each view keeps its number."""
        strata = np.unique(self.views, axis=1, return_inverse=True)[1].ravel()
        drawn = np.arange(len(strata))
        for stratum in np.unique(strata):
            own = np.flatnonzero(strata == stratum)
            drawn[own] = own[rng.integers(len(own), size=len(own))]
        return Votes(self.permitted[:, drawn], self.experts, self.variables, self.valid[:, drawn], self.views)

    def _only(self, valid: np.ndarray, views: np.ndarray) -> Votes | None:
        if (valid == self.valid).all() and (views == self.views).all():
            return self  # with what it has cached
        has_voted = np.ravel(valid.any(axis=1))
        if experts := tuple(compress(self.experts, has_voted)):
            kept = np.ix_(has_voted, np.ravel(valid.any(axis=0)))
            return Votes(self.permitted[kept], experts, self.variables, valid[kept], views[kept])
        return None

    def in_view(self, view: str) -> Votes | None:
        """The fits of one view, by the experts that made any."""
        return self._only(self.valid & (self.views == ALL_VIEWS.index(view)), self.views)

    def at_level(self, level: int) -> Votes | None:
        """The fits of one level of grouped rows, as if it were a table of its own."""
        return self._only(self.valid & (self.views // len(VIEWS) == level), self.views % len(VIEWS))

    @cached_property
    def by_view(self) -> dict[tuple[str, str], np.ndarray]:
        """For each expert and view in which it voted, its shares (pairs x states)."""
        fits = {
            (name, view): self.valid[expert] & (self.views[expert] == place)
            for expert, name in enumerate(self.experts)
            for place, view in enumerate(ALL_VIEWS)
        }
        return {
            key: mean_shares(self.permitted[self.experts.index(key[0]), own]) for key, own in fits.items() if own.any()
        }

    @cached_property
    def proposed(self) -> np.ndarray:
        """The places of the pairs that some voter gave an edge or a hidden cause; on a hairball, the best supported."""
        presence = 1 - np.array([shares[:, NONE] for shares in self.by_view.values()])
        for row, (name, _) in zip(presence, self.by_view):
            row += self.hidden_shares.get(name, 0)
        ranked = np.argsort(-(presence.max(axis=0) + presence.mean(axis=0)), kind="stable")
        ranked = ranked[presence.max(axis=0)[ranked] >= _LEAST_SHARE]
        return np.sort(ranked[: max(_ALWAYS_AFFORDABLE, _PAIRS_PER_VARIABLE * len(self.variables))])

    @property
    def fits_per_voter(self) -> float:
        return float(self.valid.sum() / len(self.by_view))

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
    def hidden_shares(self) -> dict[str, np.ndarray]:
        """For each expert that ever voted for a hidden cause, the share of its votes on each pair that did."""
        voters = zip(self.experts, self.permitted, self.valid)
        return {name: hidden_shares(own[valid]).mean(axis=0) for name, own, valid in voters if own.max() >> HIDDEN}

    @cached_property
    def edge_shares(self) -> np.ndarray:
        """Experts x d x d: the share that went to i -> j."""
        return edge_matrix(self.shares)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps([self.experts, self.variables]).encode() + self.valid.tobytes())
        digest.update(self.views.tobytes())
        digest.update(np.ascontiguousarray(self.permitted).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Anchor:
    """The table's own view of the votes; see `anchor.search`."""

    edges: np.ndarray  # d x d probabilities
    scores: np.ndarray  # each expert's median neutral score, in nats per row

"""The statistics from which the learned estimator judges a voter. Each is scaled to lie within a few units of 0."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from ..experts.orders import best_dag, first_order
from ..graphs.orientation import cpdag
from ..knowledge.constraints import Constraints
from ..samples.candidates import WIDE
from ..samples.sample import Sample
from ..samples.views import ALL_VIEWS, GIVEN, RANKS, VIEWS, largest_share
from ..streams import Stream
from ..tables.table import Kind, Table
from ..votes.evidence import Evidence
from ..votes.states import as_shares, permitted_by
from ..votes.votes import Votes
from .association import Associations, observed_z
from .confounding import compressed, confounding
from .mixed_graphs import mixed_shares
from .residuals import Residuals
from .search import SCORED_ROWS, Search, search

_OTHER_VIEWS_ROWS = 4000  # they are for tables whose faults no number of rows cures
_STRONG = 0.2  # the partial correlation that a strong edge has, whatever the number of rows
_SIGNIFICANT = 3.3  # a z-score


def _strength(correlation: float) -> float:
    return math.atanh(min(correlation, 0.999))


def _column_statistics(table: Table, found: Search, associations: Associations) -> np.ndarray:
    rows = []
    for place, (column, values) in enumerate(zip(table.columns, table.values[:, : 2 * SCORED_ROWS])):
        known = values[~np.isnan(values)].astype(float) if not np.isnan(values).all() else np.zeros(2)
        z = (known - known.mean()) / (known.std() + 1e-9) * (not column.categories)
        alone, family = found.score.family(place, ()), found.score.family(place, found.parents[place])
        statistics = {
            **{kind.value: column.kind is kind for kind in Kind},
            "levels": math.log1p(len(column.categories)),
            "is given": column.is_given,
            "skew": compressed(3 * abs(np.mean(z**3))),
            "kurtosis": math.log(np.mean(z**4) / 3 + 0.01 + bool(column.categories)),
            "ties": math.sqrt(largest_share(known)),
            "holes": math.sqrt(1 - len(known) / len(values)),
            "serial correlation": np.mean(z[1:] * z[:-1]) if len(z) > 1 else 0.0,
            "unexplained by all": math.log(associations.unexplained[place]) / 3,
            "loading": associations.loadings[place],
            "strongest association": _strength(associations.marginal[place].max()),
            "explained by parents": np.clip((family.gaussian - alone.gaussian) / found.score.rows, 0, 4),
            "shape alone": math.sqrt(np.clip((alone.total - alone.gaussian) / found.score.rows, 0, 4)),
            "shape of noise": math.sqrt(np.clip((family.total - family.gaussian) / found.score.rows, 0, 4)),
            "bends": math.log1p(family.bends) / 2,
        }
        rows.append(list(statistics.values()))
    return np.array(rows, np.float32)


def _table_statistics(table: Table, sample: Sample, associations: Associations) -> np.ndarray:
    size, marginal = sample.size, associations.marginal[np.triu_indices(sample.size, 1)]
    statistics = {
        # Beyond the sizes that it was trained on, the model is told of the nearest.
        "rows": math.log(np.clip(table.rows, 50, 10_000) / 700) / 1.5,
        "variables": math.log(min(size, 60) / 10),
        "first eigenvalue": associations.spectrum[0] / associations.spectrum.sum(),
        "lead of the first eigenvalue": min(
            math.log(associations.spectrum[0] / max(associations.spectrum[1], 1e-6)), 4
        ),
        "associated pairs": np.mean(marginal * math.sqrt(sample.rows) > _SIGNIFICANT),
        "median association": np.median(marginal),
        "holes": math.sqrt(np.isnan(table.values).mean()),
        "categories": np.mean(table.levels > 0),
    }
    return np.array(list(statistics.values()), np.float32)


class _PairStatistics:
    def __init__(self, table: Table, sample: Sample, found: Search, associations: Associations) -> None:
        self._values = table.values[:, :: max(1, table.rows // SCORED_ROWS)]
        self._sample, self._found, self._associations = sample, found, associations
        self._residuals = Residuals(sample)
        self._strongest = associations.marginal.max(axis=1), associations.partial.max(axis=1)

    def _gains(self, source: int, target: int, others: frozenset[int]) -> np.ndarray:
        """What the source adds to the target's score: in all, to the fit of the mean, and in bends."""
        family = self._found.score.family
        limit = 5 * self._sample.rows  # an unaffordable family has no meaningful score
        return np.clip(np.subtract(family(target, others | {source}), family(target, others - {source})), -limit, limit)

    def _shared(self, a: int, b: int) -> dict[str, float]:
        associations, (z, together) = self._associations, observed_z(self._values, self._sample.levels, a, b)
        least, most = associations.given_one(a, b)
        sizes = {
            "marginal": associations.marginal[a, b],
            "partial": associations.partial[a, b],
            "beyond the factor": associations.beyond_factor[a, b],
            "least given one": least,
            "most given one": most,
        }
        return {
            **{name: _strength(size) for name, size in sizes.items()},
            **{f"z of {name}": compressed(size**2 * min(together, self._sample.rows)) for name, size in sizes.items()},
            "observed z": compressed(z**2),
            "rows together": math.log((together + 1) / (self._values.shape[1] + 1)),
            "share left given one": least / (sizes["marginal"] + 0.02 + least),
        }

    def _directed(self, source: int, target: int) -> dict[str, float]:
        parents, rows, nobody = self._found.parents, self._sample.rows, frozenset[int]()
        total, mean, bends = self._gains(source, target, parents[target])
        lead = total - self._gains(target, source, parents[source])[0]
        lone_lead = self._gains(source, target, nobody)[0] - self._gains(target, source, nobody)[0]
        in_mean, in_shape = self._residuals.dependence(source, target, parents[source], parents[target])
        return {
            "allowed": self._sample.constraints.allowed[source, target],
            "gain": compressed(total),
            "gain in the mean": compressed(mean),
            "gain per row": math.sqrt(max(mean, 0) / rows),
            "bends": compressed(bends),
            "lead": compressed(lead),
            "lead per row": compressed(100 * lead / rows),
            "lone lead": compressed(lone_lead),
            "lone lead per row": compressed(100 * lone_lead / rows),
            "marginal against the strongest": self._associations.marginal[source, target]
            / (self._strongest[0][target] + 1e-3),
            "partial against the strongest": self._associations.partial[source, target]
            / (self._strongest[1][target] + 1e-3),
            "dependence of the residual": compressed(in_mean * self._residuals.rows),
            "dependence of its shape": compressed(in_shape * self._residuals.rows / 3),
            "size of that dependence": 3 * math.sqrt(in_mean + in_shape),
        }

    def __call__(self, a: int, b: int) -> list[list[float]]:
        shared = self._shared(a, b)
        return [list((shared | self._directed(*ends)).values()) for ends in ((a, b), (b, a))]


def _tree(sample: Sample, marginal: np.ndarray) -> np.ndarray:
    """The spanning tree of the strongest associations (Chow and Liu 1968), without those that chance explains."""
    is_usable = (marginal * math.sqrt(sample.rows) > _SIGNIFICANT) & (
        sample.constraints.allowed | sample.constraints.allowed.T
    )
    tree = minimum_spanning_tree(np.where(is_usable, 2 - marginal, 0)).toarray() > 0
    return (tree | tree.T) & sample.constraints.allowed


def _strong_edges(sample: Sample) -> np.ndarray:
    """The order search, at a price per edge that slight faults of the table cannot pay."""
    score = sample.score(penalty=1.0, sparsity=0.0)
    score = score._replace(edge_cost=-sample.rows / 2 * math.log(1 - _STRONG**2))
    return cpdag(best_dag(sample, score, first_order(sample), 0.5)[0]) * sample.constraints.allowed


class Proposals(NamedTuple):
    """All that one view's evidence needs of the votes, which is far less to send to a worker."""

    view: str  # whatever its level
    own: Votes  # the fits of this view, or all if it has none
    places: np.ndarray  # the pairs that were proposed in any view of its level
    experts: tuple[str, ...]  # the whole committee


def proposals_for(view: str, cast: Votes) -> Proposals:
    level, place = divmod(ALL_VIEWS.index(view), len(VIEWS))
    votes = cast.at_level(level) or cast
    own = replace(votes.in_view(VIEWS[place]) or votes)  # a copy, so that what it has cached need not travel
    return Proposals(VIEWS[place], own, votes.proposed, cast.experts)


def gather_evidence(proposals: Proposals, table: Table, constraints: Constraints, seed: int) -> Evidence:
    """`table` is the view that the proposals are for."""
    view, own, places, experts = proposals
    rng, mixed_rng = (stream.generator(seed, VIEWS.index(view)) for stream in (Stream.EVIDENCE, Stream.MIXED_GRAPHS))
    rows = SCORED_ROWS if view == GIVEN else _OTHER_VIEWS_ROWS // (1 if len(table.variables) <= WIDE else 2)
    sample = Sample.in_order(table, rows, rng)
    sample = replace(sample, constraints=constraints)
    found, associations = search(sample, own, rng), Associations(sample)
    a, b = (ends[places] for ends in np.triu_indices(sample.size, 1))
    statistics, scores = (
        _PairStatistics(table, sample, found, associations),
        dict(zip(own.experts, found.anchor.scores)),
    )
    pairs = np.array([statistics(*ends) for ends in [*zip(a.tolist(), b.tolist()), (0, 1)]], np.float32)
    anchor = np.column_stack([found.anchor.edges[a, b], found.anchor.edges[b, a]])
    of_hidden_causes, fci = confounding(sample, places, anchor)
    return Evidence(
        places=places,
        # The pair that was added gives the array its shape where nothing is proposed.
        pairs=np.concatenate([pairs[:-1], of_hidden_causes], axis=-1),
        columns=_column_statistics(table, found, associations),
        table=_table_statistics(table, sample, associations),
        anchor=anchor,
        tree=as_shares(permitted_by(_tree(sample, associations.marginal))[places])[:, :2],
        strong=as_shares(permitted_by(_strong_edges(sample))[places])[:, :2],
        fci=fci,
        mixed=mixed_shares(sample, places, anchor, view != RANKS, mixed_rng),
        scores=np.array([scores.get(name, np.nan) for name in experts]),
    )

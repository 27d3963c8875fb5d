"""What a worth model is shown of one table: named arrays of a fixed width, whatever the committee."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ...data.samples.views import GIVEN, VIEWS, View
from ..anchor.table_voters import TABLE_VOTERS, CountsIn
from ..evidence import ANCHOR, Evidence
from ..named import Named
from ..states import HIDDEN, directed, pair_ends
from ..votes import VoterInView
from .inputs import OTHER_EXPERTS, Inputs, Slot

# A panel is the mean vote of several slots.
_ANCHORS, _EXPERTS = "all anchors", "all experts"


@dataclass(frozen=True, eq=False)
class Features:
    """`pairs` counts the proposed pairs. An axis of length 2 holds a -> b, and then b -> a."""

    pair_statistics: Named  # pairs x 2 x names
    pair_votes: Named  # pairs x 2 x names
    column_statistics: Named  # variables x names
    column_votes: Named  # variables x names
    table: Named  # names
    ends: np.ndarray  # pairs x 2: the variables a and b
    shares: np.ndarray  # pairs x 2 x slots
    has_voted: np.ndarray  # slots
    triangles: np.ndarray  # 3 x triangles: the places of a -> b, a -> c and b -> c, counting both ways of each pair

    @property
    def named(self) -> dict[str, Named]:
        return {part: value for part, value in vars(self).items() if isinstance(value, Named)}


def counted_table_voters(inputs: Inputs, evidence: Mapping[View, Evidence]) -> dict[VoterInView, np.ndarray]:
    """Each table voter in the views where it counts, with its shares (pairs x 2)."""
    if not evidence:
        return {}
    views = {
        CountsIn.EVERY_VIEW: list(evidence),
        CountsIn.THE_GIVEN_VIEW: [GIVEN],
        CountsIn.THE_LAST_VIEW: [max(evidence, key=VIEWS.index)],
    }
    return {
        VoterInView(name, view): directed(evidence[view].table_voters[name])
        for name in inputs.table_voters
        for view in views[TABLE_VOTERS[name].counts_in]
        if name in evidence[view].table_voters
    }


def _without_table(inputs: Inputs, pairs: int, size: int) -> Evidence:
    """Evidence with the right names and shapes, and all values 0."""

    def zeros(names: Mapping[str, float], *shape: int) -> Named:
        return Named(tuple(names), np.zeros((*shape, len(names))))

    voters = Named((ANCHOR,), np.zeros((pairs, HIDDEN + 1, 1)))
    statistics = zeros(inputs.pairs, pairs, 2), zeros(inputs.columns, size), zeros(inputs.table)
    return Evidence(np.arange(pairs), *statistics, voters, np.empty(0))


def _of_hidden_causes(evidence: Evidence, voter: str) -> Named:
    """Extra features of a voter that sees hidden causes: its shares of an edge and of a hidden cause, and log-odds."""
    shares = evidence.table_voters[voter if voter in evidence.table_voters else ANCHOR]
    both = np.stack([directed(shares), shares[:, [HIDDEN, HIDDEN]]], axis=-1)
    log_odds = np.log((both + 0.01) / (1.01 - both)) / 4
    names = ("edge", "hidden cause", "log-odds of the edge", "log-odds of a hidden cause")
    return Named(names, np.concatenate([both, log_odds], axis=-1)).prefixed(voter)


def _statistics(inputs: Inputs, evidence: Mapping[View, Evidence], pairs: int, size: int) -> list[Named]:
    """The statistics of pairs, columns and the table, joined for all views. Without the table all are 0."""
    given = evidence[GIVEN] if evidence else _without_table(inputs, pairs, size)

    def in_all_views(read: Callable[[Evidence], Named]) -> Named:
        # A view that was not made would have been much like the table as given.
        return Named.joined([read(evidence.get(view, given)).prefixed(view) for view in VIEWS])

    of_pairs = [in_all_views(lambda view: view.pairs.selected(inputs.pairs))]
    for voter in inputs.table_voters:
        if TABLE_VOTERS[voter].sees_hidden_causes:
            of_pairs.append(in_all_views(partial(_of_hidden_causes, voter=voter)))
    statistics = [
        Named.joined(of_pairs),
        in_all_views(lambda view: view.columns.selected(inputs.columns)),
        in_all_views(lambda view: view.table.selected(inputs.table)),
    ]
    return statistics if evidence else [Named(part.names, np.zeros(part.values.shape)) for part in statistics]


@cache
def _panels(slots: tuple[Slot, ...], experts: tuple[str, ...]) -> Named:
    """Slots x panels: which slot belongs to which."""
    is_expert = np.array([slot.name in (*experts, OTHER_EXPERTS) for slot in slots])
    members = {_ANCHORS: np.array([slot.name == ANCHOR for slot in slots]), _EXPERTS: is_expert}
    for view in VIEWS:
        members[f"{_EXPERTS}, {view}"] = is_expert & np.array([slot.view == view for slot in slots])
    return Named.of(members)


def _slots_and_panels(inputs: Inputs, shares: np.ndarray, has_voted: np.ndarray) -> Named:
    """Pairs x 2 x (slots and panels). An empty slot gets the experts' mean, since 0 would be a vote against."""
    panels = _panels(inputs.slots, inputs.experts)
    members = panels.values.T & has_voted  # panels x slots
    members = np.where(members.any(axis=1, keepdims=True), members, has_voted)
    of_panels = Named(panels.names, shares @ (members / members.sum(axis=1, keepdims=True)).T)
    of_slots = Named(inputs.slot_names, np.where(has_voted, shares, of_panels[_EXPERTS][..., None]))
    return Named.joined([of_slots, of_panels])


def _agreement(shares: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Dice's overlap of each voter (cases x voters) with the reference (cases), smoothed, from -1 to 1."""
    reference = reference.reshape(-1, 1)
    overlap = (2 * np.minimum(shares, reference).sum(axis=0) + 1) / (shares.sum(axis=0) + reference.sum() + 2)
    return 2 * overlap - 1


def _table_votes(stated: Named, size: int, fits: float) -> list[Named]:
    consensus = (stated[_ANCHORS] + stated[_EXPERTS]) / 2
    on_edges = _agreement(stated.values.sum(axis=1), consensus.sum(axis=1))
    on_arcs = _agreement(np.vstack([stated.values[:, 0], stated.values[:, 1]]), consensus.T)
    counts = {
        "fits per voter": min(fits, 50) / 4,
        "anchors' edges per variable": 0.3 + stated[_ANCHORS].sum() / size,
        "experts' edges per variable": 0.3 + stated[_EXPERTS].sum() / size,
        "proposed pairs per variable": 0.3 + len(consensus) / size,
    }
    return [
        Named(stated.names, on_edges).prefixed("agreement on edges"),
        Named(stated.names, on_arcs).prefixed("agreement on directions"),
        Named(tuple(counts), np.log(list(counts.values()))),
    ]


def _degrees(ends: np.ndarray, shares: np.ndarray, size: int) -> Named:
    outward = np.bincount(ends.ravel(), shares.ravel(), size)
    inward = np.bincount(ends[:, ::-1].ravel(), shares.ravel(), size)
    return Named(("effects", "causes", "neighbours"), np.log1p([outward, inward, outward + inward]).T)


def _triangles(ends: np.ndarray, size: int) -> np.ndarray:
    sources, targets = ends.ravel(), ends[:, ::-1].ravel()
    place = np.full((size, size), -1)
    place[sources, targets] = np.arange(ends.size)
    is_linked = place >= 0
    arc, third = np.nonzero(is_linked[sources] & is_linked[targets])
    return np.array([arc, place[sources[arc], third], place[targets[arc], third]])


def features_of(
    inputs: Inputs,
    voters: Mapping[VoterInView, np.ndarray],
    evidence: Mapping[View, Evidence],
    places: np.ndarray,
    size: int,
    fits: float,
) -> Features:
    """The features of a table of `size` variables.

    Args:
        inputs: What the model reads.
        voters: For each voter that has a slot, its shares (pairs x 2) of the proposed pairs.
        evidence: Of each view; empty without the table.
        places: Of the proposed pairs, among all pairs.
        size: The number of variables.
        fits: The mean number of fits of an expert in one view.
    """
    ends = pair_ends(places, size)
    shares = np.zeros((len(ends), 2, len(inputs.slots)))
    has_voted = np.zeros(len(inputs.slots), bool)
    for voter, voter_shares in voters.items():
        slot = inputs.slot_of(voter)
        shares[..., slot] = voter_shares
        has_voted[slot] = True

    of_pairs, of_columns, of_table = _statistics(inputs, evidence, len(ends), size)
    stated = _slots_and_panels(inputs, shares, has_voted)
    other_way = stated.values[:, ::-1]
    on_edge = Named(stated.names, 2 * (stated.values + other_way) - 1).prefixed("stance on the edge")
    on_direction = Named(stated.names, stated.values - other_way).prefixed("stance on the direction")
    degrees = [_degrees(ends, stated[panel], size).prefixed(panel) for panel in (_ANCHORS, _EXPERTS)]
    views = Named.of({f"has the view {view}": view in evidence for view in VIEWS})
    present = Named(inputs.slot_names, has_voted).prefixed("has voted")
    return Features(
        pair_statistics=of_pairs,
        pair_votes=Named.joined([on_edge, on_direction]),
        column_statistics=of_columns,
        column_votes=Named.joined(degrees),
        table=Named.joined([of_table, views, present, *_table_votes(stated, size, fits)]),
        ends=ends,
        shares=shares,
        has_voted=has_voted,
        triangles=_triangles(ends, size),
    )


def feature_names(inputs: Inputs) -> dict[str, tuple[str, ...]]:
    """For each named part of `Features`."""
    blank = features_of(inputs, {VoterInView(OTHER_EXPERTS, GIVEN): np.zeros((1, 2))}, {}, np.arange(1), 2, 1)
    return {part: named.names for part, named in blank.named.items()}

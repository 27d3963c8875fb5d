"""What the learned estimator's network is shown of a poll: arrays of a fixed width, whatever the committee."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..samples.views import GIVEN, VIEWS
from ..votes.evidence import ANCHOR, FCI, MIXED, STRONG, TREE, WIDTHS, Evidence
from ..votes.states import BACKWARD, FORWARD

Voter = tuple[str, str]  # a name and a view

KNOWN_EXPERTS = ("anm", "boss", "ges", "hc", "shapley-pc")
OTHERS = "all other experts"
# A seat is a voter that the network knows. Those without a view vote in the last one only.
SEATS: tuple[Voter, ...] = (
    *((name, view) for name in (*KNOWN_EXPERTS, OTHERS, ANCHOR) for view in VIEWS),
    (TREE, ""),
    (STRONG, ""),
    (FCI, ""),
    (MIXED, GIVEN),
)
_IS_ANCHOR = np.array([name == ANCHOR for name, _ in SEATS])
_IS_EXPERT = np.array([name in (*KNOWN_EXPERTS, OTHERS) for name, _ in SEATS])
_IN_VIEW = np.array([[view == own for _, own in SEATS] for view in VIEWS])
_PANELS = np.array([_IS_ANCHOR, _IS_EXPERT, *(_IN_VIEW & _IS_EXPERT)])

_WIDTHS = WIDTHS | {"of_mixed_graphs": 4}
PAIR_STATISTICS = len(VIEWS) * (_WIDTHS["pairs"] + _WIDTHS["of_mixed_graphs"])
COLUMN_STATISTICS = len(VIEWS) * WIDTHS["columns"]
PAIR_WIDTH = PAIR_STATISTICS + 2 * (len(SEATS) + len(_PANELS))
COLUMN_WIDTH = COLUMN_STATISTICS + 3 * 2
TABLE_WIDTH = len(VIEWS) * (WIDTHS["table"] + 1) + 3 * len(SEATS) + 2 * len(_PANELS) + 4


@dataclass(frozen=True, eq=False)
class Briefing:
    """An axis of length 2 holds a -> b, and then b -> a."""

    ends: np.ndarray  # proposed pairs x 2
    pairs: np.ndarray  # proposed pairs x 2 x PAIR_WIDTH; the table's statistics come first
    columns: np.ndarray  # variables x COLUMN_WIDTH; likewise
    table: np.ndarray
    shares: np.ndarray  # proposed pairs x 2 x seats
    is_seated: np.ndarray  # seats
    triangles: np.ndarray  # 3 x triangles: the places of a -> b, a -> c and b -> c, counting both ways of each pair


def seat_of(voter: Voter) -> int:
    name, view = voter
    return SEATS.index((name, "" if name in (TREE, STRONG, FCI) else view))


def directed(states: np.ndarray) -> np.ndarray:
    return states[..., [FORWARD, BACKWARD]]


def search_votes(evidence: Mapping[str, Evidence]) -> dict[Voter, np.ndarray]:
    """The voters that see the whole table once, each with its shares of the proposed pairs."""
    voters = {(ANCHOR, view): own.anchor for view, own in evidence.items()}
    if evidence:
        last = max(evidence, key=VIEWS.index)
        own = evidence[last]
        voters |= {(TREE, last): own.tree, (STRONG, last): own.strong, (FCI, last): own.fci}
        voters[MIXED, GIVEN] = directed(evidence[GIVEN].mixed)
    return voters


def _triangles(ends: np.ndarray, size: int) -> np.ndarray:
    place = np.full((size, size), -1)
    place[ends.ravel(), ends[:, ::-1].ravel()] = np.arange(ends.size)
    first, second = ends.ravel(), ends[:, ::-1].ravel()
    is_linked = place >= 0
    own, third = np.nonzero(is_linked[first] & is_linked[second])
    return np.array([own, place[first[own], third], place[second[own], third]])


def _statistics(evidence: Mapping[str, Evidence], part: str, *shape: int) -> np.ndarray:
    """Side by side for all views. A view that was not made would have been much like the table as given."""
    if not evidence:
        return np.zeros((*shape, len(VIEWS) * _WIDTHS[part]))
    return np.concatenate([getattr(evidence.get(view, evidence[GIVEN]), part) for view in VIEWS], axis=-1)


def _agreement(shares: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each voter on the last axis, its overlap with the reference: on edges, and on directed edges."""
    found = []
    for own, theirs in (
        (shares.sum(axis=1), reference.sum(axis=1)),
        (np.vstack([*shares.swapaxes(0, 1)]), reference.T),
    ):
        theirs = theirs.reshape(-1, 1)
        found.append((2 * np.minimum(own, theirs).sum(axis=0) + 1) / (own.sum(axis=0) + theirs.sum() + 2))
    return np.array(found)


def _degrees(ends: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
    outward, inward = (np.bincount(own.ravel(), shares.ravel(), size) for own in (ends, ends[:, ::-1]))
    return np.log1p([outward, inward, outward + inward])


def brief(
    seated: Mapping[Voter, np.ndarray], evidence: Mapping[str, Evidence], places: np.ndarray, size: int, fits: float
) -> Briefing:
    """`seated` holds the shares of the pairs at `places`, and `fits` is how many stand behind an expert's."""
    ends = np.column_stack(np.triu_indices(size, 1))[places]
    shares, is_seated = np.zeros((*ends.shape, len(SEATS))), np.zeros(len(SEATS), bool)
    for voter, own in seated.items():
        shares[..., seat_of(voter)], is_seated[seat_of(voter)] = own, True
    # An empty panel, like an empty seat, is shown as agreeing with the experts, so that absence is not read as "no".
    members = np.where((_PANELS & is_seated).any(axis=1, keepdims=True), _PANELS & is_seated, is_seated)
    panels = shares @ (members / members.sum(axis=1, keepdims=True)).T
    anchors, experts = panels[..., 0], panels[..., 1]
    said = np.concatenate([np.where(is_seated, shares, experts[..., None]), panels], axis=-1)
    presence, lean = said + said[:, ::-1], said - said[:, ::-1]
    table: list[Any] = [
        _statistics(evidence, "table"),
        [view in evidence for view in VIEWS],
        is_seated,
        _agreement(said, (anchors + experts) / 2).ravel() * 2 - 1,
        np.log([min(fits, 50) / 4, 0.3 + anchors.sum() / size, 0.3 + experts.sum() / size, 0.3 + len(ends) / size]),
    ]
    degrees = [_degrees(ends, own, size).T for own in (anchors, experts)]
    of_pairs = [_statistics(evidence, part, len(ends), 2) for part in ("pairs", "of_mixed_graphs")]
    return Briefing(
        ends=ends,
        pairs=np.concatenate([*of_pairs, 2 * presence - 1, lean], axis=-1),
        columns=np.hstack([_statistics(evidence, "columns", size), *degrees]),
        table=np.concatenate(table),
        shares=shares,
        is_seated=is_seated,
        triangles=_triangles(ends, size),
    )

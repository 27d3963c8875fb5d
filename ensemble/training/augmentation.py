"""Data augmentation: a table as users might present it, with other committees, fewer views, or only its votes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.samples.views import GIVEN, RANKS, VIEWS, View
from ..runs.formats import format_2
from ..vote.competence.features import Features, counted_table_voters, features_of
from ..vote.competence.inputs import OTHER_EXPERTS, Inputs
from ..vote.evidence import ANCHOR, Evidence
from ..vote.named import Named
from ..vote.states import directed
from ..vote.votes import VoterInView
from .recipes import Augmentation
from .voting import VotedTable


class _Shown(NamedTuple):
    expert_views: Sequence[View]
    evidence: Mapping[View, Evidence]
    table_voters: Mapping[VoterInView, np.ndarray]


def _as_in_format_2(evidence: Evidence) -> Evidence:
    def only(named: Named, names: Sequence[str]) -> Named:
        return named.selected(dict.fromkeys(names, 0.0))

    return replace(
        evidence,
        pairs=only(evidence.pairs, format_2.PAIR_STATISTICS),
        columns=only(evidence.columns, format_2.COLUMN_STATISTICS),
        table=only(evidence.table, format_2.TABLE_STATISTICS),
        table_voters=only(evidence.table_voters, format_2.TABLE_VOTERS),
    )


def _jittered(features: Features, size: float, rng: np.random.Generator) -> Features:
    def noisy(named: Named) -> Named:
        return Named(named.names, named.values + size * rng.standard_normal(named.values.shape, np.float32))

    return replace(
        features,
        pair_statistics=noisy(features.pair_statistics),
        column_statistics=noisy(features.column_statistics),
        table=noisy(features.table),
    )


def _what_is_shown(table: VotedTable, inputs: Inputs, chances: Augmentation, rng: np.random.Generator) -> _Shown:
    views = [view for view in VIEWS if view in table.evidence]
    if rng.random() < chances.fewer_views:
        views = [GIVEN] if rng.random() < 0.5 else [view for view in views if view != RANKS]
    draw = rng.random()
    if draw < chances.no_table + chances.only_anchor:
        anchor = {VoterInView(ANCHOR, GIVEN): table.evidence[GIVEN].anchor} if draw < chances.only_anchor else {}
        return _Shown([GIVEN] if rng.random() < 0.7 else views, {}, anchor)
    evidence = {view: table.evidence[view] for view in views}
    if rng.random() < chances.older_run:
        evidence = {view: _as_in_format_2(of_view) for view, of_view in evidence.items()}
    expert_views = [GIVEN] if draw > 1 - chances.votes_from_elsewhere else views
    return _Shown(expert_views, evidence, counted_table_voters(inputs, evidence))


def _committee(
    table: VotedTable, views: Sequence[View], inputs: Inputs, chances: Augmentation, rng: np.random.Generator
) -> dict[VoterInView, np.ndarray]:
    names = [name for name in table.votes.experts if name in inputs.experts or rng.random() < chances.other_expert_kept]
    if rng.random() < chances.fewer_experts:
        names = rng.permutation(names)[: rng.integers(1, len(names))].tolist()
    known = inputs.experts
    if rng.random() < chances.unknown_experts:
        known = tuple(rng.permutation(known)[: rng.choice([0, 0, 2, 4])])

    places = table.evidence[GIVEN].places
    slots: dict[VoterInView, list[np.ndarray]] = {}
    for (name, view), shares in table.votes.by_view.items():
        if name in names and view in views:
            slots.setdefault(VoterInView(name if name in known else OTHER_EXPERTS, view), []).append(
                directed(shares[places])
            )
    if rng.random() < chances.random_expert or not slots:
        concentration = np.array([1, 1, rng.uniform(1, 12)]) * rng.choice([0.02, 0.3, 3])
        noise = directed(rng.dirichlet(concentration, len(places)))
        slots |= {VoterInView(OTHER_EXPERTS, view): [noise] for view in views}
    return {voter: sum(members[1:], members[0]) / len(members) for voter, members in slots.items()}


def augmented_features(table: VotedTable, inputs: Inputs, chances: Augmentation, rng: np.random.Generator) -> Features:
    shown = _what_is_shown(table, inputs, chances, rng)
    voters = _committee(table, shown.expert_views, inputs, chances, rng) | dict(shown.table_voters)
    votes = table.votes
    places = table.evidence[GIVEN].places
    features = features_of(inputs, voters, shown.evidence, places, len(votes.variables), votes.fits_per_voter)
    return _jittered(features, chances.jitter, rng) if table.truth.is_partial and shown.evidence else features


def plain_features(table: VotedTable, inputs: Inputs) -> Features:
    """The features without augmentation, as a run computes them."""
    unchanged = Augmentation(**dict.fromkeys(vars(Augmentation()), 0.0) | {"other_expert_kept": 1.0})
    return augmented_features(table, inputs, unchanged, np.random.default_rng(0))

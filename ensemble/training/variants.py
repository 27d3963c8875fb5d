"""One lesson, shown in the many ways in which users call the estimator: other committees, fewer views, no table."""

from typing import NamedTuple

import numpy as np

from ..competence.briefing import KNOWN_EXPERTS, OTHERS, Briefing, Voter, brief, directed, search_votes
from ..samples.views import GIVEN, RANKS, VIEWS
from ..votes.evidence import ANCHOR, PAIR_IS_ALLOWED
from ..votes.states import NONE, pair_states
from .lessons import Lesson

_FEWER_VIEWS, _NO_TABLE, _ONLY_ANCHOR, _VOTES_FROM_ELSEWHERE = 0.1, 0.07, 0.03, 0.05
_FEWER_EXPERTS, _STRANGERS, _RANDOM_EXPERT, _WITH_GUESTS = 0.1, 0.08, 0.03, 0.6


class Example(NamedTuple):
    briefing: Briefing
    states: np.ndarray  # the true state of each proposed pair
    is_allowed: np.ndarray  # proposed pairs x 2
    is_confounded: np.ndarray  # proposed pairs
    others: np.ndarray  # of the pairs that nobody proposed: how many have an edge, and how many none
    gaps: np.ndarray  # the latter x 3: their two variables, and whether they share a hidden cause


def _committee(lesson: Lesson, views: list[str], rng: np.random.Generator) -> dict[Voter, np.ndarray]:
    places = lesson.evidence[GIVEN].places
    names = [name for name in lesson.votes.experts if name in KNOWN_EXPERTS or rng.random() < _WITH_GUESTS]
    if rng.random() < _FEWER_EXPERTS:
        names = rng.permutation(names)[: rng.integers(1, len(names))].tolist()
    known = KNOWN_EXPERTS
    if rng.random() < _STRANGERS:
        known = tuple(rng.permutation(known)[: rng.choice([0, 0, 2, 4])])
    seats: dict[Voter, list[np.ndarray]] = {}
    for (name, view), shares in lesson.votes.by_view.items():
        if name in names and view in views:
            seats.setdefault((name if name in known else OTHERS, view), []).append(directed(shares[places]))
    if rng.random() < _RANDOM_EXPERT or not seats:
        noise = rng.dirichlet(np.array([1, 1, rng.uniform(1, 12)]) * rng.choice([0.02, 0.3, 3]), len(places))
        seats |= {(OTHERS, view): [directed(noise)] for view in views}
    return {seat: np.mean(own, axis=0) for seat, own in seats.items()}


def example(lesson: Lesson, rng: np.random.Generator) -> Example:
    views, chance = [view for view in VIEWS if view in lesson.evidence], rng.random()
    if rng.random() < _FEWER_VIEWS:
        views = [GIVEN] if rng.random() < 0.5 else [view for view in views if view != RANKS]
    evidence, given = {view: lesson.evidence[view] for view in views}, lesson.evidence[GIVEN]
    searches = search_votes(evidence)
    if chance < _NO_TABLE + _ONLY_ANCHOR:
        views, evidence = [GIVEN] if rng.random() < 0.7 else views, {}
        searches = {(ANCHOR, GIVEN): given.anchor} if chance < _ONLY_ANCHOR else {}
    elif chance > 1 - _VOTES_FROM_ELSEWHERE:
        views = [GIVEN]
    size, places = len(lesson.truth), given.places
    briefing = brief(_committee(lesson, views, rng) | searches, evidence, places, size, lesson.votes.fits_per_voter)
    truth, is_confounded = pair_states(lesson.truth), lesson.confounded[np.triu_indices(size, 1)] > 0
    is_apart = np.delete(truth[:, NONE], places) > 0
    gaps = np.delete(np.column_stack([*np.triu_indices(size, 1), is_confounded]), places, axis=0)[is_apart]
    is_allowed, others = given.pairs[..., PAIR_IS_ALLOWED] > 0, np.bincount(is_apart, minlength=2)
    return Example(briefing, truth[places].argmax(axis=1), is_allowed, is_confounded[places], others, gaps)

"""What a table's structure fixes, as knowledge. It gives way to whatever the user states."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ..knowledge.constraints import Constraints
from ..knowledge.design import NOW, Design
from ..knowledge.rules import COLUMN_RULES, PAIR_RULES, Knowledge, Pair
from .structure import Finding, Structure

_ANY = "*"
_KEYS = (*PAIR_RULES, *COLUMN_RULES, "beliefs")


def _backwards(tiers: Sequence[Sequence[str]]) -> Iterator[Pair]:
    for number, tier in enumerate(tiers):
        for earlier in tiers[:number]:
            yield from product(tier, earlier)


def implied_by(structure: Structure, design: Design, variables: Sequence[str]) -> Knowledge:
    """The findings' rules on the variables that the table ended up with. A required edge has no lag."""
    exact = dict(zip(variables, design.exact_names(variables)))
    implied = Knowledge()
    for finding in structure.used:
        rules = Knowledge(**finding.rules).joining(design.parts)
        tiers = [kept for tier in rules.tiers if (kept := [name for name in tier if name in exact])]
        kept_rules: dict[str, Any] = {
            key: [pair for pair in getattr(rules, key) if all(name in exact or name == _ANY for name in pair)]
            for key in PAIR_RULES
        }
        kept_rules["required"] = [(exact[a], b) for a, b in kept_rules["required"] if a != b and not design.is_given(b)]
        if implied.tiers or design.past:  # knowledge has one list of tiers, and they would hold across lags
            kept_rules["forbidden"] += [(exact[later], earlier) for later, earlier in _backwards(tiers)]
            tiers = []
        exogenous = [name for name in rules.exogenous if name in exact]
        beliefs = [belief for belief in rules.beliefs if belief[0] in exact and belief[1] in exact]
        implied = implied.merged(Knowledge(tiers, exogenous=exogenous, beliefs=beliefs, **kept_rules))
    return implied


def split_implied(knowledge: Knowledge, implied: Knowledge) -> tuple[Knowledge, Knowledge]:
    """The rules that come from the structure, and the others."""
    own = {key: set(getattr(implied, key)) for key in _KEYS}
    if knowledge.forbidden:
        own["forbidden"].update(_backwards(implied.tiers))
    inside: dict[str, Any] = {key: [rule for rule in getattr(knowledge, key) if rule in own[key]] for key in _KEYS}
    outside: dict[str, Any] = {key: [rule for rule in getattr(knowledge, key) if rule not in own[key]] for key in _KEYS}
    if not knowledge.no_edges_within and list(knowledge.tiers) == [
        tier for tier in implied.tiers if tier in knowledge.tiers
    ]:
        inside["tiers"], outside["tiers"] = knowledge.tiers, ()
    return Knowledge(**inside), replace(knowledge, **outside)


def _giving_way(implied: Knowledge, stated: Constraints, variables: Sequence[str], *, has_tiers: bool) -> Knowledge:
    """Without the rules that would contradict the user's, or a required edge."""
    import networkx as nx  # slow to import, and opening a run does not need it

    place = {name: k for k, name in enumerate(variables)}
    place |= {name + NOW: k for name, k in place.items()}
    graph = nx.from_numpy_array(stated.required, create_using=nx.DiGraph)
    required = []
    for a, b in implied.required:
        if stated.allowed[place[a], place[b]] and not nx.has_path(graph, place[b], place[a]):
            graph.add_edge(place[a], place[b])
            required.append((a, b))
    is_confounded = np.zeros(stated.allowed.shape, bool) if stated.hidden is None else stated.hidden > 0
    is_confounded |= is_confounded.T

    def may_forbid(a: str, b: str) -> bool:
        if _ANY in (a, b):  # a wildcard spares required edges
            return True
        is_the_only_way = stated.allowed[place[a], place[b]] and not stated.allowed[place[b], place[a]]
        return not (graph.has_edge(place[a], place[b]) or is_the_only_way)

    def share_a_cause(a: str, b: str) -> bool:
        return bool(is_confounded[place[b]].any() if a == _ANY else is_confounded[place[a], place[b]])

    keeps_tiers = not has_tiers and all(may_forbid(*pair) for pair in _backwards(implied.tiers))
    forbidden = [*implied.forbidden, *(() if keeps_tiers else _backwards(implied.tiers))]
    return Knowledge(
        tiers=implied.tiers if keeps_tiers else (),
        required=required,
        beliefs=implied.beliefs,
        forbidden=[pair for pair in forbidden if may_forbid(*pair)],
        forbidden_adjacencies=[
            (a, b)
            for a, b in implied.forbidden_adjacencies
            if not (graph.has_edge(place[a], place[b]) or graph.has_edge(place[b], place[a]))
        ],
        no_hidden_causes=[pair for pair in implied.no_hidden_causes if not share_a_cause(*pair)],
        exogenous=[
            name for name in implied.exogenous if not (graph.in_degree(place[name]) or share_a_cause(_ANY, name))
        ],
    )


def combined(
    layers: Iterable[Knowledge],
    implied: Knowledge,
    design: Design,
    variables: Sequence[str],
    set_aside: Collection[str],
) -> tuple[Knowledge, Constraints]:
    """All these rules, later ones first where they have tiers. Those that are `implied` give way to the others."""
    standing = stated = Knowledge()
    for layer in layers:
        own, other = split_implied(layer, implied) if implied else (Knowledge(), layer)
        standing, stated = standing.merged(own), stated.merged(other)
    if not standing:
        return stated, design.constraints(stated, variables, set_aside)
    by_user = replace(design, derived={}).constraints(stated, variables, set_aside)
    knowledge = _giving_way(standing, by_user, variables, has_tiers=bool(stated.tiers)).merged(stated)
    constraints = design.constraints(knowledge, variables, set_aside)
    return knowledge, replace(constraints, by_design=by_user.allowed & ~constraints.allowed)


def marking_overruled(
    structure: Structure, knowledge: Knowledge, design: Design, variables: Sequence[str]
) -> Structure:
    """Marks the findings whose known edges, or columns without causes, `knowledge` lacks."""

    def marked(finding: Finding) -> Finding:
        own = implied_by(Structure((finding,)), design, variables)
        holds = set(own.required) <= set(knowledge.required) and set(own.exogenous) <= set(knowledge.exogenous)
        return replace(finding, is_overruled=not holds)

    return replace(structure, findings=tuple(map(marked, structure.findings)))

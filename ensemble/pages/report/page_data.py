"""What the report's script needs to know of a run."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.knowledge.rules import PAIR_RULES
from ...runs.results.explanation import ABOUT_PRIOR, Explanation, explain_pairs
from ...runs.results.findings import Findings
from ...runs.results.links import link_frame
from ..answers.links import Link, claim_of

_ALL_PAIRS_UP_TO = 150  # variables; beyond, pairs that nobody proposed are left out


def _rounded(*values: float | None) -> tuple[float | None, ...]:
    return tuple(None if value is None else round(value, 3) + 0.0 for value in values)


def _explained_pairs(result: Findings) -> list[tuple[int, int]]:
    size = len(result.variables)
    decision = result.decision
    pairs = np.column_stack(np.triu_indices(size, 1))
    is_past = np.isin(result.variables, list(result.run.design.past))
    presence = (decision.probability + decision.probability.T)[tuple(pairs.T)]
    least = -1 if size <= _ALL_PAIRS_UP_TO else 0.05
    is_shown = presence > least
    is_shown[result.votes.proposed] = True
    is_shown &= ~is_past[pairs].all(axis=1)
    return [(a, b) for a, b in pairs[is_shown].tolist()]


def _packed(pairs: list[tuple[int, int]], explanations: list[Explanation]) -> dict[str, Any]:
    """Most pairs have the same votes and words, so each is listed once and pairs point to it."""
    shared: dict[Hashable, int] = {}
    rows = []
    for (i, j), explanation in zip(pairs, explanations):
        voices = tuple(
            _rounded(*voice.shares, voice.edge_log_odds, voice.direction_log_odds) for voice in explanation.voices
        )
        parts = explanation.verdict, tuple(explanation.rules), tuple(explanation.signs_of_hidden), voices
        pointers = [shared.setdefault(part, len(shared)) for part in parts]
        rows.append([i, j, *_rounded(*explanation.probabilities, explanation.p_hidden), *pointers])
    voters = [voice.name for voice in explanations[0].voices] if explanations else ["prior"]
    return {"pairs": rows, "shared": list(shared), "voters": voters, "aboutPrior": ABOUT_PRIOR[voters[0]]}


def pair_data(result: Findings) -> dict[str, Any]:
    """The explanation of each pair. It needs no table."""
    pairs = _explained_pairs(result)
    return _packed(pairs, explain_pairs(result, pairs))


def _ruled_out(result: Findings) -> list[str]:
    """A row of 0 and 1 for each cause: the edges that no new rule on one pair can allow again."""
    names = result.variables
    knowledge = result.knowledge
    exact = {*names, *result.run.design.exact_names(names)}
    broad: dict[str, Any] = {
        key: [pair for pair in getattr(knowledge, key) if pair[0] not in exact or pair[1] not in names]
        for key in PAIR_RULES
    }
    allowed = result.run.design.constraints(replace(knowledge, **broad), names, result.set_aside).allowed
    digits = np.where(allowed | np.eye(len(names), dtype=bool), "0", "1")
    return ["".join(row) if "1" in row else "" for row in digits]


def _links(result: Findings) -> dict[str, tuple[float, str]]:
    """In a series, each pair's probability over all lags, and its delay."""
    if not result.run.design.past:
        return {}
    place = result.places
    links = link_frame(result).query("probability >= 0.005")
    rows = zip(links.source, links.target, links.probability.round(3), links.delay)
    return {f"{place[source]},{place[target]}": (chance, delay) for source, target, chance, delay in rows}


def page_data(result: Findings, labels: Mapping[int, str], links: Sequence[Link]) -> dict[str, Any]:
    """`labels` has the label of each variable at lag 0, by its index."""
    place = result.places
    design = result.run.design
    knowledge = result.knowledge.as_dict()
    kept = min((edge.p_adjacent for edge in result.edge_list), default=1.0)
    return {
        "run": hashlib.sha256((result.votes.fingerprint + repr(knowledge)).encode()).hexdigest()[:16],
        "variables": result.variables,
        "labels": labels,
        "lags": [design.origin(name)[1] for name in result.variables],
        "links": _links(result),
        "claims": {f"{place[link.cause]},{place[link.outcome]}": claim_of(result, link) for link in links},
        "origins": design.origin_places(result.variables).tolist(),
        "threshold": round(result.options.threshold if result.options.fdr is None else kept - 0.01, 2),
        "dag": [[place[edge.source], place[edge.target], edge.orientation] for edge in result.edge_list],
        "confounded": [[place[name] for name in cause.members] for cause in result.run.hidden_causes],
        "knowledge": knowledge,
        "required": np.argwhere(result.constraints.required).tolist(),
        "ruledOut": _ruled_out(result),
    }

"""Single rules, which a user can point at and withdraw."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...errors import InputError
from .rules import COLUMN_RULES, PAIR_RULES, Knowledge


class Rule(NamedTuple):
    key: str
    place: int  # among those of its key
    words: str


def rules_of(knowledge: Knowledge) -> list[Rule]:
    keys = ("tiers", *COLUMN_RULES, *PAIR_RULES, "beliefs")  # the order of `in_words`
    places = [(key, place) for key in keys for place in range(len(getattr(knowledge, key)))]
    return [Rule(*place, words) for place, words in zip(places, knowledge.in_words(), strict=True)]


def without(knowledge: Knowledge, words: str) -> Knowledge:
    """The knowledge without one rule. The rule is identified by its text, which is stable as other rules change."""
    rule = next((rule for rule in rules_of(knowledge) if rule.words == words), None)
    if rule is None:
        raise InputError(f"there is no such rule any more: {words}")
    changed: dict[str, Any] = {
        rule.key: [item for k, item in enumerate(getattr(knowledge, rule.key)) if k != rule.place]
    }
    if rule.key == "tiers":
        gone = rule.place + 1
        changed["no_edges_within"] = [tier - (tier > gone) for tier in knowledge.no_edges_within if tier != gone]
    return replace(knowledge, **changed)

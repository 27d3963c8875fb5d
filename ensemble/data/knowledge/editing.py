"""Single rules, which a user can withdraw, and which may not fit another table."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ...errors import InputError
from .design import NOW
from .rules import COLUMN_RULES, PAIR_RULES, Knowledge, matches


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


def with_tiers(knowledge: Knowledge, tiers: Sequence[Sequence[str]], unlinked: Collection[int]) -> Knowledge:
    """Empty tiers are dropped. `unlinked` numbers those of `tiers` that have no edges within them, from 1."""
    kept = [number for number, tier in enumerate(tiers, 1) if tier]
    renumbered = [kept.index(number) + 1 for number in unlinked if number in kept]
    return replace(knowledge, tiers=[tier for tier in tiers if tier], no_edges_within=renumbered)


class Fitting(NamedTuple):
    """The rules that hold on a table, and the others in words, each with the reason."""

    knowledge: Knowledge
    lacking: dict[str, str]  # they name a column that it does not have
    refused: dict[str, str]  # they contradict its design, or other rules


def _on_columns(knowledge: Knowledge, columns: Collection[str]) -> tuple[Knowledge, dict[str, str]]:
    def is_there(name: str) -> bool:
        return bool(matches(name, columns) or matches(name.removesuffix(NOW), columns))

    tiers = [list(filter(is_there, tier)) for tier in knowledge.tiers]
    kept = with_tiers(knowledge, tiers, knowledge.no_edges_within)
    lacking = {
        f"the tier of {name}": f"{name} is not used" for tier in knowledge.tiers for name in tier if not is_there(name)
    }
    for rule in rules_of(replace(knowledge, tiers=(), no_edges_within=())):
        item = getattr(knowledge, rule.key)[rule.place]
        if absent := [name for name in ([item] if isinstance(item, str) else item[:2]) if not is_there(name)]:
            kept = without(kept, rule.words)
            lacking[rule.words] = f"{absent[0]} is not used"
    return kept, lacking


def fitting(knowledge: Knowledge, columns: Collection[str], check: Callable[[Knowledge], object]) -> Fitting:
    """`check` raises `InputError` for rules that cannot hold together. Then each is tried in turn, tiers first."""
    knowledge, lacking = _on_columns(knowledge, columns)
    with suppress(InputError):
        check(knowledge)
        return Fitting(knowledge, lacking, {})
    singles = {"the tiers": Knowledge(knowledge.tiers, knowledge.no_edges_within)}
    for key, place, words in rules_of(knowledge)[len(knowledge.tiers) :]:
        single: dict[str, Any] = {key: [getattr(knowledge, key)[place]]}
        singles[words] = Knowledge(**single)
    kept, refused = Knowledge(), {}
    for words, rules in singles.items():
        try:
            check(kept.merged(rules))
            kept = kept.merged(rules)
        except InputError as error:
            refused[words] = str(error)
    return Fitting(kept, lacking, refused)

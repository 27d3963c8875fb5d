"""Prior knowledge, and its translation into constraints on named variables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError, unknown_name
from ..graphs.orientation import without_cycles
from .constraints import Constraints

Pair = tuple[str, str]
PAIR_RULES = ("forbidden", "forbidden_adjacencies", "required", "hidden_causes", "no_hidden_causes")


def _name_lists(key: str, given: Any, length: int | None = None) -> tuple[Any, ...]:
    def is_list(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str | Mapping)

    lists = [tuple(item) if is_list(item) else None for item in given] if is_list(given) else [None]
    for names in lists:
        if names is None or not all(isinstance(name, str) for name in names) or length not in (None, len(names)):
            raise InputError(f'{key} must be a list of {"pairs" if length else "lists"} of names, like [["a", "b"]]')
    return tuple(lists)


@dataclass(frozen=True)
class Knowledge:
    """What is known before any fit. In a name that is no column's, `*` matches any text."""

    tiers: Sequence[Sequence[str]] = ()  # a later tier cannot cause an earlier one
    no_edges_within: Sequence[int] = ()  # tiers, counted from 1
    forbidden: Sequence[Pair] = ()
    forbidden_adjacencies: Sequence[Pair] = ()
    required: Sequence[Pair] = ()
    # For messages: where each (kind of rule, its names) was written.
    origins: Mapping[tuple[str, tuple[str, ...]], str] = field(default_factory=dict, compare=False, repr=False)
    hidden_causes: Sequence[Pair] = ()  # the two share a hidden cause, and neither causes the other
    no_hidden_causes: Sequence[Pair] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "tiers", _name_lists("tiers", self.tiers))
        for key in PAIR_RULES:
            object.__setattr__(self, key, tuple(dict.fromkeys(_name_lists(key, getattr(self, key), 2))))
        numbers = self.no_edges_within
        if not isinstance(numbers, list | tuple) or any(n not in range(1, len(self.tiers) + 1) for n in numbers):
            raise InputError(f"no_edges_within must list tier numbers from 1 to {len(self.tiers)}; got {numbers!r}")
        object.__setattr__(self, "no_edges_within", tuple(numbers))

    def __bool__(self) -> bool:
        return any(self.as_dict().values())

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("tiers", "no_edges_within", *PAIR_RULES)}

    def merged(self, other: Knowledge) -> Knowledge:
        """Both sets of rules. Where both have tiers, those of `other` replace these."""
        tiered = other if other.tiers else self
        pairs = {key: (*getattr(self, key), *getattr(other, key)) for key in PAIR_RULES}
        return Knowledge(tiered.tiers, tiered.no_edges_within, **pairs, origins={**self.origins, **other.origins})

    def joining(self, parts: Mapping[str, Sequence[str]]) -> Knowledge:
        """Where columns were joined into one variable, a rule on any of them is a rule on it."""

        def meaning(pattern: str) -> list[str]:
            joined = [name for name, own in parts.items() if matches(pattern, own) and not matches(pattern, [name])]
            return joined if joined and "*" not in pattern else [pattern, *joined]

        tiers = [list(dict.fromkeys(name for pattern in tier for name in meaning(pattern))) for tier in self.tiers]
        pairs: dict[str, Any] = {
            key: [pair for a, b in getattr(self, key) for pair in product(meaning(a), meaning(b))] for key in PAIR_RULES
        }
        return replace(self, tiers=tiers, **pairs)

    def rules_on(self, a: str, b: str, columns: Sequence[str], *, both_ways: bool = True) -> list[str]:
        """The rules that bear on a pair, in words."""
        both = [(a, b), (b, a)] if both_ways else [(a, b)]
        rules = [*self._expanded(columns), *(self._on_hidden_causes(columns) if both_ways else ())]
        return list(
            dict.fromkeys(
                text
                for _, sources, targets, text in rules
                if any(source in sources and target in targets for source, target in both)
            )
        )

    def constraints(self, variables: Sequence[str], set_aside: Iterable[str] = ()) -> Constraints:
        """Refuses unknown names and contradictions. Rules may mention columns that were set aside."""
        columns = [*variables, *set_aside]
        self._check_names(columns)
        place = {name: i for i, name in enumerate(variables)}
        result = Constraints.none(len(variables))
        reasons: dict[tuple[int, int], str] = {}
        for requires, sources, targets, text in self._expanded(columns):
            rows, cols = ([place[name] for name in names if name in place] for names in (sources, targets))
            if not requires:
                result.allowed[np.ix_(rows, cols)] = False
                continue
            if not rows or not cols or len({*rows, *cols}) == 1:
                cause = "a variable cannot cause itself" if rows and cols else "one of its columns is set aside"
                raise InputError(f"{text}, but {cause}")
            reasons.update({(i, j): text for i, j in product(rows, cols) if i != j})
        for (i, j), text in reasons.items():
            if not result.allowed[i, j]:
                rules = [
                    rule for rule in self.rules_on(variables[i], variables[j], columns, both_ways=False) if rule != text
                ]
                raise InputError(f"contradictory knowledge: {text}, but {' and '.join(rules)}")
            result.required[i, j] = True
        if closing := without_cycles(result.required.astype(float))[1]:
            raise InputError(f"contradictory knowledge: {reasons[closing[0]]}, but it closes a cycle of required edges")
        result.allowed[result.required.T] = False
        return replace(result, hidden=self._hidden(place, columns))

    def _hidden(self, place: Mapping[str, int], columns: Sequence[str]) -> np.ndarray | None:
        if not (self.hidden_causes or self.no_hidden_causes):
            return None
        hidden = np.zeros((len(place),) * 2, np.int8)
        for asserts, sources, targets, text in self._on_hidden_causes(columns):
            cells = np.ix_(*([place[name] for name in names if name in place] for names in (sources, targets)))
            if not asserts and (hidden[cells] > 0).any():
                raise InputError(f"contradictory knowledge: {text}, but another rule says that they share one")
            hidden[cells] = 1 if asserts else -1
            np.fill_diagonal(hidden, 0)
        return hidden

    def _on_hidden_causes(self, columns: Sequence[str]) -> Iterator[tuple[bool, list[str], list[str], str]]:
        """Like `_expanded`, with the rules that assert one first."""
        for key, words in (("hidden_causes", "a hidden cause, and no edge"), ("no_hidden_causes", "no hidden cause")):
            for a, b in getattr(self, key):
                ends, text = (matches(a, columns), matches(b, columns)), f"{a} and {b} share {words}"
                for sources, targets in (ends, ends[::-1]):
                    yield key == "hidden_causes", sources, targets, text + self._where(key, (a, b))

    def _where(self, kind: str, names: Sequence[str]) -> str:
        origin = self.origins.get((kind, tuple(names)))
        return f" ({origin})" if origin else ""

    def _check_names(self, columns: Sequence[str]) -> None:
        written = [("tiers", (name,)) for tier in self.tiers for name in tier]
        written += [(key, pair) for key in PAIR_RULES for pair in getattr(self, key)]
        problems: dict[str, str] = {}
        for kind, names in written:
            for name in names:
                if name not in problems and not matches(name, columns):
                    problems[name] = unknown_name("column", name, columns) + self._where(kind, names)
        if problems:
            raise InputError(f"the knowledge does not fit the table: {'; '.join(list(problems.values())[:12])}")

    def _tier_members(self, columns: Sequence[str]) -> list[list[str]]:
        """A column named in full belongs to that tier, whichever wildcards also match it."""
        named = {name for tier in self.tiers for name in tier if name in columns}
        tier_of: dict[str, int] = {}
        for number, tier in enumerate(self.tiers):
            for pattern in tier:
                for name in (found for found in matches(pattern, columns) if found == pattern or found not in named):
                    if tier_of.setdefault(name, number) != number:
                        raise InputError(
                            f"contradictory knowledge: {name!r} is in tiers {tier_of[name] + 1} and {number + 1}"
                            + self._where("tiers", (pattern,))
                        )
        return [[name for name, own in tier_of.items() if own == number] for number in range(len(self.tiers))]

    def _expanded(self, columns: Sequence[str]) -> Iterator[tuple[bool, list[str], list[str], str]]:
        """Each rule as (whether it requires, sources, targets, words)."""
        members = self._tier_members(columns)
        for number, names in enumerate(members, 1):
            where = self._where("tiers", self.tiers[number - 1][:1])
            earlier = [name for tier in members[: number - 1] for name in tier]
            yield False, names, earlier, f"tier {number} cannot cause an earlier tier{where}"
            if number in self.no_edges_within:
                yield False, names, names, f"tier {number} has no edges within it{where}"
        yield from ((False, a, b, text) for asserts, a, b, text in self._on_hidden_causes(columns) if asserts)
        for key in ("forbidden", "forbidden_adjacencies", "required"):
            for a, b in getattr(self, key):
                sources, targets, where = matches(a, columns), matches(b, columns), self._where(key, (a, b))
                if key == "forbidden_adjacencies":
                    yield False, sources, targets, (text := f"{a} and {b} may not be adjacent{where}")
                    yield False, targets, sources, text
                else:
                    yield key == "required", sources, targets, f"{a} -> {b} is {key}{where}"


def matches(pattern: str, columns: Sequence[str]) -> list[str]:
    if pattern in columns:
        return [pattern]
    expression = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL)
    return [name for name in columns if expression.fullmatch(name)]

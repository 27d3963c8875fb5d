"""Prior knowledge, and its translation into constraints on named variables."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from ...errors import InputError, unknown_name
from ...graphs.orientation import without_cycles
from .constraints import Constraints

Pair = tuple[str, str]
Belief = tuple[str, str, float]
COLUMN_RULES = ("exogenous", "randomised")
PAIR_RULES = ("forbidden", "forbidden_adjacencies", "required", "hidden_causes", "no_hidden_causes")
_WORDS = {
    "forbidden": "{a} -> {b} is forbidden",
    "forbidden_adjacencies": "{a} and {b} may not be adjacent",
    "required": "{a} -> {b} is required",
    "hidden_causes": "{a} and {b} share a hidden cause, and no edge unless one is required",
    "no_hidden_causes": "{a} and {b} share no hidden cause",
    "exogenous": "nothing in the table causes {a}",
    "randomised": "{a} was assigned by chance",
    "beliefs": "if {a} and {b} are linked, {a} is the cause with probability {chance:g}",
}
# For a rule on (a, b), the newer rules that replace it: on (a, b) as 1, and on (b, a) as -1.
_CONTRADICTIONS = {
    "forbidden": [("required", 1)],
    "forbidden_adjacencies": [("required", 1), ("required", -1)],
    "required": [("forbidden", 1), ("required", -1), *product(("forbidden_adjacencies", "hidden_causes"), (1, -1))],
    "hidden_causes": [*product(("required", "no_hidden_causes"), (1, -1))],
    "no_hidden_causes": [("hidden_causes", 1), ("hidden_causes", -1)],
}


class RuleBook:
    """Rules in words, to be looked up by the edges that they bear on."""

    def __init__(self, rules: Iterable[tuple[bool, list[str], list[str], str]]) -> None:
        self._by_source: dict[str, list[tuple[set[str], str]]] = {}
        for _, sources, targets, text in rules:
            entry = set(targets), text
            for source in sources:
                self._by_source.setdefault(source, []).append(entry)

    def on(self, *edges: Pair) -> list[str]:
        found = (text for source, end in edges for targets, text in self._by_source.get(source, ()) if end in targets)
        return list(dict.fromkeys(found))


def _name_lists(key: str, given: Any, length: int | None = None) -> tuple[Any, ...]:
    def is_list(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str | Mapping)

    lists = [tuple(item) if is_list(item) else None for item in given] if is_list(given) else [None]
    for names in lists:
        if names is None or not all(isinstance(name, str) for name in names) or length not in (None, len(names)):
            raise InputError(f'{key} must be a list of {"pairs" if length else "lists"} of names, like [["a", "b"]]')
    return tuple(lists)


def _names(key: str, given: Any) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'{key} must be a list of names, like ["a", "b"]')
    return tuple(dict.fromkeys(names))


def _beliefs(given: Any) -> tuple[Belief, ...]:
    by_pair: dict[frozenset[str], Belief] = {}
    for entry in given if isinstance(given, list | tuple) else [None]:
        match entry:
            case [str(a), str(b), Real() as chance] if a != b and not isinstance(chance, bool):
                belief = a, b, float(chance)
            case _:
                raise InputError('beliefs must be a list of two different names and a number, like [["a", "b", 0.8]]')
        if not 0 < belief[2] < 1:
            raise InputError(
                f"the belief in {a} -> {b} must lie between 0 and 1, and is {chance}; for certainty, use forbidden"
            )
        first = by_pair.setdefault(frozenset((a, b)), belief)
        if not math.isclose(first[2], belief[2] if first[0] == a else 1 - belief[2]):
            raise InputError(f"contradictory knowledge: there are two different beliefs about {a} and {b}")
    return tuple(by_pair.values())


@dataclass(frozen=True)
class Knowledge:
    """Prior knowledge about the graph. In a name that is not a column's, `*` matches any text."""

    tiers: Sequence[Sequence[str]] = ()  # a later tier cannot cause an earlier one
    no_edges_within: Sequence[int] = ()  # tiers, counted from 1
    forbidden: Sequence[Pair] = ()
    forbidden_adjacencies: Sequence[Pair] = ()
    required: Sequence[Pair] = ()
    # For messages: where each (kind of rule, its names) was written.
    origins: Mapping[tuple[str, tuple[str, ...]], str] = field(default_factory=dict, compare=False, repr=False)
    hidden_causes: Sequence[Pair] = ()  # the two share a hidden cause, and no edge unless `required` has it
    no_hidden_causes: Sequence[Pair] = ()
    exogenous: Sequence[str] = ()  # nothing in the table causes them, and hidden causes join them only to each other
    randomised: Sequence[str] = ()  # the same, with no hidden cause at all
    beliefs: Sequence[Belief] = ()  # if the two are linked, the first causes the second with this probability
    # Edges that `exogenous` and `randomised` still allow: from a context, and from an exogenous variable's own lags.
    spared: frozenset[Pair] = field(default=frozenset(), compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tiers", _name_lists("tiers", self.tiers))
        for key in PAIR_RULES:
            object.__setattr__(self, key, tuple(dict.fromkeys(_name_lists(key, getattr(self, key), 2))))
        for key in COLUMN_RULES:
            object.__setattr__(self, key, _names(key, getattr(self, key)))
        object.__setattr__(self, "beliefs", _beliefs(self.beliefs))
        numbers = self.no_edges_within
        if not isinstance(numbers, list | tuple) or any(n not in range(1, len(self.tiers) + 1) for n in numbers):
            raise InputError(f"no_edges_within must list tier numbers from 1 to {len(self.tiers)}; got {numbers!r}")
        object.__setattr__(self, "no_edges_within", tuple(numbers))

    def __bool__(self) -> bool:
        return any(self.as_dict().values())

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("tiers", "no_edges_within", *PAIR_RULES, *COLUMN_RULES, "beliefs")}

    def merged(self, other: Knowledge) -> Knowledge:
        """Both sets of rules. Where both have tiers, or a belief about one pair, those of `other` count."""
        tiered = other if other.tiers else self
        rules: dict[str, Any] = {key: (*getattr(self, key), *getattr(other, key)) for key in PAIR_RULES + COLUMN_RULES}
        rules["beliefs"] = list({frozenset(belief[:2]): belief for belief in (*self.beliefs, *other.beliefs)}.values())
        return Knowledge(tiered.tiers, tiered.no_edges_within, **rules, origins={**self.origins, **other.origins})

    def joining(self, parts: Mapping[str, Sequence[str]]) -> Knowledge:
        """Where columns were joined into one variable, a rule on any of them is a rule on it."""

        def meaning(pattern: str) -> list[str]:
            joined = [
                name for name, columns in parts.items() if matches(pattern, columns) and not matches(pattern, [name])
            ]
            return joined if joined and "*" not in pattern else [pattern, *joined]

        tiers = [list(dict.fromkeys(name for pattern in tier for name in meaning(pattern))) for tier in self.tiers]
        pairs: dict[str, Any] = {
            key: [pair for a, b in getattr(self, key) for pair in product(meaning(a), meaning(b))] for key in PAIR_RULES
        }
        columns: dict[str, Any] = {
            key: [name for pattern in getattr(self, key) for name in meaning(pattern)] for key in COLUMN_RULES
        }
        beliefs = [(*pair, chance) for a, b, chance in self.beliefs for pair in product(meaning(a), meaning(b))]
        return replace(self, tiers=tiers, beliefs=beliefs, **pairs, **columns)

    def overruled_by(self, newer: Knowledge) -> tuple[Knowledge, list[str]]:
        """The knowledge without the rules that `newer` contradicts on the same pair, and the text of those rules."""
        newer_pairs = {key: set(getattr(newer, key)) for key in PAIR_RULES}
        kept: dict[str, Any] = {}
        dropped = []
        for key in PAIR_RULES:
            kept[key] = []
            for a, b in getattr(self, key):
                is_restated = (a, b) in newer_pairs[key]
                is_contradicted = any((a, b)[::way] in newer_pairs[other] for other, way in _CONTRADICTIONS[key])
                if is_contradicted and not is_restated:
                    dropped.append(_WORDS[key].format(a=a, b=b))
                else:
                    kept[key].append((a, b))
        return replace(self, **kept), dropped

    def in_words(self) -> list[str]:
        tiers = []
        for number, names in enumerate(self.tiers, 1):
            restriction = ", with no edges within it" if number in self.no_edges_within else ""
            tiers.append(f"tier {number}: {', '.join(names)}{restriction}")
        return [
            *tiers,
            *(_WORDS[key].format(a=a) for key in COLUMN_RULES for a in getattr(self, key)),
            *(_WORDS[key].format(a=a, b=b) for key in PAIR_RULES for a, b in getattr(self, key)),
            *(_WORDS["beliefs"].format(a=a, b=b, chance=chance) for a, b, chance in self.beliefs),
        ]

    def rule_book(self, columns: Collection[str]) -> RuleBook:
        return RuleBook([*self._expanded(columns), *self._on_hidden_causes(columns), *self._believed(columns)])

    def constraints(self, variables: Sequence[str], set_aside: Iterable[str] = ()) -> Constraints:
        """The rules as matrices. Unknown names and contradictions are refused, but set-aside columns may be named."""
        columns = dict.fromkeys([*variables, *set_aside])  # an audit looks up two names for every pair
        self._check_names(columns)
        place = {name: i for i, name in enumerate(variables)}
        result = Constraints.none(len(variables))
        reasons: dict[tuple[int, int], str] = {}
        for requires, sources, targets, text in self._expanded(columns):
            rows = [place[name] for name in sources if name in place]
            cols = [place[name] for name in targets if name in place]
            if not requires:
                for cell in product(rows, cols):
                    result.allowed[cell] = False
                continue
            if not rows or not cols or len({*rows, *cols}) == 1:
                cause = "a variable cannot cause itself" if rows and cols else "one of its columns is set aside"
                raise InputError(f"{text}, but {cause}")
            reasons.update({(i, j): text for i, j in product(rows, cols) if i != j})
        for (i, j), text in reasons.items():
            if not result.allowed[i, j]:
                book = RuleBook(self._expanded(columns))
                rules = [rule for rule in book.on((variables[i], variables[j])) if rule != text]
                raise InputError(f"contradictory knowledge: {text}, but {' and '.join(rules)}")
            result.required[i, j] = True
        closing = without_cycles(result.required.astype(float))[1] if reasons else []
        if closing:
            raise InputError(f"contradictory knowledge: {reasons[closing[0]]}, but it closes a cycle of required edges")
        result.allowed[result.required.T] = False
        uncaused = [name for key in COLUMN_RULES for _, names in self._named_by(key, columns) for name in names]
        return replace(
            result,
            hidden=self._hidden(place, columns),
            exogenous=np.isin(variables, uncaused) if uncaused else None,
            beliefs=self._belief_log_odds(variables),
        )

    def _named_by(self, key: str, columns: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """Each rule on single columns in words, with the columns that it names."""
        for pattern in getattr(self, key):
            yield _WORDS[key].format(a=pattern) + self._where(key, (pattern,)), matches(pattern, columns)

    def _belief_log_odds(self, variables: Sequence[str]) -> np.ndarray | None:
        """The log-odds of each direction. Where wildcards make several beliefs apply to a pair, the last counts."""
        if not self.beliefs:
            return None
        place = {name: number for number, name in enumerate(variables)}
        log_odds = np.full((len(place),) * 2, np.nan)
        for a, b, chance in self.beliefs:
            causes, effects = ([place[name] for name in matches(pattern, place)] for pattern in (a, b))
            log_odds[np.ix_(causes, effects)] = math.log(chance / (1 - chance))
            log_odds[np.ix_(effects, causes)] = -math.log(chance / (1 - chance))
            of_both = np.intersect1d(causes, effects).astype(int)
            log_odds[np.ix_(of_both, of_both)] = np.nan
        return log_odds

    def _believed(self, columns: Collection[str]) -> Iterator[tuple[bool, list[str], list[str], str]]:
        for a, b, chance in self.beliefs:
            text = _WORDS["beliefs"].format(a=a, b=b, chance=chance) + self._where("beliefs", (a, b))
            yield False, matches(a, columns), matches(b, columns), text

    def _hidden(self, place: Mapping[str, int], columns: Collection[str]) -> np.ndarray | None:
        if not (self.hidden_causes or self.no_hidden_causes or self.exogenous or self.randomised):
            return None
        hidden = np.zeros((len(place),) * 2, np.int8)
        for asserts, sources, targets, text in self._on_hidden_causes(columns):
            rows = [place[name] for name in sources if name in place]
            cols = [place[name] for name in targets if name in place]
            for cell in ((i, j) for i, j in product(rows, cols) if i != j):
                if not asserts and hidden[cell] > 0:
                    raise InputError(f"contradictory knowledge: {text}, but another rule says that they share one")
                hidden[cell] = 1 if asserts else -1
        return hidden

    def _on_hidden_causes(self, columns: Collection[str]) -> Iterator[tuple[bool, list[str], list[str], str]]:
        """The rules on hidden causes in the form of `_expanded`, starting with those that assert one."""
        for key in ("hidden_causes", "no_hidden_causes"):
            for a, b in getattr(self, key):
                ends = matches(a, columns), matches(b, columns)
                text = _WORDS[key].format(a=a, b=b)
                for sources, targets in (ends, ends[::-1]):
                    yield key == "hidden_causes", sources, targets, text + self._where(key, (a, b))
        exogenous = {name for _, names in self._named_by("exogenous", columns) for name in names}
        for key, left_open in (("exogenous", exogenous), ("randomised", set())):
            others = [name for name in columns if name not in left_open]
            for text, names in self._named_by(key, columns):
                yield False, names, others, text
                yield False, others, names, text

    def _where(self, kind: str, names: Sequence[str]) -> str:
        origin = self.origins.get((kind, tuple(names)))
        return f" ({origin})" if origin else ""

    def names_in_rules(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each rule as its key and its names, which is how `origins` knows it."""
        yield from (("tiers", (name,)) for tier in self.tiers for name in tier)
        yield from ((key, pair) for key in PAIR_RULES for pair in getattr(self, key))
        yield from ((key, (name,)) for key in COLUMN_RULES for name in getattr(self, key))
        yield from (("beliefs", belief[:2]) for belief in self.beliefs)

    def _check_names(self, columns: Collection[str]) -> None:
        problems: dict[str, str] = {}
        for kind, names in self.names_in_rules():
            for name in names:
                if name not in problems and not matches(name, columns):
                    problems[name] = unknown_name("column", name, columns) + self._where(kind, names)
        if problems:
            raise InputError(f"the knowledge does not fit the table: {'; '.join(list(problems.values())[:12])}")

    def tier_members(self, columns: Collection[str]) -> list[list[str]]:
        """A column named in full belongs to that tier, whichever wildcards also match it."""
        named = {name for tier in self.tiers for name in tier if name in columns}
        tier_of: dict[str, int] = {}
        for number, tier in enumerate(self.tiers):
            for pattern in tier:
                for name in matches(pattern, columns):
                    if name != pattern and name in named:
                        continue
                    if tier_of.setdefault(name, number) != number:
                        raise InputError(
                            f"contradictory knowledge: {name!r} is in tiers {tier_of[name] + 1} and {number + 1}"
                            + self._where("tiers", (pattern,))
                        )
        return [[name for name in tier_of if tier_of[name] == number] for number in range(len(self.tiers))]

    def _expanded(self, columns: Collection[str]) -> Iterator[tuple[bool, list[str], list[str], str]]:
        """Each rule as (whether it requires, sources, targets, words)."""
        members = self.tier_members(columns)
        for number, names in enumerate(members, 1):
            where = self._where("tiers", self.tiers[number - 1][:1])
            earlier = [name for tier in members[: number - 1] for name in tier]
            yield False, names, earlier, f"tier {number} cannot cause an earlier tier{where}"
            if number in self.no_edges_within:
                yield False, names, names, f"tier {number} has no edges within it{where}"
        for key in COLUMN_RULES:
            for pattern, (text, names) in zip(getattr(self, key), self._named_by(key, columns)):
                for name in names:
                    spared = {cause for cause, effect in self.spared if effect in (name, pattern)}
                    yield False, [other for other in columns if other not in spared], [name], text
        required = {edge for a, b in self.required for edge in product(matches(a, columns), matches(b, columns))}
        for asserts, sources, targets, text in self._on_hidden_causes(columns):
            for source in sources if asserts else ():
                yield False, [source], [target for target in targets if (source, target) not in required], text
        for key in ("forbidden", "forbidden_adjacencies", "required"):
            for a, b in getattr(self, key):
                sources, targets = matches(a, columns), matches(b, columns)
                text = _WORDS[key].format(a=a, b=b) + self._where(key, (a, b))
                if key == "forbidden" and a == "*":  # every other cause
                    sources = [source for source in sources if (source, b) not in required]
                elif key == "forbidden" and b == "*":
                    targets = [target for target in targets if (a, target) not in required]
                yield key == "required", sources, targets, text
                if key == "forbidden_adjacencies":
                    yield False, targets, sources, text


def matches(pattern: str, columns: Collection[str]) -> list[str]:
    if pattern in columns:
        return [pattern]
    expression = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL)
    return [name for name in columns if expression.fullmatch(name)]

"""What a study's design says about edges, and what the user's rules mean in a series."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from ...errors import InputError
from ..tables.table import Table
from .constraints import Constraints
from .rules import Knowledge, Pair, matches

NOW = "[t]"  # after a name, it means lag 0 alone, where the bare name means every lag


@dataclass(frozen=True)
class Design:
    contexts: dict[str, list[str]] = field(default_factory=dict)  # each with the variables that it is known to act on
    past: dict[str, tuple[str, int]] = field(
        default_factory=dict
    )  # for each lagged variable, its unlagged name and its lag
    derived: dict[str, list[str]] = field(default_factory=dict)  # each with its terms. It has only required edges.
    parts: dict[str, list[str]] = field(default_factory=dict)  # the items of each scale, and the dummies of a factor

    @classmethod
    def of(cls, table: Table) -> Design:
        return cls(
            {column.name: list(column.targets) for column in table.columns if column.is_given and not column.lag},
            {column.name: (column.origin, column.lag) for column in table.columns if column.lag},
            {c.name: list(c.stand_in.columns) for c in table.columns if c.stand_in and c.is_derived},
            {column.name: list(column.parts) for column in table.columns if column.parts},
        )

    def whole_of(self, name: str) -> str:
        """The variable that a column was joined into, or else the name itself."""
        return next((whole for whole, parts in self.parts.items() if name in parts), name)

    def terms_of(self, name: str) -> list[str]:
        """All that a derived variable comes from, also through other derived ones."""
        terms = [self.whole_of(term) for term in self.derived.get(name, ())]
        return list(dict.fromkeys([*terms, *(further for term in terms for further in self.terms_of(term))]))

    def origin(self, name: str) -> tuple[str, int]:
        return self.past.get(name, (name, 0))

    @property
    def lags(self) -> dict[str, tuple[int, ...]]:
        """The lags of each variable that has any."""
        return {name: tuple(sorted(self.past[copy][1] for copy in copies[1:])) for name, copies in self._copies.items()}

    def origin_places(self, variables: Sequence[str]) -> np.ndarray:
        """For each lagged variable the index of its unlagged variable, and for any other its own index."""
        place = {name: k for k, name in enumerate(variables)}
        return np.array([place[self.origin(name)[0]] for name in variables])

    def is_given(self, name: str) -> bool:
        return name in self.past or name in self.contexts

    @cached_property
    def _copies(self) -> dict[str, list[str]]:
        copies: dict[str, list[str]] = {}
        for name, (origin, _) in self.past.items():
            copies.setdefault(origin, [origin]).append(name)
        return copies

    def moments(self, name: str) -> list[str]:
        """The variables that a name stands for as a cause: a bare name covers all its lags."""
        if name.endswith(NOW) and name.removesuffix(NOW) in self._copies:
            return [name.removesuffix(NOW)]
        return self._copies.get(name, [name])

    def exact_names(self, variables: Sequence[str]) -> list[str]:
        """How a rule names each variable as a cause at its own lag alone."""
        return [name + NOW if name in self._copies else name for name in variables]

    def _causes(self, pattern: str) -> list[str]:
        named = matches(pattern, list(self._copies)) if "*" in pattern else []
        return [*self.moments(pattern), *(copy for name in named for copy in self._copies[name][1:])]

    def _links(self, a: str, b: str) -> list[Pair]:
        return [(cause, self.moments(b)[0]) for cause in self._causes(a)]

    def _adjacency_links(self, a: str, b: str) -> list[Pair]:
        """Both directions, unless a name fixes its lag."""
        names_a_lag = a in self.past or b in self.past or NOW in a + b
        return self._links(a, b) if names_a_lag else self._links(a, b) + self._links(b, a)

    def _lacks_lag(self, pair: Pair) -> bool:
        return pair[0] in self._copies and pair[1] not in self.past

    def _spared(self, knowledge: Knowledge) -> frozenset[Pair]:
        """The edges that exogenous and randomised columns keep: from a context, and from an exogenous one's lags."""
        patterns = (*knowledge.exogenous, *knowledge.randomised)
        exogenous = {name for pattern in knowledge.exogenous for name in matches(pattern, self._copies)}
        from_past = {(name, origin) for name, (origin, _) in self.past.items() if origin in exogenous}
        return frozenset(from_past | set(product(self.contexts, patterns)))

    def spelled_out(self, knowledge: Knowledge) -> Knowledge:
        """Expand each rule on a bare name to every lag. A required link without a lag is left for `settled`."""
        knowledge = replace(knowledge, spared=self._spared(knowledge))
        if not self.past:
            return knowledge
        return replace(
            knowledge,
            tiers=[[copy for name in tier for copy in self._causes(name)] for tier in knowledge.tiers],
            forbidden=[link for pair in knowledge.forbidden for link in self._links(*pair)],
            forbidden_adjacencies=[
                link for pair in knowledge.forbidden_adjacencies for link in self._adjacency_links(*pair)
            ],
            required=[self._links(*pair)[0] for pair in knowledge.required if not self._lacks_lag(pair)],
        )

    def settled(self, knowledge: Knowledge, variables: Sequence[str], probability: np.ndarray) -> Knowledge:
        """Each link that is required without a lag gets its most probable one."""

        def at_best_lag(a: str, b: str) -> Pair:
            links = [link for link in self._links(a, b) if link[0] != link[1]]
            cause = max(links, key=lambda link: probability[variables.index(link[0]), variables.index(link[1])])[0]
            return (cause + NOW if cause == a else cause), b

        required = [at_best_lag(*pair) if self._lacks_lag(pair) else pair for pair in knowledge.required]
        return replace(knowledge, required=required)

    def constraints(self, knowledge: Knowledge, variables: Sequence[str], set_aside: Iterable[str] = ()) -> Constraints:
        place = {name: k for k, name in enumerate(variables)}
        set_aside = list(set_aside)
        for a, b in knowledge.required:
            if self.is_given(b):
                raise InputError(f"{a} -> {b} is required, but nothing in the table can cause a context or a lag")
        rules = self.spelled_out(knowledge)
        interventions = [(context, target) for context, targets in self.contexts.items() for target in targets]
        found = replace(rules, required=[*rules.required, *interventions]).constraints(variables, set_aside)
        if rules.no_edges_within and self.past:  # a tier's members do not cause each other, but keep their own lags
            pasts = [place[name] for name in self.past]
            origins = [place[origin] for origin, _ in self.past.values()]
            relaxed = replace(rules, no_edges_within=()).constraints(variables, set_aside)
            found.allowed[pasts, origins] = relaxed.allowed[pasts, origins]
        for a, b in filter(self._lacks_lag, knowledge.required):
            # Called for its errors: an unknown name, or a column that is set aside.
            Knowledge(required=[(self._copies[a][-1], self.moments(b)[0])]).constraints(variables, set_aside)
            if not any(found.allowed[place[i], place[j]] for i, j in self._links(a, b) if j in place):
                raise InputError(f"contradictory knowledge: {a} -> {b} is required, but forbidden at every lag")
        if self.derived:
            found = found.with_only_required_edges_at(np.isin(variables, list(self.derived)))
        return found.without_causes_of(np.array([self.is_given(name) for name in variables]))

"""Columns that were computed from others."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....text import in_a_row
from ...tables.formulas import Formula
from ...tables.table import Form, StandIn
from ..classes import products_of_flags
from ..derivations import SEARCHES
from ..equations import solutions
from ..glance import Glance, Recogniser
from ..structure import Finding


def only_causes(name: str, causes: Sequence[str]) -> dict[str, Any]:
    """The rules that make these the known causes of a column that the experts still see."""
    return {
        "required": [[cause, name] for cause in causes],
        "forbidden": [["*", name]],
        "no_hidden_causes": [["*", name]],
    }


def _may_be_derived(glance: Glance, formula: Formula) -> bool:
    name, structure = formula.name, glance.structure
    is_taken = name in structure.plan(is_series=False).columns or name in glance.found("adoption")
    closes_a_cycle = any(name in structure.terms_of(term) for term in formula.terms)
    return not (is_taken or closes_a_cycle) and glance.may_cause(formula.terms, name)


def _marks_a_cell(glance: Glance, name: str, a: str, b: str) -> bool:
    are_zero_and_one = all(sorted(glance.columns[flag].numbers) == [0, 1] for flag in (name, a, b))
    is_taken = name in (*glance.with_known_causes, *glance.found("factorial"))
    numbers = glance.numbers()
    is_product = are_zero_and_one and not (np.abs(numbers[a] * numbers[b] - numbers[name]) > 0).any()
    return is_product and not is_taken and glance.may_cause((a, b), name)


class Formulas(Recogniser):
    kind = "formula"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        solved: list[set[str]] = []
        for search in SEARCHES:
            for formula in search(glance):
                columns = {formula.name, *formula.terms}
                allowed = (solution for solution in solutions(glance, formula) if _may_be_derived(glance, solution))
                if columns not in solved and (best := next(allowed, None)):
                    solved.append(columns)
                    yield self._derived(best)
        # Such a flag may well be a treatment, so the experts still see it.
        for name, a, b in products_of_flags(glance.variables()):
            if _marks_a_cell(glance, name, a, b):
                evidence = f"{name} marks one combination of {a} and {b}"
                rules = only_causes(name, (a, b))
                yield Finding(self.kind, (name, a, b), evidence, "they are its only causes", rules=rules)

    def _derived(self, formula: Formula) -> Finding:
        name, terms = formula.name, formula.terms
        question = (
            f"Was `{name}` computed from {in_a_row([f'`{term}`' for term in terms])}? "
            "If one of those was computed instead, drop it, or put it in a later tier."
        )
        return Finding(
            self.kind,
            (name, *terms),
            f"{name} is {formula.expression}",
            f"the graph shows {name} as an effect of {'those columns' if len(terms) > 1 else terms[0]} alone",
            rules={"required": [[term, name] for term in terms]},
            stand_ins={name: StandIn(Form.NOISE, terms)},
            question="" if formula.is_sure else question,
        )

"""Which column of an equation was computed. The rows fit a = b + c as well as c = a - b."""

import numpy as np

from ..tables.formulas import Formula, product_in_words, sum_in_words
from ..tables.numbers import are_whole
from .glance import Glance
from .names import any_of, has_word

TOTAL = any_of(r"tot\w* sum all overall gross cnt revenue")
RATIO = any_of(r"\w*rate \w*ratio per pct percent\w* prop\w* share dens\w* avg mean average index bmi")
_DIFFERENCE = any_of(r"diff?\w* change chg delta gain loss net profit margin gap balance")


def _solved_for(formula: Formula, place: int) -> Formula:
    """Constants are left out of its words."""
    terms = (formula.name, *formula.terms[:place], *formula.terms[place + 1 :])
    weights = np.array([1.0, *-np.delete(formula.weights, place)]) / formula.weights[place]
    expression = (product_in_words if formula.multiplies else sum_in_words)(terms, weights)
    return Formula(formula.terms[place], terms, expression, False, tuple(weights), formula.multiplies)


def _is_whole(glance: Glance, name: str) -> bool:
    return are_whole(glance.numbers(also_derived=True)[name])


def solutions(glance: Glance, formula: Formula) -> list[Formula]:
    """The likeliest first: by its name, by its rounding, or else the one that only adds or multiplies."""
    if not formula.weights:
        return [formula]

    def adds(solution: Formula) -> bool:
        return min(solution.weights) > 0

    def is_named(solution: Formula) -> bool:
        pattern = f"{TOTAL}|avg|mean|average" if adds(solution) else RATIO if formula.multiplies else _DIFFERENCE
        return has_word(solution.name, pattern)

    def is_shown(solution: Formula) -> bool:
        """Whole numbers are too coarse for their rounding to tell, and few differences have many terms."""
        if formula.multiplies:
            return solution.is_sure and not _is_whole(glance, solution.name)
        return adds(solution) and len(solution.terms) > 2

    # Nobody computes a height as the root of a weight over an index.
    places = [place for place, weight in enumerate(formula.weights) if abs(weight) == 1 or not formula.multiplies]
    found = [formula, *(_solved_for(formula, place) for place in places)]
    found.sort(key=lambda solution: (is_named(solution), is_shown(solution), adds(solution)), reverse=True)
    return [solution._replace(is_sure=is_named(solution) or is_shown(solution)) for solution in found]

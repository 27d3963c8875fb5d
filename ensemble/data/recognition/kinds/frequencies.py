"""A contingency table in long form, where one column counts the cases."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..flags import flag
from ..glance import Glance, Recogniser
from ..names import any_of, is_named
from ..structure import Finding

_FREQUENCY = any_of(r"freq frequency frequencies n\ ?obs")
_COUNT = any_of("n f counts? weights? wt cases number")
_MOST_VALUES = 50
_FEWEST_CASES = 1.5  # in a row, on average


class Frequencies(Recogniser):
    kind = "frequency"

    def declared(self, glance: Glance) -> Iterator[Finding]:
        if weights := glance.declared.weights:
            yield self.as_declared("--weights", weights)

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        design = glance.design
        if design.weights or design.survey_weights or design.is_series or design.group:
            return
        for name, counts in glance.numbers().items():
            if name not in glance.may_describe_rows or not is_named(name, f"{_FREQUENCY}|{_COUNT}"):
                continue
            if not ((counts >= 0) & (counts % 1 == 0)).all() or counts.mean() < _FEWEST_CASES:
                continue
            patterns = glance.sample[[other for other in glance.frame if other != name and other in glance.columns]]
            sizes = patterns.nunique()
            if len(sizes) < 2 or sizes.max() > _MOST_VALUES or patterns.duplicated().any():
                continue
            # If the rows were single cases, some pattern would repeat by chance.
            if len(patterns) ** 2 <= 10 * math.prod(map(int, sizes)) and not is_named(name, _FREQUENCY):
                continue
            evidence = f"each pattern of the other columns occurs once, and {name} adds up to {np.sum(counts):,.0f}"
            found = Finding(self.kind, (name,), evidence, f"each row counts {name} times", {"weights": name})
            question = f"Does `{name}` say how often each row was seen? If so, add {flag('weights', name)}."
            is_sure = is_named(name, f"{_FREQUENCY}|n|f|counts?")
            yield found if is_sure else replace(found, question=question, is_used=False)
            return

"""Columns that are shares of one whole."""

from collections.abc import Iterator
from itertools import combinations

from ....text import in_a_row, number
from ...tables.formulas import fixed_sums
from ...tables.table import Form, StandIn
from ..glance import Glance, Recogniser
from ..structure import Finding


class Shares(Recogniser):
    kind = "shares"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        numbers = {
            name: values for name, values in glance.numbers().items() if len(glance.columns[name].categories) != 2
        }
        for names, whole in fixed_sums(numbers):
            pairs = [list(pair) for pair in combinations(names, 2)]
            yield Finding(
                self.kind,
                names,
                f"{in_a_row(names, 6)} add up to {number(whole)}",
                "edges are sought for their log-ratios, and none among them",
                rules={"forbidden_adjacencies": pairs, "no_hidden_causes": pairs},
                stand_ins=dict.fromkeys(names, StandIn(Form.LOG_RATIO, names)),
            )

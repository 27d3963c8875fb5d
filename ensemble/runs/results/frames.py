"""The tables of edges, of pairs and of the design."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...graphs.writing import Edge
from ...vote.states import State, pair_states
from ..evaluation.effects import Slope
from .findings import Findings


@dataclass(frozen=True)
class EdgeFacts:
    edge: Edge
    slope: Slope
    origin: str  # the source, whatever its lag
    lag: int


@dataclass(frozen=True)
class EdgeColumn:
    name: str
    dtype: type
    value: Callable[[EdgeFacts], Any]  # None where it has no meaning


# `result.edges`, `edges.csv`, `to_networkx()` and the table in Prefect's UI all follow from this list.
EDGE_COLUMNS = (
    EdgeColumn("source", str, lambda facts: facts.origin),
    EdgeColumn("target", str, lambda facts: facts.edge.target),
    EdgeColumn("probability", float, lambda facts: facts.edge.probability),
    EdgeColumn("orientation", str, lambda facts: facts.edge.orientation),
    EdgeColumn("p_adjacent", float, lambda facts: facts.edge.p_adjacent),
    EdgeColumn("effect", float, lambda facts: facts.slope.effect),
    EdgeColumn("standardised_effect", float, lambda facts: facts.slope.standardised_effect),
    EdgeColumn(
        "sign", float, lambda facts: facts.slope.standardised_effect and np.sign(facts.slope.standardised_effect)
    ),
    EdgeColumn("effect_low", float, lambda facts: facts.slope.low),
    EdgeColumn("effect_high", float, lambda facts: facts.slope.high),
    EdgeColumn("source_reference", object, lambda facts: facts.slope.source_reference),
    EdgeColumn("target_reference", object, lambda facts: facts.slope.target_reference),
    EdgeColumn("lag", int, lambda facts: facts.lag),
    EdgeColumn("names", object, lambda facts: facts.edge.names or None),
)


def edge_frame(found: Findings) -> pd.DataFrame:
    rows = [
        EdgeFacts(edge, found.slope_of(edge.source, edge.target), *found.run.design.origin(edge.source))
        for edge in found.edge_list
    ]
    return pd.DataFrame(
        {column.name: pd.Series([column.value(row) for row in rows], dtype=column.dtype) for column in EDGE_COLUMNS}
    )


def pair_frame(found: Findings) -> pd.DataFrame:
    a, b = (np.array(found.variables, object)[ends] for ends in np.triu_indices(len(found.variables), 1))
    states = pair_states(found.decision.probability)
    frame = pd.DataFrame({"a": a, "b": b, **{f"p_{state.name.lower()}": states[:, state] for state in State}})
    frame["p_hidden"] = found.decision.hidden[np.triu_indices(len(found.variables), 1)]
    given = [name for name in found.variables if found.run.design.is_given(name)]
    return frame[~(frame.a.isin(given) & frame.b.isin(given))].reset_index(drop=True)


def design_frame(found: Findings) -> pd.DataFrame:
    rows = [(finding.kind, list(finding.columns), str(finding), finding.undo) for finding in found.run.structure.used]
    return pd.DataFrame(rows, columns=["kind", "columns", "evidence", "undo"])

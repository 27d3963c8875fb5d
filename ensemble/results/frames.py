"""The tables of edges and of pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.effects import Slope
from ..graphs.writing import Edge
from ..votes.states import State, pair_states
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
    EdgeColumn("source", str, lambda own: own.origin),
    EdgeColumn("target", str, lambda own: own.edge.target),
    EdgeColumn("probability", float, lambda own: own.edge.probability),
    EdgeColumn("orientation", str, lambda own: own.edge.orientation),
    EdgeColumn("p_adjacent", float, lambda own: own.edge.p_adjacent),
    EdgeColumn("effect", float, lambda own: own.slope.effect),
    EdgeColumn("standardised_effect", float, lambda own: own.slope.standardised_effect),
    EdgeColumn("sign", float, lambda own: own.slope.standardised_effect and np.sign(own.slope.standardised_effect)),
    EdgeColumn("effect_low", float, lambda own: own.slope.low),
    EdgeColumn("effect_high", float, lambda own: own.slope.high),
    EdgeColumn("source_reference", object, lambda own: own.slope.source_reference),
    EdgeColumn("target_reference", object, lambda own: own.slope.target_reference),
    EdgeColumn("lag", int, lambda own: own.lag),
)


def edge_frame(found: Findings) -> pd.DataFrame:
    slopes = {(slope.source, slope.target): slope for slope in found.run.effects}
    rows = [
        EdgeFacts(
            edge,
            slopes.get((edge.source, edge.target), Slope(edge.source, edge.target)),
            *found.run.design.origin(edge.source),
        )
        for edge in found.edge_list
    ]
    return pd.DataFrame(
        {own.name: pd.Series([own.value(row) for row in rows], dtype=own.dtype) for own in EDGE_COLUMNS}
    )


def pair_frame(found: Findings) -> pd.DataFrame:
    a, b = (np.array(found.variables, object)[ends] for ends in np.triu_indices(len(found.variables), 1))
    states = pair_states(found.decision.probability)
    frame = pd.DataFrame({"a": a, "b": b, **{f"p_{state.name.lower()}": states[:, state] for state in State}})
    frame["p_hidden"] = found.decision.hidden[np.triu_indices(len(found.variables), 1)]
    given = [name for name in found.variables if found.run.design.is_given(name)]
    return frame[~(frame.a.isin(given) & frame.b.isin(given))].reset_index(drop=True)

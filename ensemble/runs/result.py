"""What a run found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..competence.estimate import Competence
from ..files import Location
from ..graphs.graph import Graph
from ..graphs.writing import Edge
from ..knowledge.constraints import Constraints
from ..knowledge.rules import Knowledge, Pair
from ..settings import VoteOptions
from ..tables.table import Table
from ..voting.decision import Decision
from ..voting.votes import Anchor, Votes, pair_states

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from .explanation import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A DAG with a probability for every edge, and everything needed to question it."""

    votes: Votes
    anchor: Anchor | None
    competence: Competence
    decision: Decision
    knowledge: Knowledge
    options: VoteOptions
    record: dict[str, Any]  # the content of run.json
    metrics: dict[str, Any] | None = None
    table: Table | None = None  # kept in memory only

    @property
    def variables(self) -> tuple[str, ...]:
        return self.votes.variables

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.variables, self.decision.dag)

    @cached_property
    def constraints(self) -> Constraints:
        return self.knowledge.constraints(self.variables, self.set_aside)

    @property
    def set_aside(self) -> dict[str, str]:
        return dict(self.record["columns"]["set_aside"])

    @property
    def notices(self) -> list[str]:
        return list(self.record["notices"])

    @cached_property
    def edge_list(self) -> list[Edge]:
        """The DAG's edges, most probable first."""
        names, decision = self.variables, self.decision
        edges = [
            Edge(
                names[i],
                names[j],
                float(decision.probability[i, j]),
                "unresolved" if decision.unresolved[i, j] else "resolved",
            )
            for i, j in np.argwhere(decision.dag)
        ]
        return sorted(edges, key=lambda edge: -round(edge.probability, 6))

    @property
    def edges(self) -> pd.DataFrame:
        """`edge_list`, with the probability of an edge either way, and its sign and size where those have a meaning."""
        import pandas as pd

        place, probability = {name: i for i, name in enumerate(self.variables)}, self.decision.probability
        effects = {(e["source"], e["target"]): e for e in self.record["effects"]}
        frame = pd.DataFrame(self.edge_list, columns=list(Edge._fields))
        ends = list(zip(frame.source, frame.target))
        frame["p_adjacent"] = [probability[place[a], place[b]] + probability[place[b], place[a]] for a, b in ends]
        for column in ("effect", "standardised_effect"):
            frame[column] = np.array([effects.get(pair, {}).get(column) for pair in ends], float)
        return frame.assign(sign=np.sign(frame.effect))

    @property
    def pairs(self) -> pd.DataFrame:
        import pandas as pd

        a, b = (np.array(self.variables, object)[ends] for ends in np.triu_indices(len(self.variables), 1))
        forward, backward, none = pair_states(self.decision.probability).T
        return pd.DataFrame({"a": a, "b": b, "p_forward": forward, "p_backward": backward, "p_none": none})

    @property
    def experts(self) -> pd.DataFrame:
        """Each expert's weight, competence matrix, informativeness and diagonal dominance."""
        import pandas as pd

        return pd.DataFrame.from_dict(self.record["guidance"]["experts"], orient="index")

    def to_networkx(self) -> nx.DiGraph:
        graph = self.graph.to_networkx()
        for row in self.edges.to_dict("records"):
            known = {key: value for key, value in row.items() if value == value}  # NaN is left out
            graph.edges[known.pop("source"), known.pop("target")].update(known)
        return graph

    def explain(self, a: str, b: str) -> Explanation:
        """Why the edge between two variables is there or not."""
        from .explanation import explain

        return explain(self, a, b)

    def contest(
        self,
        *,
        forbid: Iterable[Pair] = (),
        require: Iterable[Pair] = (),
        separate: Iterable[Pair] = (),
        knowledge: Knowledge | Location | None = None,
        refit: bool = False,
        data: Any = None,
        truth: Any = None,
        threshold: float | None = None,
    ) -> Result:
        """Vote again under more knowledge. `record["contest"]` of the new result says what changed."""
        from ..api import finish
        from .contest import objections, prepare_contest

        added = objections(forbid, require, separate, knowledge)
        return finish(prepare_contest(self, added, refit=refit, data=data, truth=truth, threshold=threshold))

    def save(self, folder: Location) -> None:
        from .folder import save_run

        save_run(self, folder)

    def __repr__(self) -> str:
        return f"<Result: {len(self.edge_list)} edges among {len(self.variables)} variables>"

    def _repr_svg_(self) -> str:
        from ..report.drawing import draw

        return draw(self.variables, self.edge_list)

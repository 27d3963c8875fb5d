"""The graph's links, each with one plain sentence."""

from typing import NamedTuple

from ...graphs.writing import Edge
from ...runs.results.findings import Findings
from ...runs.results.links import link_frame
from ...runs.results.verdict import CONTRADICTED, NO_OBJECTION, SURE
from ...text import percent
from .answer import quoting

LIKELY = 0.75


class Link(NamedTuple):
    """An edge of the DAG, or in a series all edges from one variable to another."""

    cause: str
    outcome: str
    edges: list[Edge]
    probability: float
    delay: str

    @property
    def is_required(self) -> bool:
        return any(edge.is_required for edge in self.edges)

    @property
    def is_open(self) -> bool:
        return not self.is_required and all(edge.orientation != "resolved" for edge in self.edges)

    @property
    def is_likely(self) -> bool:
        return not self.is_open and self.probability >= LIKELY


def links_of(found: Findings) -> list[Link]:
    """Most probable first."""
    design = found.run.design
    over_lags = link_frame(found).set_index(["source", "target"]).to_dict("index") if design.past else {}
    by_ends: dict[tuple[str, str], list[Edge]] = {}
    for edge in found.edge_list:
        by_ends.setdefault((design.origin(edge.source)[0], edge.target), []).append(edge)
    links = []
    lagged = design.lags
    for (cause, outcome), edges in by_ends.items():
        link = over_lags.get((cause, outcome), {"probability": edges[0].probability})
        links.append(Link(cause, outcome, edges, link["probability"], link.get("delay", "") * (cause in lagged)))
    return sorted(links, key=lambda link: -round(link.probability, 6))


def verb_for(found: Findings, link: Link) -> str:
    """It is weaker where the verdict doubts the whole graph."""
    if found.verdict == CONTRADICTED or not link.is_likely:
        return "may affect"
    return "very likely affects" if link.probability >= SURE and found.verdict == NO_OBJECTION else "probably affects"


def claim_of(found: Findings, link: Link) -> str:
    cause, outcome = (quoting(name, name) for name in (link.cause, link.outcome))
    outcome = "its own later values" if cause == outcome else outcome
    if link.is_required:
        why = "that follows from how the table is built" if found.is_by_design(link.edges[0]) else "we were told so"
        return f"{cause} affects {outcome}: {why}."
    if link.is_open:
        chance = max(link.probability, link.edges[0].p_adjacent)
        linked = f"{cause} and {outcome} {'are probably' if chance >= LIKELY else 'may be'} linked"
        return f"{linked} (probability {percent(chance)}), but the table does not settle which affects which."
    when = ""
    if link.delay:
        when = f", within {link.delay[6:]}" if link.delay.startswith("under ") else f", {link.delay} later"
    return f"{cause} {verb_for(found, link)} {outcome}{when} (probability {percent(link.probability)})."

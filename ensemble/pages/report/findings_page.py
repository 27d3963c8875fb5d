"""`findings.html`: one page in words, for someone who knows no statistics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ...graphs.writing import Edge
from ...notices import Topic
from ...runs.evaluation.effects import Slope
from ...runs.results.findings import Findings
from ...runs.results.links import link_frame
from ...runs.results.names import NamesRole
from ...runs.results.verdict import CONTRADICTED, NO_OBJECTION
from ...text import in_a_row, number
from ..pictures.pairs import PairPictures
from .drawing import as_svg
from .methods import methods_text, references_of
from .scene import arrange, facts_of
from .slopes import slope_in_a_sentence
from .templating import render

_LIKELY, _VERY_LIKELY = 0.75, 0.95
_MOST_STATED, _MOST_UNDECIDED, _MOST_HIDDEN = 7, 4, 2


class Statement(NamedTuple):
    claim: str
    detail: str


class _Link(NamedTuple):
    """An edge of the DAG, or in a series all edges between two variables."""

    cause: str
    edges: list[Edge]
    probability: float
    delay: str
    slope: Slope

    @property
    def is_open(self) -> bool:
        return all(edge.orientation != "resolved" and not edge.is_required for edge in self.edges)


def _links(found: Findings) -> list[_Link]:
    """Most probable first, and among the very likely ones the largest effects first."""
    design = found.run.design
    over_lags = link_frame(found).set_index(["source", "target"]).to_dict("index") if design.past else {}
    by_ends: dict[tuple[str, str], list[Edge]] = {}
    for edge in found.edge_list:
        by_ends.setdefault((design.origin(edge.source)[0], edge.target), []).append(edge)
    links = []
    for (cause, effect), edges in by_ends.items():
        if cause == effect or found.is_by_design(edges[0]):  # the page has stated the design
            continue
        of_edges = [found.slope_of(edge.source, edge.target) for edge in edges]
        slope = max(of_edges, key=lambda slope: abs(slope.standardised_effect or 0))
        link = over_lags.get((cause, effect), {"probability": edges[0].probability})
        links.append(_Link(cause, edges, link["probability"], link.get("delay", "") * (cause in design.lags), slope))
    return sorted(
        links, key=lambda link: (-min(link.probability, _VERY_LIKELY), -abs(link.slope.standardised_effect or 0))
    )


def _extremes(found: Findings, link: _Link) -> str:
    """Where no slope describes an effect: the outcome at its lowest and at its highest."""
    edge = link.edges[0]
    charts = []
    if found.table is not None and not link.delay:
        pictures = PairPictures(found.table, found.decision.dag, is_stored=True)
        charts = pictures.of(found.places[edge.source], found.places[edge.target]).charts
    if not charts:
        return "One number cannot describe the effect."
    chart = charts[-1]
    curve = max(chart.curves, key=lambda curve: np.ptp(np.array(curve.middle, float)))
    values = np.array(curve.middle, float)

    def at(place: int) -> str:
        size = f"{values[place]:.0%}" if curve.label else number(values[place])
        value = chart.labels[place] if chart.labels else f"near {number(chart.xs[place] or 0)}"
        return f"{size} where {link.cause} is {value}"

    measure = f"The chance that {edge.target} is {curve.label} is" if curve.label else f"{edge.target} is typically"
    return f"{measure} {at(int(values.argmin()))}, and {at(int(values.argmax()))}."


def _stated(found: Findings, link: _Link) -> Statement:
    edge = link.edges[0]
    is_sure = link.probability >= _VERY_LIKELY and found.verdict == NO_OBJECTION
    verb = "may affect" if found.verdict == CONTRADICTED else "very likely affects" if is_sure else "probably affects"
    claim = f"{link.cause} {verb} {edge.target}"
    if edge.is_required:
        claim = f"{link.cause} affects {edge.target}, as we assumed"
    if link.delay.startswith("under"):
        claim += f", within {link.delay.removeprefix('under ')}"
    elif link.delay:
        claim += f", {link.delay} later"
    detail = _extremes(found, link) if link.slope.effect is None else slope_in_a_sentence(found.run, link.slope)
    changing = (note.columns for note in found.run.notices if note.kind is Topic.CHANGING_LINK)
    if (link.cause, edge.target) in changing:
        detail = "Its size differs between periods."
    if NamesRole(edge.names).sets_direction:
        detail += " The direction rests on the columns' names."
    return Statement(f"{claim}.", detail)


def _undecided(link: _Link) -> str:
    edge = link.edges[0]
    if link.is_open:
        seem = "are" if edge.p_adjacent >= _LIKELY else "may be"
        return f"{link.cause} and {edge.target} {seem} linked, but the table does not settle which affects which."
    return f"{link.cause} may affect {edge.target}, but the evidence is weak."


def _picture(found: Findings, links: Sequence[_Link]) -> str:
    """A drawing of only the links that the page names, so that it stays legible."""
    edges = [edge for link in links for edge in link.edges]
    named = {name for link in links for name in (link.cause, link.edges[0].target)} | {edge.source for edge in edges}
    names = [name for name in found.variables if name in named]
    return as_svg(arrange(names, edges, found.run.design, facts=facts_of(found))) if edges else ""


def render_findings(found: Findings) -> str:
    links = _links(found)
    likely = [link for link in links if not link.is_open and link.probability >= _LIKELY]
    undecided = sorted((link for link in links if link not in likely), key=lambda link: -link.edges[0].p_adjacent)
    hidden = found.run.hidden_causes
    implied = set(found.implied.in_words())
    return render(
        "findings.html",
        result=found,
        record=found.run,
        drawing=Markup(_picture(found, [*likely[:_MOST_STATED], *undecided[:_MOST_UNDECIDED]])),
        stated=[_stated(found, link) for link in likely[:_MOST_STATED]],
        more_stated=max(len(likely) - _MOST_STATED, 0),
        undecided=[_undecided(link) for link in undecided[:_MOST_UNDECIDED]],
        hidden=[in_a_row(cause.members, 4) for cause in hidden[:_MOST_HIDDEN]],
        more_undecided=max(len(undecided) - _MOST_UNDECIDED, 0) + max(len(hidden) - _MOST_HIDDEN, 0),
        rules=[rule.replace(" -> ", " → ") for rule in found.knowledge.in_words() if rule not in implied],
        methods=methods_text(found),
        references=references_of(found),
    )

"""A graph that the user drew, tested against the table and compared with the vote."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from ..data.designs.options import DesignOptions
from ..data.graph_files import read_graph, with_latents_hidden
from ..data.knowledge.rules import Knowledge
from ..data.recognition.recognising import KINDS
from ..data.tables.options import TableOptions
from ..data.tables.reading import as_frame
from ..errors import InputError, require_known
from ..files import is_folder, read_text
from ..graphs.dagitty import is_dagitty, read_dagitty
from ..graphs.graph import Graph
from ..graphs.orientation import without_cycles
from ..notices import Notice, Severity, Topic
from ..text import in_a_row, split_lag
from ..vote.decision import RESOLVED_SHARE
from ..vote.hidden import PROBABLE
from .contest import prepare_contest
from .preparing import prepare_discovery
from .results.changes import edge_changes
from .results.findings import Findings
from .results.record import Audit, Change
from .running import run_job
from .workers.executor import Executor

_MOST_LISTED = 12


def marked_question(source: Any) -> tuple[str, str] | None:
    """The exposure and the outcome of a dagitty file, if it marks one of each."""
    if not isinstance(source, str | Path) or is_folder(source) or not is_dagitty(text := read_text(source)):
        return None
    diagram = read_dagitty(text, source)
    causes, outcomes = diagram.marked("exposure", "source", "e"), diagram.marked("outcome", "target", "o")
    return (causes[0], outcomes[0]) if len(causes) == len(outcomes) == 1 else None


def _as_knowledge(graph: Graph, found_over: tuple[str, ...], exact: Mapping[str, str]) -> Knowledge:
    """Every pair of these variables gets a rule, so that a contest can later replace any one."""
    edges = set(graph.edges)
    confounded = {frozenset(pair) for pair in graph.confounded}
    pairs = list(combinations(found_over, 2))
    apart = [(exact[a], exact[b]) for a, b in pairs if (a, b) not in edges and (b, a) not in edges]
    return Knowledge(
        required=[(exact[a], b) for a, b in graph.edges],
        forbidden_adjacencies=apart,
        hidden_causes=graph.confounded,
        no_hidden_causes=[pair for pair in pairs if frozenset(pair) not in confounded],
    )


def as_voted(audited: Findings) -> Findings:
    """The vote without the user's graph."""
    knowledge = replace(audited.knowledge, required=(), forbidden_adjacencies=(), hidden_causes=(), no_hidden_causes=())
    free = replace(audited, knowledge=knowledge)
    job = prepare_contest(free, Knowledge(), threshold=audited.options.threshold)
    return run_job(replace(job, terms=replace(job.terms, contested=None)))


def _changes(mine: Findings, voted: Findings) -> list[Change]:
    """A direction that the vote leaves open is no objection."""

    def is_objection(change: Change) -> bool:
        if change.change != "reversed":
            return change.change in ("gained", "lost")
        a, b = map(voted.variables.index, (change.source, change.target))
        return change.after >= RESOLVED_SHARE * (change.after + voted.decision.probability[b, a])

    changes = filter(is_objection, edge_changes(mine, voted))
    return sorted(changes, key=lambda change: -abs(change.after - change.before))


def _objections(mine: Findings, voted: Findings, changes: list[Change]) -> Iterator[Notice]:
    def objection(message: str, severity: Severity = Severity.WARNING) -> Notice:
        return Notice(Topic.AUDIT, severity, message)

    tests = mine.run.checks.independences
    assert tests is not None
    for failed in tests.strongest[:_MOST_LISTED]:
        given = f" given {in_a_row(failed.given)}" if failed.given else ""
        yield objection(
            f"your graph makes {failed.a} and {failed.b} independent{given}, and they are not (p = {failed.p:.1g})"
        )
    for change in changes[:_MOST_LISTED]:
        a, b = change.source, change.target
        if change.change == "gained":
            yield objection(f"the vote would add {a} -> {b} (probability {change.after:.2f})")
        elif change.change == "reversed":
            yield objection(f"the vote would reverse {b} -> {a} to {a} -> {b} (probability {change.after:.2f})")
        elif voted.decision.hidden[voted.variables.index(a), voted.variables.index(b)] > PROBABLE:
            yield objection(f"the vote would drop {a} -> {b}, and put a hidden cause in its place")
        else:
            message = f"the vote would drop {a} -> {b} (probability {change.after:.2f}), though it may just be weak"
            yield objection(message, Severity.NOTE)
    counts = (
        f"{tests.rejected} of {tests.tested} implied independences fail, and the vote would change {len(changes)} edges"
    )
    yield objection(f"audit of your graph: {counts}", Severity.NOTE)


def _checked_graph(source: Any, columns: list[str]) -> tuple[Graph, bool]:
    graph, lists_all = read_graph(source)
    graph = with_latents_hidden(graph, columns)
    origins = [name if name in columns else split_lag(name)[0] for name in graph.variables]
    require_known(
        "column", origins, columns, "the graph does not fit the table (mark what was not measured as latent): "
    )
    if closing := without_cycles(graph.matrix.astype(float))[1]:
        a, b = (graph.variables[end] for end in closing[0])
        fault = f"{a} - {b} has no direction" if (b, a) in graph.edges else f"{a} -> {b} closes a cycle"
        raise InputError(f"an audit needs a DAG, but {fault}")
    return graph, lists_all


def run_audit(source: Any, data: Any, options: Mapping[str, Any], executor: Executor) -> Findings:
    reading = TableOptions.among({name: value for name, value in options.items() if value is not None})
    columns = list(as_frame(data, reading).columns)
    graph, lists_all = _checked_graph(source, columns)
    if lists_all and not reading.columns:
        named = {split_lag(name)[0] for name in graph.variables} | set(graph.variables)
        options = {**options, "columns": [name for name in columns if name in named]}
    # The graph says what its columns are, so none of them is taken for a part of the design.
    drawn = [f"{kind}={name}" for kind in KINDS for name in columns if name in graph.variables]
    without = [*DesignOptions.among(options).without, *drawn]
    job = prepare_discovery(data, None, None, {**options, "without": without})
    variables, design = job.table.variables, job.record.design
    if lost := [name for pair in (*graph.edges, *graph.confounded) for name in pair if name not in variables]:
        why = job.table.set_aside.get(lost[0], "the run has no such lag")
        raise InputError(f"the graph has an edge at {lost[0]!r}, which cannot be used: {why}")
    # A context or a lag that the graph does not mention is left to the vote.
    covered = tuple(name for name in variables if name in graph.variables or not design.is_given(name))
    knowledge = _as_knowledge(graph, covered, dict(zip(variables, design.exact_names(variables))))
    design.constraints(job.terms.knowledge.merged(knowledge), variables, job.table.set_aside)  # for its errors
    voted = run_job(job, executor)
    mine = run_job(prepare_contest(voted, knowledge))
    changes = _changes(mine, voted)
    run = replace(mine.run.without(Topic.OVERRULED_EDGE), contest=None, audit=Audit(changes), fits=voted.run.fits)
    return replace(mine, run=run.noting(*_objections(mine, voted, changes))).with_verdict()

"""Results as plain text, for the terminal."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...data.tables.table import Kind
from ...graphs.writing import Edge, HiddenCause
from ...notices import Topic
from ...runs.evaluation.effects import Slope
from ...runs.evaluation.metrics import METRICS
from ...runs.mechanisms.comparison import Shift
from ...runs.results.findings import Findings
from ...runs.results.links import link_frame
from ...runs.results.names import NamesRole
from ...runs.results.record import Change, Drift, FitLoss, Provenance, Record
from ...runs.results.verdict import MEANINGS
from ...text import aligned, in_a_row, number, printable

_MOST_LISTED = 15
_SIGNS: dict[Any, str] = {1: "+", -1: "-"}


def metric_rows(metrics: dict[str, Any]) -> list[list[str]]:
    def cell(name: str, value: float | None) -> str:
        if value is None:
            return "-"
        return f"{value:.2f}" if name.endswith("f1") else f"{round(value, 1):g}"

    baselines = {name.replace("_", " "): values for name, values in metrics["baselines"].items()}
    rows = [("ensemble", metrics), *baselines.items(), *metrics["experts"].items()]
    return [[label, *(cell(name, values[name]) for name in METRICS)] for label, values in rows]


def fit_sentence(fit: FitLoss | None) -> str:
    if fit is None:
        return "The change in fit is unknown, because the run's table is not available; give it with --data."
    loss = fit.loss
    if abs(loss) < 5:
        return "The fit to the data is about the same."
    outcome = (
        "got worse: its penalised log-likelihood fell" if loss > 0 else "improved: its penalised log-likelihood rose"
    )
    return f"The fit to the data {outcome} by {abs(loss):,.1f}. A change of over 20 is strong evidence."


def design_lines(record: Provenance) -> list[str]:
    """What was recognised, and what is in doubt."""
    recognised = record.structure.news
    lines = [f"{finding.kind}: {finding} (undo: {finding.undo})" for finding in recognised[:_MOST_LISTED]]
    if len(recognised) > _MOST_LISTED:
        lines.append(f"and {len(recognised) - _MOST_LISTED} more, which the report lists")
    return lines + [f"in doubt: {doubt.question}" for doubt in record.structure.questions[:_MOST_LISTED]]


def _design_text(record: Provenance) -> list[str]:
    lines = design_lines(record)
    return ["\n  ".join(["Recognised in the table", *lines])] if lines else []


def columns_text(record: Provenance) -> str:
    """How the table was read, and anything that the user should know before the fits."""
    lines = _design_text(record)
    design = record.design
    used = {name: column for name, column in record.columns.used.items() if name not in design.past}
    if record.data:
        lines.append(f"{record.data.rows:,} rows, {len(used)} variables")
    for kind in Kind:
        names = [name for name, column in used.items() if column.type == kind and name not in design.contexts]
        if names:
            lines.append(f"  {kind}: {in_a_row(names, 40)}")
    if design.contexts:
        lines.append(f"  context: {', '.join(design.contexts)}")
    lines += [f"  set aside: {name} ({reason})" for name, reason in record.unused.items()]
    return printable("\n".join([*lines, *(f"notice: {notice}" for notice in record.notices)]))


def _changes_text(title: str, changes: list[Change]) -> str:
    def label(change: Change) -> str:
        return change.change + (", as a consequence" if change.asked is False else "")

    rows = [
        [f"{change.source} -> {change.target}", label(change), f"{change.before:.2f}", f"{change.after:.2f}"]
        for change in changes
    ]
    return f"{title}\n{aligned(['edge', 'change', 'before', 'after'], rows)}" if rows else f"{title}: none"


def shifts_text(shifts: Sequence[Shift]) -> str:
    changed = [f"  {shift.variable} ({shift.what}): {shift.detail}" for shift in shifts if shift.changed]
    unknown = [f"  {shift.variable}: {shift.detail}" for shift in shifts if shift.detail and not shift.changed]
    title = "Changed mechanisms" if changed else "No mechanism has changed, as far as the data show."
    return printable("\n".join([title, *changed, *unknown]))


def drift_text(drift: Drift) -> str:
    mechanisms = [shifts_text(drift.mechanisms)] if drift.data_changed else []
    return printable("\n\n".join([_changes_text("Drift", drift.changes), *mechanisms]))


def response_text(frame: pd.DataFrame, cause: str, outcome: str) -> str:
    def cells(estimate: float, low: float, high: float) -> list[str]:
        return [number(estimate, "+"), f"{number(low)} to {number(high)}"]

    rows = [
        [str(lag), delay, *cells(estimate, low, high), *cells(*total)]
        for lag, estimate, low, high, delay, *total in frame.itertuples(index=False)
    ]
    table = aligned(["lag", "after", "estimate", "95% interval", "in all", "95% interval"], rows)
    return printable(f"Response of {outcome} to a one-unit increase in {cause} at one step\n{table}")


def _links_text(result: Findings) -> str:
    links = link_frame(result)
    links = links[(links.probability > result.options.threshold) & ~links.source.isin(result.run.design.contexts)]
    rows = [
        [f"{row.source} -> {row.target}", f"{row.probability:.2f}", str(row.delay), _SIGNS.get(row.sign, "")]
        for row in links[:_MOST_LISTED].itertuples()
    ]
    if not rows:
        return "No link between variables is probable."
    table = aligned(["link", "probability", "delay", "sign"], rows)
    return f"Most probable links, over all lags ({len(rows)} of {len(links)})\n{table}"


def _hidden_line(cause: HiddenCause) -> str:
    if len(cause.members) == 2:
        return f"  {cause.members[0]} <-> {cause.members[1]} ({cause.probability:.2f})"
    return f"  one factor behind {len(cause.members)} columns ({cause.probability:.2f}): {', '.join(cause.members)}"


def _hidden_text(causes: list[HiddenCause]) -> str:
    title = "Probable hidden causes (unmeasured confounders)"
    rest = [f"  and {len(causes) - _MOST_LISTED} more"] if len(causes) > _MOST_LISTED else []
    return "\n".join([title, *map(_hidden_line, causes[:_MOST_LISTED]), *rest])


def _contexts_text(result: Findings) -> str:
    lines = []
    for context in result.run.design.contexts:
        shifted = [f"{edge.target} ({edge.probability:.2f})" for edge in result.edge_list if edge.source == context]
        lines.append(f"{context} shifts {', '.join(shifted) or 'no variable detectably'}")
    return "\n".join(lines)


def verdict_text(result: Findings) -> str:
    record = result.run
    reasons = [f"  - {reason.finding}\n    {reason.remedy}".rstrip() for reason in record.verdict_reasons]
    return "\n".join([f"Verdict: {record.verdict}. {result.reliance}", MEANINGS[record.verdict], *reasons])


def _details_text(record: Record) -> str:
    theory = record.guidance
    experts = [
        [name, f"{expert.weight:.2f}", f"{expert.informativeness:.2f}", "yes" if expert.diagonally_dominant else "no"]
        for name, expert in sorted(theory.experts.items(), key=lambda item: -item[1].weight)
    ]
    lines = ["Details", aligned(["expert", "weight", "informativeness", "diagonally dominant"], experts)]
    lines += [f"  Near copies: {' and '.join(copy.experts)}" for copy in theory.near_copies[:3]]
    if theory.warning:
        lines.append(f"  Note that {theory.warning}.")
    return "\n".join(lines)


def drivers_text(frame: pd.DataFrame, outcome: str) -> str:
    def cells(row: Any) -> list[str]:
        if pd.isna(row.estimate):
            return [""] * 5
        change = row.change.removeprefix(f"Changing {row.variable} from ").replace(f"Raising {row.variable} by ", "+")
        interval = f"{number(row.estimate_low)} to {number(row.estimate_high)}"
        return [change, number(row.estimate, "+"), interval, f"{row.p_cause:.2f}", f"{row.p_reverse:.2f}"]

    if frame.empty:
        return printable(f"No column can cause {outcome}, or is associated with it, as far as the data show.")
    rows = [[str(row.variable), str(row.role), *cells(row)] for row in frame.itertuples()]
    table = aligned(["variable", "role", "change", "estimate", "95% interval", "p_cause", "p_reverse"], rows)
    notes = [f"{row.variable}: {row.note}" for row in frame.itertuples() if row.note]
    title = (
        f"Effects on {frame.attrs.get('measure', outcome)}, if each variable comes first and nothing hidden causes both"
    )
    return printable("\n".join([title, table, *notes]))


def segments_text(frame: pd.DataFrame) -> str:
    rows = [
        [rule, f"{count:,}", number(estimate, "+"), f"{number(low)} to {number(high)}"]
        for rule, count, estimate, low, high in frame.itertuples(index=False)
    ]
    return printable(f"{frame.attrs['summary']}\n{aligned(['segment', 'rows', 'effect', '95% interval'], rows)}")


def _standardised_slope(slope: Slope) -> str:
    """The standardised slope. With a binary variable it is unsigned, since the sign depends on the reference."""
    if slope.standardised_effect is None:
        return ""
    has_sign = slope.source_reference is None and slope.target_reference is None
    return number(slope.standardised_effect, "+", 2) if has_sign else number(abs(slope.standardised_effect), "", 2)


def _edges_text(result: Findings, edges: list[Edge]) -> str:
    rows = [
        [
            f"{edge.source} -> {edge.target}",
            *(f"{chance:.2f}" for chance in (edge.probability, edge.p_adjacent)),
            _standardised_slope(result.slope_of(edge.source, edge.target)),
            "known" if result.is_by_design(edge) else "required" if edge.is_required else edge.orientation,
            edge.names,
        ]
        for edge in edges[:_MOST_LISTED]
    ]
    names = "names" if any(row[-1] for row in rows) else ""
    header = ["edge", "probability", "either way", "std. slope", "orientation", names]
    return f"Most probable edges ({len(rows)} of {len(edges)})\n{aligned(header, rows)}"


def result_text(result: Findings) -> str:
    record = result.run
    edges = [edge for edge in result.edge_list if edge.source not in record.design.contexts]
    edges.sort(key=result.is_by_design)  # what was found matters more than what was known
    parts = [*_design_text(record), verdict_text(result)]
    if record.design.past:
        parts.append(_links_text(result))
    parts.append(_edges_text(result, edges) if edges else "No edge passed the threshold.")
    if by_names := sum(NamesRole(edge.names).sets_direction for edge in edges):
        remedy = "--no-name-hints uses the data alone"
        parts.append(f"The direction of {by_names} of {len(edges)} edges rests on the columns' names; {remedy}.")
    if record.hidden_causes:
        parts.append(_hidden_text(record.hidden_causes))
    if record.design.contexts:
        parts.append(_contexts_text(result))
    if dropped := record.dropped_edges:
        parts.append("Dropped to break cycles: " + ", ".join(f"{edge.source} -> {edge.target}" for edge in dropped))
    if result.metrics:
        parts.append("Against the true graph\n" + aligned(["", *METRICS], metric_rows(result.metrics)))
    if record.audit:
        findings = [notice.message for notice in record.notices if notice.kind is Topic.AUDIT]
        parts.append("\n  ".join(["Audit", *findings]))
    if contest := record.contest:
        parts += [_changes_text("Changes", contest.changes), fit_sentence(contest.fit)]
    if record.drift:
        parts.append(drift_text(record.drift))
    return printable("\n\n".join([*parts, _details_text(record)]))

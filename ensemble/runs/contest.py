"""Preparing to vote again on an earlier run, under more knowledge."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..data.knowledge.formats import read_knowledge
from ..data.knowledge.rules import Knowledge, Pair
from ..data.tables.table import Table
from ..errors import InputError
from ..experts.expert import Expert
from ..experts.registry import find_again, has_options
from ..files import Location, shown
from ..notices import Notice, Severity, Topic
from ..settings import FitOptions, KnownColumns, VoteOptions
from .job import Job, Poll
from .preparing import read_terms, table_again, with_committee
from .results.findings import Findings
from .results.record import FitCounts


def objections(
    before: Findings,
    forbid: Iterable[Pair],
    require: Iterable[Pair],
    separate: Iterable[Pair],
    knowledge: Knowledge | Location | None,
    known: KnownColumns,
) -> Knowledge:
    stated = Knowledge(
        forbidden=list(forbid), required=list(require), forbidden_adjacencies=list(separate), **vars(known)
    )
    return read_knowledge(knowledge, before.run.design).merged(stated)


def original_table(before: Findings, data: Any) -> Table:
    if data is None and before.table is not None:
        return before.table
    source = before.run.data.location if data is None and before.run.data else data
    if source is None:
        raise InputError("the run does not know where its table is")
    return table_again(source, before.run, before.variables)


def required_table(before: Findings, data: Any) -> Table:
    try:
        return original_table(before, data)
    except InputError as error:
        raise InputError(f"{error}; give the run's table with --data") from error


def _original_committee(before: Findings) -> tuple[Expert, ...]:
    if before.committee:
        return before.committee
    options = before.run.settings.get("expert_options", {})
    # A run that lists no functions still shows one under a built-in name: it has none of that expert's options.
    functions: dict[str, str | None] = {name: None for name in options if has_options(name) and not options[name]}
    return tuple(find_again(name, functions | before.run.function_experts) for name in options)


def settings_under(earlier: Findings, options: VoteOptions) -> dict[str, Any]:
    """The earlier run's settings, for a count in which competence is estimated anew."""
    settings = earlier.run.settings | options.as_stored()
    is_newly_learned = options.estimator == "learned" and earlier.competence.estimator != "learned"
    if is_newly_learned and settings.get("transform") == "none":
        settings["transform"] = "auto"  # the other estimators record the default as "none"
    return settings


def prepare_contest(
    before: Findings,
    added: Knowledge,
    *,
    refit: bool = False,
    data: Any = None,
    truth: Any = None,
    threshold: float | None = None,
    standing: Knowledge | None = None,
) -> Job:
    """`standing` has those of the run's rules that still hold, if not all do."""
    if not (added or refit) and standing is None and threshold is None:
        raise InputError("nothing is contested; give --forbid, --require, --separate, --knowledge or --threshold")
    options = before.options if threshold is None else replace(before.options, threshold=threshold, fdr=None)
    as_estimated = {name: value for name, value in before.run.settings.items() if name in ("estimator", "transform")}
    record = replace(
        before.run.provenance,
        settings=settings_under(before, options) | ({} if refit else as_estimated),
        fits=FitCounts(cached=int(before.votes.valid.sum()), failed=before.run.fits.failed),
        notices=tuple(notice for notice in before.run.notices if notice.kind is not Topic.AUDIT),
    )
    try:
        table = required_table(before, data)
    except InputError:
        if refit or data is not None:
            raise
        table = None
    if record.data and isinstance(data, Location):
        record = replace(record, data=replace(record.data, location=shown(data)))
    earlier, replaced = (before.knowledge if standing is None else standing).overruled_by(added)
    notices = [Notice(Topic.REPLACED_RULE, Severity.NOTE, f"a new rule replaces this one: {rule}") for rule in replaced]
    record = record.noting(*notices)
    terms = read_terms(before.variables, record, options, [earlier, added], truth, table)
    terms = replace(terms, contested=before)
    if not refit:
        return Poll(
            terms,
            record,
            before.votes,
            table,
            committee=before.committee,
            anchor=before.anchor,
            evidence=before.evidence,
            competence=before.competence,
            earlier=before,
            rows=before.competence.voters,
        )
    if table is None or not record.settings.keys() >= {"experts", "expert_options"}:
        raise InputError("these votes were made elsewhere, so their experts cannot be fitted again")
    fitting = FitOptions.among(record.settings | {"experts": _original_committee(before)})
    return with_committee(terms, record, table, fitting)

"""From the command's arguments to a session, which goes on from where the user left off."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...data.designs.options import DesignOptions
from ...data.knowledge.editing import rules_of, without
from ...data.knowledge.formats import read_knowledge
from ...data.knowledge.rules import Knowledge
from ...data.tables.options import TableOptions
from ...errors import InputError
from ...files import absolute, exists, file_name, is_url, is_within, shown
from ...options import take_options
from ...plain import to_plain
from ...runs.contest import original_table
from ...runs.folder import is_run, read_run
from ...runs.results.findings import Findings
from ...runs.workers.executor import Store
from ...settings import FitOptions, KnownColumns, VoteOptions
from . import format_1
from .history import History, HistoryFile, Step, read_state, state_file
from .session import Session
from .workbench import run_entry, stated_in

_GROUPS = (TableOptions, DesignOptions, FitOptions, VoteOptions)
_FILES = ("codebook", "targets", "estimator_file")
_QUICK = 100  # up to this many variables, a count of the votes is quick


def _with_given(history: History, given: Step) -> History:
    """What the command line gives replaces what it gave before. What the user set in the app stays."""
    before, step = history.given, history.now
    if to_plain(given.options) != before.options:
        own = {name: value for name, value in step.options.items() if before.options.get(name) != value}
        changed = {name: value for name, value in given.options.items() if before.options.get(name) != value}
        kept = {name: value for name, value in given.options.items() if name in step.options}
        step = replace(step, options=kept | own | changed)
    if given.rules and given.knowledge != before.knowledge:
        standing = step.knowledge
        for rule in reversed(rules_of(before.knowledge)):
            with suppress(InputError):  # the user has withdrawn it
                standing = without(standing, rule.words)
        step = step.knowing(standing.overruled_by(given.knowledge)[0].merged(given.knowledge))
    is_new = history == History()  # then there is nothing to undo
    history = replace(history, steps=(step,)) if is_new else history.then(step)
    return replace(history, given=replace(given, rules=given.rules or before.rules))


def _options_of(run: Findings) -> dict[str, Any]:
    """Those of its settings that are not the default."""
    settings = to_plain(run.run.settings)
    options: dict[str, Any] = {}
    for group in _GROUPS:
        defaults = to_plain(vars(group()))
        options |= {name: settings[name] for name, value in defaults.items() if settings.get(name, value) != value}
    options.pop("codebook", None)
    return options | ({"codebook": run.run.descriptions} if run.run.descriptions else {})


def _open_table(data: str, out: str, arguments: dict[str, Any], cache: Store | None) -> Session:
    if not exists(data):
        raise InputError(f"{shown(data)} does not exist")
    options = {name: absolute(value) if name in _FILES else value for name, value in arguments.items()}
    source = options.pop("knowledge", None)
    known = take_options(options, *_GROUPS, KnownColumns)[-1]
    options = {name: value for name, value in options.items() if name not in vars(known)}
    file = HistoryFile(state_file(data, "history"))
    session = Session(file, data, out, f"{file_name(data).split('.')[0]}-run", cache)
    design = None
    if source and (frame := session.draft(_with_given(file.read(), Step(options))).frame):
        design = frame.record.design  # it gives Tetrad's lagged names their meaning
    given = Step(options).knowing(read_knowledge(source, design).merged(Knowledge(**vars(known))))
    file.change(lambda history: format_1.with_choices_for(_with_given(history, given), data, arguments))
    return session


def _open_run(folder: str, out: str, moved: str | None, cache: Store | None) -> Session:
    if is_within(out, folder):
        raise InputError("the run stays untouched, so --out must be another folder")
    run = read_run(folder)
    if moved is not None:
        run = replace(run, table=original_table(run, moved))
    own = state_file(folder, "history")
    # A run that the app made shares the history of its table.
    shared = read_state(state_file(folder, run.votes.fingerprint)).get("history")
    file = HistoryFile(own.with_name(shared) if shared else own)
    data = absolute(moved) if moved else run.run.data.location if run.run.data else None
    session = Session(file, data, out, file_name(folder), cache)

    def showing_it(history: History) -> History:
        if not (shared and folder in history.runs):
            given = Step(_options_of(run)).knowing(stated_in(run))
            history = _with_given(history, given)
            history = replace(history, runs=history.runs | {folder: run_entry(run, given.options)})
        if history.now.run is None and history.position == 0:
            history = replace(history, steps=(replace(history.now, run=folder), *history.steps[1:]))
        elif shared and history.now.run != folder:
            history = history.then(replace(history.now, run=folder, options=history.runs[folder].options))
        return format_1.with_answers_to(history, folder, run)

    file.change(showing_it)
    session.show(folder, run)
    return session


def open_session(source: str, arguments: Mapping[str, Any], cache: Store | None = None) -> Session:
    """`arguments` are the command's options."""
    options = dict(arguments)
    out, data = options.pop("out", None), options.pop("data", None)
    if is_run(source):
        if options:
            flag = next(iter(options)).replace("_", "-")
            raise InputError(f"a run keeps its own options, so --{flag} applies only to a table")
        folder = absolute(source).rstrip("/")
        session = _open_run(folder, out or ("." if is_url(source) else str(Path(folder).parent)), data, cache)
    elif data is not None:
        raise InputError(f"--data applies only to a run folder, and {shown(source)} is not one")
    else:
        session = _open_table(absolute(source), out or ".", options, cache)
    if (workbench := session.workbench(session.history.read().now)) and len(workbench.run.variables) <= _QUICK:
        workbench.warm_up()
    return session

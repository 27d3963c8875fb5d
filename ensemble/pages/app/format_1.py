"""The app's first format: one file for a table with its options, and one for each run. They are read, never written."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...data.knowledge.rules import Knowledge
from ...runs.folder import is_run, read_run
from ...runs.results.findings import Findings
from .history import History, read_state, state_file
from .workbench import run_entry


def with_answers_to(history: History, folder: str, run: Findings) -> History:
    path = state_file(folder, run.votes.fingerprint, run.knowledge.as_dict())
    if path.name in history.imported or not path.exists():
        return history
    for step in read_state(path).get("steps", []):
        passed = tuple((a, b) for a, b in step["asked"])
        history = history.then(replace(history.now.knowing(Knowledge(**step["knowledge"])), passed=passed))
    return replace(history, imported=(*history.imported, path.name))


def with_choices_for(history: History, data: str, given: Mapping[str, Any]) -> History:
    """`given` are the command's options."""
    path = state_file(data, sorted(given.items()))
    if path.name in history.imported or not (kept := read_state(path)):
        return history
    options = dict(history.now.options)
    for name, use in kept["uses"].items():
        earlier = options.get(use) or []
        options[use] = name if use == "group" else [*([earlier] if isinstance(earlier, str) else earlier), name]
    if kept["missing"]:
        options["missing"] = [*options.get("missing", ()), *kept["missing"]]
    history = replace(history.then(replace(history.now, options=options)), imported=(*history.imported, path.name))
    if not (kept["run"] and is_run(kept["run"])):
        return history
    folder, run = kept["run"], read_run(kept["run"])
    history = replace(history, runs=history.runs | {folder: run_entry(run, options)})
    return with_answers_to(history.then(replace(history.now, run=folder)), folder, run)

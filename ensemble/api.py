"""The in-process interface. It starts no server and keeps no cache."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .data.designs.options import DesignOptions
from .data.graph_files import read_graph, with_latents_hidden
from .data.knowledge.formats import read_knowledge
from .data.knowledge.rules import Knowledge
from .data.samples.sample import Sample
from .data.tables.options import TableOptions
from .data.tables.reading import LEFT_OUT, as_frame, read_table
from .data.tables.table import kind_of
from .devices import resolve_device
from .errors import InputError, RunError, loose_spelling, require_known, require_range
from .experts.fitting import fit_samples
from .experts.pc import ALPHA, shapley_ruling, triple_evidence
from .experts.registry import COMMITTEES, find_expert, with_options
from .files import Location
from .graphs.graph import Graph
from .graphs.hidden import from_bits
from .options import take_options, unset, with_parameters
from .pages.report.summary import design_lines
from .progress import shown_if_long
from .result import Result
from .runs.aggregating import prepare_aggregation
from .runs.auditing import run_audit
from .runs.evaluation.metrics import compare, has_lags
from .runs.folder import is_run, read_run
from .runs.preparing import prepare_discovery
from .runs.results.findings import Findings
from .runs.running import run_job
from .runs.workers.local import Processes, Threads
from .settings import SEEDS, FitOptions, KnownColumns, TimeLimits, VoteOptions
from .text import in_name_order, printable, split_lag


def _announce(set_aside: dict[str, str], notices: Sequence[str] = ()) -> None:
    log = logging.getLogger("causal_ensemble")
    for name, reason in set_aside.items():
        if reason != LEFT_OUT:
            log.warning("set aside: %r (%s)", name, reason)
    for notice in notices:
        log.warning("notice: %s", printable(notice))


def _announced(found: Findings) -> Result:
    result = Result.of(found)
    for line in design_lines(result.run):
        logging.getLogger("causal_ensemble").warning("design: %s", printable(line))
    _announce(result.run.unused, result.notices)
    return result


@with_parameters(
    FitOptions.declared(),
    VoteOptions.declared(),
    KnownColumns.declared(),
    TableOptions.declared(),
    DesignOptions.declared(),
    unset(TimeLimits.declared()),
)
def discover(
    data: Any, *, truth: Any = None, knowledge: Knowledge | Location | None = None, workers: int = 1, **options: Any
) -> Result:
    """Fit every expert on every resample of a table, and vote.

    Args:
        data: A DataFrame, an array, a path or a URL.
        truth: A graph to evaluate against. It never affects the result.
        knowledge: What is known beforehand, or a TOML or Tetrad file of it.
        workers: Threads. With a time limit, each minds a child process.
    """
    require_range("workers", workers, 1, 1024, whole=True)
    given = {limit.name: options.pop(limit.name, None) for limit in TimeLimits.declared()}
    has_limits = any(value is not None for value in given.values())
    # Nothing can stop a thread, so time limits need child processes.
    with Processes(workers, TimeLimits.among(given)) if has_limits else Threads(workers) as executor:
        with shown_if_long("read the table"):
            job = prepare_discovery(data, truth, knowledge, options)
        return _announced(run_job(job, executor))


@with_parameters(VoteOptions.declared(), KnownColumns.declared(), TableOptions.declared())
def aggregate(
    votes: Location,
    *,
    data: Any = None,
    truth: Any = None,
    knowledge: Knowledge | Location | None = None,
    **options: Any,
) -> Result:
    """Vote on graphs that are already fitted.

    Args:
        votes: A `votes.npz`, a run folder, or a folder that holds a folder of graph files for each expert.
        data: The table, so that it can say whom to trust. With a run folder, it must be that run's.
        truth: A graph to evaluate against.
        knowledge: What is known beforehand. It adds to a run's own knowledge.
    """
    return _announced(run_job(prepare_aggregation(votes, data, truth, knowledge, options)))


@with_parameters(
    FitOptions.declared(),
    VoteOptions.declared(),
    KnownColumns.declared(),
    TableOptions.declared(),
    DesignOptions.declared(),
)
def audit(graph: Any, data: Any, *, workers: int = 1, **options: Any) -> Result:
    """A run whose DAG is yours. Its notices say which independences fail, and what the vote would add, drop or turn.

    Args:
        graph: A DAG: a file such as dagitty's, a `Graph`, a networkx graph or (source, target) pairs.
        data: A DataFrame, an array, a path or a URL.
        workers: Threads.
    """
    require_range("workers", workers, 1, 1024, whole=True)
    with Threads(workers) as executor:
        return _announced(run_audit(graph, data, options, executor))


def evaluate(graph: Any, truth: Any) -> dict[str, Any]:
    """SHD, CPDAG SHD, SID, F1 and adjacency F1.

    Args:
        graph: A file, a result, a `Graph` or a networkx graph.
        truth: The graph to compare it with, in any of those forms.
    """
    found = read_run(graph) if isinstance(graph, str | Path) and is_run(graph) else graph
    guess, guess_lists_all = read_graph(found)
    true, truth_lists_all = read_graph(truth)
    if isinstance(found, Findings):
        guess = guess.over(found.nodes)
    if guess.variables and true.variables and not set(guess.variables) & set(true.variables):
        raise InputError(
            f"the graphs share no variable: one has {guess.variables[0]!r}, the other {true.variables[0]!r}"
        )
    spellings = {loose_spelling(name): name for name in true.variables}
    for name in set(guess.variables) - set(true.variables):
        if loose_spelling(name) in spellings:
            raise InputError(
                f"the graph has {name!r} where the truth has {spellings[loose_spelling(name)]!r}; spell them alike"
            )
    if guess_lists_all:
        true = with_latents_hidden(true, guess.variables)
        ends = [name if name in guess.variables else split_lag(name)[0] for edge in true.edges for name in edge]
        require_known("variable", ends, guess.variables)
    # A list of edges covers every variable, but lags and contexts only if it speaks of them.
    contexts = found.run.design.contexts if isinstance(found, Findings) else {}
    others = [name if has_lags(true) else split_lag(name)[0] for name in guess.variables if name not in contexts]
    names = true.variables if truth_lists_all else tuple(dict.fromkeys([*true.variables, *others]))
    return compare(true.over(names), guess)


def _whole_sample(data: Any, seed: int, knowledge: Any, reading: TableOptions) -> tuple[Sample, list[str]]:
    require_range("seed", seed, *SEEDS, whole=True)
    frame = as_frame(data, reading)
    table = read_table(frame, reading, screen=False)
    constraints = read_knowledge(knowledge).constraints(table.variables, table.set_aside)
    _announce(table.set_aside)
    used = [name for name in frame.columns if name not in table.set_aside]
    return Sample.of(table, constraints, table.values, np.random.default_rng(seed)), used


@with_parameters(TableOptions.declared(), is_open=True)
def run_expert(
    expert: str | Callable[..., Any],
    data: Any,
    *,
    seed: int = 0,
    knowledge: Knowledge | Location | None = None,
    device: str = "auto",
    **options: Any,
) -> Graph:
    """One fit of one expert on the whole table. The expert's own options, such as `alpha`, are keywords too.

    Args:
        expert: A name, or a function as for `register_expert`.
        data: A DataFrame, an array, a path or a URL.
        seed: Shuffles the columns, and seeds the expert.
        knowledge: What is known beforehand.
        device: Where a neural expert computes: auto, cpu or cuda.
    """
    if isinstance(expert, str) and expert in COMMITTEES:
        raise InputError(f"{expert!r} is a committee; run_expert takes one expert")
    of_expert = {key: options.pop(key) for key in list(options) if key not in TableOptions.__dataclass_fields__}
    chosen = with_options(find_expert(expert), of_expert)
    sample, names = _whole_sample(data, seed, knowledge, TableOptions(**options))
    if objection := chosen.objection(kind_of(sample.levels), sample.rows, sample.size):
        raise InputError(f"{chosen.name} cannot fit this table: {objection}")
    if device not in ("auto", "cpu"):
        resolve_device(device)
    fit = fit_samples(chosen, [sample], device)[0]
    if fit.graph is None:
        raise RunError(f"{chosen.name} failed: {fit.error}")
    _announce({}, [f"{chosen.name}: {note}" for note in fit.notes])
    return from_bits(in_name_order(names), fit.graph).over(names)


@with_parameters(TableOptions.declared())
def shapley_values(data: Any, *, alpha: float = ALPHA, seed: int = 0, **options: Any) -> pd.DataFrame:
    """The Shapley independence value of y for each unshielded triple x - y - z. Below 0 means a collider.

    Args:
        data: A DataFrame, an array, a path or a URL.
        alpha: The level of the skeleton's tests.
        seed: Shuffles the columns.
    """
    require_range("alpha", alpha, 0, 1)
    sample, _ = _whole_sample(data, seed, None, *take_options(options, TableOptions))
    rows = []
    for (x, y, z), evidence in triple_evidence(sample, float(alpha)).items():
        first, last = in_name_order([sample.variables[x], sample.variables[z]])
        rows.append((first, sample.variables[y], last, evidence.shapley, shapley_ruling(evidence)[0]))
    _announce({}, list(dict.fromkeys(sample.notes)))
    frame = pd.DataFrame(rows, columns=["x", "y", "z", "shapley_value", "collider"])
    return frame.sort_values(["shapley_value", "x", "y", "z"], ignore_index=True)

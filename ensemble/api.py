"""The in-process interface. It starts no server and keeps no cache."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from .devices import resolve_device
from .errors import InputError, RunError, loose_spelling, require_range
from .evaluation.metrics import compare
from .experts.fitting import Fit, fit_samples
from .experts.pc import ALPHA, shapley_ruling, triple_evidence
from .experts.registry import COMMITTEES, find_expert, with_options
from .experts.sample import Sample
from .files import Location
from .graphs.escaping import printable
from .graphs.graph import Graph, in_name_order
from .graphs.reading import read_graph
from .knowledge.formats import read_knowledge
from .knowledge.rules import Knowledge
from .runs.job import Job, prepare_aggregation, prepare_discovery
from .runs.result import Result
from .runs.stages import conclude
from .settings import take_options
from .tables.options import TableOptions
from .tables.reading import LEFT_OUT, as_frame, read_table
from .tables.table import kind_of

if TYPE_CHECKING:
    import pandas as pd


def _fit_all(job: Job, workers: int) -> dict[str, list[Fit]]:
    table, device = job.table, job.options.device
    assert table is not None
    step = max(expert.batch_size for expert in job.experts)

    def fit_group(first: int) -> list[list[Fit]]:
        samples = [Sample.draw(table, job.constraints, resample) for resample in job.resamples[first : first + step]]
        return [
            [
                fit
                for at in range(0, len(samples), e.batch_size)
                for fit in fit_samples(e, samples[at : at + e.batch_size], device)
            ]
            for e in job.experts
        ]

    firsts = range(0, len(job.resamples), step)
    with ThreadPoolExecutor(workers) as pool:
        groups = list((map if workers == 1 else pool.map)(fit_group, firsts))
    return {e.name: [fit for group in groups for fit in group[place]] for place, e in enumerate(job.experts)}


def finish(job: Job, workers: int = 1) -> Result:
    if job.options.device == "cuda":
        resolve_device("cuda")
    with threadpool_limits(1):
        return conclude(job if job.votes is not None else job.with_fits(_fit_all(job, workers)))


def _announce(set_aside: dict[str, str], notices: Sequence[str] = ()) -> None:
    log = logging.getLogger("causal_ensemble")
    for name, reason in set_aside.items():
        if reason != LEFT_OUT:
            log.warning("set aside: %r (%s)", name, reason)
    for notice in notices:
        log.warning("notice: %s", printable(notice))


def _finish_aloud(job: Job, workers: int = 1) -> Result:
    result = finish(job, workers)
    _announce(result.set_aside, result.notices)
    return result


def discover(
    data: Any, *, truth: Any = None, knowledge: Knowledge | Location | None = None, workers: int = 1, **options: Any
) -> Result:
    """Fit every expert on every resample of a table, and vote.

    `data` is a DataFrame, an array, a path or a URL. `options` are those of the command line, with
    underscores: `experts`, `resamples`, `threshold`, `seed`, `drop` and so on. `workers` are threads.
    """
    require_range("workers", workers, 1, 1024, whole=True)
    return _finish_aloud(prepare_discovery(data, truth, knowledge, options), workers)


def aggregate(
    votes: Location,
    *,
    data: Any = None,
    truth: Any = None,
    knowledge: Knowledge | Location | None = None,
    **options: Any,
) -> Result:
    """Vote on graphs already fitted: a `votes.npz`, a run folder, or a folder of graph files per expert."""
    return _finish_aloud(prepare_aggregation(votes, data, truth, knowledge, options))


def evaluate(graph: Any, truth: Any) -> dict[str, Any]:
    """SHD, CPDAG SHD, SID, F1 and adjacency F1. Each graph may be a file, a result, a `Graph` or a networkx graph."""
    (guess, guess_lists_all), (true, truth_lists_all) = read_graph(graph), read_graph(truth)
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
        true.over(guess.variables)  # refuses a true edge at a variable that the graph does not know
    names = true.variables if truth_lists_all else tuple(dict.fromkeys([*true.variables, *guess.variables]))
    return compare(true.over(names), guess)


def _whole_sample(data: Any, seed: int, knowledge: Any, reading: TableOptions) -> tuple[Sample, list[str]]:
    require_range("seed", seed, 0, 2**32 - 1, whole=True)
    frame = as_frame(data, reading)
    table = read_table(frame, reading, screen=False)
    constraints = read_knowledge(knowledge).constraints(table.variables, table.set_aside)
    _announce(table.set_aside)
    used = [name for name in frame.columns if name not in table.set_aside]
    return Sample.of(table, constraints, table.values, np.random.default_rng(seed)), used


def run_expert(
    expert: str | Callable[..., Any],
    data: Any,
    *,
    seed: int = 0,
    knowledge: Knowledge | Location | None = None,
    device: str = "auto",
    **options: Any,
) -> Graph:
    """One fit of one expert on the whole table. `options` are the expert's own, and those for reading tables."""
    if isinstance(expert, str) and expert in COMMITTEES:
        raise InputError(f"{expert!r} is a committee; run_expert takes one expert")
    own = {key: options.pop(key) for key in list(options) if key not in TableOptions.__dataclass_fields__}
    chosen = with_options(find_expert(expert), own)
    sample, names = _whole_sample(data, seed, knowledge, TableOptions(**options))
    if objection := chosen.objection(kind_of(sample.levels), sample.rows, sample.size):
        raise InputError(f"{chosen.name} cannot fit this table: {objection}")
    if device not in ("auto", "cpu"):
        resolve_device(device)
    fit = fit_samples(chosen, [sample], device)[0]
    if fit.graph is None:
        raise RunError(f"{chosen.name} failed: {fit.error}")
    _announce({}, [f"{chosen.name}: {note}" for note in fit.notes])
    return Graph(in_name_order(names), fit.graph).over(names)


def shapley_values(data: Any, *, alpha: float = ALPHA, seed: int = 0, **options: Any) -> pd.DataFrame:
    """The Shapley independence value of y for each unshielded triple x - y - z. Below 0 means a collider."""
    import pandas as pd

    require_range("alpha", alpha, 0, 1)
    sample, _ = _whole_sample(data, seed, None, *take_options(options, TableOptions))
    rows = []
    for (x, y, z), evidence in triple_evidence(sample, float(alpha)).items():
        first, last = in_name_order([sample.variables[x], sample.variables[z]])
        rows.append((first, sample.variables[y], last, evidence.shapley, shapley_ruling(evidence)[0]))
    _announce({}, list(dict.fromkeys(sample.notes)))
    frame = pd.DataFrame(rows, columns=["x", "y", "z", "shapley_value", "collider"])
    return frame.sort_values(["shapley_value", "x", "y", "z"], ignore_index=True)


def simulate(*, network: Location | None = None, **options: Any) -> tuple[pd.DataFrame, Graph]:
    """A table and its true graph: from a random model, or `rows` samples of a BIF `network`."""
    from .simulation.bif import sample_network
    from .simulation.structural import Simulation, simulate_table

    (spec,) = take_options(options, Simulation)
    if network is None:
        return simulate_table(spec)
    for name in (name for name, value in options.items() if name not in ("rows", "seed") and value is not None):
        raise InputError(f"a network fixes the model, so {name} cannot be given with it")
    return sample_network(network, spec.rows, spec.seed)

"""From a recipe to weights. The folder keeps all finished work, so a second call goes on where the first stopped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ..data.samples.views import GIVEN
from ..errors import InputError
from ..plain import to_plain
from ..progress import say
from ..runs.workers.lifetime import collect_garbage_seldom, die_with_parent
from ..vote.competence.features import feature_names
from ..vote.competence.inputs import Inputs
from ..vote.competence.weights import Card, Weights, weights_file
from .fitting import fit_model
from .keys import fitting_code, key_of
from .problem import Truth
from .progress import Progress
from .recipes import Fitting, Recipe, TableId
from .staleness import PROBED, probe
from .table_sets import MAKERS
from .validation import figures
from .voting import VotedTable, stored_votes

_REPORTS = 50  # of progress, while tables are voted on

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class StoredTable(NamedTuple):
    kind: str
    path: Path
    truth: Truth

    def read(self) -> VotedTable:
        return VotedTable.read(self.path, self.truth)


class Tables(NamedTuple):
    folder: Path
    training: list[StoredTable]
    validation: list[StoredTable]
    probed: list[StoredTable]


def _start_worker() -> None:
    die_with_parent()
    collect_garbage_seldom()
    threadpool_limits(1)


@contextmanager
def mapping(workers: int) -> Iterator[Map]:
    if workers == 1:
        with threadpool_limits(1):
            yield map
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def store_table(table: TableId, folder: Path) -> StoredTable | None:
    """None for a table that the product refuses, such as one with a single usable column."""
    problem = MAKERS[table.kind](table.seed)
    try:
        return StoredTable(table.kind, stored_votes(problem, folder), problem.truth)
    except InputError:
        return None


def _store_all(what: str, ids: Sequence[TableId], folder: Path, mapped: Map) -> list[StoredTable]:
    # Kinds differ in cost, so they are mixed, and the time left can be told from the time so far.
    order = np.random.default_rng(0).permutation(len(ids))
    progress = Progress(f"voting on {what} table", len(ids))
    stored = []
    for done, table in enumerate(mapped(partial(store_table, folder=folder), [ids[place] for place in order]), 1):
        stored.append(table)
        if done % max(len(ids) // _REPORTS, 10) == 0:
            progress.show(done)
    in_order = [stored[place] for place in np.argsort(order)]
    return [table for table in in_order if table is not None]


def _with_means(inputs: Inputs, tables: Sequence[VotedTable]) -> Inputs:
    def means(part: str) -> dict[str, float]:
        names = list(getattr(inputs, part))
        values = [getattr(table.evidence[GIVEN], part).values.reshape(-1, len(names)) for table in tables]
        return dict(zip(names, np.vstack(values).mean(axis=0, dtype=float).round(4).tolist()))

    return replace(inputs, pairs=means("pairs"), columns=means("columns"), table=means("table"))


def store_tables(recipe: Recipe, folder: Path, workers: int = 1) -> Tables:
    with mapping(workers) as mapped:
        training = _store_all("training", recipe.ids(validation=False), folder, mapped)
        validation = _store_all("validation", recipe.ids(validation=True), folder, mapped)
        return Tables(folder, training, validation, _store_all("probed", PROBED, folder, mapped))


def _fit(seed: int, fitting: Fitting, tables: Tables, device: str) -> tuple[Inputs, dict[str, np.ndarray]]:
    key = key_of(fitting_code(), [(table.path.name, table.truth) for table in tables.training], fitting, seed, device)
    training = [table.read() for table in tables.training]
    validation = [table.read() for table in tables.validation]
    inputs = _with_means(Inputs.declared(), training)
    checkpoint = tables.folder / "models" / f"{key}.pt"
    return inputs, fit_model(inputs, training, validation, fitting, seed, checkpoint, device)


def fit_weights(recipe: Recipe, tables: Tables, workers: int = 1, device: str = "cpu") -> Weights:
    with mapping(min(workers, len(recipe.model_seeds))) as mapped:
        fitted = list(mapped(partial(_fit, fitting=recipe.fitting, tables=tables, device=device), recipe.model_seeds))
    inputs = fitted[0][0]
    tensors = {f"{number}.{name}": array for number, (_, model) in enumerate(fitted) for name, array in model.items()}
    card = Card(inputs, feature_names(inputs), recipe.fitting.prior_width, recipe=to_plain(recipe))
    return Weights(card, tensors, digest="")


def train(recipe: Recipe, folder: Path, workers: int = 1, device: str = "cpu") -> bytes:
    """The content of an estimator file. On one machine's CPU it is the same, whatever the workers or interruptions.

    Args:
        recipe: The tables, seeds and rates.
        folder: For the votes on each table, and each model's state after its latest epoch.
        workers: Processes. With 1, all is done in this one.
        device: Where the models are trained: cpu or cuda.
    """
    tables = store_tables(recipe, folder, workers)
    weights = fit_weights(recipe, tables, workers, device)
    validation = {}
    for kind in dict.fromkeys(table.kind for table in tables.validation):
        validation[kind] = figures([table.read() for table in tables.validation if table.kind == kind], weights)
        say(f"validation, {kind}: " + ", ".join(f"{name} {value:g}" for name, value in validation[kind].items()))
    probed = probe([table.read() for table in tables.probed], weights.card.inputs)
    return weights_file(replace(weights.card, validation=validation, probe=probed), weights.tensors)

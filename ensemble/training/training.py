"""From a recipe to weights. The folder keeps all finished work, so a second call resumes where the first stopped."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..data.samples.views import GIVEN
from ..errors import InputError
from ..plain import to_plain
from ..progress import say
from ..vote.competence.features import feature_names
from ..vote.competence.inputs import Inputs
from ..vote.competence.weights import Card, Weights
from .fitting import worth_objective
from .keys import fitting_code, key_of
from .loop import fit, parameters_of
from .parallel import Map, mapping, with_progress
from .problem import Truth
from .recipes import Fitting, Recipe, TableId
from .staleness import PROBED, probe
from .table_sets import MAKERS
from .validation import figures
from .voting import VotedTable, stored_votes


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


def store_table(table: TableId, folder: Path) -> StoredTable | None:
    """None for a table that the product refuses, such as one with a single usable column."""
    problem = MAKERS[table.kind](table.seed)
    try:
        return StoredTable(table.kind, stored_votes(problem, folder), problem.truth)
    except InputError:
        return None


def _store_all(what: str, ids: Sequence[TableId], folder: Path, mapped: Map) -> list[StoredTable]:
    # Kinds differ in cost, so they are shuffled, so that the time left can be estimated.
    order = np.random.default_rng(0).permutation(len(ids))
    mixed = [ids[place] for place in order]
    stored = with_progress(f"voting on {what} tables", partial(store_table, folder=folder), mixed, mapped)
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
    objective = worth_objective(inputs, training, validation, fitting, device)
    return inputs, parameters_of(fit(objective, fitting, seed, checkpoint))


def fit_weights(recipe: Recipe, tables: Tables, workers: int = 1, device: str = "cpu") -> Weights:
    with mapping(min(workers, len(recipe.model_seeds))) as mapped:
        fitted = list(mapped(partial(_fit, fitting=recipe.fitting, tables=tables, device=device), recipe.model_seeds))
    inputs = fitted[0][0]
    card = Card(inputs, feature_names(inputs), recipe.fitting.prior_width, recipe=to_plain(recipe))
    return Weights(card, [network for _, network in fitted])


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
    return Weights(replace(weights.card, validation=validation, probe=probed), weights.networks).to_bytes()

"""From a recipe to the model of links. The folder keeps all finished work, so a second call resumes."""

from functools import partial
from pathlib import Path

from ...vote.links.model import LinkModel
from ..parallel import mapping
from .corpus import example_of
from .fitting import fit_network
from .pooling import with_pool
from .recipes import LinkRecipe
from .store import read_portion, store_series
from .whole_runs import whole_run

_FIRST_OF_WHOLE_RUNS = 50_000  # their seeds follow those of the networks' series


def train_links(recipe: LinkRecipe, folder: Path, workers: int = 1) -> LinkModel:
    with mapping(workers) as mapped:
        series = store_series("preparing series", example_of, recipe.series, 0, folder, mapped)
        runs = [
            store_series(f"voting on {what} series", whole_run, counts, _FIRST_OF_WHOLE_RUNS, folder, mapped)
            for what, counts in (("simulated", recipe.simulated_runs), ("real", recipe.real_runs))
        ]
        networks = list(mapped(partial(fit_network, series, recipe.schedule, folder), recipe.model_seeds))
    example = next(example for path in series for example in read_portion(path))
    model = LinkModel(example["names"].astype(str).tolist(), networks)
    simulated, real = ([run for path in paths for run in read_portion(path)] for paths in runs)
    return with_pool(model, simulated, real)

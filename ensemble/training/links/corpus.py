"""Simulated series, prepared as a run prepares them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...data.designs.options import DesignOptions
from ...data.reading import read_study
from ...data.series.table import SeriesTable
from ...data.tables.options import TableOptions
from ...errors import InputError
from ...lab.simulation.logged import KINDS, Logged, simulate_logged
from ...vote.links.features import Features, features_of

SEEDS = 1_000_000  # tests and benchmarks take theirs from here on
_OFTENER = {"autoregression": 3.0, "flows": 3.0, "shared drivers": 1.5, "sticky": 0.7, "breaks": 0.7}
_SIZES = {2: 3, 3: 6, 4: 8, 5: 10, 6: 9, 8: 9, 10: 7, 12: 3, 16: 2, 24: 1.2, 40: 0.4}  # few, so that batches fill


class Example(NamedTuple):
    features: Features
    is_link: np.ndarray  # sources x targets


def _size(rng: np.random.Generator) -> int:
    return int(rng.choice(list(_SIZES), p=np.array(list(_SIZES.values())) / sum(_SIZES.values())))


def any_series(seed: int) -> Logged:
    rng = np.random.default_rng([seed, 7])
    weights = np.array([_OFTENER.get(kind, 1.0) for kind in KINDS])
    kind = str(rng.choice(KINDS, p=weights / weights.sum()))
    logged = simulate_logged(kind, _size(rng), seed)
    if logged.design == {"lags": "auto"} and kind != "long delays" and rng.random() < 0.15:
        logged.design["lags"] = int(rng.integers(1, 5))  # the user's choice, which turns off averaging over steps
    return logged


def flows(seed: int) -> Logged:
    """The hardest kind, which needs the most examples."""
    return simulate_logged("flows", _size(np.random.default_rng([seed, 8])), seed)


def unlinked(seed: int) -> Logged:
    """In these kinds links are often too weak to detect, and the model would learn to expect them without evidence."""
    rng = np.random.default_rng([seed, 9])
    kind = str(rng.choice(["sticky", "sticky", "coarsely rounded", "walks", "short"]))
    size = min(_size(rng), 10)
    while (logged := simulate_logged(kind, size, int(rng.integers(SEEDS)))).links:
        pass
    return replace(logged, design={"lags": 1}) if rng.random() < 0.3 else logged


def is_link_among(names: list[str], logged: Logged) -> np.ndarray:
    return np.array([[(source, target) in logged.links for target in names] for source in names])


def example_of(draw: Callable[[int], Logged], seed: int) -> Example | None:
    """None for a series that a run would refuse."""
    logged = draw(seed)
    try:
        table = read_study(logged.frame, TableOptions(), DesignOptions(**logged.design))
    except InputError:
        return None
    assert isinstance(table, SeriesTable)
    names = list(table.history.plan.lags)
    if len(names) < 2:
        return None
    features = features_of(table.history)
    return Example(features._replace(values=features.values.astype(np.float16)), is_link_among(names, logged))

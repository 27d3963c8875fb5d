"""The series that the model of links learns from, each made from a seed and prepared as a run prepares it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...data.designs.options import DesignOptions
from ...data.reading import read_study
from ...data.series.table import SeriesTable
from ...data.tables.options import TableOptions
from ...errors import InputError
from ...lab.simulation.logged import PROCESSES, Logged, simulate_logged
from ...vote.links.features import features_of
from ..everyday import Labelled
from .real import PartlyKnown, as_it_is, labelled_series, refitted

Arrays = dict[str, np.ndarray]

_SEEDS = 1_000_000  # from which unlinked series are drawn
_LAGGED = dict.fromkeys(PROCESSES, 1.0) | {"autoregression": 3.0, "flows": 3.0, "shared drivers": 1.5}
_LAGGED |= {"sticky": 0.7, "breaks": 0.7}
_INSTANT = {"within a step": 4.0, "fast feedback": 1.2, "events": 1.5, "switches": 1.8, "visits": 1.5}
_SIZES = {2: 3, 3: 6, 4: 8, 5: 10, 6: 9, 8: 9, 10: 7, 12: 3, 16: 2, 24: 1.2, 40: 0.4}  # few, so that batches fill


def _chosen(weights: dict, rng: np.random.Generator) -> int | str:
    return rng.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values())).item()


def _size(rng: np.random.Generator) -> int:
    return int(_chosen(_SIZES, rng))


def _of_any_kind(kinds: dict[str, float], seed: int) -> Logged:
    rng = np.random.default_rng([seed, 7])
    kind = str(_chosen(kinds, rng))
    logged = simulate_logged(kind, _size(rng), seed)
    if logged.design == {"lags": "auto"} and kind != "long delays" and rng.random() < 0.15:
        logged.design["lags"] = int(rng.integers(1, 5))  # the user's choice, which turns off averaging over steps
    return logged


def _flows(seed: int) -> Logged:
    """The hardest kind, which needs the most examples."""
    return simulate_logged("flows", _size(np.random.default_rng([seed, 8])), seed)


def _faint(seed: int) -> Logged:
    """Half have lags that a user listed, since no single lag would be chosen."""
    rng = np.random.default_rng([seed, 11])
    logged = simulate_logged("faint", min(_size(rng), _size(rng)), seed)
    lags = [1, *range(first := int(rng.integers(2, 10)), first + int(rng.integers(1, 7)))]
    return replace(logged, design={"lags": lags}) if rng.random() < 0.5 else logged


def _unlinked(seed: int) -> Logged:
    """In these kinds links are often too weak to detect, and the model would learn to expect them without evidence."""
    rng = np.random.default_rng([seed, 9])
    kind = str(rng.choice(["sticky", "sticky", "coarsely rounded", "walks", "short"]))
    size = min(_size(rng), 10)
    while (logged := simulate_logged(kind, size, int(rng.integers(_SEEDS)))).links:
        pass
    return replace(logged, design={"lags": 1}) if rng.random() < 0.3 else logged


def _real(draw: Callable[[Labelled, np.random.Generator], Logged], seed: int, held_out: bool = False) -> Logged:
    """Consecutive seeds go through all tables of one side."""
    tables = labelled_series(held_out=held_out)
    return draw(tables[seed % len(tables)], np.random.default_rng([seed, 10]))


MAKERS: dict[str, Callable[[int], Logged]] = {
    "lagged": partial(_of_any_kind, _LAGGED),
    "flows": _flows,
    "unlinked": _unlinked,
    "instant": partial(_of_any_kind, _INSTANT),
    "refitted": partial(_real, refitted),
    "real": partial(_real, as_it_is),
    "plants": partial(_of_any_kind, {"sequences": 1.0, "kindred causes": 1.0}),
    "refitted, held out": partial(_real, refitted, held_out=True),
    "real, held out": partial(_real, as_it_is, held_out=True),
    "confounded units": partial(_of_any_kind, {"confounded units": 1.0}),
    "faint": _faint,
}


def truth_among(names: list[str], logged: Logged) -> Arrays:
    """Sources x targets."""

    def marked(pairs: frozenset[tuple[str, str]]) -> np.ndarray:
        return np.array([[(source, target) in pairs for target in names] for source in names])

    is_link = marked(logged.links)
    is_known = (
        is_link | marked(logged.impossible) if isinstance(logged, PartlyKnown) else ~np.eye(len(names), dtype=bool)
    )
    return {"is_link": is_link, "is_known": is_known}


def example_of(kind: str, seed: int) -> Arrays | None:
    """The features with their names, and the truth. None for a series that a run would refuse, or not judge."""
    logged = MAKERS[kind](seed)
    try:
        table = read_study(logged.frame, TableOptions(), DesignOptions(**logged.design))
    except InputError:
        return None
    if not isinstance(table, SeriesTable) or len(table.history.plan.lags) < 2:
        return None
    features = features_of(table.history)
    truth = truth_among(list(table.history.plan.lags), logged)
    return {"names": np.array(features.names, bytes), "features": features.values.astype(np.float16), **truth}

"""Prepared series on disk, in portions, so that an interrupted training resumes."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ...destination import written_whole
from ..keys import key_of, series_code
from ..parallel import Map, with_progress
from .corpus import MAKERS, Arrays

Prepare = Callable[[str, int], Arrays | None]
Portion = tuple[str, range]  # a kind of series, and its seeds

_SEEDS_OF_A_KIND = 100_000  # tests and benchmarks take theirs from 2,000,000 on
_PORTION = 25


def _stored(prepare: Prepare, folder: Path, portion: Portion) -> Path:
    kind, seeds = portion
    path = folder / "series" / f"{kind}-{key_of(series_code(), prepare.__name__, kind, seeds)}.npz"
    if not path.exists():
        arrays = {f"{seed}.{name}": array for seed in seeds for name, array in (prepare(kind, seed) or {}).items()}
        with written_whole(path) as draft, draft.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)
    return path


def read_portion(path: Path) -> list[Arrays]:
    by_seed = defaultdict[str, Arrays](dict)
    with np.load(path) as archive:
        for key, array in archive.items():
            seed, name = key.split(".")
            by_seed[seed][name] = array
    return list(by_seed.values())


def store_series(
    what: str, prepare: Prepare, counts: Mapping[str, int], first: int, folder: Path, mapped: Map
) -> list[Path]:
    """So many series of each kind. Each kind has seeds of its own, and uses them from `first` on."""
    portions = []
    for kind, count in counts.items():
        lowest = list(MAKERS).index(kind) * _SEEDS_OF_A_KIND + first
        seeds = range(lowest, lowest + count)
        portions += [(kind, seeds[start : start + _PORTION]) for start in range(0, count, _PORTION)]
    # Kinds differ in cost, so they are shuffled, so that the time left can be estimated.
    shuffled = [portions[place] for place in np.random.default_rng(0).permutation(len(portions))]
    return with_progress(what, partial(_stored, prepare, folder), shuffled, mapped)

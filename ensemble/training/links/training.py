"""From seeds to the model of links."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...links.model import LinkModel
from ..progress import Progress
from ..training import Map
from .corpus import example_of
from .fitting import fit_network
from .pooling import fit_pool, voted_series

_FIRST_VOTED = 500_000  # tests and benchmarks take their seeds from a million on
_REPORTS = 20


@dataclass(frozen=True)
class Sizes:
    series: int = 12_000
    epochs: int = 14
    networks: int = 2
    whole_runs: int = 200


def _gathered(what: str, function: Callable[[int], Any], seeds: Iterable[int], mapping: Map) -> list[Any]:
    seeds = list(seeds)
    progress = Progress(what, len(seeds))
    found = []
    for done, value in enumerate(mapping(function, seeds), 1):
        found.append(value)
        if done % max(len(seeds) // _REPORTS, 1) == 0:
            progress.show(done)
    return [value for value in found if value is not None]


def train_links(sizes: Sizes, mapping: Map) -> LinkModel:
    examples = _gathered("series", example_of, range(sizes.series), mapping)
    networks = _gathered("network", partial(fit_network, examples, sizes.epochs), range(sizes.networks), mapping)
    model = LinkModel(examples[0].features.names, networks)
    runs = _gathered("whole run", voted_series, range(_FIRST_VOTED, _FIRST_VOTED + sizes.whole_runs), mapping)
    return replace(model, pool=fit_pool(model, runs))

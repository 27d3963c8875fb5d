"""From seeds to the model of links."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from typing import Any

from ...vote.links.model import LinkModel
from ..progress import Progress
from ..training import Map
from .corpus import SEEDS, any_series, example_of, flows, unlinked
from .fitting import fit_network
from .pooling import fit_pool, voted_series

_FIRST_VOTED = SEEDS // 2
_REPORTS = 20


@dataclass(frozen=True)
class Sizes:
    series: int = 12_000
    flows: int = 2500
    unlinked: int = 1000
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
    examples = []
    seeds = count()
    for draw, number in ((any_series, sizes.series), (flows, sizes.flows), (unlinked, sizes.unlinked)):
        examples += _gathered("series", partial(example_of, draw), islice(seeds, number), mapping)
    networks = _gathered("network", partial(fit_network, examples, sizes.epochs), range(sizes.networks), mapping)
    model = LinkModel(examples[0].features.names, networks)
    runs = _gathered("whole run", voted_series, range(_FIRST_VOTED, _FIRST_VOTED + sizes.whole_runs), mapping)
    return replace(model, pool=fit_pool(model, runs))

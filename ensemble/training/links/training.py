"""From seeds to the model of links."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from typing import Any

from ...vote.links.model import LinkModel
from ..parallel import Map, with_progress
from .corpus import SEEDS, any_series, example_of, flows, unlinked
from .fitting import fit_network
from .pooling import fit_pool, voted_series

_FIRST_VOTED = SEEDS // 2


@dataclass(frozen=True)
class Sizes:
    series: int = 12_000
    flows: int = 2500
    unlinked: int = 1000
    epochs: int = 14
    networks: int = 2
    whole_runs: int = 200


def _gathered(what: str, function: Callable[[int], Any], seeds: Iterable[int], mapping: Map) -> list[Any]:
    return [value for value in with_progress(what, function, list(seeds), mapping) if value is not None]


def train_links(sizes: Sizes, mapping: Map) -> LinkModel:
    examples = []
    seeds = count()
    for draw, number in ((any_series, sizes.series), (flows, sizes.flows), (unlinked, sizes.unlinked)):
        examples += _gathered("preparing series", partial(example_of, draw), islice(seeds, number), mapping)
    networks = list(mapping(partial(fit_network, examples, sizes.epochs), range(sizes.networks)))
    model = LinkModel(examples[0].features.names, networks)
    runs = _gathered(
        "voting on whole runs", voted_series, range(_FIRST_VOTED, _FIRST_VOTED + sizes.whole_runs), mapping
    )
    return replace(model, pool=fit_pool(model, runs))

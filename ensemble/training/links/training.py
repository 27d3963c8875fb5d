"""From seeds to the model of links."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice

from ...vote.links.model import LinkModel
from ..parallel import Map, with_progress
from .corpus import SEEDS, Example, any_series, example_of, flows, unlinked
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


def train_links(sizes: Sizes, mapping: Map) -> LinkModel:
    examples: list[Example] = []
    seeds = count()
    for draw, number in ((any_series, sizes.series), (flows, sizes.flows), (unlinked, sizes.unlinked)):
        prepared = with_progress("preparing series", partial(example_of, draw), list(islice(seeds, number)), mapping)
        examples += filter(None, prepared)
    networks = list(mapping(partial(fit_network, examples, sizes.epochs), range(sizes.networks)))
    model = LinkModel(examples[0].features.names, networks)
    voted_seeds = range(_FIRST_VOTED, _FIRST_VOTED + sizes.whole_runs)
    runs = with_progress("voting on whole runs", voted_series, voted_seeds, mapping)
    return replace(model, pool=fit_pool(model, [run for run in runs if run]))

"""The experts that train networks. torch is imported only when one of them is fitted."""

from functools import partial

import numpy as np

from ..samples.sample import Sample
from ..tables.table import CONTINUOUS
from .expert import Expert

_MAX_ROWS = 20_000


def fit_mlps(method: str, samples: list[Sample], device: str, **options: float) -> list[np.ndarray]:
    from ..neural.acyclic_mlp import learn_dags

    return learn_dags(
        method,
        [sample.standardised(_MAX_ROWS) for sample in samples],
        [sample.constraints.allowed for sample in samples],
        [sample.seed for sample in samples],
        device=device,
        **options,
    )


def fit_castle(samples: list[Sample], device: str, *, threshold: float, epochs: float) -> list[np.ndarray]:
    from ..neural.castle import learn_dag

    return [
        learn_dag(sample.standardised(2000), sample.constraints.allowed, sample.seed, device, threshold, int(epochs))
        for sample in samples
    ]


def _mlp_expert(name: str, l1: float) -> Expert:
    options = {"l1": l1, "threshold": 0.3, "steps": 2000}
    return Expert(
        name, partial(fit_mlps, name), (CONTINUOUS,), options, batch_size=10, uses_gpu=True, max_variables=100
    )


NOTEARS = _mlp_expert("notears", l1=0.01)
DAGMA = _mlp_expert("dagma", l1=0.02)
CASTLE = Expert("castle", fit_castle, (CONTINUOUS,), {"threshold": 0.08, "epochs": 40}, uses_gpu=True, max_variables=60)

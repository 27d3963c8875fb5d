"""The experts that train networks. torch is imported only when one of them is fitted."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS, Table
from .expert import Expert

_MAX_ROWS = 20_000
_STEPS = 8000  # only DAGMA gains from more: docs/paper.md
_WIDEST_SPREAD = 30  # times the narrowest column's; training diverges beyond


def fit_mlps(
    method: str, samples: list[Sample], device: str, spreads: np.ndarray | None = None, **options: float
) -> list[np.ndarray]:
    from .acyclic_mlp import learn_dags

    return learn_dags(
        method,
        [sample.standardised(_MAX_ROWS) * (1 if spreads is None else spreads[sample.origin]) for sample in samples],
        [sample.constraints.allowed for sample in samples],
        [sample.seed for sample in samples],
        device=device,
        **options,
    )


def unstandardised(expert: Expert, table: Table) -> Expert:
    """NOTEARS or DAGMA, on unstandardised columns. They then order variables by variance (Reisach et al. 2021)."""
    units = np.array([column.scale.unit for column in table.columns])
    spreads = np.minimum(units / units.min(), _WIDEST_SPREAD)
    return replace(expert, fit=partial(expert.fit, spreads=spreads), version=f"{expert.version} {spreads.tolist()}")


def fit_castle(samples: list[Sample], device: str, *, threshold: float, epochs: float) -> list[np.ndarray]:
    from .castle import learn_dag

    return [
        learn_dag(sample.standardised(2000), sample.constraints.allowed, sample.seed, device, threshold, int(epochs))
        for sample in samples
    ]


def _mlp_expert(name: str, l1: float, threshold: float = 0.3) -> Expert:
    options = {"l1": l1, "threshold": threshold, "steps": _STEPS}
    return Expert(
        name, partial(fit_mlps, name), (CONTINUOUS,), options, batch_size=10, uses_gpu=True, max_variables=100
    )


NOTEARS = _mlp_expert("notears", l1=0.01)
DAGMA = _mlp_expert("dagma", l1=0.01)
MASKED_CSL = _mlp_expert("masked-csl", l1=0.003, threshold=0.5)
CASTLE = Expert("castle", fit_castle, (CONTINUOUS,), {"threshold": 0.08, "epochs": 40}, uses_gpu=True, max_variables=60)

"""The simulator as users call it."""

from typing import Any

import pandas as pd

from ...errors import InputError
from ...files import Location
from ...graphs.endpoints import HIDDEN
from ...graphs.graph import Graph
from ...graphs.hidden import from_bits
from ...options import take_options, with_parameters
from .bif import sample_network
from .options import Simulation
from .structural import simulate_table
from .studies import simulate_study


@with_parameters(Simulation.declared())
def simulate(*, network: Location | None = None, **options: Any) -> tuple[pd.DataFrame, Graph]:
    """A table and its true graph.

    Args:
        network: A BIF file to draw `rows` samples from, in place of a random model.
    """
    (spec,) = take_options(options, Simulation)
    if network is None and (spec.roughness or spec.design):
        drawn = simulate_study(spec)
        bits = drawn.truth.matrix | HIDDEN * drawn.confounded.astype(int)
        return drawn.frame, from_bits(drawn.truth.variables, bits)
    if network is None:
        return simulate_table(spec)
    fixed = [name for name, value in options.items() if name not in ("rows", "seed") and value is not None]
    if fixed:
        raise InputError(f"a network fixes the model, so {fixed[0]} cannot be given with it")
    return sample_network(network, spec.rows, spec.seed)

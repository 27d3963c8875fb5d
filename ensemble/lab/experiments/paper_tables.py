"""The tables of the voting paper's Table 1, from a folder or drawn afresh."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import Location, exists, inside, names_in
from ..simulation.bif import sample_network
from ..simulation.options import Simulation
from ..simulation.structural import simulate_table

Source = Callable[[], tuple[Any, Any]]  # gives the data and the truth
PARTITION_ROWS = 5000  # the paper says only that its discrete tables are large
_EXAMPLES = Path("examples")
NETWORKS = ("child", "insurance", "asia", "earthquake")
MODELS = {
    "gp-er-20": Simulation(20, 1000, mechanism="gp", standardise_causes=False),
    "mlp-sf-40": Simulation(40, 5000, graph="sf", mechanism="mlp", standardise_causes=False),
}


def in_folder(folder: Location) -> dict[str, Source]:
    found: dict[str, Any] = {}
    for name in names_in(folder):
        files = [inside(folder, f"{name}/data.csv"), inside(folder, f"{name}/truth.csv")]
        if all(map(exists, files)):
            found[name] = partial(tuple, files)
    if not found:
        raise InputError(f"{folder} has no folder with a data.csv and a truth.csv")
    return found


def _examples() -> Path:
    """Those of the clone that was installed, or else of the current folder."""
    for folder in (Path(__file__).resolve().parents[3] / _EXAMPLES, _EXAMPLES):
        if (folder / "networks/child.bif").exists():
            return folder
    raise InputError("without a folder of tables, benchmark needs the project's `examples`; run it in a clone")


def drawn(partitions: int) -> dict[str, Source]:
    """Simulated tables stay unstandardised, as in the simulators that the paper cites."""
    examples = _examples()
    sources: dict[str, Source] = {name: partial(simulate_table, spec, False) for name, spec in MODELS.items()}
    sources["sachs"] = in_folder(examples)["sachs"]
    for name in NETWORKS:
        sources[name] = partial(sample_network, examples / f"networks/{name}.bif", partitions * PARTITION_ROWS, 0)
    return sources

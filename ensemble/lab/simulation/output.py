"""A simulated table and its truth, as a folder that `benchmark` and `discover --truth` can read."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from ...destination import check_destination, json_text, write_texts
from ...files import Location
from ...graphs.escaping import csv_text
from ...graphs.graph import Graph
from ...text import split_lag
from .options import Simulation
from .studies import simulate_study
from .tables import simulate

_MARKER = "simulation.json"
_FILES = (_MARKER, "data.csv", "truth.csv", "targets.csv")


def _edge_list(truth: Graph) -> str:
    """With a column for lags, and one for hidden causes, only where there are any."""
    links = [(*split_lag(a), b, "-->") for a, b in truth.edges] + [(a, 0, b, "<->") for a, b in truth.confounded]
    frame = pd.DataFrame(links, columns=["source", "lag", "target", "type"])
    header = ["source", "target"]
    if any(split_lag(name)[1] for name in truth.variables):
        header.append("lag")
    if truth.confounded:
        header.append("type")
    return csv_text(header, frame[header].itertuples(index=False))


def simulation_texts(options: Mapping[str, Any]) -> dict[str, str]:
    frame, truth = simulate(**options)
    settings = {name: value if isinstance(value, int | float) else str(value) for name, value in options.items()}
    texts = {
        _MARKER: json_text({"format_version": 1, **settings}),
        "data.csv": frame.to_csv(index=False, float_format="%.7g", lineterminator="\n"),
        "truth.csv": _edge_list(truth),
    }
    if options.get("design") == "experiments":
        targets = simulate_study(Simulation.among(options)).design["targets"]
        rows = [(regime, name) for regime in targets for name in targets[regime]]
        texts["targets.csv"] = csv_text(("regime", "target"), rows)
    return texts


def write_simulation(
    out: Location, options: Mapping[str, Any], make: Callable[[Mapping[str, Any]], dict[str, str]] = simulation_texts
) -> None:
    check_destination(out, _MARKER, _FILES)
    write_texts(out, _MARKER, make(options))

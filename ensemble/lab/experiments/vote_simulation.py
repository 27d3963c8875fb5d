"""The voting paper's simulation: how many pairs each rule gets wrong when experts are noisy."""

import io
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from ...destination import check_destination, json_text, write_texts
from ...devices import resolve_device
from ...files import Location
from ...options import take_options
from ...settings import VoteOptions
from ...vote.ballot import Competence, Tally
from ...vote.rules import apply_rule
from ..simulation.noisy_experts import COMPETENCE_LEVELS, simulate_votes
from .grid import Grid
from .markdown import markdown_table

_MARKER = "experiment.json"
_FILES = (_MARKER, "results.csv", "results.md", "by-experts.svg", "by-variables.svg")
_PROFILES = 200
METHODS = ("Bayes True", "Bayes Est", "Bayes Est (eq. 4)", "Plurality", "Best Expert", "Pooled plurality")


def plan_grid(parameters: Mapping[str, Any]) -> tuple[Grid, VoteOptions]:
    check_destination(parameters["out"], _MARKER, _FILES)
    given = {name: value for name, value in parameters.items() if name not in ("out", "cache")}
    grid, options = take_options(given, Grid, VoteOptions)
    if options.device == "cuda":
        resolve_device("cuda")
    return grid, options


def cells(grid: Grid) -> list[tuple[int, int, int, str]]:
    return list(product(grid.variables, grid.experts, grid.graphs, COMPETENCE_LEVELS))


def wrong_pairs(variables: int, experts: int, graphs: int, level: str, options: VoteOptions) -> dict[str, Any]:
    """Each method's mean over random profiles. Only pooled plurality sees all votes at once."""
    from ...vote.competence.transport import estimate_by_transport

    truth, votes, true = simulate_votes(variables, experts, graphs, level, options.seed)
    shares = np.eye(3)[votes].mean(axis=1)  # experts x pairs x states
    estimated, _ = estimate_by_transport(shares, restarts=options.restarts, seed=options.seed, device=options.device)

    def wrong(states: np.ndarray) -> float:
        winners = states >= states.max(axis=1, keepdims=True) - 1e-12  # a tie is a coin toss
        return float((1 - winners[np.arange(len(truth)), truth] / winners.sum(axis=1)).sum())

    rng = np.random.default_rng(options.seed)
    picks = [rng.integers(graphs, size=experts) for _ in range(_PROFILES)]  # one graph of each expert
    profiles = [np.eye(3)[votes[np.arange(experts), pick]] for pick in picks]

    def mean_wrong(rule: str, competence: Competence) -> float:
        return fmean(wrong(apply_rule(rule, Tally.unnamed(profile), competence)) for profile in profiles)

    rules = (("bayes", true), ("linear", estimated), ("bayes", estimated), ("plurality", true))
    errors = [mean_wrong(rule, competence) for rule, competence in rules]
    best_expert = (votes != truth).sum(axis=2).mean(axis=1).min()
    pooled_plurality = wrong(shares.mean(axis=0))
    errors += [best_expert, pooled_plurality]
    cell = {"level": level, "variables": variables, "graphs": graphs, "experts": experts}
    return cell | {method: round(float(error), 1) for method, error in zip(METHODS, errors)}


def _plot(frame: pd.DataFrame, across: str, fixed: Sequence[str]) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    sizes = frame[list(fixed)]
    is_largest = (sizes == sizes.max()).all(axis=1)
    frame = frame[is_largest].sort_values(across)
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, level in zip(figure.subplots(1, len(COMPETENCE_LEVELS)), COMPETENCE_LEVELS):
        at_level = frame[frame.level == level]
        for method in METHODS:
            axes.plot(at_level[across], at_level[method], marker="o", label=method)
        axes.set(title=f"{level} experts", xlabel=across, ylabel="wrong pairs", xticks=at_level[across])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(", ".join(f"{frame[name].max()} {name}" for name in fixed))
    stream = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()


def write_results(rows: list[dict[str, Any]], options: VoteOptions, out: Location) -> str:
    """Returns the table for the most variables and graphs."""
    frame = pd.DataFrame(rows).sort_values(["variables", "graphs", "level", "experts"])
    texts = {
        _MARKER: json_text({"format_version": 1, "restarts": options.restarts, "seed": options.seed}),
        "results.csv": frame.to_csv(index=False),
        "results.md": markdown_table(frame),
        "by-experts.svg": _plot(frame, "experts", ("variables", "graphs")),
        "by-variables.svg": _plot(frame, "variables", ("experts", "graphs")),
    }
    write_texts(out, _MARKER, texts)
    is_largest = (frame.variables == frame.variables.max()) & (frame.graphs == frame.graphs.max())
    return markdown_table(frame[is_largest])

"""Runs everything that can use a GPU on both devices, compares the results, and times them."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from .data.knowledge.constraints import Constraints
from .data.samples.resampling import plan_resamples
from .data.samples.sample import Sample
from .data.tables.reading import read_table
from .devices import resolve_device
from .experts.registry import expert_names, find_expert, with_options
from .lab.simulation.tables import simulate
from .networks.estimators import ContestableRegressor
from .progress import say
from .text import aligned, number
from .training.fitting import worth_objective
from .training.problem import Problem, Truth
from .training.recipes import FULL
from .training.voting import VotedTable, vote_on
from .vote.competence.learned import estimate_learned, shipped_weights
from .vote.competence.transport import CPU_MEMORY_BUDGET, estimate_by_transport

_ROWS, _RESAMPLES = 2000, 10

Work = Callable[[str], np.ndarray]  # from a device to its result


class Comparison(NamedTuple):
    path: str
    difference: float  # the summed absolute difference, as a share of the CPU's summed absolute result
    tolerance: float
    cpu_seconds: float
    gpu_seconds: float

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance


def _worth(voted: VotedTable, device: str) -> np.ndarray:
    worth = estimate_learned(voted.votes, voted.evidence, device=device).worth
    assert worth is not None
    return worth.values


def _transport(voted: VotedTable, device: str) -> np.ndarray:
    """With the CPU's batches, a GPU gets the same random numbers."""
    shares = voted.votes.shares
    return estimate_by_transport(shares, restarts=5, device=device, memory_budget=CPU_MEMORY_BUDGET)[0].matrices


def _gradient(voted: VotedTable, device: str) -> np.ndarray:
    """Of one training step of the worth model."""
    objective = worth_objective(shipped_weights().card.inputs, [voted], [voted], FULL.fitting, device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = objective.new_model().eval()  # dropout would draw other numbers on each device
    objective.loss(model, np.array([0]), np.random.default_rng(0)).backward()
    return torch.cat([part.grad.flatten() for part in model.parameters() if part.grad is not None]).cpu().numpy()


def _edge_shares(name: str, frame: pd.DataFrame, steps: int | None, device: str) -> np.ndarray:
    expert, table = find_expert(name), read_table(frame)
    expert = with_options(expert, {"steps": steps} if steps and "steps" in expert.options else {})
    resamples = plan_resamples("bootstrap", expert.batch_size, 0, table.rows)
    samples = [Sample.draw(table, Constraints.none(len(table.columns)), resample) for resample in resamples]
    graphs = expert.fit(samples, device, **expert.options)
    return np.mean([sample.in_table_order(graph != 0) for sample, graph in zip(samples, graphs)], axis=0)


def _predictions(frame: pd.DataFrame, device: str) -> np.ndarray:
    inputs, target = frame.iloc[:, 1:], frame.iloc[:, 0]
    return np.asarray(
        ContestableRegressor(max_epochs=3, min_epochs=3, device=device).fit(inputs, target).predict(inputs)
    )


def _paths(variables: int, steps: int | None) -> Iterator[tuple[str, Work, float]]:
    """Each with its tolerance. Rounding grows over a training, and can turn an edge near its threshold."""
    frame, graph = simulate(variables=variables, rows=_ROWS, mechanism="mlp")
    voted = vote_on(Problem(frame, {"resamples": _RESAMPLES}, None, Truth(tuple(graph.edges))))
    yield "the learned estimator", partial(_worth, voted), 1e-6
    yield "the ot estimator", partial(_transport, voted), 0.02
    yield "a step of training", partial(_gradient, voted), 0.01
    yield "a contestable network", partial(_predictions, frame), 0.05
    for name in expert_names():
        if find_expert(name).uses_gpu and variables <= find_expert(name).max_variables:
            yield f"the expert {name}", partial(_edge_shares, name, frame, steps), 0.3


def _timed(work: Work, device: str) -> tuple[np.ndarray, float]:
    """The result is copied from the device, so the time includes all its work."""
    start = time.perf_counter()
    return work(device), time.perf_counter() - start


def compare_devices(variables: int, device: str = "cuda", steps: int | None = None) -> list[Comparison]:
    """`steps` shortens the training of the neural experts."""
    device = resolve_device(device)
    comparisons = []
    for path, work, tolerance in _paths(variables, steps):
        say(f"checking {path}")
        work(device)  # the first call loads libraries and kernels
        (on_cpu, cpu_seconds), (on_gpu, gpu_seconds) = _timed(work, "cpu"), _timed(work, device)
        difference = float(np.abs(on_gpu - on_cpu).sum() / np.abs(on_cpu).sum())
        comparisons.append(Comparison(path, difference, tolerance, cpu_seconds, gpu_seconds))
    return comparisons


def comparison_text(comparisons: list[Comparison]) -> str:
    def cells(row: Comparison) -> list[str]:
        figures = row.difference, row.tolerance, row.cpu_seconds, row.gpu_seconds, row.cpu_seconds / row.gpu_seconds
        return [row.path, "yes" if row.agrees else "NO", *(number(figure, digits=2) for figure in figures)]

    header = ["path", "agrees", "difference", "tolerance", "CPU seconds", "GPU seconds", "speed-up"]
    return aligned(header, list(map(cells, comparisons)))

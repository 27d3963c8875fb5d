"""Fitting an expert to resamples, with failures turned into records."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.samples.sample import Sample
from .expert import Expert


@dataclass(frozen=True, eq=False)
class Fit:
    """A graph in the table's variable order, or the reason why there is none."""

    graph: np.ndarray | None
    error: str = ""
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    cached: bool = False


def _checked(found: np.ndarray, sample: Sample, sees_hidden: bool) -> np.ndarray:
    graph = np.asarray(found)
    if graph.shape != (sample.size, sample.size):
        raise ValueError(f"returned shape {graph.shape} for {sample.size} variables")
    if not np.isfinite(graph.astype(float)).all():
        raise ValueError("returned a matrix with values that are not finite")
    bits = (graph if sees_hidden else graph != 0).astype(np.int8)
    return sample.in_table_order(sample.constraints.imposed_on_bits(bits))


def fit_samples(expert: Expert, samples: Sequence[Sample], device: str = "cpu") -> list[Fit]:
    """One fit per sample, as one batch if the expert takes batches. An exception fails them all."""
    started = time.perf_counter()
    for sample in samples:
        sample.notes.clear()
    try:
        if expert.uses_gpu:
            found = expert.fit(list(samples), device, **expert.options)
        else:
            found = [expert.fit(sample, **expert.options) for sample in samples]
        graphs = [_checked(graph, sample, expert.sees_hidden) for graph, sample in zip(found, samples, strict=True)]
    except Exception as error:
        return [Fit(None, f"{type(error).__name__}: {error}")] * len(samples)
    seconds = (time.perf_counter() - started) / len(samples)
    return [Fit(graph, "", tuple(dict.fromkeys(sample.notes)), seconds) for graph, sample in zip(graphs, samples)]

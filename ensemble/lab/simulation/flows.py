"""Streams that join, as of water, traffic or orders. Bursts feed all of them, and each passes its load on late."""

import numpy as np

from ...stats.scaling import z_scores
from .dynamics import Process, delayed, smoothed
from .shapes import Rng, log_uniform


def _basin(count: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The area that each gauge drains by itself, and the later gauge into which it runs. The last has none."""
    areas = np.exp(rng.normal(scale=rng.uniform(0.6, 1.5), size=count))
    # Some networks have a main stem, whose gauges drain far more than any tributary.
    stem = int(rng.integers(1, 2 + count // 6)) * (rng.random() < 0.6)
    areas[count - stem :] *= log_uniform(10, 1000, rng)
    areas = np.sort(areas) if rng.random() < 0.7 else areas
    pull = rng.uniform(0, 0.8)
    outlets = np.full(count, -1)
    for gauge in range(count - 1):
        appeal = areas[gauge + 1 :] ** pull / np.arange(1, count - gauge) ** rng.uniform(0, 1.5)
        is_on_stem = gauge >= count - stem
        outlets[gauge] = gauge + 1 + (0 if is_on_stem else rng.choice(len(appeal), p=appeal / appeal.sum()))
    return areas / np.median(areas), outlets


def _connected_part(tree: np.ndarray, size: int, rng: Rng) -> list[int]:
    part = [int(rng.integers(len(tree)))]
    while len(part) < size:
        neighbours = np.flatnonzero((tree | tree.T)[part].any(axis=0))
        part.append(int(rng.choice(np.setdiff1d(neighbours, part))))
    return part


def _gauged(flow: np.ndarray, coarseness: float, time_constant: float, rng: Rng) -> np.ndarray:
    """The flow as a gauge records it: with drift, jumps, spikes and rounding, which matter more on a small stream."""
    steps = len(flow)
    level = z_scores(flow)
    if rng.random() < 0.5:
        level += (
            coarseness
            * log_uniform(0.3, 4, rng)
            * z_scores(smoothed(rng.normal(size=steps), time_constant * log_uniform(0.3, 20, rng)))
        )
    if rng.random() < 0.2:
        jolts = rng.normal(size=steps) * (rng.random(steps) < log_uniform(2, 20, rng) / steps)
        level += coarseness * log_uniform(2, 15, rng) * (jolts.cumsum() / 3 if rng.random() < 0.5 else jolts)
    width = coarseness * log_uniform(0.4, 2.5, rng)
    return np.round(level / width + log_uniform(0.03, 0.6, rng) * rng.normal(size=steps)) * width


def flow_network(size: int, steps: int, time_constant: float, rng: Rng) -> Process:
    """Neighbours in a larger network. The wider the area that a stream drains, the slower it is."""
    count = round(size * rng.choice([1, 2, 4]) + rng.integers(3)) if size < 20 else size
    areas, outlets = _basin(count, rng)
    neighbours = outlets[:, None] == np.arange(count)
    # Shared weather alone is no link, so some streams pass their neighbour by.
    tree = neighbours & (rng.random((count, 1)) >= rng.choice([0, 0.3, 0.9], p=[0.8, 0.13, 0.07]))
    total = steps + round(20 * time_constant)
    storms = rng.exponential(size=total) * (rng.random(total) < log_uniform(3, 60, rng) / total)
    storms[rng.integers(total - steps, total - steps // 4)] += rng.uniform(1, 8)
    storms = smoothed(storms, time_constant * log_uniform(0.1, 2, rng))
    locality, sluggishness = rng.uniform(0.2, 1.0), rng.uniform(0.15, 0.45)
    patches = z_scores(smoothed(rng.normal(size=(2, count, total)), time_constant * log_uniform(0.3, 3, rng)))
    for gauge in reversed(range(count - 1)):  # neighbours have similar weather
        patches[:, gauge] = z_scores(patches[:, gauge] + rng.uniform(0, 1) * patches[:, outlets[gauge]])
    drizzle = log_uniform(0.01, 0.4, rng)
    flows = np.zeros((count, total))
    drained = areas.copy()
    for gauge in range(count):
        rain = delayed(storms, int(time_constant * rng.uniform(0, 0.4))) * np.exp(locality * patches[0, gauge])
        rain = rain / rain.mean() + drizzle * np.exp(patches[1, gauge])
        slowness = time_constant * areas[gauge] ** sluggishness * log_uniform(0.5, 2, rng)
        quick = smoothed(smoothed(smoothed(rain, slowness / 4), slowness / 3), slowness)
        seepage = rng.uniform(0.2, 2) * smoothed(rain, 10 * slowness)
        flows[gauge] = areas[gauge] * (quick + seepage + rng.uniform(0.05, 1))
        for source in np.flatnonzero(tree[:, gauge]):
            travel = min(time_constant * areas[gauge] ** (sluggishness / 2) * log_uniform(0.1, 2, rng), steps / 20)
            flows[gauge] += smoothed(delayed(flows[source], int(travel)), travel * rng.uniform(0.1, 0.8))
            drained[gauge] += drained[source]
    part = _connected_part(neighbours, size, rng)
    coarseness = log_uniform(0.01, 0.2, rng) * np.minimum(drained ** -rng.uniform(0.1, 0.5), 2)
    power = rng.choice([0.4, 0.6, 1.0])
    observations = [_gauged(flows[gauge, -steps:] ** power, coarseness[gauge], time_constant, rng) for gauge in part]
    return z_scores(np.array(observations)), tree[np.ix_(part, part)]

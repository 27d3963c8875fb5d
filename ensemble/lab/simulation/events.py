"""Counts of events, and plants with switches. Each returns variables x steps, and causes x effects."""

import numpy as np

from ...stats.scaling import z_scores
from .dynamics import Process, delayed, smoothed
from .shapes import Rng, log_uniform

_TICKS = 4  # in a step, so that an event can follow its cause within the step
_FEWEST_CHANGES = 60
_GENERATIONS = 3  # of the events that repeat an event of their own kind


def event_counts(dag: np.ndarray, steps: int, rng: Rng) -> Process:
    """Each event sets off later ones (Hawkes 1971). A hidden load may raise all rates. `dag` is upper triangular."""
    size, ticks = len(dag), steps * _TICKS
    usual_rate = log_uniform(0.02, 2, rng) / _TICKS
    usual_delay = log_uniform(0.2, 8, rng)
    load = np.exp(rng.choice([0, 0, 0.3, 0.8]) * z_scores(smoothed(rng.normal(size=ticks), log_uniform(5, 500, rng))))
    counts = np.zeros((size, ticks))
    for node in range(size):
        rate = usual_rate * np.exp(rng.normal(scale=0.8)) * load
        causes = np.flatnonzero(dag[:, node])
        for cause in causes:
            offspring = log_uniform(0.08, 1, rng) / np.sqrt(len(causes))
            rate = rate + offspring * smoothed(counts[cause], usual_delay * log_uniform(0.5, 2, rng))
        repeats = rng.uniform(0, 0.7)
        for _ in range(_GENERATIONS):
            born = rng.poisson(rate)
            counts[node] += born
            rate = repeats * smoothed(born, 2 * usual_delay)
    return counts.reshape(size, steps, _TICKS).sum(axis=2), dag > 0


def switched_plant(dag: np.ndarray, steps: int, rng: Rng) -> Process:
    """Some variables are on or off. A cause may act only through its product with another, as a valve does."""
    size = len(dag)
    switch_share = rng.choice([0.3, 0.6, 1.0])
    instant_share = rng.choice([0.1, 0.5, 0.9])
    usual_time = log_uniform(0.5, 10, rng)
    values = np.zeros((size, steps))
    for node in range(size):
        time_constant = usual_time * log_uniform(0.4, 2.5, rng)
        is_switch = rng.random() < switch_share
        causes = rng.permutation(np.flatnonzero(dag[:, node]))
        pushes = [delayed(values[k], 0 if rng.random() < instant_share else int(rng.choice([1, 1, 2]))) for k in causes]
        if len(pushes) > 1 and rng.random() < 0.5:
            gate, flow = pushes.pop(), z_scores(pushes.pop())
            pushes.append(z_scores(flow * (gate if rng.random() < 0.6 else z_scores(gate))))
        total = z_scores(smoothed(rng.normal(size=steps), time_constant))
        for push in pushes:
            response = smoothed(z_scores(push), 0 if is_switch else time_constant)
            total += rng.choice([-1, 1]) * log_uniform(0.5, 4, rng) * z_scores(response)
        values[node] = total > np.quantile(total, rng.uniform(0.15, 0.9)) if is_switch else z_scores(total)
    return values, dag > 0


def sequence_control(size: int, steps: int, rng: Rng) -> Process:
    """A machine's commands and limit switches. Each follows the AND or the OR of its causes after a delay of its own.

    Some form a ring with an odd number of negations, which keeps the machine going. It may be logged only on change.
    """
    ring = int(rng.integers(min(3, size), size + 1)) if rng.random() < 0.8 else 0
    links = np.zeros((size, size), bool)
    links[np.arange(ring), np.roll(np.arange(ring), -1)] = True
    for node in range(1, size):
        count = (node >= ring) * (rng.random() < 0.85) + (rng.random() < 0.25)
        links[rng.permutation(node)[:count], node] = True
    is_negated = links & (rng.random(links.shape) < 0.4)
    if ring and is_negated[np.arange(ring), np.roll(np.arange(ring), -1)].sum() % 2 == 0:
        is_negated[0, 1] ^= True
    needed = np.where(rng.random(size) < 0.5, links.sum(axis=0), 1)
    is_free = ~links.any(axis=0)
    usual_delay = log_uniform(1, 6, rng)
    delays = usual_delay * np.exp(rng.normal(scale=0.8, size=size)) * np.where(is_free, 8, 1)
    waits = rng.gamma(shape := rng.choice([1, 4, 20]), delays / shape, (steps * _TICKS, size))
    signs, offsets = links * np.where(is_negated, -1, 1), is_negated.sum(axis=0)

    state, waited, wait = rng.random(size) < 0.5, np.zeros(size), waits[0]
    states = np.empty((len(waits), size), bool)
    for tick, next_wait in enumerate(waits):
        is_due = is_free | ((state @ signs + offsets >= needed) != state)
        waited = (waited + 1) * is_due
        flips = waited > wait
        state, waited, wait = state ^ flips, waited * ~flips, np.where(flips, next_wait, wait)
        states[tick] = state
    logged = states[::_TICKS]
    has_changed = np.r_[True, (logged[1:] != logged[:-1]).any(axis=1)]
    if has_changed.sum() < _FEWEST_CHANGES:  # this machine has come to a halt
        return sequence_control(size, steps, rng)
    if rng.random() < 0.5:
        logged = logged[has_changed]
    return logged.T.astype(float), links

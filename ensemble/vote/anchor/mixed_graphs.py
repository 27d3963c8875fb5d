"""A Gibbs sampler that starts from the anchor's graph and also allows hidden causes.

A DAG explains a hidden cause by an edge, and by more edges from the causes of one end to the other. In a linear model,
a bidirected edge needs none of these, and also explains the dependence that they leave between the residuals.
"""

import math

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.samples.sample import SHAPE_ROWS, Sample
from ...graphs.orientation import without_cycles
from ...stats.kernels.district import Linear
from ...stats.kernels.entropy import new_histogram
from ...stats.kernels.memo import new_memo
from ...stats.kernels.mixed_walk import Mixed, sweep
from ...stats.kernels.near import near_in
from ..evidence import without_hidden_causes
from ..states import pair_ends

_LEAST_SHARE = 0.02  # of the anchor's steps, for a pair to be sampled
_HIDDEN_COST = 3.0  # nats beyond the penalty for an edge
_TEMPERATURE = 2.0
_HEATS, _SWEEPS = np.geomspace(3, 1, 8), 20  # multiples of the temperature during burn-in, and sweeps after that
_WALKS, _PAIRS_IN_ALL_WALKS = 4, 200


def _linear(sample: Sample, with_shapes: bool) -> Linear:
    """A categorical variable is represented by its first indicator, which has no density."""
    features = sample.features(curved=False)
    taken = sample.some_rows(SHAPE_ROWS) if with_shapes and not sample.levels.any() else slice(0)
    columns = features.columns[:, taken][features.start].astype(np.float32, order="C")
    rows = columns.shape[1]
    dither = sample.dither[:, taken].copy() if rows else columns
    gram = features.gram[np.ix_(features.start, features.start)]
    return Linear(gram, float(sample.rows), columns, dither, new_histogram(rows))


def _log_prior(constraints: Constraints, a: np.ndarray, b: np.ndarray, rows: int) -> np.ndarray:
    """Pairs x 4, in nats."""
    penalty = math.log(rows) / 2 + 1
    allowed = constraints.allowed
    may_be_apart = ~(constraints.required[a, b] | constraints.required[b, a])
    is_measured = True if constraints.given is None else ~(constraints.given[a] | constraints.given[b])
    is_possible = np.column_stack([allowed[a, b], allowed[b, a], may_be_apart, may_be_apart & is_measured])
    return np.where(is_possible, [-penalty, -penalty, 0, -penalty - _HIDDEN_COST], -np.inf)


def mixed_shares(
    sample: Sample, places: np.ndarray, anchor: np.ndarray, with_shapes: bool, rng: np.random.Generator
) -> np.ndarray:
    """The shares of a -> b, b -> a, none and a hidden cause for the pairs at `places`, starting from the anchor's."""
    shares = without_hidden_causes(anchor)
    is_walked = anchor.sum(axis=1) > _LEAST_SHARE
    if sample.counted or not is_walked.any():
        return shares
    ends = pair_ends(places[is_walked], sample.size)
    a, b = ends.T
    edges = np.zeros((sample.size, sample.size))
    edges[a, b], edges[b, a] = anchor[is_walked].T
    start = without_cycles(edges * (edges + edges.T > 0.5) * (edges >= edges.T))[0] > 0
    model = _linear(sample, with_shapes)
    log_prior = _log_prior(sample.constraints, a, b, sample.rows)
    near = near_in(edges)
    memo = new_memo(sample.size)
    found = []
    for _ in range(np.clip(_PAIRS_IN_ALL_WALKS // len(ends), 1, _WALKS)):
        scratch = np.empty(sample.size, np.int64), np.zeros(sample.size, bool)
        graph = Mixed(near, start.copy(), np.zeros(start.shape, bool), memo, *scratch)
        heats = [*_HEATS, *[1.0] * _SWEEPS]
        swept = [sweep(model, graph, ends, log_prior, heat * _TEMPERATURE, rng.random(len(ends))) for heat in heats]
        found += swept[-_SWEEPS:]
    shares[is_walked] = np.mean(found, axis=0)
    return shares

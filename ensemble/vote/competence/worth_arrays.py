"""The prediction of `worth_model.WorthModel` for one table, in NumPy: torch takes longer to import than a run does.

That file says what each step means, and a test checks that the two agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from .features import Features
from .worth import stances

_NORM_EPSILON = 1e-5  # torch's


def _silu(values: np.ndarray) -> np.ndarray:
    return values * scipy.special.expit(values)


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.logaddexp(values, 0)


def _sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    membership = np.ones(len(groups)), (groups, np.arange(len(groups)))
    return scipy.sparse.csr_array(membership, shape=(count, len(groups))) @ values


def _turned(arcs: np.ndarray) -> np.ndarray:
    return arcs[np.arange(len(arcs)) ^ 1]


def _of_pairs(arcs: np.ndarray) -> np.ndarray:
    return arcs[0::2] + arcs[1::2]


def _as_arcs(pairs: np.ndarray) -> np.ndarray:
    return pairs.reshape(2 * len(pairs), pairs.shape[-1])


@dataclass(frozen=True, eq=False)
class Layers:
    """The parameters whose names start with `prefix`."""

    tensors: Mapping[str, np.ndarray]
    prefix: str = ""

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensors[f"{self.prefix}{name}.weight"], self.tensors[f"{self.prefix}{name}.bias"]

    def linear(self, name: str, *parts: np.ndarray) -> np.ndarray:
        weight, bias = self._parameters(name)
        return np.hstack(parts, dtype=float) @ weight.T + bias

    def perceptron(self, name: str, *parts: np.ndarray) -> np.ndarray:
        return self.linear(f"{name}.2", _silu(self.linear(f"{name}.0", *parts)))

    def norm(self, values: np.ndarray) -> np.ndarray:
        weight, bias = self._parameters("norm")
        centred = values - values.mean(axis=1, keepdims=True)
        return centred / np.sqrt(centred.var(axis=1, keepdims=True) + _NORM_EPSILON) * weight + bias

    def rounds(self) -> list["Layers"]:
        start = f"{self.prefix}rounds."
        numbers = {int(name.removeprefix(start).split(".")[0]) for name in self.tensors if name.startswith(start)}
        return [Layers(self.tensors, f"{start}{number}.") for number in sorted(numbers)]


def _exchange(
    layers: Layers, arcs: np.ndarray, columns: np.ndarray, table: np.ndarray, features: Features
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sources, targets = features.ends.ravel(), features.ends[:, ::-1].ravel()
    normed = layers.norm(arcs)
    inward, left, right, upward = np.split(_softplus(layers.linear("messages", normed) - 1), 4, axis=1)
    received = _sums(inward, targets, len(columns))
    from_others = np.log1p(np.maximum(received[targets] - inward, 0))
    a_to_b, a_to_c, b_to_c = features.triangles
    around = np.log1p(_sums(left[a_to_c] * right[b_to_c], a_to_b, len(arcs)))

    columns = columns + _silu(layers.linear("to_column", columns, np.log1p(received)))
    mean_arc = upward.sum(axis=0, keepdims=True) / max(len(upward), 1)
    table = table + _silu(layers.linear("to_table", table, columns.mean(axis=0, keepdims=True), mean_arc))
    update = (
        layers.linear("to_arc", normed, _turned(normed), from_others, _turned(from_others), around)
        + layers.linear("from_source", columns)[sources]
        + layers.linear("from_target", columns)[targets]
        + layers.linear("from_table", table)
    )
    return arcs + layers.linear("out", _silu(update)), columns, table


def predict(layers: Layers, features: Features) -> tuple[np.ndarray, ...]:
    """The fields of `worth_model.Prediction`."""
    arc_statistics, column_statistics = _as_arcs(features.pair_statistics.values), features.column_statistics.values
    arcs = layers.perceptron("read_arc", arc_statistics, _as_arcs(features.pair_votes.values))
    columns = _silu(layers.linear("read_column", column_statistics, features.column_votes.values))
    table = _silu(layers.linear("read_table", features.table.values[None]))
    for exchange in layers.rounds():
        arcs, columns, table = _exchange(exchange, arcs, columns, table, features)
    arcs = layers.norm(arcs)

    unproposed = layers.perceptron("unproposed", table)
    ends = column_statistics[features.ends.ravel()], column_statistics[features.ends[:, ::-1].ravel()]
    of_arcs = layers.perceptron("prior", arc_statistics, *ends)
    prior = np.vstack([of_arcs[0::2] + of_arcs[1::2] * [1, -1], [unproposed[0, 0], 0]])

    raw_worth = np.vstack([_of_pairs(layers.linear("worth", arcs)), unproposed[:, 1:]])
    scale = features.has_voted / features.has_voted.sum() * 4
    worth = _softplus(raw_worth).reshape(len(prior), -1, 2) * scale[:, None]
    shares = np.pad(features.shares, ((0, 1), (0, 0), (0, 0))).swapaxes(1, 2)  # rows x slots x 2
    hidden = _of_pairs(layers.perceptron("hidden", arcs))[:, 0]
    membership = layers.perceptron("membership", columns, table.repeat(len(columns), axis=0))[:, 0]
    return prior, worth, prior + (worth * stances(shares)).sum(axis=1), hidden, membership

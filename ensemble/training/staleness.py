"""Whether the weights were trained on what the code now computes.

A digest of the source would raise a false alarm at every edit. So a few tables are voted on again, and a signed
summary of each of the model's features is compared with that at training, by name.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..vote.competence.inputs import Inputs
from .augmentation import plain_features
from .recipes import TableId
from .voting import VotedTable

Probe = Mapping[str, Sequence[float]]

# Small tables that between them give every statistic a value of its own.
PROBED = (
    *(TableId("varied", 1_000_000 + number) for number in (1, 3, 9, 10, 13, 21, 28, 36)),
    TableId("designed", 3_000_000),
    TableId("confounded", 5_000_000),
)
_TOLERANCE = 0.1  # relative to a summary's length
# Another processor rounds differently, which can divert a search at a near tie.
# So one table may differ, if this many others agree.
_WITNESSES = 5
_NEGLIGIBLE = 0.005
_MOVED_BY_DIVERSION, _MOST_DIVERTED = 100, 2  # features, and tables; other versions of the libraries can divert one too


def _summary(values: np.ndarray) -> np.ndarray:
    """Two numbers for each feature (the last axis): its mean, and a contrast, since a lead's mean is always 0."""
    if values.ndim == 1:
        return np.array([values, np.zeros_like(values)])
    if values.ndim == 2:  # of variables: the first half against the second
        signs = np.where(np.arange(len(values)) < len(values) / 2, 1, -1)
        return np.array([values.mean(axis=0), signs @ values / len(values)])
    pairs = max(len(values), 1)  # of pairs: a -> b against b -> a
    forward, backward = values.sum(axis=0) / pairs
    return np.array([forward + backward, forward - backward]) / 2


def probe(tables: Sequence[VotedTable], inputs: Inputs) -> dict[str, list[float]]:
    """`tables` are those of `PROBED`."""
    summaries: dict[str, list[float]] = {}
    for table in tables:
        for part, named in plain_features(table, inputs).named.items():
            for name, summary in zip(named.names, _summary(named.values).T):
                summaries.setdefault(f"{part}: {name}", []).extend(summary.round(3).tolist())
    return summaries


def _diverted_tables(now: Probe, at_training: Probe) -> np.ndarray:
    """Marks the tables whose search was diverted, which moves many features at once. If many were, it marks none."""
    shared = [name for name in now if name in at_training]
    moves = np.array([np.subtract(now[name], at_training[name]) for name in shared]).reshape(-1, len(PROBED), 2)
    is_diverted = (np.linalg.norm(moves, axis=2) >= _NEGLIGIBLE).sum(axis=0) >= _MOVED_BY_DIVERSION
    return is_diverted & (is_diverted.sum() <= _MOST_DIVERTED)


def stale_features(now: Probe, at_training: Probe) -> list[str]:
    """The features that are new, gone or changed."""
    is_kept = ~_diverted_tables(now, at_training)

    def has_changed(name: str) -> bool:
        before, after = (np.reshape(summaries[name], (-1, 2))[is_kept] for summaries in (at_training, now))
        sizes, distances = np.linalg.norm(before, axis=1), np.linalg.norm(after - before, axis=1)
        is_same = distances < _NEGLIGIBLE
        if (~is_same).sum() == 1 and (sizes[is_same] > 10 * _NEGLIGIBLE).sum() >= _WITNESSES:
            return False
        return bool(np.linalg.norm(distances) > _TOLERANCE * np.linalg.norm(sizes) + _NEGLIGIBLE)

    return [name for name in {**now, **at_training} if name not in now or name not in at_training or has_changed(name)]

"""Paths across time. A series' links are the same at every step, so each sampled graph repeats in time."""

from collections import defaultdict

import numpy as np

from ..data.tables.table import Table
from ..text import lagged
from .draws import Draw
from .timing import reachable

_LINKS_FOLLOWED = 4  # in a row, each at the longest lag
_LIKELY = 0.1  # where no lag has this probability, the shortest is meant
_PATH_DRAWS = 400
_NAMED_STEPS = 3


class Paths:
    def __init__(self, table: Table, draws: list[Draw]) -> None:
        self._table = table
        self._draws = draws
        self._present = [place for place, column in enumerate(table.columns) if not column.lag]
        number = {table.variables[place]: k for k, place in enumerate(self._present)}
        self._numbers = np.array([number[column.origin or column.name] for column in table.columns])
        self._lags = np.array([column.lag for column in table.columns])
        edges = np.array([(k, *edge) for k, draw in enumerate(draws) for edge in draw.edges], int).reshape(-1, 3)
        self._draw_of, self._delays = edges[:, 0], self._lags[edges[:, 1]]
        self._sources, self._targets = self._numbers[edges[:, 1]], self._numbers[edges[:, 2]]

    def _reached(self, start: int, steps: int, *, backwards: bool = False) -> np.ndarray:
        """Steps x draws x present variables: what a path from `start` reaches after so many steps, or before."""
        tails, heads = (self._targets, self._sources) if backwards else (self._sources, self._targets)
        reached = np.zeros((steps + 1, len(self._draws), len(self._present)), bool)
        reached[0, :, self._numbers[start]] = True
        for step in range(steps + 1):
            edges = np.flatnonzero(self._delays <= step)
            while len(edges):
                is_taken = reached[step - self._delays[edges], self._draw_of[edges], tails[edges]]
                reached[step, self._draw_of[edges[is_taken]], heads[edges[is_taken]]] = True
                # An edge within the step may start from what was reached only now.
                edges = edges[~is_taken & (self._delays[edges] == 0) & is_taken.any()]
        return reached

    def first_lag(self, cause: int, outcome: int) -> int:
        """The shortest lag at which a path is probable, or else the likeliest lag."""
        shortest = int(cause == outcome)
        longest = int(self._lags.max())
        furthest = max(min(_LINKS_FOLLOWED * longest, self._table.rows // 4), longest)
        shares = self._reached(cause, furthest)[shortest:, :, self._numbers[outcome]].mean(axis=1)
        if shares.max() <= _LIKELY:
            return shortest
        # Through a variable's own lags, each later step adds weak paths, so the peak would overstate the delay.
        return shortest + int(np.argmax(shares > min(0.5, shares.max() / 2)))

    def with_later(self, outcome: int, lag: int) -> list[Draw]:
        """The draws with a new last node, the outcome `lag` steps on. A path to it through later steps is an edge."""
        leads_on = self._reached(outcome, lag - 1, backwards=True)
        later = len(self._lags)
        sources = defaultdict(set)
        for place, (number, back) in enumerate(zip(self._numbers, self._lags)):
            ahead = self._delays - back
            edges = np.flatnonzero((self._sources == number) & (ahead > 0) & (ahead <= lag))
            draws = self._draw_of[edges]
            for draw in draws[leads_on[lag - ahead[edges], draws, self._targets[edges]]].tolist():
                sources[draw].add((place, later))
        return [draw._replace(edges=draw.edges | sources[k]) for k, draw in enumerate(self._draws)]

    def in_between(self, cause: int, lag: int) -> list[str]:
        """What the cause probably affects in the first steps after it, named by the lag from the outcome's step."""
        is_affected = self._reached(cause, min(lag - 1, _NAMED_STEPS)).mean(axis=1) > 0.5
        names = self._table.variables
        return [lagged(names[self._present[k]], lag - step) for step, k in np.argwhere(is_affected) if step]


def p_of_a_path(links: np.ndarray, cause: int, outcome: int, rng: np.random.Generator) -> float:
    """From the probability of each link over all lags, taking links as independent."""
    ends = np.union1d(np.flatnonzero(links.any(axis=0)), [cause, outcome])
    among = links[np.ix_(ends, ends)]
    start, end = np.searchsorted(ends, [cause, outcome])
    direct, among[start, end] = among[start, end], 0
    indirect = np.mean([reachable(rng.random(among.shape) < among, start)[end] for _ in range(_PATH_DRAWS)])
    return float(1 - (1 - direct) * (1 - indirect))

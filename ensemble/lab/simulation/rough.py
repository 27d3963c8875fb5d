"""Tables with the flaws of real data, and a known graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ...graphs.graph import Graph
from ...stats.scaling import z_scores
from . import recording
from .mechanisms import MECHANISMS, NOISES, noise_scale
from .options import Simulation
from .shapes import Rng, random_dag
from .structural import draw_category, level_effects

_TABULATED_PARENTS = 4


@dataclass(frozen=True, eq=False)
class Drawn:
    frame: pd.DataFrame
    truth: Graph
    confounded: np.ndarray  # d x d: the pairs that have no edge, and share a hidden cause
    design: dict[str, Any] = field(default_factory=dict)  # the options that declare how the rows came about
    shifts: list[tuple[str, str]] = field(default_factory=list)  # the true edges from contexts and conditions
    names: Sequence[str] = ()  # the column that each node of the simulated graph became


def shuffled(
    columns: Sequence[Any] | np.ndarray, dag: np.ndarray, rng: Rng, confounded: np.ndarray | None = None
) -> Drawn:
    """A table of these columns in which neither names nor column order hint at the causal order."""
    order = rng.permutation(len(dag))
    frame = pd.DataFrame({f"x{place + 1}": columns[node] for place, node in enumerate(order)})
    is_apart = dag + dag.T + np.eye(len(dag)) == 0
    confounded = np.zeros(dag.shape, bool) if confounded is None else confounded & is_apart
    cells = np.ix_(order, order)
    truth = Graph(tuple(frame.columns), dag[cells])
    return Drawn(frame, truth, confounded[cells], names=list(frame.columns[np.argsort(order)]))


class World:
    """One random model. Each kind of roughness has its own severity, and affects its own share of the columns."""

    def __init__(self, spec: Simulation) -> None:
        self.spec = spec
        self.rng = np.random.default_rng([spec.seed, 1])
        rng = self.rng
        size = spec.variables
        self.dag = random_dag(size, spec.edges_per_variable, spec.graph, rng)
        self.is_category = rng.permutation(size) < round(spec.categorical_share * size)
        self.severity = {kind: rng.random() for kind in sorted(spec.roughness)}
        self.reached = {kind: rng.permutation(size) < rng.choice([0.35, 0.7, 1, 1]) * size for kind in self.severity}
        self.scales = [self._scale_of(node) for node in range(size)]
        # Either the recorded values are the causes, as with a count of orders, or they only report them, as ratings do.
        self.records_act = rng.random() < 0.35
        self.has_even_settings = spec.graph == "designed" and rng.random() < 0.67
        self.is_tabulated = rng.random() < 0.6
        self.pushes = np.zeros((size, spec.rows))
        self.confounded = np.zeros((size, size), bool)

    def _reaches(self, kind: str, node: int) -> bool:
        return kind in self.reached and bool(self.reached[kind][node])

    def _scale_of(self, node: int) -> str | None:
        kinds = [kind for kind in recording.SCALES if self._reaches(kind, node) and not self.is_category[node]]
        return str(self.rng.choice(kinds)) if kinds else None

    def _noise(self) -> np.ndarray:
        shape = self.spec.noise if self.rng.random() < 0.85 else self.rng.choice(list(NOISES))
        noise = NOISES[shape](self.rng, self.spec.rows) * self.rng.choice([-1, 1, 1])
        if "drift" not in self.severity:
            return noise
        autocorrelation = (0.4 + 0.55 * self.severity["drift"]) * self.rng.uniform(0.8, 1)
        return z_scores(lfilter([1], [1, -autocorrelation], noise))

    def _confound(self, members: np.ndarray, pushes: np.ndarray) -> None:
        self.pushes[members] += pushes
        self.confounded[np.ix_(members, members)] = True

    def add_hidden_causes(self) -> None:
        rng = self.rng
        size = self.spec.variables
        rows = self.spec.rows
        if "hidden-causes" in self.severity:
            apart = np.argwhere(np.triu(self.dag == 0, 1))
            count = 1 + int(self.severity["hidden-causes"] * size / 3)
            for pair in apart[rng.permutation(len(apart))[:count]]:
                extra = 1 if rng.random() < 0.15 else 0
                members = np.union1d(pair, rng.integers(size, size=extra))
                weights = rng.uniform(0.5, 1.6, len(members)) * rng.choice([-1, 1], len(members))
                self._confound(members, np.outer(weights, self._noise()))
        if "common-factor" in self.severity:
            for number in range(rng.choice([1, 1, 1, 2, 3])):
                members = np.flatnonzero(rng.random(size) < 0.4 if number else self.reached["common-factor"])
                signs = rng.choice([-1, 1], len(members)) if rng.random() < 0.4 else 1
                loadings = (0.35 + 1.3 * self.severity["common-factor"]) * rng.uniform(0.5, 1.2, len(members))
                self._confound(members, np.outer(loadings * signs, self._noise()))
        if "batches" in self.severity or self.spec.batches > 1:
            count = self.spec.batches if self.spec.batches > 1 else int(rng.integers(2, 11))
            batch = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 5.0)))
            batch = np.sort(batch) if rng.random() < 0.5 else batch
            members = np.flatnonzero(self.reached.get("batches", np.ones(size)))
            shifts = rng.normal(size=(len(members), count))
            is_shifted = rng.random(shifts.shape) < rng.uniform(0.3, 1)
            shifts *= is_shifted
            self._confound(members, (0.5 + 1.5 * self.severity.get("batches", 0.5)) * shifts[:, batch])

    def _category(self, node: int, numbers: list[np.ndarray], codes: list[np.ndarray]) -> np.ndarray:
        rng = self.rng
        levels = int(self.rng.choice([2, 2, 2, 3, 3, 4, 5]))
        numbers = [*numbers, self.pushes[node]] if self.pushes[node].any() else numbers
        if numbers or not self.is_tabulated or len(codes) > _TABULATED_PARENTS:
            return draw_category(numbers, codes, levels, self.spec, rng)
        if codes:
            cell = np.ravel_multi_index(codes, [cause.max() + 1 for cause in codes])
            concentration = rng.choice([0.2, 0.5, 1.0])
        else:
            cell = np.zeros(self.spec.rows, int)
            concentration = 2.0
        table = rng.dirichlet(np.full(levels, concentration), cell.max() + 1)  # P(level | cell), cells x levels
        return (rng.random((self.spec.rows, 1)) > table.cumsum(axis=1)[cell, :-1]).sum(axis=1)

    def _numeric(self, node: int, causes: list[np.ndarray]) -> np.ndarray:
        spec = self.spec
        rng = self.rng
        noise = self._noise() * rng.uniform(0.5, 1.0) + self.pushes[node]
        if not causes:
            is_setting = self.has_even_settings and not self.pushes[node].any()
            return NOISES["uniform"](rng, spec.rows) if is_setting else noise / 0.75
        stacked = np.column_stack(causes)
        if spec.mechanism == "uneven-noise":
            noise *= noise_scale(stacked, rng)
        if self._reaches("precise", node):
            noise *= np.exp(-(0.7 + 2.8 * self.severity["precise"]) * rng.uniform(0.6, 1))
        if "faint-edges" in self.severity:
            is_weak = rng.random(len(causes)) < 0.5
            weakening = is_weak * rng.uniform(0, 1 + 2 * self.severity["faint-edges"], len(causes))
            stacked = stacked * np.exp(weakening.min() - weakening)
        values = spec.strength * MECHANISMS[spec.mechanism](stacked, rng) + noise
        if self._reaches("digitised", node):
            step = min(noise.std() * np.exp(rng.uniform(0, 2.5)), values.std() / 4)
            values = np.round(values / step) * step
        return values

    def intervened(self, node: int, values: np.ndarray) -> np.ndarray:
        """An experiment overrides this, to intervene on a variable."""
        return values

    def _recorded(self, node: int, values: np.ndarray) -> np.ndarray:
        is_category = self.is_category[node]
        if self._reaches("measurement-noise", node):
            values = recording.with_error(values, is_category, self.severity["measurement-noise"], self.rng)
        if self.spec.skew and not is_category:
            values = z_scores(np.exp(self.spec.skew * values))
        kind = self.scales[node]
        return recording.SCALES[kind](values, self.severity[kind], self.rng) if kind else values

    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Variables x rows, as they are and as they are recorded."""
        actual: list[np.ndarray] = []
        recorded: list[np.ndarray] = []
        for node in range(self.spec.variables):
            parents = np.flatnonzero(self.dag[:, node])
            codes = [actual[parent] for parent in parents if self.is_category[parent]]
            numbers = [actual[parent] for parent in parents if not self.is_category[parent]]
            if self.is_category[node]:
                values = self._category(node, [z_scores(cause) for cause in numbers], codes)
                values = self.intervened(node, values)
                recorded.append(self._recorded(node, values))
            else:
                values = self._numeric(node, numbers + [level_effects(cause, self.rng) for cause in codes])
                values = self.intervened(node, values)
                recorded.append(self._recorded(node, z_scores(values)))
                if self.records_act and self.scales[node] and not self._reaches("measurement-noise", node):
                    is_long_tailed = self.scales[node] in ("skew", "counts", "zeros")
                    values = z_scores(np.sqrt(recorded[-1]) if is_long_tailed else recorded[-1])
                values = z_scores(values) if self.spec.standardise_causes else values - values.mean()
            actual.append(values)
        return np.array([z_scores(column) for column in actual]), np.array(recorded, float)

    def spoil(self, actual: np.ndarray, recorded: np.ndarray) -> None:
        """Add outliers and missing values."""
        rng = self.rng
        size, rows = recorded.shape
        if "outliers" in self.severity:
            share = 0.003 + 0.035 * self.severity["outliers"]
            whole_rows = rng.random() < 0.4
            marks = np.broadcast_to(rng.random((1 if whole_rows else size, rows)) < share, recorded.shape)
            for node in np.flatnonzero(self.reached["outliers"] & ~self.is_category):
                if self.scales[node] != "ratings":
                    recorded[node] = recording.with_outliers(recorded[node], marks[node], rng)
        for kind in ("missing", "missing-not-at-random"):
            for node in np.flatnonzero(self.reached.get(kind, ())):
                if kind == "missing" and rng.random() < 0.08:
                    share = rng.uniform(0.6, 0.95)
                else:
                    share = (0.04 + 0.3 * self.severity[kind]) * rng.uniform(0.4, 1.4)
                other = actual[(node + rng.integers(1, size)) % size] * rng.choice([0, 0, 1.5])
                driver = other if kind == "missing" else actual[node] * rng.choice([-2, 2])
                recorded[node, recording.missing_rows(driver, share, rng)] = np.nan


def _as_cells(values: np.ndarray, is_category: bool) -> pd.Series:
    return pd.Series(values).map(dict(enumerate("abcde"))) if is_category else pd.Series(values)


def drawn_from(world: World) -> Drawn:
    world.add_hidden_causes()
    actual, recorded = world.columns()
    world.spoil(actual, recorded)
    if "repeated-rows" in world.severity:
        recorded = recorded[:, recording.repeated(world.spec.rows, world.severity["repeated-rows"], world.rng)]
    return shuffled(list(map(_as_cells, recorded, world.is_category)), world.dag, world.rng, world.confounded)


def simulate_rough(spec: Simulation) -> Drawn:
    return drawn_from(World(spec))

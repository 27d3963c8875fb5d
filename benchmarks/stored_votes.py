"""Votes on benchmark tables, fitted once and kept, so that trying an estimator takes seconds.

Delete the folder after changing an expert, and its `*.anchor.npz` files after changing the anchor.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causal_ensemble.anchor.search import find_anchor
from causal_ensemble.competence.anchored import estimate_anchored
from causal_ensemble.experts.fitting import fit_samples
from causal_ensemble.experts.registry import form_committee
from causal_ensemble.graphs.reading import read_truth
from causal_ensemble.knowledge.constraints import Constraints
from causal_ensemble.samples.resampling import plan_resamples
from causal_ensemble.samples.sample import Sample
from causal_ensemble.settings import FitOptions
from causal_ensemble.simulation.structural import Simulation, simulate_table
from causal_ensemble.tables.reading import read_table
from causal_ensemble.tables.table import Table
from causal_ensemble.votes.states import edge_matrix
from causal_ensemble.votes.votes import Anchor, Votes
from causal_ensemble.voting.rules import bayes_ballot

STORE = Path("results/votes")
WORKERS = int(os.environ.get("WORKERS", os.cpu_count() or 1))


@dataclass
class Case:
    name: str
    source: Simulation | Path

    @cached_property
    def _data(self) -> tuple[pd.DataFrame, Any]:
        if isinstance(self.source, Simulation):
            return simulate_table(self.source)
        return pd.read_csv(self.source / "data.csv", keep_default_na=False), self.source / "truth.csv"

    @property
    def frame(self) -> pd.DataFrame:
        return self._data[0]

    @cached_property
    def table(self) -> Table:
        return read_table(self.frame)

    @cached_property
    def truth(self) -> np.ndarray:
        return read_truth(self._data[1], self.table.variables, self.table.set_aside).matrix

    def _path(self, *parts: object) -> Path:
        STORE.mkdir(parents=True, exist_ok=True)
        return STORE / ".".join([self.name, *map(str, parts), "npz"])

    def votes(
        self, experts: Sequence[str] = ("default",), resampling: str = FitOptions.resampling, count: int = 50
    ) -> Votes:
        table = self.table
        committee, _ = form_committee(experts, {}, table.kind, table.rows, len(table.variables))
        paths = {expert.name: self._path(resampling, expert.name) for expert in committee}
        graphs = {name: list(np.load(path)["graphs"]) if path.exists() else [] for name, path in paths.items()}
        missing = [expert for expert in committee if len(graphs[expert.name]) < count]
        for resample in plan_resamples(resampling, count, 0, FitOptions.max_rows) if missing else ():
            sample = Sample.draw(table, Constraints.none(len(table.variables)), resample)
            for expert in (expert for expert in missing if len(graphs[expert.name]) == resample.index):
                (fit,) = fit_samples(expert, [sample])
                assert fit.graph is not None, f"{expert.name} failed on {self.name}: {fit.error}"
                graphs[expert.name].append(fit.graph)
        for expert in missing:
            np.savez_compressed(paths[expert.name], graphs=graphs[expert.name])
        return Votes.gather({name: own[:count] for name, own in graphs.items()}, table.variables)

    def anchor(self, votes: Votes) -> Anchor:
        path = self._path(votes.fingerprint[:12], "anchor")
        if not path.exists():
            np.savez(path, **vars(find_anchor(self.table, votes, Constraints.none(len(votes.variables)), 0)))
        return Anchor(**np.load(path))

    def posterior(self, votes: Votes, anchored: bool = True) -> np.ndarray:
        shares = votes.shares
        competence = estimate_anchored(shares, self.anchor(votes) if anchored else None)
        return edge_matrix(bayes_ballot(shares, competence).states())


def simulated(tables: dict[str, Simulation]) -> list[Case]:
    return [Case(name, spec) for name, spec in tables.items()]


def from_folder(folder: Path) -> list[Case]:
    return [Case(path.parent.name, path.parent) for path in sorted(folder.glob("*/truth.csv"))]


def in_parallel(function: Callable[[Case], Any], cases: Iterable[Case]) -> list[Any]:
    with ProcessPoolExecutor(WORKERS, initializer=threadpool_limits, initargs=(1,)) as pool:
        return list(pool.map(function, cases))

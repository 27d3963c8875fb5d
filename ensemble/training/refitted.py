"""Real tables, drawn anew from a graph that was fitted to them (plasmodes).

The graph is then known, while margins, ties, shapes and the strengths of edges stay real.
"""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from ..graphs.graph import Graph
from ..lab.simulation.rough import Drawn
from ..lab.simulation.systems import without_column
from ..stats.least_squares import least_squares
from ..stats.scaling import normal_scores
from .everyday import extract, meaningless_names, table_for
from .problem import Problem

_MOST_PARENTS, _TREES = 5, 4
_WITH_HIDDEN_CAUSE = 0.25


def _imputed(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each missing value takes the value of another row."""
    filled = {}
    for name, column in frame.items():
        known = np.flatnonzero(column.notna())
        if column.nunique() > 1:
            filled[name] = column.to_numpy()[
                np.where(column.isna(), rng.choice(known, len(column)), range(len(column)))
            ]
    return pd.DataFrame(filled)


def _scores(column: pd.Series) -> np.ndarray:
    """Rows x features: the normal scores of numbers, or the indicators of all categories but one."""
    if column.dtype.kind in "fiub":
        scores = normal_scores(column.to_numpy(float), offset=0)[:, None]
    else:
        scores = pd.get_dummies(column.astype(str), drop_first=True).to_numpy(float)
    # The trees break ties by the last digit, so `z_scores` would give a seed another table.
    return (scores - scores.mean(axis=0)) / scores.std(axis=0)


def _forward_selection(target: np.ndarray, candidates: list[np.ndarray], penalty: float) -> list[int]:
    """Parents are added while n/2 Σ log(residual variance) falls by more than `penalty` for each coefficient."""

    def cost(chosen: list[int]) -> float:
        if not chosen:
            return 0.0
        design = np.hstack([candidates[place] for place in chosen])
        residuals = least_squares(design, target).residuals
        misfit = len(target) / 2 * np.log(residuals.var(axis=0) + 1e-4).sum()
        return misfit + penalty * design.shape[1] * target.shape[1]

    parents: list[int] = []
    while len(parents) < min(_MOST_PARENTS, len(candidates)):
        best = min(
            (place for place in range(len(candidates)) if place not in parents), key=lambda k: cost([*parents, k])
        )
        if cost([*parents, best]) >= cost(parents):
            break
        parents.append(best)
    return parents


def _donors(real: np.ndarray, target: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each new row of causes, a real row from the same leaf of one of several bagged trees."""
    rows = len(real)
    donors = np.empty((_TREES, rows), int)
    for tree_donors in donors:
        tree = DecisionTreeRegressor(min_samples_leaf=max(3, round(rows**0.5 / 4)), random_state=rng.integers(2**31))
        bag = rng.permutation(rows)[: round(0.7 * rows)]
        leaves = tree.fit(real[bag], target[bag]).apply(real)
        by_leaf = np.argsort(leaves, kind="stable")
        first, end = (np.searchsorted(leaves[by_leaf], tree.apply(new), side) for side in ("left", "right"))
        tree_donors[:] = by_leaf[rng.integers(first, end)]
    return donors[rng.integers(_TREES, size=rows), np.arange(rows)]


def _without_repeats(donors: np.ndarray, column: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """The nearest permutation of the real rows. Otherwise an effect would be known by its many ties."""
    codes = pd.factorize(column, sort=True)[0]
    permutation = np.empty_like(donors)
    permutation[np.lexsort((rng.random(len(donors)), codes[donors]))] = np.argsort(codes, kind="stable")
    return permutation


def refit(frame: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """A new table and its DAG. The columns of `frame` are in causal order, and are complete."""
    scores = [_scores(column) for _, column in frame.items()]
    penalty = np.log(len(frame)) / 2 * np.exp(rng.uniform(0.3, 1.2))
    dag = np.zeros((len(scores), len(scores)), np.int8)
    donors: list[np.ndarray] = []  # for each column, the real row that each new row takes its value from
    for child, target in enumerate(scores):
        parents = _forward_selection(target, scores[:child], penalty)
        dag[parents, child] = 1
        if parents:
            real = np.hstack([scores[parent] for parent in parents])
            new = np.hstack([scores[parent][donors[parent]] for parent in parents])
            drawn = _donors(real, target, new, rng)
            column = frame.iloc[:, child]
            donors.append(_without_repeats(drawn, column, rng) if target.shape[1] == 1 else drawn)
        else:
            donors.append(rng.permutation(len(frame)))
    return pd.DataFrame({name: frame[name].to_numpy()[rows] for name, rows in zip(frame, donors)}), dag


def refitted_table(seed: int) -> Problem:
    table = table_for(seed, held_out=False)
    rng = np.random.default_rng([seed, 0])
    real = _imputed(extract(table, rng), rng)
    order = [str(name) for tier in table.tiers for name in rng.permutation(tier) if name in real]
    frame, dag = refit(real[order], rng)

    confounded = np.zeros(dag.shape, bool)
    common_causes = np.flatnonzero(dag.sum(axis=1) > 1)
    if len(common_causes) and len(dag) > 3 and rng.random() < _WITH_HIDDEN_CAUSE:
        hidden = int(rng.choice(common_causes))
        frame = frame.drop(columns=order[hidden])
        dag, confounded = without_column(dag, hidden)
    names = meaningless_names(frame, rng)
    truth = Graph(tuple(names[name] for name in frame), dag)
    drawn = Drawn(frame[list(names)].rename(columns=names), truth, confounded)
    return Problem.of(drawn, resamples=int(rng.choice([6, 9, 12])))

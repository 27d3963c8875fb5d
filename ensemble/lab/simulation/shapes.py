"""Random graphs, and draws that the simulators share. Each graph is upper triangular, and so in causal order."""

import numpy as np

Rng = np.random.Generator


def log_uniform(low: float, high: float, rng: Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _erdos_renyi(dag: np.ndarray, density: float, rng: Rng) -> None:
    sources, targets = np.triu_indices(len(dag), 1)
    chosen = rng.permutation(len(sources))[: round(density * len(dag))]
    dag[sources[chosen], targets[chosen]] = 1


def _scale_free(dag: np.ndarray, density: float, rng: Rng) -> None:
    """Preferential attachment (Barabási and Albert 1999), with the hubs as causes."""
    for node in range(1, len(dag)):
        appeal = (dag + dag.T)[:node].sum(axis=1) + 1.0
        count = min(node, int(density + rng.random()))
        dag[rng.choice(node, count, replace=False, p=appeal / appeal.sum()), node] = 1


def _hubs(dag: np.ndarray, density: float, rng: Rng) -> None:
    """A few regulators have most of the effects."""
    appeal = rng.pareto(0.8, len(dag)) + 0.05
    for node in range(1, len(dag)):
        count = min(node, int(density + rng.random()))
        dag[rng.choice(node, count, replace=False, p=appeal[:node] / appeal[:node].sum()), node] = 1


def _confluent(dag: np.ndarray, density: float, rng: Rng) -> None:
    """Each variable feeds one soon after it, as in a supply chain or a river."""
    for node in range(len(dag) - 1 if density else 0):
        dag[node, min(node + rng.geometric(0.45), len(dag) - 1)] = 1


def _designed(dag: np.ndarray, density: float, rng: Rng) -> None:
    """Independent settings drive measurements, which seldom drive each other."""
    settings = int(np.clip(round(len(dag) * rng.uniform(0.25, 0.65)), 1, len(dag) - 1))
    appeal = np.triu(np.ones(dag.shape), 1) * np.exp(rng.normal(scale=1.3, size=(len(dag), 1)))
    appeal[:, :settings] = 0
    appeal[settings:] *= rng.choice([0.0, 0.1])
    count = min(round(density * len(dag)), int(np.ceil(0.8 * settings * (len(dag) - settings))))
    dag.flat[rng.choice(dag.size, count, replace=False, p=appeal.ravel() / appeal.sum())] = 1


SHAPES = {"er": _erdos_renyi, "sf": _scale_free, "hubs": _hubs, "confluent": _confluent, "designed": _designed}


def random_dag(variables: int, edges_per_variable: float, shape: str, rng: Rng) -> np.ndarray:
    dag = np.zeros((variables, variables), np.int8)
    SHAPES[shape](dag, edges_per_variable, rng)
    return dag

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.experts import pc
from causal_ensemble.experts.registry import find_expert
from causal_ensemble.graphs.orientation import cpdag
from causal_ensemble.lab.simulation.shapes import random_dag
from causal_ensemble.stats.kernels import separation

FAMILY = ["pc", "pc-conservative", "pc-majority", "pc-max", "shapley-pc"]


@pytest.fixture(scope="module")
def uncompiled():
    """The kernels' Python source, so that any function can stand in for the test of independence."""
    with pytest.MonkeyPatch.context() as patch:
        for name, function in list(vars(separation).items()):
            # Other modules import these two by name, and would keep a stand-in for good.
            if hasattr(function, "py_func") and name not in ("implied_p_values", "separating_set"):
                patch.setattr(separation, name, function.py_func)
        patch.setattr(
            separation, "p_value", lambda test, x, y, given, size: test(x, y, frozenset(given[:size].tolist()))
        )
        patch.setattr(separation, "is_plainly_dependent", lambda *_: False)
        yield


def with_oracle(dag, constraints=None):
    graph = nx.DiGraph(dag)
    return SimpleNamespace(
        test=lambda x, y, given: float(nx.is_d_separator(graph, x, y, set(given))),
        constraints=constraints or Constraints.none(len(dag)),
        shared=lambda key, compute: compute(),
        notes=[],
        size=len(dag),
        counted=False,
        levels=np.zeros(len(dag), int),
    )


@pytest.mark.parametrize(
    ("p_values", "expected", "rulings"),
    [
        ((1, 0, 0, 0), (-0.5, -0.5), (True, True, True, True)),
        ((0.7, 0.01, 0.1, 0.75), (-0.02, 0.07), (True, None, True, False)),
        ((1, 0, 0, 0.1), (-0.45, -0.45), (True, None, None, True)),
    ],
    ids=["I", "II", "III"],
)
def test_the_slides_examples(uncompiled, p_values, expected, rulings):
    table = dict(zip(map(frozenset, [(), (2,), (3,), (2, 3)]), p_values))
    skeleton = nx.to_numpy_array(nx.Graph([(0, 2), (1, 2), (1, 3), (2, 3)]), range(4), np.int8)
    evidence, bounded = separation.collider_evidence(lambda x, y, given: table[given], skeleton, 0, 1, 0.05, 256)
    assert evidence[separation.SHAPLEY, 2:] == pytest.approx(expected)
    assert not bounded
    rules = (pc.shapley_ruling, pc.conservative_ruling, pc.majority_ruling, pc.max_ruling)
    assert tuple(rule(pc.Evidence(*evidence[:, 2].tolist()))[0] for rule in rules) == rulings


@pytest.mark.parametrize("name", FAMILY)
@given(seed=st.integers(0, 10_000), size=st.integers(3, 8), density=st.floats(0.5, 2))
def test_an_oracle_gives_the_true_cpdag(uncompiled, name, seed, size, density):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    dag = random_dag(size, density, "er", rng)[np.ix_(order, order)]
    assert (find_expert(name).fit(with_oracle(dag), alpha=0.5) == cpdag(dag)).all()


@pytest.mark.parametrize("name", [*FAMILY, "ges", "hc", "boss"])
def test_forbidding_an_unconnected_pair_invents_no_collider(uncompiled, name, chain):
    knowledge = ce.Knowledge(forbidden_adjacencies=[("a", "c")])
    dag = np.eye(4, k=1, dtype=np.int8)
    if name in FAMILY:
        found = find_expert(name).fit(with_oracle(dag, knowledge.constraints("abcd")), alpha=0.5)
    else:
        found = ce.run_expert(name, chain, knowledge=knowledge).matrix
    assert (found == dag + dag.T).all()


def test_a_dense_neighbourhood_is_bounded_and_says_so(uncompiled, monkeypatch):
    star = np.zeros((7, 7), np.int8)
    star[0, 1:6] = star[5, 6] = 1
    monkeypatch.setattr(pc, "MAX_SETS", 8)
    sample = with_oracle(star)
    assert (pc.SHAPLEY_PC.fit(sample, alpha=0.5) == cpdag(star)).all()
    assert "hit the bound" in sample.notes[0]

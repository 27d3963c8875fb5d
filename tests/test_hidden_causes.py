"""The fourth state: finding it, arguing with it, and reading and writing it."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.graph_files import read_graph
from causal_ensemble.vote.hidden import hidden_groups

FAULTS = Path(__file__).parent / "faults"
PAG = "Graph Nodes:\na;b;x;y\n\nGraph Edges:\n1. a o-> x\n2. b o-> y\n3. x <-> y\n"


@pytest.fixture(scope="module")
def run():
    return ce.discover(FAULTS / "hidden-cause.csv", resamples=9)


def pair(result, a, b):
    return result.pairs.set_index(["a", "b"]).loc[a, b]


def test_a_confounded_pair_is_not_drawn_as_a_cause(run):
    assert {frozenset(edge) for edge in run.graph.edges} == {frozenset("ax"), frozenset("by")}
    assert run.graph.confounded == (("x", "y"),)
    assert (run.pairs.p_hidden <= run.pairs.p_none + 1e-9).all()
    np.testing.assert_allclose(run.pairs[["p_forward", "p_backward", "p_none"]].sum(axis=1), 1)
    assert "probably share a hidden cause" in str(run.explain("x", "y"))
    assert "FCI's independence tests" in str(run.explain("y", "x"))
    assert "Of the linear graphs that fit the table" in str(run.explain("x", "y"))


def test_every_export_holds_it(run, tmp_path):
    run.save(tmp_path / "run")
    assert '"x" <-> "y"' in (tmp_path / "run/graph.dagitty").read_text()
    assert read_graph(tmp_path / "run/graph.tetrad.txt")[0].confounded == (("x", "y"),)
    exported = nx.read_gml(tmp_path / "run/graph.gml")
    assert set(exported.edges) == {*run.graph.edges, ("hidden1", "x"), ("hidden1", "y")}
    assert dict(exported.nodes(data="observed"))["hidden1"] == "no"
    pd.testing.assert_frame_equal(ce.load_run(tmp_path / "run").pairs, run.pairs)
    assert list(pd.read_csv(tmp_path / "run/edges.csv").columns) == list(run.edges.columns)


def test_knowledge_rules_it_out_or_asserts_it(run):
    without = run.contest(knowledge=ce.Knowledge(no_hidden_causes=[("y", "x")]))
    assert pair(without, "x", "y").p_hidden == 0 and pair(without, "x", "y").p_none < 0.5
    asserted = run.contest(knowledge=ce.Knowledge(hidden_causes=[("a", "x")]))
    assert pair(asserted, "a", "x").p_hidden == 1
    assert "knowledge says" in asserted.explain("a", "x").verdict
    with pytest.raises(ce.InputError, match="contradictory"):
        run.contest(knowledge=ce.Knowledge(hidden_causes=[("a", "x")], no_hidden_causes=[("x", "a")]))
    both = run.contest(knowledge=ce.Knowledge(hidden_causes=[("a", "x")], required=[("a", "x")]))
    assert ("a", "x") in both.graph.edges and ("a", "x") in both.graph.confounded


def test_the_user_may_assert_that_there_are_none(run, tmp_path, cli):
    run.save(tmp_path / "run")
    assert cli("aggregate", tmp_path / "run", "--no-hidden-causes", "--out", tmp_path / "plain")[0] == 0
    plain = ce.load_run(tmp_path / "plain")
    assert not plain.pairs.p_hidden.any() and pair(plain, "x", "y").p_none < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "source,target,type\na,x,-->\nb,y,\nx,y,<->\n",
        "source,target\na,x\nb,y\nmood,x\nmood,y\n",
        "Graph Nodes:\na;b;x;y;(L1);(L2)\n\nGraph Edges:\n"
        "1. a --> x\n2. b --> y\n3. L1 --> x\n4. L1 --> L2\n5. L2 --> y\n",
    ],
)
def test_a_truth_may_have_two_headed_arrows_or_latents(run, tmp_path, text):
    (tmp_path / "truth.txt").write_text(text)
    run.save(tmp_path / "run")
    for metrics in (
        ce.evaluate(tmp_path / "run", tmp_path / "truth.txt"),
        ce.aggregate(tmp_path / "run", truth=tmp_path / "truth.txt").metrics,
    ):
        assert metrics["hidden_f1"] == metrics["adjacency_f1"] == 1


def test_a_misspelt_cause_is_not_taken_for_a_latent(small):
    frame = small[0].rename(columns={"x1": "weather"})
    with pytest.raises(ce.InputError, match="nearest: 'weather'"):
        ce.discover(frame, truth=[("wether", "x2"), ("wether", "x3")])


@pytest.mark.parametrize("estimator", ["learned", "ot"])
def test_pags_made_elsewhere_vote(tmp_path, estimator):
    for expert in ("fci", "gfci"):
        (tmp_path / "votes" / expert).mkdir(parents=True)
        (tmp_path / "votes" / expert / "graph.txt").write_text(PAG.replace("o->", "-->"))
    found = ce.aggregate(tmp_path / "votes", estimator=estimator)
    assert found.graph.confounded == (("x", "y"),) and len(found.edges) == 2
    found.save(tmp_path / "run")
    assert ce.aggregate(tmp_path / "run/votes.npz", estimator=estimator).graph.confounded == (("x", "y"),)


def test_a_circle_permits_a_hidden_cause(tmp_path):
    (tmp_path / "pag.txt").write_text(PAG)
    graph = read_graph(tmp_path / "pag.txt")[0]
    assert graph.edges == [("a", "x"), ("b", "y")] and set(graph.confounded) == {("a", "x"), ("b", "y"), ("x", "y")}


@pytest.mark.parametrize("expert", ["fci", "rcd", "parce-lingam", "cam-uv"])
def test_experts_that_can_see_it(expert):
    if expert != "fci":
        pytest.importorskip("lingam")
    a, b, hidden, *noise = np.random.default_rng(1).uniform(-1, 1, (5, 500)) ** 3
    shared = hidden + (expert == "cam-uv") * 2 * hidden**2
    frame = pd.DataFrame({"a": a, "b": b, "x": a + shared + noise[0] / 2, "y": b + shared + noise[1] / 2})
    if expert == "parce-lingam":  # it cannot order the causes of a confounded pair
        frame = pd.DataFrame({"x": shared + noise[0] / 2, "y": shared + noise[1] / 2}).assign(a=lambda own: own.x + a)
    confounded = ce.run_expert(expert, frame).confounded
    assert ("x", "y") in confounded
    assert ("a", "y") not in confounded


@pytest.mark.slow
def test_a_questionnaire_has_one_factor_and_no_hairball():
    found = ce.discover(FAULTS / "one-factor-survey.csv", design="none", resamples=6)
    (factor,) = found.record["hidden_causes"]
    assert len(factor["members"]) == 40 and len(found.edges) <= 3


def test_factors_are_told_from_pairs_and_from_each_other():
    hidden = np.zeros((13, 13))
    for members in (range(5), range(5, 9), (9, 10), (0, 11)):
        hidden[np.ix_(members, members)] = 0.8
    np.fill_diagonal(hidden, 0)
    hidden[1, 2] = hidden[2, 1] = 0
    assert [own.tolist() for own in hidden_groups(hidden)] == [[0, 1, 2, 3, 4], [5, 6, 7, 8], [0, 11], [9, 10]]

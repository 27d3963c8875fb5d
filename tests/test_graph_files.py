import csv

import gadjid
import networkx as nx
import numpy as np
import pytest

import causal_ensemble as ce
from causal_ensemble.data.graph_files import read_graph, read_truth

TRUTH = ce.Graph.from_edges([("a", "b"), ("None", "b"), ("b", "d")])
AWKWARD = ["=SUM(A1)", '<script>alert("x")</script>', "a,b; c", "体重 (kg)", "back\\slash 5%20", "'-q"]


@pytest.mark.parametrize(
    "text",
    [
        "source,target\na,b\nNone,b\nb,d\n",
        "\ufeffMy graph\r\n\r\nweight;To;From\r\n1;b;a\r\n1;b;None\r\n2;d;b\r\n",
        ",a,b,None,d\nd,0,0,0,0\na,0,0.5,0,0\nb,0,0,0,-2\nNone,0,1,0,0\n",
        '"a" "b" "None" "d"\n"a" 0 1 0 0\n"b" 0 0 0 1\n"None" 0 1 0 0\n"d" 0 0 0 0\n',
        "a,b,None,d\n0,1,0,0\n0,0,0,1\n0,1,0,0\n0,0,0,0\n",
        "Graph Nodes:\na;b;None;d\n\nGraph Edges:\n1. a --> b\n2. b <-- None\n3. b --> d dd nl\n",
        "\n".join(nx.generate_graphml(TRUTH.to_networkx())),
    ],
)
def test_every_format_gives_the_same_graph(tmp_path, text):
    (tmp_path / "graph").write_bytes(text.encode())
    assert read_graph(tmp_path / "graph")[0] == TRUTH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nb,d\n", "header source,target"),
        ("source,target\na,b\nb,\n", "line 3"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a ==> b\n", "line 4"),
        (",a,b\na,0,-1\nb,1,0\n", "endpoint marks"),
        ("<graphml><broken", "not a valid graph"),
        ("source,target\na,B\n", r"'B' \(nearest: 'b'\)"),
    ],
)
def test_bad_graphs_are_refused(tmp_path, text, message):
    (tmp_path / "graph").write_text(text)
    with pytest.raises(ce.InputError, match=message):
        read_truth(tmp_path / "graph", TRUTH.variables)


def test_metrics_on_a_worked_example():
    guess = ce.Graph.from_edges([("a", "b"), ("b", "None"), ("a", "d")]).over(TRUTH.variables)
    metrics = ce.evaluate(guess, TRUTH)
    assert metrics["shd"] == gadjid.shd(TRUTH.matrix.copy(), guess.matrix.copy())[1] == 3
    assert (metrics["cpdag_shd"], metrics["f1"], metrics["adjacency_f1"]) == (4, 1 / 3, 2 / 3)


def test_sid_runs_from_truth_to_guess():
    """Peters and Bühlmann: a supergraph of the truth has SID 0, and a subgraph need not."""
    more = [*TRUTH.edges, ("a", "None")]
    assert ce.evaluate(more, TRUTH)["sid"] == 0 < ce.evaluate(TRUTH, more)["sid"]


def test_either_direction_is_right_where_the_truth_has_both():
    assert ce.evaluate([("b", "a")], [("a", "b"), ("b", "a")])["shd"] == 0
    assert ce.evaluate([("b", "a")], [("a", "b")])["shd"] == 1


def test_graphs_with_misspelt_names_are_not_compared():
    with pytest.raises(ce.InputError, match="'A' where the truth has 'a'"):
        ce.evaluate([("A", "b")], TRUTH.edges)


def test_awkward_names_stay_text_and_come_back(tmp_path, small):
    result = ce.discover(small[0].set_axis(AWKWARD, axis=1), resamples=3)
    result.contest(forbid=[AWKWARD[:2]]).save(tmp_path / "contested")
    result.save(tmp_path / "run")
    assert set(np.ravel(result.graph.edges)) == set(AWKWARD)
    for name in ("edges.csv", "graph.graphml", "graph.gml", "graph.tetrad.txt"):
        assert read_graph(tmp_path / "run" / name)[0] == result.graph
    assert ce.load_run(tmp_path / "contested").knowledge.forbidden == (tuple(AWKWARD[:2]),)
    for name in ("edges.csv", "pairs.csv"):
        with (tmp_path / "run" / name).open(encoding="utf-8") as stream:
            cells = [cell for row in csv.reader(stream) for cell in row]
        assert any("SUM(A1)" in cell for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    for name in ("report.html", "graph.svg"):
        text = (tmp_path / "run" / name).read_text("utf-8")
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text
    pydot = pytest.importorskip("pydot")
    (parsed,) = pydot.graph_from_dot_data((tmp_path / "run/graph.dot").read_text("utf-8"))
    assert (len(parsed.get_nodes()), len(parsed.get_edges())) == (6, len(result.edges))

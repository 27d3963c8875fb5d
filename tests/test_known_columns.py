"""Knowledge as people have it, and the questions that ask for it."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.knowledge.formats import read_knowledge


def chance(result, a, b):
    return result.explain(a, b).probabilities[0]


@pytest.fixture(scope="module")
def open_run(chain):
    return ce.discover(chain, resamples=6)


@pytest.mark.parametrize("key", ["exogenous", "randomised"])
def test_a_column_without_a_cause_gets_none_from_any_expert_and_no_hidden_one(chain, key):
    result = ce.discover(chain, resamples=3, **{key: "c"})
    c = result.variables.index("c")
    assert {("c", "b"), ("c", "d")} <= set(result.graph.edges)
    assert not result.votes.edge_shares[:, :, c].any() and not result.decision.hidden[c].any()
    assert getattr(result.knowledge, key) == ("c",)
    assert result.effect("b", "c").interval == (0, 0)


def test_two_exogenous_columns_can_share_a_hidden_cause_and_randomised_ones_cannot(open_run):
    both = open_run.contest(exogenous=["a", "b"])
    assert both.graph.confounded == (("a", "b"),) and both.verdict == "no objection"
    assert not open_run.contest(exogenous=["a"], randomised=["b"]).graph.confounded


def test_sites_may_differ_in_a_randomised_column_and_an_exogenous_series_keeps_its_own_lags():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=800)
    treated = rng.random(800) < 0.2 + 0.6 * site
    frame = pd.DataFrame({"site": site, "t": treated, "y": 2 * treated + rng.normal(size=800)})
    assert {("site", "t"), ("t", "y")} <= set(
        ce.discover(frame, context="site", randomised="t", resamples=3).graph.edges
    )
    x, y = rng.normal(size=(2, 800))
    for step in range(1, 800):
        x[step] += 0.7 * x[step - 1] + 0.3 * y[step - 1]
    edges = ce.discover(pd.DataFrame({"x": x, "y": y}), lags=1, exogenous="x", resamples=3).graph.edges
    assert [source for source, target in edges if target == "x"] == ["x[t-1]"]


def test_a_belief_adds_its_odds_to_a_direction_alone(open_run, tmp_path):
    believed = open_run.contest(knowledge=ce.Knowledge(beliefs=[("c", "b", 0.9)]))
    before, after = (run.explain("c", "b").probabilities for run in (open_run, believed))
    assert after[0] / after[1] == pytest.approx(9 * before[0] / before[1], rel=1e-4)
    np.testing.assert_allclose(believed.pairs.p_none, open_run.pairs.p_none, atol=1e-8)
    assert believed.effect("c", "b").p_cause > open_run.effect("c", "b").p_cause + 0.2
    believed.save(tmp_path / "run")
    again = ce.load_run(tmp_path / "run")
    assert again.knowledge.beliefs == (("c", "b", 0.9),) and "beliefs" in str(again.explain("b", "c"))
    assert chance(again.contest(knowledge=ce.Knowledge(beliefs=[("b", "c", 0.9)])), "b", "c") > 0.7


def test_data_overrule_a_belief_and_a_belief_replaces_the_names(small_run, chain):
    source, target = small_run.graph.edges[0]
    assert (source, target) in small_run.contest(knowledge=ce.Knowledge(beliefs=[(target, source, 0.7)])).graph.edges
    frame = chain[["a", "b"]].set_axis(["dose", "response"], axis=1)
    result = ce.discover(frame, knowledge=ce.Knowledge(beliefs=[("response", "dose", 0.85)]), resamples=3)
    assert result.graph.edges == [("response", "dose")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('beliefs = [["a", "b"]]', "two different names and a number"),
        ('beliefs = [["a", "b", 80]]', "between 0 and 1"),
        ('beliefs = [["a", "b", 1]]', "for certainty, use forbidden"),
        ('beliefs = [["a", "b", 0.8], ["b", "a", 0.8]]', "two different beliefs"),
        ('\nbeliefs = [["a", "bb", 0.8]]', "nearest: 'b'.*line 2"),
        ("exogenous = [1]", "a list of names"),
        ('exogenous = ["b"]\nrequired = [["a", "b"]]', "is required.*but nothing in the table causes b"),
        ('randomised = ["b"]\nhidden_causes = [["a", "b"]]', "assigned by chance.*they share one"),
    ],
)
def test_bad_knowledge_is_refused(tmp_path, text, cause):
    (tmp_path / "k.toml").write_text(text)
    with pytest.raises(ce.InputError, match=cause):
        read_knowledge(tmp_path / "k.toml").constraints(list("abc"))


@pytest.mark.parametrize("refit", [False, True])
def test_forbidding_the_direction_of_a_clear_link_turns_it(small_run, refit):
    for source, target, *_ in small_run.edge_list[:3]:
        result = small_run.contest(forbid=[(source, target)], refit=refit)
        assert (target, source) in result.graph.edges and chance(result, target, source) > (0.5 if refit else 0.8)


def test_questions_go_to_open_edges_and_leave_out_what_is_known(open_run):
    questions = open_run.questions(10)
    assert questions.gain.is_monotonic_decreasing and len(open_run.questions(2)) == 2
    assert {(a, b) for a, b in zip(questions.a, questions.b) if b} == {("a", "b"), ("b", "c"), ("c", "d")}
    assert all(f"`{a}`" in text for a, text in zip(questions.a, questions.text))
    assert open_run.contest(knowledge=ce.Knowledge([["a"], ["b"], ["c"], ["d"]])).questions().empty
    with pytest.raises(ce.InputError, match="n must be"):
        open_run.questions(0)


def test_a_doubtful_edge_is_asked_about_before_a_sure_one(small, chain):
    frame = pd.concat([small[0], chain[["a", "b"]][:600]], axis=1)
    assert ce.discover(frame, resamples=3).questions(1).loc[0, ["a", "b"]].tolist() == ["a", "b"]


def test_the_terminal_asks_in_turn_and_writes_the_new_run(open_run, tmp_path, cli, monkeypatch):
    open_run.save(tmp_path / "run")
    first, second = json.loads(cli("questions", tmp_path / "run", "-n", 2, "--json")[1])
    assert first["text"] in cli("questions", tmp_path / "run")[1] and second["b"]
    monkeypatch.setattr("sys.stdin", io.StringIO("don't know\nperhaps\n2\n"))
    status, out, _ = cli("questions", tmp_path / "run", "--out", tmp_path / "new")
    assert status == 0 and out.count(first["text"]) == 1
    new = ce.load_run(tmp_path / "new")
    ((a, b),) = new.knowledge.forbidden
    assert (b, a) in new.graph.edges and f"Which comes first, `{a}` or `{b}`?" in out

    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    assert "Nothing was answered" in cli("questions", tmp_path / "run", "--out", tmp_path / "none")[1]
    assert not (tmp_path / "none").exists()
    assert cli("questions", tmp_path / "run", "--out", tmp_path / "run")[0] == 2

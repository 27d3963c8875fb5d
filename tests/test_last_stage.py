"""The last stage, the voters that only it weighs, and what they must get right."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causal_ensemble as ce
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.lab.simulation.logged import simulate_logged
from causal_ensemble.runs.results.verdict import Reliance, verdict_of
from causal_ensemble.training.everyday import labelled_tables, read_labels
from causal_ensemble.training.pool import recipes
from causal_ensemble.training.pool.studies import real_tables
from causal_ensemble.training.pool.training import train_pool
from causal_ensemble.training.recipes import FULL
from causal_ensemble.vote.independence.dependences import critical_z, dependences
from causal_ensemble.vote.pool.model import PoolModel, shipped_pool_model

NHEFS = Path(__file__).parents[1] / "examples/nhefs/data.csv"


@pytest.fixture(scope="module")
def demo():
    return ce.discover(NHEFS, resamples=6)


def of_pair(result, a, b):
    return result.pairs.set_index(["a", "b"]).loc[a, b]


def test_the_weighed_rows_add_up_to_every_probability(demo):
    for source, target in demo.graph.edges:
        explanation = demo.explain(source, target)
        if not explanation.rules:
            forward, backward, none = explanation.probabilities
            sums = np.sum([[voice.edge_log_odds, voice.direction_log_odds] for voice in explanation.voices], axis=0)
            assert sums == pytest.approx(np.log([(forward + backward) / none, forward / backward]), abs=0.01)


def test_directions_count_for_less_in_a_real_table_than_in_a_clean_one(demo, small_run):
    def weight(result):
        return result.competence.pooling.weights[0, :-1, 1].mean()

    assert weight(demo) < 0.75 * weight(small_run)


@pytest.mark.parametrize("design", [{}, {"group": "unit"}, {"group": "unit", "lags": 1}])
def test_renaming_columns_moves_no_probability(design):
    frame = ce.simulate(variables=5, rows=300, roughness=["missing", "ratings"], seed=1)[0]
    units = {"unit": np.arange(len(frame)) // 15} if design else {}

    def edges(names):
        result = ce.discover(frame.set_axis(names, axis=1).assign(**units), resamples=3, design="none", **design)
        place = {name: number for number, name in enumerate(names)}
        order = sorted(result.places.values(), key=lambda k: (place[result.variables[k][:2]], result.variables[k][2:]))
        return result.decision.probability[np.ix_(order, order)]

    assert edges(["x3", "x1", "x5", "x2", "x4"]) == pytest.approx(edges(["x1", "x2", "x3", "x4", "x5"]), abs=1e-6)


def test_the_tests_add_the_one_edge_that_a_dag_lacks_with_its_partial_correlation():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 3000))
    b += a
    c += b + 0.4 * a
    table = read_table(pd.DataFrame({"a": a, "b": b, "c": c, "d": d + c}))
    sample = Sample.in_order(table, 3000, np.random.default_rng(0))
    found = dependences(sample, np.eye(4, k=1, dtype=int), np.ones((4, 4), bool), range(4), critical_z(4))
    assert np.argwhere(np.triu(found.is_added)).tolist() == [[0, 2]]
    residuals = [sm.OLS(column, sm.add_constant(b)).fit().resid for column in (a, c)]
    assert found.size[0, 2] == pytest.approx(np.corrcoef(residuals)[0, 1], abs=0.01)


@pytest.mark.parametrize("shortcut", [0, 0.3])
def test_a_false_collider_adds_no_link(shortcut):
    a, b, c = np.random.default_rng(0).normal(size=(3, 3000)).cumsum(axis=0)
    table = read_table(pd.DataFrame({"a": a, "b": b, "c": c + shortcut * a}))
    sample = Sample.in_order(table, 3000, np.random.default_rng(0))
    collider = np.array([[0, 1, 0], [0, 0, 0], [0, 1, 0]])
    found = dependences(sample, collider, np.ones((3, 3), bool), range(3), critical_z(3))
    assert found.is_added[0, 2] == bool(shortcut)


def test_a_link_that_every_expert_misses_is_accounted_for(small):
    def nothing(frame):
        return np.zeros((frame.shape[1],) * 2)

    result = ce.discover(small[0], experts=[nothing], resamples=2)
    assert result.record["checks"]["independences"]["rejected"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_factor_leaves_out_the_columns_that_are_unrelated_to_it(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(1000, 11))
    values[:, :9] += rng.normal(size=(1000, 1))
    result = ce.discover(values, resamples=6, design="none")
    members = {name for cause in result.run.hidden_causes for name in cause.members}
    assert len(members) >= 7 and not members & {"x10", "x11"}


@pytest.mark.parametrize("seed", range(3))
def test_two_readings_of_one_thing_give_no_sure_edge(seed):
    cause, thing, first, second, effect = np.random.default_rng(seed).normal(size=(5, 2000))
    thing += 0.7 * cause
    frame = pd.DataFrame({"a": thing + 0.3 * first, "b": thing + 0.3 * second, "c": cause, "e": effect + 0.7 * thing})
    assert of_pair(ce.discover(frame, resamples=6), "a", "b").p_none > 0.1


def test_nine_in_ten_sure_links_are_true_where_memory_outlasts_the_lags():
    are_true = []
    for seed in range(2_000_000, 2_000_004):  # the benchmark's first tables
        logged = simulate_logged("long delays", 6, seed)
        sure = ce.discover(logged.frame, lags="auto", design="none", resamples=6).links.query("probability > 0.9")
        are_true += [link in logged.links for link in zip(sure.source, sure.target)]
    assert len(are_true) >= 10 and np.mean(are_true) >= 0.9


def test_calendar_columns_do_not_cause_each_other():
    rng = np.random.default_rng(0)
    dates = pd.DatetimeIndex(rng.choice(pd.date_range("2020-01-01", periods=700), 900))
    frame = pd.DataFrame({"Sale Month": dates.month, "weekday": dates.day_of_week, "hour": rng.integers(8, 20, 900)})
    frame["hour"] += 3 * (frame.weekday > 4)  # the shop opens later at weekends
    frame["amount"] = 0.3 * frame.hour + rng.normal(size=900)
    frame["months"] = rng.integers(1, 12, 900)  # a duration
    result = ce.discover(frame, resamples=3)
    assert result.design.kind.tolist() == ["calendar"] and "months" not in result.design["columns"][0]
    assert result.graph.edges == [("hour", "amount")]


def test_names_that_the_data_refute_abstain_and_change_nothing():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2000))
    frame = pd.DataFrame({"income": a, "blood_pressure": b, "age": a + b + noise})
    named, plain = (ce.discover(frame, resamples=6, no_name_hints=is_off) for is_off in (False, True))
    assert named.pairs.equals(plain.pairs) and any("names had no say" in notice for notice in named.notices)


def test_a_direction_that_follows_from_an_answer_keeps_some_doubt(chain):
    contested = ce.discover(chain, resamples=6).contest(require=[("a", "b")])
    explanation = contested.explain("b", "c")
    forward, backward, _ = explanation.probabilities
    assert 0.005 < backward < 0.3 < forward and "implied" in [voice.name for voice in explanation.voices]


def test_the_verdict_leads_with_what_can_be_relied_on(demo):
    edges, reliance = demo.edges, demo.reliance
    assert (reliance.edges, reliance.sure) == (len(edges), (edges.probability >= 0.9).sum())
    assert reliance.wrong == pytest.approx((1 - edges.probability).sum(), abs=1e-3)
    assert f"Verdict: {demo.verdict}.</b> Sure edges (90% or more): {reliance.sure} of" in demo._repr_html_()


def test_known_edges_are_not_counted_as_sure():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 8)).cumsum(axis=1)).add_prefix("x")
    result = ce.discover(frame.assign(square=frame.x0**2), resamples=3)
    assert (result.reliance.known, result.reliance.edges) == (1, len(result.edges) - 1)
    assert "besides 1 known" in str(result.reliance)


@pytest.mark.parametrize(
    ("sure", "unresolved", "remedy"), [(0, 0, "or add rows."), (1, 0, "sure edges."), (0, 6, "the run's questions.")]
)
def test_the_remedy_suits_the_graph(sure, unresolved, remedy):
    reliance = Reliance(known=0, edges=8, sure=sure, open=unresolved, false=2, reversed=1, missing=0)
    verdict, (reason,) = verdict_of(None, reliance, [], None, [], ())
    assert verdict == "doubtful" and reason.remedy.endswith(remedy)


def test_one_question_asks_for_the_tiers_of_many_open_edges(tmp_path, cli, monkeypatch):
    steps = np.random.default_rng(0).normal(size=(1000, 8))
    result = ce.discover(steps.cumsum(axis=1), resamples=3, design="none")
    result.save(tmp_path / "run")
    columns = result.questions(1)["columns"][0]
    assert len(columns) > 4
    monkeypatch.setattr("sys.stdin", io.StringIO("1 | 1\n1 2\n3 | 1, 2\n"))  # a repeat, one tier, and an answer
    assert cli("questions", tmp_path / "run", "-n", 1, "--out", tmp_path / "new")[0] == 0
    assert set(ce.load_run(tmp_path / "new").knowledge.forbidden) == {(name, columns[2]) for name in columns[:2]}


def test_it_is_fitted_on_studies_that_no_other_model_has_seen():
    others = [*labelled_tables(held_out=False), *labelled_tables(held_out=True)]
    others += read_labels("causal_ensemble.training.links")
    assert not {table.study for table in real_tables()} & {table.study for table in others}
    assert not {(own.package, own.item) for own in real_tables()} & {(own.package, own.item) for own in others}
    assert min(table.seed for table in recipes.FULL.ids) > max(table.seed for table in FULL.ids(validation=True))
    assert recipes.FULL.studies["real"] % len(real_tables()) == 0
    assert list(shipped_pool_model().inputs.of_directions) == list(recipes.FULL.fitting.direction_signs)


@pytest.mark.slow
def test_training_resumes_and_writes_a_model_that_its_file_gives_back(tmp_path):
    model = train_pool(recipes.SMOKE, tmp_path)
    assert train_pool(recipes.SMOKE, tmp_path).to_bytes() == model.to_bytes()
    assert set(model.inputs.of_edges) <= set(shipped_pool_model().inputs.of_edges)
    assert replace(PoolModel.of(model.to_bytes()), digest="").to_bytes() == model.to_bytes()

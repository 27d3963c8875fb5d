"""The effect of changing something."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.effects.adjustment import plan_adjustment
from causal_ensemble.effects.draws import Draw, draw_graphs
from causal_ensemble.effects.rows import Covariates, Rows
from causal_ensemble.effects.terms import with_curves
from causal_ensemble.vote.decision import decide

FAULTS = Path(__file__).parent / "faults"


def noise(count, rows=2000, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, rows))


def given(frame, *edges, **options):
    """A run whose graph is exactly these edges."""
    absent = [(a, b) for a in frame for b in frame if a != b and (a, b) not in edges]
    known = ce.Knowledge(required=edges, forbidden=absent)
    return ce.discover(frame, knowledge=known, resamples=2, no_hidden_causes=True, **options)


def holds(effect, truth):
    return effect.interval[0] < truth < effect.interval[1] and np.ptp(effect.interval) < abs(truth)


@pytest.fixture(scope="module")
def farm():
    rain, *own = noise(4)
    fertiliser = 1.5 * rain + own[0]
    growth = 2 * fertiliser + own[1]
    return pd.DataFrame({"rain": rain, "fertiliser": fertiliser, "growth": growth, "crop": growth + 3 * rain + own[2]})


@pytest.fixture(scope="module")
def run(farm):
    return ce.discover(farm, resamples=9, no_name_hints=True)  # the names take a crop for a cause of growth


def test_the_total_effect_adjusts_for_the_confounder_and_not_the_mediator(run):
    effect = run.effect("fertiliser", "crop")
    assert holds(effect, 2) and effect.p_cause > 0.95
    assert (effect.adjustment, effect.do_not_adjust) == (["rain"], ["growth"])
    assert "Adjusted for rain." in str(effect) and "Do not adjust for growth" in str(effect)
    backwards = run.effect("crop", "rain")
    assert backwards.p_cause < 0.05 and backwards.p_reverse > 0.95 and backwards.interval[0] == 0
    assert str(backwards).startswith("The graph suggests that rain causes crop instead")
    assert 0 < backwards.interval_as_asked[0] < backwards.estimate


def test_direct_slopes_have_intervals(run):
    edge = run.edges.set_index(["source", "target"]).loc["fertiliser", "growth"]
    assert edge.effect_low < 2 < edge.effect_high < edge.effect_low + 0.1


def test_it_agrees_with_dowhy_on_the_same_graph(farm):
    dowhy = pytest.importorskip("dowhy")
    found = given(farm, ("rain", "fertiliser"), ("rain", "crop"), ("fertiliser", "growth"), ("growth", "crop"))
    model = dowhy.CausalModel(farm, "fertiliser", "crop", graph=found.to_networkx())
    theirs = model.estimate_effect(model.identify_effect(), method_name="backdoor.linear_regression")
    assert found.effect("fertiliser", "crop").estimate == pytest.approx(
        theirs.value, abs=0.01
    )  # a fifth of the interval


def test_a_trial_gives_the_difference_of_means():
    frame = pd.read_csv(FAULTS / "trial.csv")
    rest = [name for name in frame if name != "promo"]
    effect = ce.discover(frame, knowledge=ce.Knowledge([["promo"], rest]), resamples=9).effect("promo", "orders")
    assert effect.estimate == pytest.approx(frame.groupby("promo").orders.mean().diff().iloc[-1], rel=0.05)


def test_a_hidden_cause_is_no_effect():
    found = ce.discover(FAULTS / "hidden-cause.csv")
    assert found.effect("a", "x").p_cause > 0.5
    effect = found.effect("x", "y")
    assert effect.p_cause < 0.2 and effect.interval[0] <= 0 <= effect.interval[1]
    assert "association is probably due to a hidden cause" in str(effect)


def test_a_hidden_cause_beside_an_edge_prevents_an_answer_unless_there_is_a_way_round(tmp_path):
    hidden, *own = noise(5)
    frame = pd.DataFrame({"z": own[3], "x": own[3] + hidden + own[0]})
    frame["m"] = frame.x + own[1]
    frame["y"] = frame.m + 2 * hidden + own[2]
    direct = ce.Knowledge(required=[("x", "y")], hidden_causes=[("x", "y")])
    frame.drop(columns="m").to_csv(tmp_path / "data.csv", index=False)
    ce.discover(tmp_path / "data.csv", knowledge=direct, resamples=2).save(tmp_path / "run")
    found = ce.load_run(tmp_path / "run")
    assert ("x", "y") in found.graph.edges and ("x", "y") in found.graph.confounded
    effect = found.effect("x", "y")
    assert np.isnan(effect.estimate) and effect.p_cause == 1
    assert "unmeasured confounder, so adjustment cannot identify this effect" in str(effect)
    assert holds(found.effect("x", "y", instrument="z"), 1)
    mediated = ce.Knowledge(required=[("x", "m"), ("m", "y")], hidden_causes=[("x", "y")])
    effect = ce.discover(frame, knowledge=mediated, resamples=2).effect("x", "y")
    assert holds(effect, 1) and "front-door adjustment through m" in effect.method


def test_dowhy_gets_a_hidden_cause_as_an_unobserved_node(tmp_path):
    dowhy = pytest.importorskip("dowhy")
    frame = pd.read_csv(FAULTS / "frontdoor.csv")
    known = ce.Knowledge(required=[("x", "m"), ("m", "y")], hidden_causes=[("x", "y")])
    found = ce.discover(frame, knowledge=known, resamples=2)
    found.save(tmp_path / "run")
    for graph in (found.to_networkx(), (tmp_path / "run/graph.gml").read_text(), str(tmp_path / "run/graph.dot")):
        estimands = dowhy.CausalModel(frame, "x", "y", graph=graph).identify_effect().estimands
        assert estimands["backdoor"] is None and estimands["frontdoor"] is not None
    for name in ("graph.gml", "graph.graphml", "graph.dagitty"):
        assert ce.evaluate(tmp_path / "run" / name, found)["hidden_f1"] == 1


def test_an_open_direction_gives_alternative_estimates_and_names_what_would_settle_them(chain):
    found = ce.discover(chain, resamples=9)
    effect = found.effect("b", "c")
    assert effect.interval[0] <= 0 and effect.interval[1] > 0.98
    assert {round(rival.estimate) for rival in effect.rivals} == {0, 1}
    assert "no effect if c causes b" in str(effect) and effect.estimate in [rival.estimate for rival in effect.rivals]
    assert effect.crux.count("c causes") == effect.crux.count("causes c") == 1
    assert holds(found.contest(require=[("b", "c")]).effect("b", "c"), np.polyfit(chain.b, chain.c, 1)[0])


def test_draws_keep_each_probability_and_invent_no_collider():
    probability = np.zeros((4, 4))
    probability[0, 1:], probability[1:, 0] = 0.75, 0.25  # the four DAGs of a star without colliders
    draws = draw_graphs(decide(probability), Constraints.none(4), 2000, np.random.default_rng(0))
    counts = Counter(draw.edges for draw in draws)
    assert len(counts) == 4 and all(abs(count - 500) < 70 for count in counts.values())


def test_a_collider_between_two_hidden_causes_is_not_adjusted_for():
    x, m, y, other = range(4)
    draw = Draw(frozenset({(x, y)}), frozenset({(x, m), (m, y)}))
    assert plan_adjustment(draw, x, y).adjustment == frozenset()
    draw = Draw(frozenset({(x, y), (other, x)}), frozenset({(y, other)}))
    assert plan_adjustment(draw, x, y).adjustment == {other}


def test_a_nonlinear_effect_between_two_values():
    dose, own = noise(2)
    found = given(pd.DataFrame({"dose": 10 + 5 * dose, "response": 25 * dose**2 + 5 * own}), ("dose", "response"))
    assert found.effect("dose", "response", between=(10, 14)).estimate == pytest.approx(16, abs=0.7)
    assert "nonlinear" in str(found.effect("dose", "response"))
    with pytest.raises(ce.InputError, match="30 is outside the observed range"):
        found.effect("dose", "response", between=(10, 30))


def test_categories_as_causes_and_outcomes():
    rng = np.random.default_rng(0)
    drug = rng.choice(["none", "low", "high"], 3000)
    cured = rng.random(3000) < pd.Series(drug).map({"none": 0.2, "low": 0.4, "high": 0.7})
    found = given(pd.DataFrame({"drug": drug, "cured": np.where(cured, "yes", "no")}), ("drug", "cured"))
    effect = found.effect("drug", "cured", between=("none", "high"))
    assert holds(effect, 0.5) and "the probability that cured is yes" in str(effect)
    assert holds(found.effect("drug", "cured", between=("low", "high"), level="no"), -0.3)
    with pytest.raises(ce.InputError, match="nearest: 'high'"):
        found.effect("drug", "cured", between=("none", "hihg"))


def test_units_are_compared_with_themselves_and_count_once():
    (level,), (own, error), unit = noise(1, 40), noise(2, 1200), np.repeat(np.arange(40), 30)
    x = 2 * level[unit] + own
    frame = pd.DataFrame({"unit": unit, "x": x, "y": x - 6 * level[unit] + error})
    known = ce.Knowledge(required=[("x", "y")])
    assert holds(ce.discover(frame, group="unit", knowledge=known, resamples=2).effect("x", "y"), 1)


def test_an_effect_across_time_passes_through_the_steps_between():
    x, y = noise(2, 3000)
    for step in range(2, 3000):
        x[step] += 0.6 * x[step - 1]
        y[step] += 0.5 * y[step - 1] + 0.8 * x[step - 1]
    found = ce.discover(pd.DataFrame({"x": x, "y": y}), lags=2, resamples=9)
    assert found.effect("x", "y").cause == "x[t-1]" and holds(found.effect("x", "y"), 0.8)
    assert found.effect("x[t-2]", "y").estimate == pytest.approx(0.8 * 0.6 + 0.8 * 0.5, abs=0.06)


def test_the_command_reads_the_table_again_and_refuses_a_changed_one(farm, tmp_path, cli):
    farm.to_csv(tmp_path / "farm.csv", index=False)
    ce.discover(tmp_path / "farm.csv", resamples=6).save(tmp_path / "run")
    status, out, _ = cli("effect", tmp_path / "run", "fertiliser", "crop", "--between", "-1", "1", "--json")
    assert status == 0 and json.loads(out)["estimate"] == pytest.approx(4, abs=0.2)
    assert cli("effect", tmp_path / "run", "fertiliser", "fertiliser")[0] == 2
    farm[1:].to_csv(tmp_path / "farm.csv", index=False)
    status, _, error = cli("effect", tmp_path / "run", "fertiliser", "crop")
    assert status == 2 and "not the one" in error


def test_a_few_outliers_do_not_flatten_the_slope():
    cause, noise = np.random.default_rng(0).normal(size=(2, 1000))
    frame = pd.DataFrame({"x": np.r_[14, -11, cause[2:]], "y": cause + noise})
    effect = ce.discover(frame, knowledge=ce.Knowledge(required=[("x", "y")]), resamples=2).effect("x", "y")
    assert holds(effect, 1) and "2 with an outlier in x" in str(effect)


def test_a_covariates_curve_is_found_in_a_table_that_is_sorted_by_it():
    rng = np.random.default_rng(0)
    count = 60_000
    age, cause = np.sort(rng.normal(size=count)), rng.normal(size=(count, 1))
    # The first third of the rows is too noisy to show the curve.
    outcome = np.maximum(age, 0) ** 2 + rng.normal(size=count) * np.where(np.arange(count) < 20_000, 20, 1)
    rows = Rows(np.arange(count), {}, np.ones(count), None, None, is_within=False)
    covariates = Covariates(age[:, None], np.array([0]), np.array([True]))
    assert with_curves(rows, covariates, cause, outcome).shape[1] > 1

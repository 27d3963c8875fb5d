"""Series and panels as they really come, each with its right result."""

import numpy as np
import pandas as pd
import pytest
from test_series import FAULTS, links

import causal_ensemble as ce


def run(name, **options):
    return ce.discover(FAULTS / f"{name}.csv", resamples=9, **options)


def across(result):
    return {link for link in links(result) if link[0] != link[1]}


def holds(effect, truth, width):
    low, high = effect.interval
    return low < truth < high and high - low < width


def test_a_long_delay_is_found_without_the_lags_between():
    result = run("delay-six", lags="auto")
    assert links(result) == {("x", "y", 6)}
    assert set(result.variables) == {"x", "y", "x[t-1]", "y[t-1]", "x[t-6]"}
    assert result.links.iloc[0][["source", "target", "lag", "delay", "sign"]].tolist() == ["x", "y", 6, "6 steps", 1]


def test_cointegrated_series_keep_their_levels():
    result = run("cointegrated", time="week")
    assert across(result) == {("crude", "pump", 1)}
    assert result.record["series"]["steadying"]["differenced"] == ["other"]
    assert result.edges.query("source != target").effect.item() == pytest.approx(0.15, abs=0.01)
    assert holds(result.effect("crude", "pump"), 0.15, 0.25)
    assert result.links.delay[0] == "7 days"


def test_detrending_tied_values_creates_no_link():
    assert run("sticky-gauges", lags=1).edges.empty


def test_a_link_that_changes_its_sign_is_a_link():
    result = run("sign-flip", lags=1, context="era")
    assert across(result) == {("x", "y", 1)}
    by_era = result.effect("x", "y", by="era").groups
    assert [by_era[era].estimate for era in ("early", "late")] == pytest.approx([0.8, -0.8], abs=0.15)
    assert any("x[t-1] -> y is +0.8" in text and "where era is late" in text for text in result.notices)
    assert np.isnan(result.links.sign[0])


def test_an_undeclared_break_gets_its_date():
    frame = pd.read_csv(FAULTS / "sign-flip.csv").drop(columns="era")
    result = ce.discover(frame.set_axis(pd.date_range("2020-01-01", periods=600)), resamples=9)
    assert across(result) == {("x", "y", 1)}
    (notice,) = (notice for notice in result.record["notice_details"] if notice["kind"] == "break")
    named = pd.Timestamp(notice["message"].split("near ")[1][:10])
    assert abs((named - pd.Timestamp("2020-10-27")).days) < 5 and notice["columns"] == ["x", "y"]


def test_an_effect_reaches_further_than_the_runs_lags():
    result = run("lagged-chain", lags=1)
    effect = result.effect("a", "c")
    assert (effect.cause, effect.p_cause > 0.95, holds(effect, 0.56, 0.3)) == ("a[t-2]", True, True)
    assert "b[t-1]" in effect.do_not_adjust
    assert result.effect("a[t-2]", "c").estimate == effect.estimate
    assert result.effect("c", "a").p_cause < 0.1


def test_shocks_that_all_units_share_are_no_season_and_no_link():
    result = run("period-shocks", group="store", time="month")
    assert [{source, target} for source, target, _ in links(result)] == [{"price", "sales"}]
    assert not result.record["series"]["steadying"]["seasons"]
    assert holds(result.contest(forbid=[("sales", "price")]).effect("price", "sales"), -1, 0.2)


def test_staggered_adoption_has_an_estimator_of_its_own():
    effect = run("staggered", group="county", time="year").effect("policy", "outcome")
    assert holds(effect, 2, 0.8) and "staggered adoption" in effect.method


def test_an_open_direction_leaves_the_estimate_as_asked():
    effect = run("period-shocks-gaussian", group="store", time="month").effect("price", "sales")
    assert effect.estimate == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize(("name", "error"), [("four-waves", 0.05), ("four-waves-unlucky", 0.1)])
def test_four_waves_are_enough(name, error):
    effect = run(name, group="person", time="wave", lags=1).effect("x", "y")
    assert holds(effect, 0.4, 0.25) and effect.estimate == pytest.approx(0.4, abs=error)


def test_three_waves_have_no_false_lags():
    found = links(run("three-waves", group="person", time="year"))
    assert [({source, target}, lag) for source, target, lag in found] == [({"hours", "wage"}, 0)]


def test_a_pure_interaction_is_a_link_and_no_break():
    result = run("cooling", time="time")
    assert {("door", "room_a", 1), ("room_b", "room_a", 1)} <= across(result)
    assert not any("break" in notice for notice in result.notices)


def test_a_daily_cycle_may_differ_at_weekends():
    result = run("hourly-cycles", time="stamp")
    assert (result.verdict, across(result)) == ("no objection", set())
    assert "a separate daily cycle for weekends" in result.notices[0]


def test_the_rows_of_an_incident_are_data():
    result = run("incident", context="period")
    assert ("period", "db") in result.graph.edges
    assert not any("far from all other rows" in text for text in result.notices)
    in_time = run("incident", drop=["period"], lags=1)
    assert not any("far from all other rows" in text for text in in_time.notices)

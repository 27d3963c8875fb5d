"""Series and panels: reading time, detrending, and links with lags in everything downstream."""

from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from test_designs import remedies, study

import causal_ensemble as ce
from causal_ensemble.data.designs.times import read_clock
from causal_ensemble.data.tables.options import TableOptions

FAULTS = Path(__file__).with_name("faults")
LINKS = {("price", "price", 1), ("price", "sales", 2), ("sales", "price", 1), ("rain", "sales", 0)}


def market(steps=400, seed=0):
    """Feedback across time, and one link within a step."""
    price, sales, rain = np.random.default_rng(seed).uniform(-1, 1, (3, steps))
    for t in range(2, steps):
        price[t] += 0.5 * price[t - 1] + 0.4 * sales[t - 1]
        sales[t] += rain[t] - 0.5 * price[t - 2]
    return pd.DataFrame(
        {"price": price, "sales": sales, "rain": rain, "day": pd.date_range("2023-01-01", periods=steps)}
    )


def links(result):
    return set(result.edges[["source", "target", "lag"]].itertuples(index=False, name=None))


def clock(stamps):
    return read_clock([pd.Series(stamps, name="when")], np.zeros(len(stamps), int), TableOptions())


@pytest.fixture(scope="module")
def run():
    return ce.discover(market(), time="day", resamples=9)


def test_links_have_their_lags_and_auto_says_why(run):
    assert links(run) == LINKS
    assert any(text.startswith("lags up to 2 are used, since no lag from 3") for text in run.notices)
    assert run.edges.query("lag == 2").effect.item() == pytest.approx(-0.5, abs=0.08)
    assert run.record["checks"]["independences"]["rejected"] == 0


def test_rows_in_any_order_give_one_result(run):
    assert ce.discover(market().sample(frac=1, random_state=0), time="day", resamples=9).pairs.equals(run.pairs)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%d %B %Y", "%Y%m%d", "%d-%b-%y"]
)
def test_days_as_people_write_them(form):
    found = clock(pd.date_range("2024-01-02", periods=70).delete(40).strftime(form))
    assert (found.pace.in_words(), found.steps.tolist()) == ("1 day", [*range(40), *range(41, 70)])


@pytest.mark.parametrize(
    ("stamps", "pace"),
    [
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%d/%m/%Y"), "1 month"),
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%m/%d/%Y"), "1 month"),
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%b %Y"), "1 month"),
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%Y%m"), "1 month"),
        (pd.date_range("2020-01-31", periods=30, freq="ME"), "1 month"),
        (pd.period_range("2020", periods=30, freq="Q").astype(str), "3 months"),
        (pd.bdate_range("2024-01-01", periods=30), "1 working day"),
        (pd.date_range("2024-03-30", periods=30, freq="h", tz="Europe/Berlin").astype(str), "1 hour"),
        (pd.date_range("2024-03-20", periods=30, tz="Europe/Berlin").astype(str), "1 day"),
        (pd.date_range("2024-01-01", periods=30, freq="15min").strftime("%m/%d/%Y %I:%M %p"), "15 minutes"),
        (np.arange(1990, 2020), "1 step"),
        (np.arange(30) / 10, "1 step"),
    ],
)
def test_other_step_lengths_have_no_gaps(stamps, pace):
    found = clock(stamps)
    assert (found.pace.in_words(), found.steps.tolist()) == (pace, list(range(30)))


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["2024-01-01", "soon", "2024-01-03"], "row 1: 'when' is 'soon'"),
        (["2024-01-01", "", "2024-01-03"], "row 1: 'when' is blank"),
        ([f"01/{day:02}/2024" for day in range(1, 13)], "the day or the month first"),
    ],
)
def test_bad_times_are_refused(stamps, message):
    with pytest.raises(ce.InputError, match=message):
        clock(stamps)


def test_no_lag_crosses_a_gap_or_a_unit_and_a_window_keeps_the_latest():
    assert study(market().drop(index=[100, 200]), time="day", lags=2).rows == 398 - 3 * 2
    panel = pd.concat([market(40, seed).assign(shop=seed) for seed in range(5)])
    assert study(panel, time="day", group="shop", lags=2).rows == 5 * 38
    assert study(market(), time="day", lags=2, window=100).rows == 98
    assert (
        study(market(), time="day", lags=2, window=100).data_hash == study(market()[300:], time="day", lags=2).data_hash
    )


def test_trend_and_season_are_removed_and_named():
    frame, steps = market(), np.arange(400)
    for size, name in enumerate(["price", "sales", "rain"], 1):
        frame[name] += size * steps / 100 + np.sin(2 * np.pi * steps / 7 + size)
    for design in ({"time": "day"}, {"drop": ["day"]}):
        result = ce.discover(frame, lags=2, resamples=9, **design)
        assert links(result) == LINKS
        assert "a seasonal cycle of 7 steps, and removed a linear trend" in result.notices[0]


def test_a_short_panel_has_no_links_from_its_fixed_effects():
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(400), 6)
    frame = pd.DataFrame(rng.normal(size=(2400, 3)) + 2 * rng.normal(size=(400, 1))[unit], columns=list("abc"))
    result = ce.discover(frame.assign(unit=unit, age=rng.normal(size=400)[unit]), group="unit", lags=1, resamples=9)
    assert result.edges.empty
    assert "age" in result.variables and "age[t-1]" not in result.variables
    linked = frame.assign(unit=unit, b=frame.b + frame.a.groupby(unit).shift(fill_value=0))
    assert links(ce.discover(linked, group="unit", lags=1, resamples=9)) == {("a", "b", 1)}


def test_random_walks_have_no_links_and_a_warning_that_stays():
    assert ce.discover(FAULTS / "random-walks.csv", lags=2, resamples=9).edges.empty
    walks = pd.read_csv(FAULTS / "random-walks.csv")
    linked = walks.assign(b=walks.b + walks.a.shift()).dropna()
    assert links(ce.discover(linked, lags=2, resamples=9)) == {("a", "b", 1)}
    blocks = ce.discover(FAULTS / "random-walks.csv", design="none", resampling="block", resamples=2)
    assert blocks.notices[0].endswith("add --lags auto")
    assert all(own.endswith("add --time day") for own in remedies(market())) and remedies(market())
    assert not remedies(market(), time="day")


def test_a_truth_may_have_lags_or_not(run, tmp_path):
    run.save(tmp_path / "run")
    lagged = pd.DataFrame([*LINKS, ("rain", "price", 5)], columns=["source", "target", "lag"])
    summary = [("price", "sales"), ("sales", "price"), ("rain", "sales")]
    for truth, errors in ((lagged, 1), (summary, 0), (tmp_path / "run/edges.csv", 0)):
        assert ce.evaluate(tmp_path / "run", truth)["shd"] == errors
        assert ce.aggregate(tmp_path / "run", truth=truth).metrics["shd"] == errors


def test_exports_are_unrolled_and_the_picture_is_a_summary(run, tmp_path):
    run.save(tmp_path / "run")
    graph = nx.read_gml(tmp_path / "run/graph.gml")
    assert nx.is_directed_acyclic_graph(graph) and graph.has_edge("price[t-2]", "sales")
    assert run.to_networkx().edges["price[t-2]", "sales"]["lag"] == 2
    picture = (tmp_path / "run/graph.svg").read_text()
    assert (picture.count('class="node"'), picture.count('class="edge '), picture.count(">lag 2")) == (3, 4, 1)
    assert ce.load_run(tmp_path / "run").edges.equals(run.edges)


def test_explain_and_contest_name_a_link_with_or_without_its_lag(run):
    assert run.explain("price", "sales").a == "price[t-2]"
    assert run.explain("price", "price").a == "price[t-1]"
    assert run.explain("price[t]", "sales").probabilities[2] > 0.5
    without = LINKS - {("price", "sales", 2)}
    assert (
        links(run.contest(forbid=[("price", "sales")]))
        == links(run.contest(forbid=[("price[t-2]", "sales")]))
        == without
    )
    assert links(run.contest(forbid=[("price[t-1]", "sales"), ("price[t]", "sales")])) == LINKS
    assert links(run.contest(separate=[("sales", "price")])) == without - {("sales", "price", 1)}
    assert run.contest(require=[("price", "sales")]).knowledge.required == (("price[t-2]", "sales"),)
    assert ("rain", "price", 2) in links(run.contest(require=[("rain[t-2]", "price")]))
    with pytest.raises(ce.InputError, match="forbidden at every lag"):
        run.contest(require=[("rain", "price")], forbid=[("rain", "price")])


def test_tiers_hold_at_every_lag_but_leave_a_variable_its_own_lags():
    knowledge = ce.Knowledge([["rain", "price"], ["sales"]], no_edges_within=[1])
    found = links(ce.discover(market(), time="day", lags=2, knowledge=knowledge, resamples=6))
    assert found == LINKS - {("sales", "price", 1)}


@pytest.mark.skipif(not find_spec("lingam"), reason="lingam does not install on this Python")
def test_var_lingam_votes_on_a_series_only():
    result = ce.discover(
        market(), time="day", lags=2, experts="var-lingam", rule="plurality", resamples=3, transform="none"
    )
    assert links(result) >= LINKS and len(result.edges) <= len(LINKS) + 2
    with pytest.raises(ce.InputError, match="takes a series"):
        ce.discover(market(), design="none", experts="var-lingam")


@pytest.mark.slow
def test_a_simulated_panel_goes_through_the_command_line(cli, tmp_path):
    shape = ["--variables", 4, "--rows", 600, "--edges-per-variable", 1]
    assert cli("simulate", "--design", "panel", *shape, "--out", tmp_path / "study")[0] == 0
    data, truth = tmp_path / "study/data.csv", tmp_path / "study/truth.csv"
    design = ["--group", "unit", "--time", "time", "--lags", 2, "--resamples", 6, "--workers", 1]
    status, output, errors = cli("discover", data, *design, "--truth", truth, "--out", tmp_path / "run")
    assert (status, "[t-1] -> " in output, "unit fixed effects" in errors) == (0, True, True)
    assert ce.load_run(tmp_path / "run").metrics["f1"] > 0.8


def test_tetrads_lagged_names_in_knowledge_and_graphs(run, tmp_path):
    (tmp_path / "rules").write_text(
        "/knowledge\naddtemporal\n1 price:3 sales:3\n2 price:1 sales:1\n3 price sales\n"
        "forbiddirect\nsales:1 price\nsales:9 price\nprice sales\nrequiredirect\nsales:2 sales:1\n"
    )
    expected = LINKS - {("sales", "price", 1)} | {("sales", "sales", 1)}
    assert links(run.contest(knowledge=tmp_path / "rules")) == expected
    (tmp_path / "graph").write_text(
        "Graph Nodes:\nprice;sales;rain;price:1;sales:1;price:2;sales:2\n\nGraph Edges:\n1. price:1 --> price\n"
        "2. price:2 --> price:1\n3. price:2 --> sales\n4. sales:1 --> price\n5. sales:2 --> price:1\n"
        "6. rain --> sales\n"
    )
    assert ce.evaluate(run, tmp_path / "graph")["shd"] == 0

"""Small simulated tables, each of a kind that ordinary data have, and the right result for it."""

import json
import re
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce

FAULTS = Path(__file__).with_name("faults")
THREE = {("a", "c"), ("b", "c"), ("c", "d")}
FIVE = THREE | {("d", "e"), ("a", "e")}
CHAIN = {("v00", "v01"), ("v01", "v02"), ("v02", "v03")}


@cache
def run(name, **options):
    return ce.discover(FAULTS / name, resamples=12, **options)


def pairs(edges):
    return set(map(frozenset, edges))


def sure_pairs(result):
    return pairs(result.edges.query("p_adjacent > 0.9")[["source", "target"]].values)


def notice(result, kind):
    (found,) = (own for own in result.run.notices if own.kind == kind)
    return found


def test_a_trial_with_a_count_outcome():
    result = ce.discover(FAULTS / "trial.csv", knowledge=ce.Knowledge([["promo"], ["orders", "spend"]]), resamples=12)
    assert set(result.graph.edges) == {("promo", "orders"), ("promo", "spend")}
    assert (result.edges.probability > 0.9).all()
    assert result.record["columns"]["used"]["orders"]["type"] == "count"
    means = pd.read_csv(FAULTS / "trial.csv").groupby("promo").orders.mean()
    edge = result.edges.set_index("target").loc["orders"]
    assert edge.effect == pytest.approx(means.iloc[1] - means.iloc[0], rel=1e-3)
    assert edge.source_reference == str(means.index[0])


@pytest.mark.parametrize(
    ("name", "options"),
    [("likert-7-default.csv", {}), ("likert-7-default.csv", {"continuous": tuple("abcde")}), ("scale-0-10.csv", {})],
)
def test_ratings_give_their_adjacencies_with_signs(name, options):
    result = run(name, **options)
    assert pairs(result.graph.edges) == pairs(FIVE)
    assert (result.edges.sign.abs() == 1).all()
    frame = pd.read_csv(FAULTS / name)
    mirrored = frame.assign(d=frame.d.max() + frame.d.min() - frame.d)
    edges = ce.discover(mirrored, resamples=12, **options).edges
    assert pairs(edges.query("sign == -1")[["source", "target"]].values) == pairs([("c", "d"), ("d", "e")])


@pytest.mark.parametrize("name", ["collider-lost.csv", "sentinel-999.csv", "skew-reversed.csv"])
def test_a_collider_is_found(name):
    assert set(run(name).graph.edges) == THREE


def test_a_total_does_not_hide_a_collider():
    assert set(run("rounded-total.csv").graph.edges) == THREE | {("a", "s"), ("b", "s"), ("d", "s")}


@pytest.mark.parametrize(("name", "line"), [("outlier-cell.csv", "line 9: 'v01'"), ("sentinel-row.csv", "line 9")])
def test_outliers_are_named_and_resolve_no_direction(name, line):
    result = run(name)
    assert pairs(result.graph.edges) == pairs(CHAIN)
    assert set(result.edges.orientation) == {"unresolved"}
    assert line in result.notices[0]


def test_a_code_is_named_with_its_remedy_and_can_be_kept():
    assert "--missing=-999" in notice(run("sentinel-999.csv"), "missing code").remedy
    assert run("sentinel-999.csv").record["columns"]["used"]["a"]["missing"] > 0
    assert run("sentinel-999.csv", not_missing=("-999",)).record["columns"]["used"]["a"]["missing"] == 0


@pytest.mark.parametrize(
    "name", ["noise-three-sparse.csv", "noise-with-holes.csv", "noise-duplicated.csv", "noise-zero-inflated.csv"]
)
def test_noise_gives_nothing_sure(name):
    result = run(name)
    assert len(result.edges) <= 1
    assert not sure_pairs(result)
    frame = pd.read_csv(FAULTS / name)
    linked = ce.discover(frame.assign(v09=2 * frame.v08 + frame.v09), resamples=12)
    assert sure_pairs(linked) == pairs([("v08", "v09")])


@pytest.mark.parametrize(
    ("name", "kind", "columns"),
    [
        ("noise-three-sparse.csv", "sparse columns", ("v00", "v01", "v02")),
        ("mostly-missing.csv", "sparse columns", ("a",)),
        ("never-together.csv", "never together", ("c", "d")),
        ("intervention-blank.csv", "blank category", ("target",)),
    ],
)
def test_a_notice_names_the_columns_at_fault(name, kind, columns):
    assert notice(run(name), kind).columns == columns
    assert notice(run(name), kind).remedy


def test_missing_values_make_no_false_edge_sure():
    for name, visible in (("mostly-missing.csv", ["bc", "cd"]), ("never-together.csv", ["ac", "bc"])):
        assert sure_pairs(run(name)) <= pairs(THREE)
        assert pairs(run(name).graph.edges) >= pairs(visible)


def test_duplicates_are_counted_and_add_nothing(small):
    assert "400 of 500 rows" in notice(run("noise-duplicated.csv"), "copied rows").message
    once, thrice = (ce.discover(pd.concat([small[0]] * times), resamples=3) for times in (1, 3))
    assert once.pairs.equals(thrice.pairs)
    assert pairs(thrice.graph.edges) == pairs(small[1].edges)


def test_rows_that_are_alike_by_chance_are_no_duplicates():
    frame, _ = ce.simulate(variables=5, rows=3000, categorical_share=1)
    assert frame.duplicated().mean() > 0.5
    assert not ce.discover(frame, resamples=2).notices


def test_a_total_and_a_ratio_are_set_aside_with_their_formula_where_no_design_is_sought():
    total = run("rounded-total.csv", design="none")
    assert total.set_aside == {"s": "it is a + b + d"} and set(total.graph.edges) == THREE
    assert notice(total, "derived column").columns == ("s",) and notice(total, "derived column").remedy
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (300, 3)).round(3), columns=["cost", "items", "other"])
    result = ce.discover(frame.assign(unit_cost=(frame.cost / frame["items"]).round(3)), design="none", resamples=2)
    assert len(result.set_aside) == 1
    assert all(name in notice(result, "derived column").message for name in ("cost", "items", "unit_cost"))


def test_dummies_are_one_factor():
    result = run("one-hot.csv")
    assert pairs(result.graph.edges) == pairs(CHAIN | {("f", "v04")})
    assert len(result.table.categories[result.variables.index("f")]) == 5


def test_no_variable_is_set_aside_for_its_name_or_for_cycling():
    assert pairs(run("hour-dropped.csv").graph.edges) == pairs([("hour", "warmth"), ("hour", "rentals")])
    assert pairs(run("index-dropped.csv").graph.edges) == pairs([("air_quality_index", "visits")])


def test_a_constant_is_an_isolated_node_in_the_graph_files(tmp_path):
    run("constant-node.csv").save(tmp_path / "run")
    graph = nx.read_graphml(tmp_path / "run/graph.graphml")
    assert list(nx.isolates(graph)) == ["k"]
    for name in ("graph.dot", "graph.dagitty", "graph.tetrad.txt"):
        assert re.search(r"\bk\b", (tmp_path / "run" / name).read_text())
    assert ce.evaluate(tmp_path / "run/graph.gml", tmp_path / "run")["shd"] == 0


def test_a_correlation_matrix_is_refused():
    with pytest.raises(ce.InputError, match="correlation matrix"):
        ce.discover(FAULTS / "correlation-matrix.csv")


def test_huge_and_tiny_units_save(tmp_path):
    run("huge-and-tiny.csv").save(tmp_path / "run")
    effects = json.loads((tmp_path / "run/run.json").read_text())["effects"]
    assert len(effects) == 3
    assert all(abs(own["standardised_effect"]) > 0.3 for own in effects)


def test_r_row_names_are_set_aside():
    assert run("r-write-table.txt").variables == (*"abcd", "sex")


@pytest.mark.parametrize("how", ["pandas", "option", "words"])
def test_a_declared_order_is_kept_and_gives_a_sign(how):
    rng = np.random.default_rng(0)
    levels = ["low", "medium", "high"] if how == "words" else ["seed", "bud", "bloom"]
    step = rng.integers(3, size=500)
    frame = pd.DataFrame({"stage": np.array(levels)[step], "y": 2.0 * step + rng.uniform(-1, 1, 500)})
    options = {"pandas": {}, "option": {"ordinal": {"stage": levels}}, "words": {"ordinal": ["stage"]}}[how]
    if how == "pandas":
        frame["stage"] = pd.Categorical(frame.stage, levels, ordered=True)
    result = ce.discover(frame, knowledge=ce.Knowledge([["stage"], ["y"]]), resamples=3, **options)
    assert result.record["columns"]["used"]["stage"] == {"type": "ordinal", "levels": levels, "missing": 0}
    assert result.edges.effect.item() == pytest.approx(2, abs=0.1)


def test_a_slope_names_its_reference_level():
    rng = np.random.default_rng(0)
    arm = pd.Categorical.from_codes(rng.integers(2, size=400), ["placebo", "drug"])
    frame = pd.DataFrame({"arm": arm, "pain": rng.normal(size=400) - 2 * arm.codes})
    edge = ce.discover(frame, knowledge=ce.Knowledge([["arm"], ["pain"]]), resamples=3).edges.iloc[0]
    assert (edge.source_reference, edge.effect) == ("placebo", pytest.approx(-2, abs=0.3))

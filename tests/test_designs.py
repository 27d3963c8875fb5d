"""Groups, frequencies, sites and experiments."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.designs.options import DesignOptions
from causal_ensemble.data.reading import read_study
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.runs.preparing import prepare_discovery

FAULTS = Path(__file__).with_name("faults")


def study(data, **design):
    return read_study(data, TableOptions(), DesignOptions(**design))


def remedies(data, **design):
    """For what the table shows, where that is not to be used."""
    notices = prepare_discovery(data, None, None, {"design": "none", **design}).record.notices
    return [notice.remedy for notice in notices if notice.severity == "warning"]


@pytest.mark.parametrize(
    ("name", "unit", "of_time"),
    [("repeated-customers.csv", "customer_id", []), ("panel.csv", "subject_id", ["add --time wave"])],
)
def test_units_give_no_false_edges_once_declared_and_a_warning_if_ignored(name, unit, of_time):
    assert remedies(FAULTS / name) == [f"add --group {unit}", *of_time]
    assert remedies(FAULTS / name, group=unit) == of_time
    assert ce.discover(FAULTS / name, group=unit, design="none", resamples=12).edges.empty
    assert ce.discover(FAULTS / name, group=unit, resamples=12).edges.empty
    assert f"add --group {unit}" in remedies(FAULTS / name, drop=[unit])
    frame = pd.read_csv(FAULTS / name)
    linked = ce.discover(frame.assign(b=frame.a + frame.b), group=unit, resamples=12)
    assert [set(edge) for edge in linked.graph.edges] == [{"a", "b"}]


@pytest.fixture(scope="module")
def clinics():
    """A treatment of whole units, and a dose that varies within them."""
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(80), 10)
    treated, level, (dose, noise, other) = rng.integers(2, size=80), rng.normal(size=80), rng.uniform(-1, 1, (3, 800))
    columns = {"treated": treated[unit], "mood": (2 * treated + level)[unit] + other}
    return pd.DataFrame(columns | {"dose": dose, "pain": 3 * rng.normal(size=80)[unit] - dose + noise, "unit": unit})


def test_edges_between_and_within_units_are_both_found_explained_and_stored(clinics, tmp_path):
    clinics.to_csv(tmp_path / "data.csv", index=False)
    ce.discover(tmp_path / "data.csv", group="unit", resamples=12).save(tmp_path / "run")
    result = ce.load_run(tmp_path / "run")
    assert set(map(frozenset, result.graph.edges)) == {frozenset(["treated", "mood"]), frozenset(["dose", "pain"])}
    for pair in result.graph.edges:
        found = result.explain(*pair)
        odds = sum(voice.edge_log_odds for voice in found.voices)
        assert 1 / (1 + np.exp(odds)) == pytest.approx(found.probabilities[2], abs=1e-6)
    assert ce.aggregate(tmp_path / "run").pairs.equals(result.pairs)
    assert ce.aggregate(tmp_path / "run", data=clinics).pairs.equals(result.pairs)
    assert result.contest(separate=[("dose", "pain")]).record["contest"]["fit"] is not None


@pytest.mark.parametrize("options", [{"estimator": "ot", "restarts": 2}, {"resamples": 1}])
def test_groups_work_with_one_view_or_one_resample(clinics, options):
    found = ce.discover(clinics, group="unit", **{"resamples": 4} | options)
    linked = [set(edge) for edge in found.graph.edges]
    assert {"treated", "mood"} in linked
    assert all(pair in ({"treated", "mood"}, {"dose", "pain"}) for pair in linked)


def test_a_frequency_table_is_its_rows():
    rows = ce.simulate(variables=4, rows=3000, categorical_share=1, seed=2)[0].sort_values(["x1", "x2", "x3", "x4"])
    counted = rows.value_counts(sort=False).reset_index(name="n")
    weighted = ce.discover(counted, weights="n", resamples=4)
    assert weighted.graph.edges
    assert weighted.pairs.equals(ce.discover(rows, resamples=4).pairs)


def test_sites_are_noticed_and_once_declared_say_what_they_shift():
    rng = np.random.default_rng(0)
    site, (a, b, c) = rng.integers(1, 6, 900), rng.uniform(-1, 1, (3, 900))
    shift = np.array([0, 2, -1, 0.5, -2, 1])[site]
    frame = pd.DataFrame({"a": a + shift, "b": b - shift, "c": a + shift + c, "site no": site})
    assert remedies(frame) == ["add --context 'site no'"]
    result = ce.discover(frame, context="site no", truth=[("a", "c")], resamples=9)
    assert set(result.graph.edges) == {("site no", "a"), ("site no", "b"), ("a", "c")}
    assert result.metrics["shd"] == ce.evaluate(result, [("a", "c")])["shd"] == 0
    with pytest.raises(ce.InputError, match="nothing in the table can cause a context"):
        result.contest(require=[("a", "site no")])


def test_a_blank_context_is_the_baseline(tmp_path):
    (tmp_path / "targets.csv").write_text("Our drugs\n\nregime,target\nx,x\ny,y\n")
    for targets in (None, tmp_path / "targets.csv", {"x": ["x"], "y": "y"}):
        result = ce.discover(FAULTS / "intervention-blank.csv", context="target", targets=targets, resamples=12)
        assert {edge for edge in result.graph.edges if edge[0] in "xyz"} == {("x", "y"), ("y", "z")}
    assert result.record["settings"]["targets"] == {"x": ["x"], "y": ["y"]}


def test_known_targets_orient_a_gaussian_edge_and_leave_its_slope_unbiased():
    rng = np.random.default_rng(0)
    regime, (cause, noise) = rng.choice(["none", "set"], 2000), rng.normal(size=(2, 2000))
    frame = pd.DataFrame({"b": cause, "a": np.where(regime == "set", 2, 1.5 * cause) + noise, "regime": regime})
    edges = ce.discover(frame, context="regime", targets={"set": ["a"]}, resamples=9).edges.set_index("source")
    assert (edges.target["b"], edges.effect["b"]) == ("a", pytest.approx(1.5, abs=0.1))
    assert edges.probability["b"] > 0.85


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"group": "Unit"}, "unknown column 'Unit' .nearest: 'unit'"),
        ({"context": "dose"}, "'dose' has 800 levels in 800 rows"),
        ({"context": "treated", "targets": {"1": ["moods"]}}, "unknown column 'moods'"),
        ({"context": "treated", "targets": {"2": ["mood"]}}, "unknown level of 'treated', '2'"),
        ({"targets": {"1": ["mood"]}}, "exactly one context"),
        ({"weights": "dose"}, "row 0: 'dose' is .* whole numbers"),
        ({"group": "unit", "context": "unit"}, "different columns"),
        ({"weights": "unit", "lags": 1}, "cannot be used with time or lags"),
        ({"lags": 700}, "from 0 to 100"),
        ({"group": "unit", "lags": 10}, "only 0 of 800 rows have all their lags"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(clinics, design, message):
    with pytest.raises(ce.InputError, match=message):
        study(clinics, **design)


def test_a_row_without_its_unit_is_refused(clinics):
    with pytest.raises(ce.InputError, match="row 7: 'unit' is blank"):
        study(clinics.assign(unit=clinics.unit.mask(clinics.index == 7)), group="unit")

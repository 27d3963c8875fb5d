"""Whose mechanism differs in new data."""

import json

import numpy as np
import pandas as pd
import pytest
from test_series import FAULTS, market
from test_stored import STORED, TABLES

import causal_ensemble as ce
from causal_ensemble.runs.history import next_folder, with_drift


def plant(seed, level=0.0, slope=1.0, noise=1.0, share=0.5):
    """line -> heat -> pressure -> output, with one nonlinear edge. The arguments change one mechanism."""
    rng = np.random.default_rng(seed)
    line = rng.random(1500) < share
    heat = 20 + 2 * line + rng.uniform(-2, 2, 1500)
    pressure = level + slope * (heat - 21) + noise * rng.uniform(-1, 1, 1500)
    output = 3 * np.tanh(pressure / 2) + rng.uniform(-1, 1, 1500)
    return pd.DataFrame({"line": np.where(line, "new", "old"), "heat": heat, "pressure": pressure, "output": output})


def changed(frame):
    return dict(zip(frame.variable[frame.changed], frame.what[frame.changed]))


@pytest.fixture(scope="module")
def run():
    return ce.discover(plant(0), resamples=6)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {}),
        ({"level": 1.0}, {"pressure": "level"}),
        ({"slope": 0.5}, {"pressure": "slope"}),
        ({"noise": 1.6}, {"pressure": "noise"}),
        ({"share": 0.8}, {"line": "level"}),
    ],
)
def test_the_changed_mechanism_is_named_and_not_those_that_inherit(run, change, expected):
    found = run.changes(plant(1, **change))
    assert changed(found) == expected and len(found) == 4


def test_the_old_table_is_not_needed_and_sizes_are_in_the_users_units(run, cli, tmp_path):
    run.save(tmp_path / "run")
    plant(1, level=1.0).iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    status, output, _ = cli("changes", tmp_path / "run", tmp_path / "new.csv", "--json")
    (shift,) = (shift for shift in json.loads(output) if shift["changed"])
    assert (status, float(shift["detail"].split()[-1])) == (0, pytest.approx(1, abs=0.07))
    assert "pressure (level)" in cli("changes", tmp_path / "run", tmp_path / "new.csv")[1]


def test_an_open_direction_blames_only_the_variable_that_no_order_explains(chain):
    shocks = np.random.default_rng(1).normal(size=(2000, 4)) + np.array([0, 0, 1, 0])
    found = ce.discover(chain, resamples=6).changes(pd.DataFrame(shocks.cumsum(axis=1), columns=list("abcd")))
    assert "c" in changed(found) and not {"a", "b"} & set(changed(found))


def test_a_slope_that_only_turns_its_sign_is_a_change(chain):
    pair = chain[["a", "b"]]
    found = ce.discover(pair, resamples=3).changes(pair.assign(b=-pair.b))
    assert list(changed(found).values()) == ["slope"]


def test_new_data_that_do_not_fit_say_so(run):
    with pytest.raises(ce.InputError, match=r"do not fit the run.*'heat'"):
        run.changes(plant(1).drop(columns="heat"))
    found = run.changes(plant(1).assign(heat=20.0)).set_index("variable")
    assert found.changed["heat"] and "not compared" in found.detail["pressure"]


@pytest.mark.parametrize("name", ["never-together", "huge-and-tiny"])
def test_a_rough_table_equals_itself_and_every_variable_has_its_row(name, tmp_path):
    ce.discover(FAULTS / f"{name}.csv", resamples=2).save(tmp_path / "run")
    run = ce.load_run(tmp_path / "run")
    found = run.changes(FAULTS / f"{name}.csv")
    assert sorted(found.variable) == sorted(run.variables) and not found.changed.any()


def test_a_series_is_compared_at_the_runs_own_step_and_lags():
    run = ce.discover(market(800), time="day", resamples=6)
    later = market(800, seed=1)
    assert changed(run.changes(later)) == {}
    wetter = later.assign(rain=later.rain / 2)
    assert changed(run.changes(wetter)) == {"rain": "noise", "sales": "slope"}
    with pytest.raises(ce.InputError, match="a step of 1 hour"):
        run.changes(later.assign(day=pd.date_range("2025-01-01", periods=800, freq="h")))


def test_a_walk_that_goes_on_from_another_level_has_not_changed():
    first, second = (market(800, seed).drop(columns="day").cumsum() for seed in (0, 1))
    run = ce.discover(first, lags=2, resamples=3)
    assert changed(run.changes(second + 500)) == {}
    assert changed(run.changes(second.assign(rain=second.rain + 0.3 * np.arange(800)))).get("rain") == "level"


@pytest.mark.parametrize("name", ["run-1", "run-2", "run-2-series"])
def test_a_run_from_before_mechanisms_were_stored_needs_its_table_once(name):
    data = STORED / TABLES[name]
    with pytest.raises(ce.InputError, match="aggregate it again with --data"):
        ce.load_run(STORED / name).changes(data)
    again = ce.aggregate(STORED / name, data=data)
    frame = pd.read_csv(data)
    column = frame.select_dtypes("float").columns[-1]
    assert changed(again.changes(frame)) == {}
    assert column in changed(again.changes(frame.assign(**{column: 3 * frame[column]})))


def test_a_history_reports_the_mechanism_with_the_drift(run, tmp_path):
    with_drift(run, tmp_path).save(next_folder(tmp_path))
    later = with_drift(ce.discover(plant(1, noise=1.6), resamples=6), tmp_path)
    later.save(tmp_path / "later")
    drift = ce.load_run(tmp_path / "later").record["drift"]
    assert [(shift["variable"], shift["what"]) for shift in drift["mechanisms"]] == [("pressure", "noise")]
    assert "depends on its causes in a new way" in (tmp_path / "later/report.html").read_text()

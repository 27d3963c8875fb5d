"""What the history of our own Prefect server holds once a command has ended. The database is read directly."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from processes import run, running, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One database serves all tests, since making it takes long."""
    return tmp_path_factory.mktemp("prefect")


def latest_flow(home):
    """Its row, and those of its tasks by name. Times are in seconds, as those of files are."""
    with closing(sqlite3.connect(home / "causal-ensemble.db")) as database:
        flow = pd.read_sql("select * from flow_run order by created desc limit 1", database)
        tasks = pd.read_sql("select * from task_run where flow_run_id = ?", database, params=[flow.id[0]])
    for rows in (flow, tasks):
        for end in ("start", "end"):
            rows[end] = [pd.Timestamp(time, tz="UTC").timestamp() for time in rows[f"{end}_time"]]
    return flow.iloc[0], tasks.set_index("name")


def command(table, folder, *options):
    return "causal-ensemble", "discover", table, "--out", folder / "run", "--cache", folder / "cache", *options


def test_each_task_of_a_small_run_encloses_its_work_and_is_stored_as_completed(home, small_csv, tmp_path):
    done = run(*command(small_csv, tmp_path, "--resamples", 6), PREFECT_HOME=home)
    assert done.stdout.count("Verdict") == done.stderr.count("wrote") == done.stderr.count("Dask dashboard") == 1
    flow, tasks = latest_flow(home)
    assert {flow.state_name, *tasks.state_name} == {"Completed"}
    assert flow.start < tasks.start.min() and tasks.end.max() < flow.end

    # Each piece of work ends by writing a file. A file's clock may be a tick behind.
    def written(folder):
        return sorted(path.stat().st_mtime for path in (tmp_path / folder).rglob("*.*"))

    def encloses(start, end, times):
        return start - 0.01 <= min(times) and max(times) <= end

    experts = json.loads((tmp_path / "run/run.json").read_text())["settings"]["experts"]
    fits = tasks.loc[[f"fit {expert}" for expert in experts]]
    writing = tasks.loc["write the run folder"]
    stages = tasks.drop([*fits.index, writing.name])
    assert encloses(fits.start.max(), fits.end.max(), written("cache/fits"))
    assert encloses(writing.start, writing.end, written("run"))
    assert len(stages) == len(written("cache/stages")) > 3 and fits.end.max() < stages.start.min()
    for stage in stages.itertuples():
        assert any(encloses(stage.start, stage.end, [time]) for time in written("cache/stages"))


def test_an_experts_task_lasts_as_long_as_its_fits(home, small_csv, tmp_path):
    (signs := tmp_path / "signs").mkdir()
    options = ("--experts", "troubled:slow", "--resamples", 5, "--workers", 1)
    run(*command(small_csv, tmp_path, *options), PREFECT_HOME=home, SIGNS=signs)
    task = latest_flow(home)[1].loc["fit troubled:slow"]
    begun = [path.stat().st_mtime for path in signs.iterdir()]
    assert len(begun) == 5 and task.start < min(begun) and max(begun) + 0.4 < task.end


def test_a_small_run_that_fails_shows_as_failed(home, small_csv, tmp_path):
    options = ("--experts", "troubled:raises", "--resamples", 2)
    assert "no luck" in run(*command(small_csv, tmp_path, *options), status=1, PREFECT_HOME=home).stderr
    flow, tasks = latest_flow(home)
    assert (flow.state_name, tasks.state_name.to_dict()) == ("Failed", {"fit troubled:raises": "Failed"})


def test_a_small_run_that_is_interrupted_shows_as_crashed_with_no_task_left_running(home, small_csv, tmp_path):
    options = ("--experts", "troubled:correlated,troubled:hangs", "--resamples", 1, "--workers", 2)
    with running(*command(small_csv, tmp_path, *options), PREFECT_HOME=home) as driver:
        wait_for(lambda: list((tmp_path / "cache").rglob("*.npz")))
        os.killpg(driver.pid, signal.SIGINT)
        assert driver.wait(60) == 1
    flow, tasks = latest_flow(home)
    assert (flow.state_name, tasks.state_name["fit troubled:hangs"]) == ("Crashed", "Crashed")
    assert len(tasks) == 2 and set(tasks.state_name) <= {"Completed", "Crashed"}


def test_tasks_that_end_just_before_the_server_stops_are_stored(home):
    """The server stores states in batches, and these tasks end faster than it does so."""
    script = """
from causal_ensemble.flows.server import prefect_api
from causal_ensemble.tasks.pipeline import as_task
from prefect import flow

with prefect_api():
    flow(lambda: [as_task(f"task {number}", list) for number in range(250)], name="many tasks")()
"""
    run("python", "-c", script, PREFECT_HOME=home)
    assert latest_flow(home)[1].state_name.tolist() == ["Completed"] * 250

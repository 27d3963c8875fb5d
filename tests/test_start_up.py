"""A command imports and starts only what it uses, and uses what it has started."""

import os
import re
import subprocess
import sys
import time

import pytest

from causal_ensemble.pages.saving import write_run
from causal_ensemble.result import Result, load_run
from causal_ensemble.runs.folder import MECHANISMS
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.running import run_job, threads_if_short
from causal_ensemble.runs.workers import compiling_ahead
from causal_ensemble.settings import Execution
from causal_ensemble.tasks.cache import Cache
from causal_ensemble.tasks.cluster import Cluster

COMMAND = "import sys; from causal_ensemble.flows.cli import main; assert not main(); print(*sys.modules)"
HEAVY = {"torch", "distributed", "prefect", "statsmodels", "sklearn", "matplotlib", "scipy.stats"}


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_small_work_needs_no_heavy_library(small_csv, tmp_path):
    run = tmp_path / "run"
    assert "numba" in (modules := imported("discover", small_csv, "--out", run, "--no-server", "--device", "cpu"))
    assert not modules & HEAVY
    assert not imported("explain", run, "x1", "x2") & {*HEAVY, "networkx", "jinja2"}
    assert not imported("contest", run, "--forbid", "x1", "x2", "--out", tmp_path / "new") & HEAVY


@pytest.mark.parametrize(
    ("options", "execution", "expected"),
    [
        ({}, {}, True),
        ({"resamples": 500}, {}, False),
        ({"experts": "dagma"}, {}, False),
        ({}, {"fit_timeout": 5}, False),
        ({}, {"time_budget": 5}, False),
        ({}, {"scheduler": "tcp://127.0.0.1:1"}, False),
    ],
)
def test_only_short_work_that_nothing_need_stop_does_without_a_cluster(small, options, execution, expected):
    job = prepare_discovery(small[0], None, None, options)
    assert bool(threads_if_short(job) and Execution(**execution).suits_threads) == expected


def test_kernels_are_compiled_ahead_only_for_what_the_run_uses(small):
    def parts(frame, **options):
        return compiling_ahead._last_first(prepare_discovery(frame, None, None, options).work, scores_votes=True)

    assert "mixed graphs" in parts(small[0]) and "mixed graphs" not in parts(small[0] > 0)
    assert "hc" in parts(small[0]) and "hc" not in parts(small[0], experts="ges")
    compiling_ahead.compile_parts(parts(small[0]))


def test_work_goes_aside_only_to_a_cluster_that_runs_and_comes_back_if_it_fails_there(monkeypatch):
    driver = os.getpid()

    def only_here():
        assert os.getpid() == driver
        return "done"

    with Cluster(Execution(workers=1)) as cluster:
        assert cluster.aside("ask", os.getpid)() == driver
        cluster.threads()
        assert cluster.aside("ask", os.getpid)() != driver
        assert cluster.aside("fail", only_here)() == "done"
        monkeypatch.setattr("causal_ensemble.tasks.cluster._PATIENCE_ASIDE", 0)
        assert cluster.aside("hang", lambda: os.getpid() == driver or time.sleep(600))() is True


def test_a_cluster_writes_the_same_checks_and_pictures_as_one_process(small, tmp_path):
    job = prepare_discovery(small[0], None, None, {"resamples": 3})
    Result.of(run_job(job)).save(tmp_path / "alone")
    with Cluster(Execution(workers=2)) as cluster:
        write_run(run_job(job, cluster, Cache(tmp_path / "cache")), tmp_path / "shared", cluster)
    for name in ("edges.csv", "graph.png", MECHANISMS):
        assert (tmp_path / "alone" / name).read_bytes() == (tmp_path / "shared" / name).read_bytes()
    alone, shared = (load_run(tmp_path / name).record for name in ("alone", "shared"))
    assert alone["checks"] == shared["checks"] and alone["checks"]["independences"]["tested"]
    charts = [
        re.search('"charts":.*', (tmp_path / name / "report.html").read_text())[0] for name in ("alone", "shared")
    ]
    assert charts[0] == charts[1] and "Unadjusted" in charts[0]

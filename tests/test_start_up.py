"""A command imports and starts only what it uses."""

import subprocess
import sys

import pytest

from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.settings import Execution
from causal_ensemble.tasks.here import is_short
from causal_ensemble.workers import compiling_ahead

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
    assert is_short(prepare_discovery(small[0], None, None, options), Execution(**execution)) == expected


def test_kernels_are_compiled_ahead_only_for_what_the_run_uses(small):
    def parts(frame, **options):
        return compiling_ahead._last_first(prepare_discovery(frame, None, None, options).work, scores_votes=True)

    assert "mixed graphs" in parts(small[0]) and "mixed graphs" not in parts(small[0] > 0)
    assert "hc" in parts(small[0]) and "hc" not in parts(small[0], experts="ges")
    compiling_ahead.compile_parts(parts(small[0]))

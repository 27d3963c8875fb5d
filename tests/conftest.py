import os
import shutil
import signal
import sys
import tempfile

import pytest
from hypothesis import settings

# Set before Prefect is imported: no test may touch the user's history, cache or API.
_HOME = tempfile.TemporaryDirectory(prefix="causal-ensemble-tests-")
os.environ.pop("PREFECT_API_URL", None)
os.environ.update(
    PREFECT_HOME=f"{_HOME.name}/prefect",
    PREFECT_PROFILES_PATH=f"{_HOME.name}/profiles.toml",
    CAUSAL_ENSEMBLE_CACHE=f"{_HOME.name}/cache",
    XDG_STATE_HOME=f"{_HOME.name}/state",
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def small():
    """A table whose graph is identifiable, and that graph."""
    from causal_ensemble import simulate

    return simulate(variables=6, rows=600, edges_per_variable=1.2, noise="uniform", seed=1)


@pytest.fixture(scope="session")
def small_run(small):
    from causal_ensemble import discover

    found = discover(small[0], truth=small[1], resamples=6)
    assert found.graph.edges, "tests compare their results with this one, and any two empty graphs are equal"
    return found


@pytest.fixture
def small_csv(small, tmp_path):
    small[0].to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture(scope="session")
def chain():
    """a - b - c - d, linear and Gaussian, so that no direction can be known."""
    import numpy as np
    import pandas as pd

    return pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)).cumsum(axis=1), columns=list("abcd"))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, and return its status, output and errors."""
    from causal_ensemble.flows.cli import main

    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sys.unraisablehook", sys.unraisablehook)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def prefect_api(tmp_path_factory):
    """The address of a real `prefect server`."""
    from processes import prefect_server

    with prefect_server(tmp_path_factory.mktemp("prefect")) as url:
        yield url


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session", autouse=True)
def signals_reach_commands():
    """Under nohup or in a shell's background, commands would inherit an ignored signal. A handled one is reset."""
    for ending in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_IGN:
            signal.signal(ending, lambda *_: None)

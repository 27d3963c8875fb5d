"""Bad input, and the commands that need no server."""

import json
import os
import time

import numpy as np
import pytest
import torch
from processes import free_port, run

from causal_ensemble.tasks.cache import Cache


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    monkeypatch.setattr(
        "causal_ensemble.flows.server.prefect_api", lambda *_, **__: pytest.fail("a server was started")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--experts", "gse"], "unknown expert 'gse' (nearest: 'ges')"),
        (["--experts", "nowhere:fit"], "cannot load the expert"),
        (["--expert-option", "ges.penalti=2"], "nearest: 'penalty'"),
        (["--resamples", "0"], "resamples must be a whole number from 1"),
        (["--resamples", "many"], "invalid int value"),
        (["--resampling", "partition", "--resamples", "50"], "use at most 30 resamples"),
        (["--threshold", "1.5"], "threshold must be a number from 0 to 1"),
        (["--threshold", "nan"], "threshold must be a number"),
        (["--threshold", "0.7", "--fdr", "0.1"], "only one"),
        (["--seed", "-1"], "seed must be"),
        (["--workers", "0"], "workers must be"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "scheduler has its own workers"),
        (["--cluster-class", "no.Such"], "cannot load the cluster class"),
        (["--truth", "absent.csv"], "absent.csv does not exist"),
        (["--knowledge", "absent.toml"], "absent.toml does not exist"),
        (["--columns", "x1"], "at least 2 columns"),
        pytest.param(
            ["--device", "cuda"], "no CUDA GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has one")
        ),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, small_csv, tmp_path, options, message):
    status, output, errors = cli("discover", small_csv, "--out", tmp_path / "run", *options)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not (tmp_path / "run").exists()


def test_other_commands_check_before_they_serve(cli, small_csv, tmp_path):
    assert "not a cron schedule" in cli("serve", small_csv, "--cron", "daily")[2]
    assert "no folder with a data.csv" in cli("benchmark", tmp_path / "none", "--out", tmp_path / "out")[2]
    assert "variables must be" in cli("simulate-votes", "--variables", 1, "--out", tmp_path / "out")[2]
    assert "data.csv" in cli("discover", small_csv, "--out", tmp_path)[2]
    assert "not a run folder" in cli("explain", tmp_path, "a", "b")[2]


@pytest.mark.slow
def test_an_unreachable_scheduler_or_api_is_an_error(cli, small_csv, tmp_path):
    command, closed = ("discover", small_csv, "--out", tmp_path / "run"), f"127.0.0.1:{free_port()}"
    status, _, errors = cli(*command, "--scheduler", closed)
    assert (status, "cannot reach the Dask scheduler" in errors) == (1, True)
    errors = run("causal-ensemble", *command, status=1, PREFECT_API_URL=f"http://{closed}/api").stderr
    assert "cannot reach the Prefect API" in errors
    assert "Traceback" not in errors


def test_simulate_then_evaluate(cli, tmp_path):
    assert cli("simulate", "--out", tmp_path / "t", "--variables", 5, "--edges-per-variable", 1)[0] == 0
    lines = (tmp_path / "t/truth.csv").read_text().splitlines()
    (tmp_path / "guess.csv").write_text("\n".join(lines[:-1]))
    metrics = json.loads(cli("evaluate", tmp_path / "guess.csv", "--truth", tmp_path / "t/truth.csv")[1])
    assert (metrics["shd"], metrics["f1"]) == (1, 8 / 9)


def test_the_cache_is_inspected_and_pruned_and_other_files_stay(cli, tmp_path):
    cache = Cache(tmp_path)
    for key in "abc":
        cache.put("fits", key, {"graph": np.eye(3)})
    old = cache._path("fits", "a")
    os.utime(old, (0, time.time() - 10 * 86_400))
    (old.parent / "notes.txt").write_text("mine")

    def entries(*arguments):
        return json.loads(cli("cache", *arguments, "--cache", tmp_path)[1])["fits"]["entries"]

    assert (entries(), entries("prune", "--older-than", 7)) == (3, 2)
    assert cache.get("fits", "a") is None
    assert (entries("prune", "--max-size", 1.5e-6 * cache._path("fits", "b").stat().st_size), entries("clear")) == (
        1,
        0,
    )
    assert (old.parent / "notes.txt").exists()


def test_no_damage_to_a_cache_entry_gives_a_wrong_answer(tmp_path):
    cache = Cache(tmp_path)
    cache.put("fits", "key", {"graph": np.eye(3), "notes": []})
    path = cache._path("fits", "key")
    whole = path.read_bytes()
    assert (cache.get("fits", "key")["graph"] == np.eye(3)).all()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        found = cache.get("fits", "key")
        assert found is None or (found["graph"] == np.eye(3)).all()

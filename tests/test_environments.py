"""Machines and clusters that are set up otherwise than ours."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest
from processes import BIN, ROOT, environment, free_port, record, run, running, wait_for

pytestmark = pytest.mark.slow
QUICK = ("--resamples", 2, "--experts", "ges,pc")


@pytest.mark.long
def test_our_own_server_is_not_called_through_a_proxy_and_a_newer_database_has_a_remedy(small_csv, tmp_path):
    closed, home = f"http://127.0.0.1:{free_port()}", tmp_path / "home"
    command = ("causal-ensemble", "discover", small_csv, "--out", tmp_path / "run", *QUICK)
    run(*command, http_proxy=closed, no_proxy="example.org", PREFECT_HOME=home)
    with closing(sqlite3.connect(home / "causal-ensemble.db")) as database, database:
        database.execute("update alembic_version set version_num = 'fromthefuture'")
    (home / "causal-ensemble.version").write_text("99.0")
    assert "upgrade Prefect" in run(*command, status=1, PREFECT_HOME=home).stderr


@pytest.mark.long
def test_a_server_that_wants_a_key_says_so(small_csv, tmp_path):
    port, guarded = free_port(), {"PREFECT_HOME": tmp_path, "PREFECT_SERVER_API_AUTH_STRING": "ann:sesame"}
    with running("prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui", **guarded):
        wait_for(lambda: httpx.get(f"http://127.0.0.1:{port}/api/health").is_success)
        command = ("discover", small_csv, "--out", tmp_path / "run")
        errors = run("causal-ensemble", *command, status=1, PREFECT_API_URL=f"http://127.0.0.1:{port}/api").stderr
    assert "PREFECT_API_AUTH_STRING" in errors and "Traceback" not in errors


@pytest.mark.parametrize("cron", ["0 0 6 * * *", "0 0 31 2 *", "@sometimes"])
def test_a_schedule_that_would_surprise_is_refused(cli, small_csv, cron):
    assert "not a cron schedule" in cli("serve", small_csv, "--cron", cron)[2]


def test_a_daily_schedule_passes_its_check(cli, tmp_path):
    assert "does not exist" in cli("serve", tmp_path / "none.csv", "--cron", "@daily")[2]
    assert "not a cron schedule" in cli("serve", tmp_path / "none.csv", "--cron", "@sometimes")[2]


def test_an_unwritable_cache_or_home_is_named_before_any_fit(cli, small_csv, tmp_path, monkeypatch):
    from causal_ensemble import InputError
    from causal_ensemble.flows import server

    monkeypatch.setattr(os, "access", lambda path, mode: "locked" not in str(path))  # root may write anywhere
    (locked := tmp_path / "locked").mkdir()
    assert "--cache" in cli("discover", small_csv, "--out", tmp_path / "run", "--cache", locked / "cache")[2]
    with pytest.raises(InputError, match="PREFECT_HOME"):
        server._database(locked)
    disk = type("Disk", (), {"mountpoint": str(tmp_path), "fstype": "nfs4"})
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [disk])
    with pytest.raises(InputError, match="network disk"):
        server._database(tmp_path)


def test_kernels_work_where_numba_can_store_nothing(monkeypatch):
    from causal_ensemble.stats.kernels.compiling import kernel

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", lambda self: os.mkdir("/"))
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert kernel(lambda number: number + 1)(1) == 2


def test_the_pod_specs_commands_exist_and_each_run_has_its_own_cluster(tmp_path):
    (tmp_path / "causal-ensemble").write_text('#!/bin/bash\necho "${@: -1}"\n')
    (tmp_path / "causal-ensemble").chmod(0o755)
    variables = environment(IMAGE="ours", PATH=f"{tmp_path}:{os.environ['PATH']}")
    printed = [subprocess.check_output([ROOT / "deployments/kubernetes.sh"], env=variables) for _ in range(2)]
    first, second = (json.loads(own)["custom_cluster_spec"] for own in printed)
    assert first["metadata"]["name"] != second["metadata"]["name"]
    for role in ("worker", "scheduler"):
        (container,) = first["spec"][role]["spec"]["containers"]
        usage = run(*container["args"][:2], "--help").stdout
        assert f"dask {role}" in usage
        assert all(flag in usage for flag in container["args"] if flag.startswith("--"))


def test_a_failed_sbatch_is_reported_at_once(small_csv, tmp_path):
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho invalid partition >&2\nexit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    scheduler = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    job = json.dumps({"cores": 1, "memory": "1GB", "scheduler_options": scheduler})
    slurm = ("--cluster-class", "dask_jobqueue.SLURMCluster", "--cluster-options", job, "--no-server")
    command = ("discover", small_csv, "--out", tmp_path / "run", "--cache", tmp_path / "cache", *slurm)
    errors = run("causal-ensemble", *command, status=1, PATH=f"{tmp_path}:{BIN}:{os.environ['PATH']}").stderr
    assert "invalid partition" in errors.partition("could not start its workers")[2]
    assert "Traceback" not in errors and "ERROR" not in errors


def test_an_adaptive_cluster_without_workers_scales_up(small_csv, tmp_path, cli):
    from distributed import LocalCluster

    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **quiet) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="200ms")
        where = ("--scheduler", cluster.scheduler_address, "--cache", tmp_path / "cache", "--no-server")
        assert cli("discover", small_csv, "--out", tmp_path / "run", *QUICK, *where)[0] == 0
    assert record(tmp_path / "run")["fits"]["computed"] == 4

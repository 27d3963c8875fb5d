"""Each fault is caused for real, on real Dask processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest
from processes import PLUGINS, ROOT, alive, dask_cluster, environment, record, run, running, wait_for

import causal_ensemble as ce
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.workers.fan_out import FanOut
from causal_ensemble.runs.workers.identity import library_versions
from causal_ensemble.runs.workers.local import Threads
from causal_ensemble.settings import Execution
from causal_ensemble.tasks.cache import Cache
from causal_ensemble.tasks.cluster import Cluster

pytestmark = pytest.mark.slow
needs_root = pytest.mark.skipif(
    sys.platform != "linux"
    or subprocess.run(["unshare", "--mount", "--net", "true"], capture_output=True).returncode != 0,
    reason="needs the right to make namespaces",
)


@pytest.fixture
def fit(small, tmp_path, monkeypatch):
    """The fitting stage alone; returns the poll."""
    monkeypatch.syspath_prepend(PLUGINS)

    def stage(experts, resamples=4, cache="cache", **execution):
        job = prepare_discovery(small[0], None, None, {"experts": experts, "resamples": resamples})
        with Cluster(Execution(**execution)) as cluster:
            return job.with_fits(FanOut(job.work, cluster, Cache(tmp_path / cache)).run())

    return stage


def test_only_what_is_new_or_damaged_is_computed(fit, tmp_path):
    def computed(*arguments):
        return fit(*arguments).record.fits.computed

    first = fit("ges")
    assert (computed("ges"), computed("ges", 6), computed("ges,pc", 6)) == (0, 2, 6)
    for entry in (tmp_path / "cache").rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:100])
    again = fit("ges")
    assert (again.record.fits.computed, again.votes.fingerprint) == (4, first.votes.fingerprint)


def test_cached_fits_are_keyed_on_libraries_and_on_the_device(small, tmp_path, monkeypatch):
    options = {"experts": "dagma,pc", "resamples": 1, "expert_options": {"dagma": {"steps": 20}}, "device": "cpu"}
    work, cache = prepare_discovery(small[0], None, None, options).work, Cache(tmp_path)

    def cached(device):
        return [share.done for share in FanOut(replace(work, device=device), Threads(1), cache).shares]

    FanOut(work, Threads(1), cache).run()
    assert (cached("cpu"), cached("cuda")) == ([1, 1], [0, 1])
    monkeypatch.setitem(library_versions(), "numpy", "1.0")
    assert cached("cpu") == [0, 0]


def test_two_runs_share_a_cache_and_workers_change_nothing(fit, small_run):
    with ThreadPoolExecutor(2) as pool:
        jobs = list(pool.map(lambda workers: fit("default", 6, workers=workers), (1, 3)))
    assert {job.votes.fingerprint for job in jobs} == {small_run.votes.fingerprint}
    assert fit("default", 6).record.fits.computed == 0


def test_a_killed_worker_changes_nothing(fit, small, tmp_path):
    (signs := tmp_path / "signs").mkdir()
    with dask_cluster({}, {}, SIGNS=signs) as (client, workers), ThreadPoolExecutor(1) as pool:
        job = pool.submit(fit, "troubled:slow", 12, scheduler=client.scheduler.address)
        wait_for(lambda: list(signs.glob(f"{workers[0].pid}-*")))
        children = workers[0].children()
        workers[0].kill()
        assert vars(job.result().record.fits) == {"computed": 12, "cached": 0, "failed": 0}
        assert children and not alive(children)
    expected = ce.discover(small[0], experts="troubled:correlated", resamples=12)
    assert expected.votes.graphs.any()
    assert (job.result().votes.graphs == expected.votes.graphs).all()


def test_hangs_and_crashes_fail_alone_and_spare_other_peoples_work(fit):
    with dask_cluster({}) as (client, (worker,)):
        theirs = client.scatter(np.arange(5))  # it would be lost for good with its worker
        experts = "troubled:hangs,troubled:crashes,troubled:raises,troubled:correlated"
        job = fit(experts, 1, scheduler=client.scheduler.address, fit_timeout=3)
        assert client.submit(lambda data: (data.sum(), os.getpid()), theirs).result() == (10, worker.pid)
        wait_for(lambda: not alive(worker.children()), 10)
    errors = {failure.expert: failure.error for failure in job.record.failures}
    assert "time limit of 3 s" in errors["troubled:hangs"]
    assert "Segmentation fault" in errors["troubled:crashes"]
    assert errors["troubled:raises"] == "ArithmeticError: no luck"
    assert job.votes.experts == ("troubled:correlated",)


def test_a_time_budget_is_shared_and_the_finished_fits_vote(fit):
    job = fit("troubled:hangs,troubled:slow,troubled:correlated", 3000, workers=2, time_budget=12)
    counts = dict(zip(job.votes.experts, job.votes.valid.sum(axis=1)))
    assert 0 < counts["troubled:slow"] < counts["troubled:correlated"]
    assert job.record.fits.failed == 0
    assert "time budget ran out" in job.record.notices[-1].message


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise ImportError", "has no causal-ensemble"),
        ("__version__ = '0.0.1'; __path__ = [{home!r}]", r"has causal-ensemble 0\.0\.1"),
    ],
)
def test_a_worker_with_other_code_is_reported_before_any_work(fit, tmp_path, source, message):
    (shadow := tmp_path / "shadow").mkdir()
    (shadow / "causal_ensemble.py").write_text(source.format(home=ce.__path__[0]))
    with dask_cluster({"PYTHONPATH": shadow}) as (client, _), pytest.raises(ce.RunError, match=message):
        fit("ges", scheduler=client.scheduler.address)
    assert not (tmp_path / "cache").exists()


def test_a_lost_scheduler_is_an_error(fit, tmp_path):
    (signs := tmp_path / "signs").mkdir()
    with dask_cluster({}, SIGNS=signs) as (client, _), ThreadPoolExecutor(1) as pool:
        job = pool.submit(fit, "troubled:slow", 200, scheduler=client.scheduler.address)
        wait_for(lambda: list(signs.iterdir()))
        psutil.Process(client.run_on_scheduler(os.getpid)).kill()
        with pytest.raises(ce.RunError, match=r"scheduler|cluster"):
            job.result(120)


def test_a_named_cluster_class_is_started(fit):
    options = {
        "n_workers": 0,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    job = fit("troubled:correlated", cluster_class="distributed.LocalCluster", cluster_options=options, workers=1)
    assert job.record.fits.computed == 4


def test_dasks_tls_settings_are_honoured(fit, tmp_path):
    import dask
    from distributed.security import Security

    made, pem = Security.temporary(), tmp_path / "tls.pem"
    pem.write_text(made.tls_client_key + made.tls_client_cert)
    keys = ["ca-file", *(f"{role}.cert" for role in ("client", "scheduler", "worker"))]
    variables = {
        f"DASK_DISTRIBUTED__COMM__TLS__{key.replace('.', '__').replace('-', '_').upper()}": pem for key in keys
    }
    with dask_cluster({}, protocol="tls", security=made, **variables) as (client, _):
        on_cluster = partial(fit, "troubled:correlated", scheduler=client.scheduler.address)
        with pytest.raises(ce.RunError, match="cannot connect"):
            on_cluster()
        with dask.config.set({f"distributed.comm.tls.{key}": str(pem) for key in keys}):
            assert on_cluster().record.fits.computed == 4


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_driver_leaves_no_process_and_the_command_resumes(small_csv, tmp_path, ending):
    command = ("discover", small_csv, "--out", tmp_path / "run", "--cache", tmp_path / "cache", "--resamples", 16)
    with running("causal-ensemble", *command, "--experts", "troubled:slow,troubled:hangs", "--workers", 3) as driver:
        wait_for(lambda: list((tmp_path / "cache").rglob("*.npz")))
        time.sleep(1)
        children = driver.children(recursive=True)
        assert any("server_process" in " ".join(child.cmdline()) for child in children)
        os.killpg(driver.pid, ending)  # as a terminal does
        assert driver.wait(30) == (1 if ending == signal.SIGINT else -ending)
        wait_for(lambda: not alive(children), 15)
    assert not (tmp_path / "run").exists()
    if ending == signal.SIGKILL:
        run("causal-ensemble", *command, "--experts", "troubled:slow")
        assert 0 < record(tmp_path / "run")["fits"]["cached"] < 16


@needs_root
def test_a_full_disk_is_a_clear_error_and_spoils_no_earlier_run(small_run, tmp_path):
    small_run.save(tmp_path / "earlier")
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=1m none disk && cp -r earlier disk/run && ! cat /dev/zero >disk/filler 2>/dev/null
        causal-ensemble aggregate earlier --out disk/run >/dev/null; echo "status $?"
        diff -r earlier disk/run && ls -A disk
        python -c 'from causal_ensemble.tasks.cache import Cache; Cache("disk/cache").put("fits", 1, {})' 2>&1 | tail -1
    """
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert "error: cannot write disk/run: No space left on device" in done.stderr
    assert done.stdout.splitlines()[:3] == ["status 1", "filler", "run"]
    assert "RunError: cannot write to the cache" in done.stdout


@needs_root
@pytest.mark.long
def test_workers_in_other_network_namespaces_give_the_local_result(small_csv):
    script = ROOT / "deployments/namespaces.sh"
    assert "equals the local run" in run(script, small_csv, "--resamples", 4).stdout

"""Whole commands, Prefect's start included: wall time, and the peak memory of all their processes.

python benchmarks/scale.py [sachs] [against-ges] [sizes] [workers] [scheduling] [transport]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

from causal_ensemble import evaluate, simulate
from causal_ensemble.experiments.markdown import markdown_table
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.settings import Execution
from causal_ensemble.simulation.noisy_experts import simulate_votes
from causal_ensemble.tasks.cache import Cache
from causal_ensemble.tasks.cluster import Cluster
from causal_ensemble.workers.fan_out import FanOut

SACHS = Path(__file__).parents[1] / "examples/sachs"


def run_command(work: Path, data: Path, *options: str) -> dict[str, float]:
    command = [Path(sys.executable).with_name("causal-ensemble"), "discover", data, "--out", work / "run", *options]
    start, peak = time.monotonic(), 0
    driver = psutil.Popen([*command, "--cache", work / "cache"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(process.memory_info().rss for process in [driver, *driver.children(recursive=True)]))
        time.sleep(0.2)
    assert driver.returncode == 0, f"{command} failed"
    return {"seconds": round(time.monotonic() - start), "GB": round(peak / 1e9, 1)}


def run_simulated(
    work: Path, variables: int, rows: int, mechanism: str, experts: str = "default", resamples: int = 50
) -> dict[str, object]:
    frame, truth = simulate(variables=variables, rows=rows, mechanism=mechanism, seed=1)
    frame.to_csv(work / "data.csv", index=False, float_format="%.6g")
    cost = run_command(work, work / "data.csv", "--experts", experts, "--resamples", str(resamples))
    case = {"d": variables, "rows": rows, "mechanism": mechanism, "experts": experts, "resamples": resamples}
    return case | cost | {"edges": len(truth.edges), "SHD": evaluate(work / "run", truth)["shd"]}


def sachs(work: Path) -> Iterator[dict[str, object]]:
    with mock.patch.dict(os.environ, PREFECT_HOME=str(work / "prefect"), NUMBA_CACHE_DIR=str(work / "kernels")):
        for run, seed in (("first after installing", "0"), ("another seed", "1"), ("repeat", "1")):
            yield {"run": run} | run_command(
                work, SACHS / "data.csv", "--truth", str(SACHS / "truth.csv"), "--seed", seed
            )


def against_ges(work: Path) -> Iterator[dict[str, object]]:
    from causallearn.search.ScoreBased.GES import ges

    ours = run_simulated(work, 40, 5000, "linear")
    values, start = pd.read_csv(work / "data.csv").to_numpy(), time.monotonic()
    with threadpool_limits(1):
        ges(values)
    one_fit = time.monotonic() - start
    yield ours | {"one causal-learn GES": round(one_fit, 1), "run in such fits": round(ours["seconds"] / one_fit, 1)}


def sizes(work: Path) -> Iterator[dict[str, object]]:
    for rows in (5000, 50_000, 1_000_000):
        yield run_simulated(work, 20, rows, "mlp")
    for variables in (100, 200):
        yield run_simulated(work, variables, 5000, "mlp")
    yield run_simulated(work, 500, 5000, "linear", "linear", 10)


def fitting_seconds(cache: Path, frame: pd.DataFrame, workers: int, **options: object) -> float:
    job = prepare_discovery(frame, None, None, options)
    with Cluster(Execution(workers=workers)) as cluster:
        cluster.threads()  # connects
        start = time.monotonic()
        job.with_fits(FanOut(job.work, cluster, cluster.execution, Cache(cache)).run())
        return time.monotonic() - start


def workers(work: Path) -> Iterator[dict[str, object]]:
    frame = simulate(variables=60, rows=5000, mechanism="mlp")[0]
    one, two = (fitting_seconds(work / str(count), frame, count) for count in (1, 2))
    yield {"1 worker": round(one, 1), "2 workers": round(two, 1), "ratio": round(one / two, 2)}


def scheduling(work: Path) -> Iterator[dict[str, object]]:
    """The driver's CPU here includes the local scheduler and worker, so it bounds a remote driver's."""
    frame, cpu = simulate(variables=10, rows=100)[0], time.process_time()
    seconds = fitting_seconds(work, frame, 2, experts=[lambda sample: np.zeros((10, 10))], resamples=10_000)
    cost = {"ms per fit": seconds / 10, "driver's CPU ms per fit": (time.process_time() - cpu) / 10}
    yield {"fits": 10_000, **cost, "driver's GB": psutil.Process().memory_info().rss / 1e9}


def transport(work: Path) -> Iterator[dict[str, object]]:
    """The ot estimator with 30 restarts and 6 experts. Simulated votes give every pair its own shares."""
    from causal_ensemble.competence.transport import estimate_by_transport

    for variables in (20, 100):
        shares, start = np.eye(3)[simulate_votes(variables, 6, 50, "medium", 0)[1]].mean(axis=1), time.process_time()
        estimate_by_transport(shares)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        yield {"d": variables, "CPU seconds": round(time.process_time() - start), "peak GB": peak}


if __name__ == "__main__":
    parts = {
        part.__name__.replace("_", "-"): part for part in (scheduling, transport, sachs, against_ges, workers, sizes)
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            rows = []
            for row in parts[name](Path(folder)):
                print(row, file=sys.stderr, flush=True)
                rows.append(row)
        print(f"{name}\n\n{markdown_table(pd.DataFrame(rows), 2)}", flush=True)

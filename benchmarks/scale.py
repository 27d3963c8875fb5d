"""Whole commands, Prefect's start included: wall time, and the CPU time and peak memory of all their processes.

python benchmarks/scale.py [scheduling] [sachs] [survey] [dense] [against-release] [widths] [lengths] [transport]
"""

import io
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
from long_tables import long_table
from threadpoolctl import threadpool_limits

from causal_ensemble import discover, evaluate, simulate
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.noisy_experts import simulate_votes
from causal_ensemble.runs.evaluation.metrics import shd
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.workers.fan_out import FanOut
from causal_ensemble.settings import Execution
from causal_ensemble.tasks.cache import Cache
from causal_ensemble.tasks.cluster import Cluster

ROOT = Path(__file__).parents[1]
RELEASE = "b09c5d5"
SACHS = ROOT / "examples/sachs/data.csv"
SURVEY = ROOT / "tests/faults/one-factor-survey.csv"
COMMAND = "import sys; from causal_ensemble.flows.cli import main; sys.exit(main())"
ROUNDS = 5  # a shared machine's speed drifts, so what is compared takes turns


def _is_working(process: psutil.Process) -> bool:
    return "".join(process.cmdline()).endswith(".fit_process") and process.status() == psutil.STATUS_RUNNING


def measured(program: str, *arguments: object, **variables: object) -> dict[str, float]:
    """The driver's CPU is serial while no worker is at work, since more workers could not shorten that time."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    start = time.monotonic()
    peak = 0
    serial = 0.0
    cpu = {}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    driver = psutil.Popen([sys.executable, "-c", program, *map(str, arguments)], env=environment, **quiet)
    while driver.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [driver, *driver.children(recursive=True)]
            before = cpu.get(driver.pid, 0)
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            serial += 0 if any(map(_is_working, family)) else cpu[driver.pid] - before
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.1)
    assert driver.returncode == 0, f"{arguments} failed"
    seconds = {"seconds": time.monotonic() - start, "CPU": sum(cpu.values()), "driver's CPU": cpu[driver.pid]}
    return {name: round(value, 1) for name, value in (seconds | {"serial": serial, "GB": peak / 1e9}).items()}


def run_command(work: Path, data: Path, *options: str, **variables: object) -> dict[str, float]:
    return measured(COMMAND, "discover", data, "--out", work / "run", "--cache", work / "cache", *options, **variables)


def run_simulated(work: Path, model: dict[str, object], **variables: object) -> dict[str, object]:
    frame, truth = simulate(**{"rows": 5000, "seed": 1} | model)
    frame.to_csv(work / "data.csv", index=False, float_format="%.6g")
    cost = run_command(work, work / "data.csv", **variables)
    return model | cost | {"SHD": evaluate(work / "run", truth)["shd"], "empty graph": len(truth.edges)}


def flop(model: dict[str, object]) -> dict[str, object]:
    from peers import peers_for

    frame, truth = simulate(**{"rows": 5000, "seed": 1} | model)
    start = time.process_time()
    found = peers_for("continuous", [])["flopsearch boss"](frame)
    return {"FLOP's CPU": time.process_time() - start, "FLOP's SHD": shd(truth.matrix, extension(found))}


def sachs(work: Path) -> Iterator[dict[str, object]]:
    for seed in ("1", "2"):  # the first compiles kernels and creates Prefect's database, if that is still to do
        command = run_command(work, SACHS, "--seed", seed)
    yield {"run": "Python"} | measured("import sys, causal_ensemble; causal_ensemble.discover(sys.argv[1])", SACHS)
    yield {"run": "the command"} | command
    yield {"run": "the command, cached"} | run_command(work, SACHS, "--seed", "2")
    for name in ("--no-server", "--no-server, cached"):
        yield {"run": name} | run_command(work, SACHS, "--no-server")


def survey(work: Path) -> Iterator[dict[str, object]]:
    """The sparse table has as many rows and columns, which are also ratings from 1 to 5.

    Recognition is off, since it would turn the items of one factor into a single column.
    """
    frame = simulate(variables=40, rows=2000, seed=1)[0]
    frame.apply(np.digitize, bins=[-1.5, -0.5, 0.5, 1.5]).add(1).to_csv(work / "sparse.csv", index=False)
    for path in (work / "sparse.csv", SURVEY):
        yield {"table": path.name} | run_command(work, path, "--design", "none")


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least of three calls, on one thread."""
    with threadpool_limits(1):
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def summary_of(rounds: list[dict[str, object]], spread_of: str) -> dict[str, object]:
    """The median of each figure, and the range of one."""
    figures = pd.DataFrame(rounds)
    spread = f"{figures[spread_of].min():.1f} to {figures[spread_of].max():.1f}"
    return figures.median(numeric_only=True).to_dict() | {f"range of {spread_of}": spread}


def dense(work: Path) -> Iterator[dict[str, object]]:
    """25 ratings with one common factor and 5 resamples, in fits of andrey-core's GES at 100 variables."""
    import andrey

    wide = simulate(variables=100, rows=5000, seed=1)[0]
    ratings = pd.read_csv(SURVEY).iloc[:, :25]
    for rows in (500, len(ratings)):
        rounds = []
        for _ in range(ROUNDS):
            one_fit = cpu_seconds(partial(andrey.ges, wide))
            seconds = cpu_seconds(partial(discover, ratings[:rows], resamples=5, design="none"))
            rounds.append({"CPU": seconds, "one fit of GES": one_fit, "fits": seconds / one_fit})
        yield {"rows": rows} | summary_of(rounds, spread_of="fits")


def against_release(work: Path) -> Iterator[dict[str, object]]:
    (package := work / "release/causal_ensemble").mkdir(parents=True)
    for folder, place in (("ensemble", ""), ("tasks", "tasks"), ("flows", "flows")):
        archive = subprocess.check_output(["git", "archive", f"{RELEASE}:{folder}"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(package / place, filter="data")
    environments = {RELEASE: {"PYTHONPATH": package.parent}, "now": {}}
    runs = {name: [] for name in environments}
    for _ in range(1 + ROUNDS):
        for name, variables in environments.items():
            runs[name].append(run_simulated(work, {"variables": 100, "mechanism": "mlp"}, **variables))
            shutil.rmtree(work / "cache")
            shutil.rmtree(work / "run")  # the release would not replace a run of a later format
    for name, (_compiling, *rounds) in runs.items():
        yield {"code": name} | summary_of(rounds, spread_of="CPU")


def widths(work: Path) -> Iterator[dict[str, object]]:
    for variables in (100, 1000):
        yield run_simulated(work, {"variables": variables}) | flop({"variables": variables})


def lengths(work: Path) -> Iterator[dict[str, object]]:
    for rows in (1_000_000, 10_000_000):
        frame = long_table("linear", 101, rows)[0].round(4)
        pyarrow.csv.write_csv(pyarrow.table(frame), work / "data.csv")
        del frame
        yield {"rows": rows} | run_command(work, work / "data.csv")


def scheduling(work: Path) -> Iterator[dict[str, object]]:
    """The driver's CPU here includes the local scheduler and worker, so it bounds a remote driver's."""
    import distributed  # noqa: F401 (its import is no cost of a fit)

    options = {"experts": [lambda sample: np.zeros((10, 10))], "resamples": 10_000}
    job = prepare_discovery(simulate(variables=10, rows=100)[0], None, None, options)
    cpu = time.process_time()
    with Cluster(Execution(workers=2)) as cluster:
        cluster.threads()  # connects
        start = time.monotonic()
        job.with_fits(FanOut(job.work, cluster, Cache(work)).run())
        seconds = time.monotonic() - start
    cost = {"ms per fit": seconds / 10, "driver's CPU ms per fit": (time.process_time() - cpu) / 10}
    yield {"fits": 10_000, **cost, "driver's GB": psutil.Process().memory_info().rss / 1e9}


def transport(work: Path) -> Iterator[dict[str, object]]:
    """The ot estimator with 30 restarts and 6 experts. Simulated votes give every pair its own shares."""
    from causal_ensemble.vote.competence.transport import estimate_by_transport

    for variables in (20, 100):
        shares = np.eye(3)[simulate_votes(variables, 6, 50, "medium", 0)[1]].mean(axis=1)
        start = time.process_time()
        estimate_by_transport(shares)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        yield {"d": variables, "CPU seconds": round(time.process_time() - start), "peak GB": peak}


if __name__ == "__main__":
    parts = {
        part.__name__.replace("_", "-"): part
        for part in (scheduling, sachs, survey, dense, against_release, widths, lengths, transport)
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            rows = []
            for row in parts[name](Path(folder)):
                print(row, file=sys.stderr, flush=True)
                rows.append(row)
        print(f"{name}\n\n{markdown_table(pd.DataFrame(rows), 2)}", flush=True)

"""Tables with many levels, missing cells or dense clumps, and the same with ten times the rows.

python benchmarks/hard_tables.py DATA

DATA holds `working/` and `real/lathe`. Figures are the CPU time of default runs from Python, in multiples of the time
to import our main libraries. A real table is lengthened by drawing its rows, with 5% of the cells from other rows.
Memory is an upper bound, since a new process inherits its parent's peak.
"""

import logging
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from real_speed import import_seconds
from threadpoolctl import threadpool_limits

import causal_ensemble as ce
from causal_ensemble.lab.experiments.markdown import markdown_table

_REPLACED = 0.05


def real(path: Path, times: int) -> pd.DataFrame:
    frame = pd.read_csv(path)
    if times == 1:
        return frame
    rng = np.random.default_rng(0)
    rows = rng.integers(len(frame), size=times * len(frame))
    # Exact copies would be counted as duplicates, and dropped.
    noisy = {name: np.where(rng.random(len(rows)) < _REPLACED, rng.permutation(rows), rows) for name in frame}
    return pd.DataFrame({name: frame[name].to_numpy()[own] for name, own in noisy.items()})


def sparse_flags(times: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    flags = np.zeros((times * 20_000, 60))
    for child in range(flags.shape[1]):
        parents = rng.choice(max(child, 1), min(child, 2), replace=False)
        flags[:, child] = rng.logistic(size=len(flags)) < 2 * flags[:, parents].sum(axis=1) - 3.2
    return pd.DataFrame(np.where(rng.random(flags.shape) < 0.1, np.nan, flags)).add_prefix("flag")


def wide(times: int) -> tuple[pd.DataFrame, ce.Graph]:
    return ce.simulate(variables=200, rows=times * 2000, seed=1)


def seconds_of(work: Callable[[], object]) -> float:
    logging.disable()
    with threadpool_limits(1):
        start = time.process_time()
        work()
        return time.process_time() - start


def discovering(make: Callable[[int], pd.DataFrame], times: int) -> dict[str, float]:
    return {"discover": seconds_of(partial(ce.discover, make(times)))}


def with_pages(times: int) -> dict[str, float]:
    frame, graph = wide(times)
    with tempfile.TemporaryDirectory() as folder:
        run, audit, contest = (Path(folder) / name for name in ("run", "audit", "contest"))
        frame.to_csv(data := Path(folder) / "data.csv", index=False)
        return {
            "discover": seconds_of(lambda: ce.discover(data).save(run)),
            "audit": seconds_of(lambda: ce.audit(graph, data).save(audit)),
            "contest": seconds_of(lambda: ce.load_run(run).contest(forbid=graph.edges[:1]).save(contest)),
        }


def _with_peak(measure: Callable[[], dict[str, float]]) -> tuple[dict[str, float], float]:
    return measure(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_a_new_process(measure: Callable[[], dict[str, float]]) -> tuple[dict[str, float], float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, measure).result()


if __name__ == "__main__":
    data = Path(sys.argv[1])
    working = [file for file in sorted(data.glob("working/*.csv")) if file.stem != "labels"]
    for file in working:  # loads every kernel and library
        seconds_of(partial(ce.discover, file, resamples=2))
    imports = import_seconds()
    ratios = [seconds_of(partial(ce.discover, file)) / imports for file in working]
    print(
        f"The imports take {imports:.1f} s. Working tables: median {median(ratios):.2f}, worst {max(ratios):.2f}\n",
        flush=True,
    )
    cases = {
        "laptop prices": partial(discovering, partial(real, data / "working/laptop_prices.csv")),
        "lathe": partial(discovering, partial(real, data / "real/lathe/data.csv")),
        "sparse flags": partial(discovering, sparse_flags),
        "200 columns": with_pages,
    }
    rows = []
    for name, measure in cases.items():
        (short, _), (long, peak) = (in_a_new_process(partial(measure, times)) for times in (1, 10))
        for call, seconds in short.items():
            rows.append({"table": name, "call": call, "imports": seconds / imports})
            rows[-1] |= {"with ten times the rows": long[call] / seconds, "GB then": peak}
            print(rows[-1], file=sys.stderr, flush=True)
    print(markdown_table(pd.DataFrame(rows), 1))

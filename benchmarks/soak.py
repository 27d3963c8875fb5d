"""Two schedules side by side, every minute, on changing tables of one name, with one run killed on the way.

python benchmarks/soak.py [RUNS_OF_EACH]
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

import causal_ensemble as ce

COMMAND = Path(sys.executable).with_name("causal-ensemble")
SITES = ("north", "south")


def start(*arguments: object, **variables: str) -> psutil.Popen:
    return psutil.Popen([COMMAND, *map(str, arguments)], env=os.environ | variables, stderr=subprocess.DEVNULL)


def ask(api: str, kind: str) -> list[dict]:
    with suppress(httpx.TransportError):
        return httpx.post(f"{api}/{kind}/filter", json={}, timeout=60).raise_for_status().json()
    return []


def write_tables(folder: Path, number: int) -> None:
    for seed, site in enumerate(SITES):
        (folder / site).mkdir(exist_ok=True)
        frame = ce.simulate(variables=5, rows=2000, noise="uniform", seed=seed)[0]
        frame.sample(500, random_state=number).to_csv(folder / site / "draft", index=False)
        (folder / site / "draft").replace(folder / site / "data.csv")


def kill_a_run(served: psutil.Process) -> bool:
    """One that has lived long enough to be running."""
    for child in served.children():
        with suppress(psutil.NoSuchProcess):
            if "spawn_main" in " ".join(child.cmdline()) and time.time() - child.create_time() > 7:
                child.kill()
                return True
    return False


def soak(folder: Path, wanted: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    api = f"http://127.0.0.1:{port}/api"
    home = {"PREFECT_HOME": str(folder / "home"), "CAUSAL_ENSEMBLE_CACHE": str(folder / "cache")}
    write_tables(folder, 0)
    served = []
    for site in SITES:  # the first starts the server, which the second joins
        options = ("--cron", "* * * * *", "--out", folder / "runs", "--resamples", 6, "--port", port)
        served.append(start("serve", folder / site / "data.csv", *options, PREFECT_API_URL=api, **home))
        while len(ask(api, "deployments")) < len(served):
            time.sleep(1)
    lasting = [*served, *(child for child in served[0].children() if "server_process" in " ".join(child.cmdline()))]
    seen = set(lasting)
    memory: dict[int, list[int]] = {}
    is_killed = False
    while (done := len(list(folder.glob("runs/*/run.json")))) < 2 * wanted:
        if done not in memory:
            write_tables(folder, done)
            memory[done] = [process.memory_info().rss >> 20 for process in lasting]
        is_killed = is_killed or (done >= wanted and kill_a_run(served[1]))
        seen.update(child for process in served for child in process.children(recursive=True))
        time.sleep(1)
    for process in reversed(served):
        process.terminate()  # what a shell starts in the background ignores SIGINT
        process.wait(120)
    print("processes left:", len(psutil.wait_procs(list(seen), 30)[1]), "of", len(seen))
    for done in sorted(memory)[:: max(1, len(memory) // 6)]:
        print(f"MiB of both commands and the server after {done} runs:", memory[done])

    viewer = start("ui", "--no-browser", "--port", port, **home)
    while not (runs := ask(api, "flow_runs")):
        time.sleep(1)
    viewer.terminate()
    print(dict(Counter(run["state_name"] for run in runs)))
    records = {path.name: ce.load_run(path).record for path in (folder / "runs").iterdir()}
    compared = [(record, records[record["drift"]["previous"]]) for record in records.values() if record["drift"]]
    mixed = sum(new["data"]["location"] != old["data"]["location"] for new, old in compared)
    print(f"compared for drift: {len(compared)}, of which with the other table: {mixed}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        soak(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 30)

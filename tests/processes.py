"""Real servers, workers and commands for tests. All listen on loopback, and all are ended by their id."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[1]
PLUGINS = Path(__file__).with_name("plugins")


def environment(**extra):
    paths = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(PLUGINS)}
    return os.environ | paths | {name: str(value) for name, value in extra.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if found := condition():
                return found
        time.sleep(0.1)
    raise TimeoutError(f"still waiting for {condition}")


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@contextmanager
def running(program, *arguments, stderr=subprocess.DEVNULL, cwd=None, **variables):
    command = [BIN / program, *map(str, arguments)]
    process = psutil.Popen(
        command, env=environment(**variables), stdout=subprocess.DEVNULL, stderr=stderr, cwd=cwd, start_new_session=True
    )
    try:
        yield process
    finally:
        for member in alive([process]):
            for own in [*member.children(recursive=True), member]:
                with suppress(psutil.NoSuchProcess):
                    own.kill()
        process.wait()


def run(program, *arguments, status=0, cwd=None, **variables):
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        env=environment(**variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


@contextmanager
def prefect_server(home, **variables):
    port = free_port()
    with running("prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui", PREFECT_HOME=home,
                 PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS=2, **variables):  # fmt: skip
        wait_for(lambda: httpx.get(f"http://127.0.0.1:{port}/api/health").is_success)
        yield f"http://127.0.0.1:{port}/api"


@contextmanager
def dask_cluster(*workers, protocol="tcp", security=None, **variables):
    """Yields a client and the worker processes. Each of `workers` is a dict of variables, and perhaps `resources`."""
    from distributed import Client

    address = f"{protocol}://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        options = ("--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        stack.enter_context(running("dask", "scheduler", *options, **variables))
        options = (address, "--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", "--no-dashboard")
        started = []
        for own in map(dict, workers):
            declared = ("--resources", own.pop("resources")) if "resources" in own else ()
            started.append(stack.enter_context(running("dask", "worker", *options, *declared, **variables, **own)))
        client = stack.enter_context(Client(address, timeout=90, set_as_default=False, security=security))
        client.wait_for_workers(len(workers), timeout=90)
        yield client, started

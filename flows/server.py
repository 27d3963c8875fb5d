"""The Prefect API of a command: the user's own, or a server that lives as long as the command."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from ..errors import InputError, RunError
from ..files import require_writable
from ..runs.workers.lifetime import SERVER_LIFELINE, start_module
from ..tasks.execution import CONNECT_SECONDS
from . import NO_ANALYTICS

_START_SECONDS = 180
_NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "afp", "webdav", "fuse.sshfs")
_SETTINGS = {
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    # So that a run's tasks show in the UI while it lasts.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
}


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {wanted}: {error}; choose another with --port") from error


def _check_reachable(url: str) -> None:
    import httpx
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True, httpx_settings={"timeout": CONNECT_SECONDS}) as client:
            # The client's own check retries for a minute, so one plain request goes out with its credentials.
            answer = httpx.Client.send(client._client, client._client.build_request("GET", "/hello"))
            if answer.status_code in (401, 403):
                raise RunError(f"the Prefect API at {url} refuses us; set PREFECT_API_AUTH_STRING or PREFECT_API_KEY")
            answer.raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise RunError(
            f"cannot reach the Prefect API at {url}: {error}. Correct PREFECT_API_URL, or unset it"
        ) from error


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def _is_ours_to_start(url: str, ui_port: int | None) -> bool:
    """Whether the API that is set is the very one that `ui` or `serve` is about to offer."""
    our_urls = [f"http://{host}:{ui_port}/api" for host in ("127.0.0.1", "localhost")]
    return ui_port is not None and url.rstrip("/") in our_urls and not _is_listening(ui_port)


def _is_on_network(path: Path) -> bool:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(mount.mountpoint)]
    if not mounts:
        return path.resolve().drive.startswith("\\\\")  # a share of Windows that has no letter
    innermost = max(mounts, key=lambda mount: len(mount.mountpoint))
    return innermost.fstype.startswith(_NETWORK_DISKS) or "remote" in innermost.opts.split(",")


def _database(home: Path) -> Path:
    require_writable(home, "choose another with PREFECT_HOME, or use --no-server")
    if _is_on_network(home):
        raise InputError(
            f"{home} is on a network disk, where Prefect's SQLite database can be corrupted; "
            "set PREFECT_HOME to a local folder, or PREFECT_API_URL to a server, or use --no-server"
        )
    return home / "causal-ensemble.db"


def _wait_until_listening(process: "subprocess.Popen[bytes]", port: int, log: IO[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if _is_listening(port):
            return
        time.sleep(0.05)
    log.seek(0)
    last_words = log.read().decode(errors="replace").strip().splitlines()[-3:]
    raise RunError(f"the Prefect server did not start: {' '.join(last_words) or 'it gave no reason'}")


@contextmanager
def prefect_api(ui_port: int | None = None, meanwhile: Callable[[], object] = lambda: None) -> Iterator[str]:
    """Yields the address of the UI. Our own server serves one only on `ui_port`."""
    from prefect.settings import get_current_settings, temporary_settings

    settings = get_current_settings()
    if settings.api.url and not _is_ours_to_start(settings.api.url, ui_port):
        _check_reachable(settings.api.url)
        meanwhile()
        yield settings.ui_url or settings.api.url
        return
    port = _free_port(ui_port or 0)
    address = f"http://127.0.0.1:{port}"
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    no_proxy = dict.fromkeys(("no_proxy", "NO_PROXY"), f"127.0.0.1,{exempt}" if exempt != "*" else exempt)
    reach = {"PREFECT_API_URL": f"{address}/api", **no_proxy}
    shown = {"PREFECT_SERVER_UI_ENABLED": str(ui_port is not None), "PREFECT_SERVER_UI_API_URL": "/api"}
    arguments = [str(_database(settings.home)), str(port)]
    with tempfile.TemporaryFile() as log:
        environment = os.environ | NO_ANALYTICS | _SETTINGS | shown | reach
        process = start_module(f"{__package__}.server_process", arguments, environment, log, subprocess.STDOUT)
        held = SERVER_LIFELINE.set(process.stdin)
        try:
            os.environ.update(no_proxy)
            with temporary_settings({"api.url": f"{address}/api", "ui_url": address}):
                from ..tasks.watching import STARTED_TASKS, wait_until_stored  # Prefect loads while its server starts

                STARTED_TASKS.clear()  # any earlier ones went to another server
                meanwhile()
                _wait_until_listening(process, port, log)
                try:
                    yield address
                finally:
                    if process.poll() is None:
                        wait_until_stored()
        finally:
            SERVER_LIFELINE.reset(held)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(b"goodbye", timeout=CONNECT_SECONDS)
            process.kill()
            process.wait()

"""A process that marks a flow run as crashed if its standard input closes, as it does when the driver is killed."""

import base64
import json
import sys

import httpx

_CRASHED = {"state": {"type": "CRASHED", "message": "The process that ran this flow was killed."}, "force": True}
_UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}


def _report_crash(url: str, run: str, key: str | None, is_basic: bool) -> None:
    credentials = f"Basic {base64.b64encode(key.encode()).decode()}" if key and is_basic else f"Bearer {key}"
    with httpx.Client(base_url=url, headers={"Authorization": credentials} if key else {}) as api:
        api.post(f"flow_runs/{run}/set_state", json=_CRASHED)
        tasks = api.post("task_runs/filter", json={"flow_runs": {"id": {"any_": [run]}}, "task_runs": _UNFINISHED})
        for task in tasks.json():
            api.post(f"task_runs/{task['id']}/set_state", json=_CRASHED)


if __name__ == "__main__":
    _report_crash(**json.load(sys.stdin))

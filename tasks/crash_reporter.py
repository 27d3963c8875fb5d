"""A process that marks flow runs as crashed if its standard input closes, as it does when the driver is killed."""

import json
import sys
from typing import Any


def _report_crashes(filters: dict[str, Any]) -> None:
    """`filters` are those of `read_flow_runs`, as JSON."""
    # Prefect takes seconds to import, which a run that ends well need not pay for.
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter, TaskRunFilter
    from prefect.states import Crashed

    unfinished = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    message = "The process that ran this flow was killed."
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(unfinished | filters.get("run", {})),
            deployment_filter=DeploymentFilter.model_validate(filters["deployment"])
            if "deployment" in filters
            else None,
        ):
            client.set_flow_run_state(run.id, Crashed(message=message), force=True)
            of_run = FlowRunFilter.model_validate({"id": {"any_": [run.id]}})
            for task in client.read_task_runs(
                flow_run_filter=of_run, task_run_filter=TaskRunFilter.model_validate(unfinished)
            ):
                client.set_task_run_state(task.id, Crashed(message=message), force=True)


if __name__ == "__main__":
    _report_crashes(json.load(sys.stdin))

"""What a run shows in the Prefect UI, and the event that it emits on drift."""

import base64
import math
from typing import Any

from prefect.artifacts import create_image_artifact, create_table_artifact
from prefect.events import emit_event
from prefect.runtime import deployment, flow_run

from ..evaluation.metrics import METRICS
from ..report.drawing import draw
from ..report.summary import metric_rows
from ..results.findings import Findings
from ..results.frames import edge_frame
from ..results.record import Drift

DRIFT_EVENT = "causal-ensemble.drift.detected"
_MOST_ROWS = 500


def _cell(value: Any) -> Any:
    return (float(f"{value:.3g}") if math.isfinite(value) else None) if isinstance(value, float) else value


def publish_table(key: str, description: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        table = [{column: _cell(value) for column, value in row.items()} for row in rows[:_MOST_ROWS]]
        create_table_artifact(table, key=key, description=description)


def publish(result: Findings) -> None:
    picture = base64.b64encode(draw(result.variables, result.edge_list, result.run.design).encode()).decode()
    create_image_artifact(f"data:image/svg+xml;base64,{picture}", key="graph", description="The voted DAG")
    publish_table("edges", "Edges, most probable first", edge_frame(result).to_dict("records"))
    experts = result.run.guidance.experts
    rows = [{"expert": name, **vars(values), "matrix": str(values.matrix)} for name, values in experts.items()]
    publish_table("competence", "Whom the ensemble trusted", rows)
    publish_table("failures", "Failed fits", [vars(failure) for failure in result.run.failures])
    if result.metrics:
        rows = [dict(zip(("graph", *METRICS), row)) for row in metric_rows(result.metrics)]
        publish_table("metrics", "Against the true graph", rows)


def publish_drift(drift: Drift, history: str, folder: str) -> None:
    changes = [vars(change) for change in drift.changes]
    publish_table("drift", "Drift since the last run", changes or [{"change": "none beyond resampling noise"}])
    if changes:
        emit_event(
            DRIFT_EVENT,
            resource={
                "prefect.resource.id": f"causal-ensemble.history.{deployment.name or flow_run.flow_name}",
                "history": history[-400:],
            },
            payload={"run": folder, "previous": drift.previous, "changes": changes[:_MOST_ROWS]},
        )

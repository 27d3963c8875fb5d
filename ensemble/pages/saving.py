"""Writing a run folder. Its pages need libraries that reading one does without."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ..destination import put_texts, writing_folder
from ..files import Location
from ..graphs.escaping import csv_text
from ..graphs.writing import graph_files
from ..progress import shown_if_long
from ..runs.folder import FILES, MARKER, put_findings
from ..runs.mechanisms.summary import Mechanism, summarise
from ..runs.results.findings import Findings
from ..runs.results.frames import edge_frame, pair_frame
from ..runs.results.links import link_frame
from ..runs.workers.executor import Executor
from ..runs.workers.local import Threads
from .answers.queries import Answers, unasked_answers
from .report.drawing import as_png, as_svg
from .report.evidence import portions_of_charts
from .report.findings_page import render_findings
from .report.page import render_report
from .report.page_data import pair_data
from .report.scene import scene_of

_MOST_SENT = 200  # variables. The votes on more take longer to send than to explain


def _csv(frame: pd.DataFrame) -> str:
    return csv_text(list(frame.columns), frame.itertuples(index=False))


def _mechanisms(result: Findings, executor: Executor) -> Callable[[], list[Mechanism] | None]:
    if result.table is None or result.stored_mechanisms is not None:
        return lambda: result.stored_mechanisms
    work = partial(summarise, result.table, result.decision.probability, result.decision.dag)
    return executor.aside("summarise the mechanisms", work, result.table)


def _explanations(result: Findings, executor: Executor) -> Callable[[], dict[str, Any]]:
    if len(result.variables) > _MOST_SENT:
        return partial(pair_data, result)
    return executor.aside("explain the pairs", partial(pair_data, replace(result, table=None, committee=())))


@shown_if_long("write the pages")
def write_run(
    result: Findings, folder: Location, executor: Executor | None = None, answers: Answers | None = None
) -> None:
    """The workers of `executor` do the slow parts. Without `answers`, the pages give the leading links' effects."""
    executor = executor or Threads()
    explained = _explanations(result, executor)
    charts = [executor.aside("picture the pairs", portion, result.table) for portion in portions_of_charts(result)]
    summarised = _mechanisms(result, executor)
    scene = scene_of(result)
    drawn = executor.aside("draw the graph", partial(as_png, scene))
    answers = answers or unasked_answers(result)
    texts = {
        "edges.csv": _csv(edge_frame(result)),
        "pairs.csv": _csv(pair_frame(result)),
        "findings.html": render_findings(result, answers),
        "graph.svg": as_svg(scene),
        **graph_files(result.nodes, result.edge_list, result.run.hidden_causes),
        "report.html": render_report(result, charts, answers, explained()),
    }
    if result.run.design.past:
        texts["links.csv"] = _csv(link_frame(result))
    with writing_folder(folder, MARKER, FILES) as draft:
        put_texts(draft, texts)
        put_findings(draft, result, summarised())
        (draft / "graph.png").write_bytes(drawn())

"""Writing a run folder. Its pages need libraries that reading one does without."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from ..competence import storage
from ..destination import json_text, put_texts, writing_folder
from ..files import Location
from ..graphs.escaping import csv_text
from ..graphs.writing import graph_files
from ..knowledge.formats import to_toml
from ..plain import to_plain
from ..report.drawing import as_svg
from ..report.findings_page import render_findings
from ..report.page import render_report
from ..report.raster import as_png
from ..report.scene import scene_of
from ..results.findings import Findings
from ..results.frames import edge_frame, pair_frame
from ..results.links import link_frame
from ..results.record import FORMAT_VERSION
from ..votes.files import write_votes
from .folder import FILES, MARKER, MECHANISMS


def _csv(frame: pd.DataFrame) -> str:
    return csv_text(list(frame.columns), frame.itertuples(index=False))


def write_run(result: Findings, folder: Location) -> None:
    scene = scene_of(result)
    texts = {
        MARKER: json_text(replace(result.run, format_version=FORMAT_VERSION).to_json()),
        "edges.csv": _csv(edge_frame(result)),
        "pairs.csv": _csv(pair_frame(result)),
        "knowledge.toml": to_toml(result.knowledge),
        "report.html": render_report(result),
        "findings.html": render_findings(result),
        "graph.svg": as_svg(scene),
        **graph_files(result.nodes, result.edge_list, result.run.hidden_causes),
    }
    if result.run.design.past:
        texts["links.csv"] = _csv(link_frame(result))
    if result.mechanisms is not None:
        texts[MECHANISMS] = json.dumps([to_plain(mechanism) for mechanism in result.mechanisms])
    if result.metrics is not None:
        texts["metrics.json"] = json_text(result.metrics)
    with writing_folder(folder, MARKER, FILES) as draft:
        put_texts(draft, texts)
        (draft / "graph.png").write_bytes(as_png(scene))
        write_votes(draft / "votes.npz", result.votes, result.anchor, result.evidence)
        np.savez_compressed(
            draft / "posterior.npz",
            allow_pickle=False,
            votes=result.votes.fingerprint,
            **storage.to_arrays(result.competence),
            **vars(result.decision),
        )

"""The run folder. docs/formats.md describes its files."""

import json

import numpy as np

from ..competence.estimate import Competence
from ..errors import InputError
from ..files import Location, exists, read_bytes
from ..graphs.escaping import csv_text
from ..graphs.writing import Edge, graph_files
from ..knowledge.formats import read_knowledge, to_toml
from ..report.drawing import draw
from ..report.page import render_report
from ..settings import VoteOptions
from ..voting.decision import Decision
from ..voting.files import read_arrays, read_votes, write_votes
from .contest import stored_options
from .destination import check_destination, json_text, put_texts, writing_folder
from .result import Result
from .stages import FORMAT_VERSION

MARKER = "run.json"
FILES = (
    *(MARKER, "edges.csv", "pairs.csv", "votes.npz", "posterior.npz", "knowledge.toml", "metrics.json", "report.html"),
    *(f"graph.{ending}" for ending in ("svg", "dot", "gml", "graphml", "dagitty", "tetrad.txt")),
)


def check_run_destination(folder: Location) -> None:
    check_destination(folder, MARKER, FILES)


def save_run(result: Result, folder: Location) -> None:
    pairs = result.pairs
    texts = {
        MARKER: json_text(result.record),
        "edges.csv": csv_text(Edge._fields, result.edge_list),
        "pairs.csv": csv_text(list(pairs.columns), pairs.itertuples(index=False)),
        "knowledge.toml": to_toml(result.knowledge),
        "report.html": render_report(result),
        "graph.svg": draw(result.variables, result.edge_list),
        **graph_files(result.variables, result.edge_list),
    }
    if result.metrics is not None:
        texts["metrics.json"] = json_text(result.metrics)
    with writing_folder(folder, MARKER, FILES) as draft:
        put_texts(draft, texts)
        write_votes(draft / "votes.npz", result.votes, result.anchor)
        np.savez_compressed(draft / "posterior.npz", **vars(result.competence), **vars(result.decision))


def load_run(folder: Location) -> Result:
    """Open a run folder."""
    if not exists(f"{folder}/{MARKER}"):
        raise InputError(f"{folder} is not a run folder: it has no {MARKER}")
    try:
        record = json.loads(read_bytes(f"{folder}/{MARKER}"))
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} has format {record['format_version']}; upgrade causal-ensemble to open it")
        arrays, metrics = read_arrays(f"{folder}/posterior.npz"), f"{folder}/metrics.json"
        return Result(
            *read_votes(f"{folder}/votes.npz"),
            Competence(*(arrays[name] for name in Competence.__dataclass_fields__)),
            Decision(*(arrays[name] for name in Decision.__dataclass_fields__)),
            read_knowledge(f"{folder}/knowledge.toml"),
            stored_options(VoteOptions, record),
            record,
            json.loads(read_bytes(metrics)) if exists(metrics) else None,
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the run in {folder} is damaged: {type(error).__name__}: {error}") from error

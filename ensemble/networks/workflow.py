"""Training or contesting a network from files, into a model folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from ..data.knowledge.formats import read_knowledge
from ..data.knowledge.rules import Knowledge, Pair
from ..data.tables.options import TableOptions
from ..data.tables.reading import read_columns
from ..destination import check_destination, json_text, put_texts, writing_folder
from ..devices import resolve_device
from ..errors import InputError, require_range, unknown_name
from ..files import Location, inside, is_within, read_text
from ..graphs.escaping import csv_text
from ..graphs.writing import Edge
from ..pages.report.drawing import as_svg
from ..pages.report.scene import arrange
from ..streams import Stream
from .estimators import MODEL_FORMAT, ContestableClassifier, ContestableRegressor

_MARKER, _MODEL = "network.json", "model.safetensors"
_FILES = (_MARKER, _MODEL, "edges.csv", "weights.csv", "graph.svg")
_TEST_SHARE = 0.2

Model = ContestableClassifier | ContestableRegressor


def _read(data: Location, target: str, options: TableOptions) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable columns in the user's units, on the rows that have a target."""
    columns, set_aside = read_columns(data, options)
    if target not in columns:
        raise InputError(
            f"the target {target!r} is set aside: {set_aside[target]}"
            if target in set_aside
            else unknown_name("column", target, columns)
        )
    if len(columns[target].categories) > 2:
        raise InputError(
            f"the target {target!r} has {len(columns[target].categories)} categories, but at most 2 are allowed. "
            "If it is numeric, say so with --continuous"
        )
    frame = pd.DataFrame({name: column.to_series() for name, column in columns.items()})
    return frame.dropna(subset=target), set_aside


def _earlier_record(folder: Location, target: str) -> dict[str, Any]:
    try:
        record = json.loads(read_text(inside(folder, _MARKER)))
        trained_for = record["target"]
        # Read only so that a damaged record is refused here.
        _ = record["seed"], record["rounds"], TableOptions(**record["table_options"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is not a model folder: {error}") from error
    if trained_for != target:
        raise InputError(f"the model in {folder} predicts {trained_for!r}, not {target!r}")
    return record


def _performance(model: Model, test: pd.DataFrame, target: str) -> dict[str, float | None]:
    if isinstance(model, ContestableRegressor):
        return {"test_r2": float(r2_score(test[target], model.predict(test)))}
    is_second = test[target] == model.classes_[1]
    auc = float(roc_auc_score(is_second, model.predict_proba(test)[:, 1])) if is_second.nunique() == 2 else None
    return {"test_auc": auc, "test_accuracy": float(model.score(test, test[target]))}


def _write(model: Model, record: dict[str, Any], out: Location) -> None:
    weights = model.weights_
    edges = [(a, b, float(weights.loc[a, b])) for a, b in model.graph().edges]
    edges.sort(key=lambda edge: -edge[2])
    drawn = [Edge(a, b, weight / edges[0][2], "resolved") for a, b, weight in edges]
    texts = {
        _MARKER: json_text(record),
        "edges.csv": csv_text(("source", "target", "weight"), edges),
        "weights.csv": csv_text(("", *weights.columns), weights.itertuples()),
        "graph.svg": as_svg(arrange(model.variables_, drawn)),
    }
    with writing_folder(out, _MARKER, _FILES) as draft:
        model.save(draft / _MODEL)
        put_texts(draft, texts)


def run_network(
    data: Location,
    target: str,
    out: Location,
    *,
    resume: Location | None = None,
    inject: Location | None = None,
    knowledge: Location | None = None,
    threshold: float | None = None,
    forbid: Sequence[Pair] | None = None,
    epochs: int = 200,
    seed: int = 0,
    device: str = "auto",
    table_options: TableOptions | Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """One round of inspect, contest and retrain. Returns `network.json`, which lists every round so far."""
    check_destination(out, _MARKER, _FILES)
    if resume and is_within(out, resume):
        raise InputError("the earlier model is left untouched, so --out must be another folder")
    fresh: dict[str, Any] = {"seed": seed, "rounds": [], "table_options": {}}
    earlier = _earlier_record(resume, target) if resume else fresh
    seed = earlier["seed"]  # the test rows must stay the same
    reading = table_options or earlier["table_options"]
    require_range("seed", seed, 0, 2**32 - 1, whole=True)
    require_range("epochs", epochs, 1, 10**6, whole=True)
    require_range("threshold", threshold or 0, 0, 10**6)
    reading = reading if isinstance(reading, TableOptions) else TableOptions(**reading)
    frame, set_aside = _read(data, target, reading)
    rules = read_knowledge(knowledge).merged(Knowledge(forbidden=forbid or ()))
    rules.constraints(list(frame.columns), set_aside)
    is_test = Stream.TEST_ROWS.generator(seed).permutation(len(frame)) < _TEST_SHARE * len(frame)
    X, y = frame[~is_test].drop(columns=target), frame[target][~is_test]

    kind: type[Model] = ContestableRegressor if frame[target].dtype.kind == "f" else ContestableClassifier
    if resume:
        model = kind.load(inside(resume, _MODEL)).set_params(max_epochs=epochs, device=device)
        model.network_.to(resolve_device(device))
        if inject:
            model.inject(X, y, graph=inject, knowledge=rules)
    else:
        model = kind(max_epochs=epochs, random_state=seed, device=device)
        model.fit(X, y, graph=inject, knowledge=rules or None, set_aside=set_aside)
    if threshold is not None:
        model.set_params(threshold=threshold)
    if threshold is not None or (resume and not inject):
        model.contest(X, y, knowledge=rules)

    counts = {
        "threshold": model.threshold_,
        "allowed_edges": len(model.allowed_.edges),
        "edges": len(model.graph().edges),
    }
    record = {
        "format_version": MODEL_FORMAT,
        "target": target,
        "seed": seed,
        "table_options": asdict(reading),
        "set_aside": set_aside,
        "rounds": [*earlier["rounds"], counts | _performance(model, frame[is_test], target)],
    }
    _write(model, record, out)
    return record

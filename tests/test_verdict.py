"""Whether to believe a run."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import causal_ensemble as ce
from causal_ensemble.pages.report.summary import result_text
from causal_ensemble.runs.history import next_folder, with_drift

TESTS = Path(__file__).parent


def test_a_clean_table_meets_no_objection_and_that_comes_first(small_run):
    assert small_run.verdict == small_run.record["verdict"] == "no objection"
    text = result_text(small_run)
    assert text.startswith("Verdict: no objection") and text.index("Most probable edges") < text.index("Details")
    assert "theorem" not in text and "bound" in small_run.record["guidance"]["theorem_1"]
    assert small_run._repr_html_().index("Verdict") < small_run._repr_html_().index("<svg")


def test_an_undeclared_design_is_a_reason_with_its_remedy():
    found = ce.discover(TESTS / "faults/repeated-customers.csv", design="none", resamples=3)
    reasons = found.record["verdict_reasons"]
    assert found.verdict != "no objection" and len(reasons) <= 3
    assert any("--group" in reason["remedy"] for reason in reasons)


def test_rules_that_the_table_refutes_contradict_the_graph(small_run):
    found = small_run.contest(knowledge=ce.Knowledge(forbidden=[("*", "*")], no_hidden_causes=[("*", "*")]))
    assert found.verdict == "contradicted" and "the data reject" in found.record["verdict_reasons"][0]["finding"]


def test_a_run_of_format_1_gets_a_verdict(tmp_path):
    assert ce.load_run(TESTS / "stored/run-1").verdict == "no objection"
    refuted = shutil.copytree(TESTS / "stored/run-1", tmp_path / "run")
    record = json.loads((refuted / "run.json").read_text())
    strongest = [{"a": "x1", "b": "x4", "given": [], "p": 0.0}]
    record["checks"]["independences"] = {"tested": 2, "rejected": 2, "strongest": strongest}
    (refuted / "run.json").write_text(json.dumps(record))
    assert ce.load_run(refuted).verdict == "doubtful"


def test_explain_says_how_probable_an_edge_is(small_run):
    resolved = [edge for edge in small_run.edge_list if edge.orientation == "resolved"]
    assert resolved
    for source, target, probability, *_ in resolved:
        chance = "over 99%" if probability > 0.99 else f"{probability:.0%}"
        expected = f"{source} -> {target} is in the DAG, with a probability of {chance}."
        assert small_run.explain(source, target).verdict == small_run.explain(target, source).verdict == expected


def test_explain_does_not_blame_a_rule_on_the_reverse():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    found = ce.discover(frame, knowledge=ce.Knowledge(forbidden=[("b", "a")]), resamples=3)
    assert "a -> b is allowed, but its probability" in found.explain("a", "b").verdict
    assert "is allowed" not in found.explain("a", "c").verdict


def test_drift_compares_like_settings_only(small, small_run, tmp_path):
    folders = []
    for found in (small_run, ce.discover(small[0], experts="pc", resamples=2), small_run):
        found = ce.Result.of(with_drift(found, tmp_path))
        folders.append(next_folder(tmp_path))
        found.save(folders[-1])
    drifts = [ce.load_run(folder).record["drift"] for folder in folders]
    assert drifts == [
        None,
        None,
        {"previous": Path(folders[0]).name, "data_changed": False, "changes": [], "mechanisms": []},
    ]

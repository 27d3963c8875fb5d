"""Whether to believe a run, and what a user sees while waiting for it."""

import json
import shutil
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.experts.fitting import Fit
from causal_ensemble.experts.ges import GES
from causal_ensemble.pages.report.summary import result_text
from causal_ensemble.runs.history import next_folder, with_drift
from causal_ensemble.runs.workers import progress
from causal_ensemble.runs.workers.fan_out import Share

TESTS = Path(__file__).parent


def test_a_clean_table_meets_no_objection_and_that_comes_first(small_run):
    assert small_run.verdict == small_run.record["verdict"] == "no objection"
    text = result_text(small_run)
    assert text.startswith("Verdict: no objection") and text.index("Details") < text.index("theorem")
    assert small_run._repr_html_().index("Verdict") < small_run._repr_html_().index("<svg")


def test_an_undeclared_design_is_a_reason_with_its_remedy():
    found = ce.discover(TESTS / "faults/repeated-customers.csv", resamples=3)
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


def test_explain_does_not_blame_a_rule_on_the_reverse():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    found = ce.discover(frame, knowledge=ce.Knowledge(forbidden=[("b", "a")]), resamples=3)
    assert "a -> b is allowed, but the vote" in found.explain("a", "b").verdict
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


@pytest.mark.parametrize("is_first_use", [True, False])
def test_compiling_is_explained_once_if_it_happens_and_the_time_left_is_given(monkeypatch, capsys, is_first_use):
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(progress, "is_first_use", lambda: is_first_use)
    progress._explain_compiling.cache_clear()
    for _ in range(2):
        show, share = progress.FitProgress(None), Share(GES, "cpu", [None] * 10, deque([[0]]))
        for step in range(14):
            clock[0] += 5
            share.fits[: max(step - 9, 0)] = [Fit(np.zeros((2, 2)), seconds=5.0)] * max(step - 9, 0)
            show([share])
    said = capsys.readouterr().err
    assert (said.count("0/10"), said.count("compiles")) == (2, is_first_use) and "4/10, about 30 s left" in said


def test_progress_on_a_terminal_leaves_nothing_on_the_lines_that_follow(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    shares = [Share(GES, "cpu", [None] * 10, deque([[0]]))]
    progress.FitProgress(None).follow(SimpleNamespace(run=lambda show: (show(shares), progress.say("a"), show(shares))))
    shown = []
    for line in capsys.readouterr().err.split("\n"):
        shown.append("")
        for part in line.split("\r"):
            shown[-1] = part + shown[-1][len(part) :]
    assert [line.strip() for line in shown] == ["a", ""]

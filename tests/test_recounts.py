"""Contesting or aggregating a run keeps what is known of its table."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def contradicted(tmp_path_factory):
    """A run that may not link c, d or e with anything, and its table, of which its folder knows nothing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(size=(1500, 7)), columns=list("abcdefg"))
    frame[["b", "c", "d", "e"]] += frame[["a"]].to_numpy()
    frame["g"] += frame.f
    apart = [(a, b) for a in "cde" for b in "abcdefg" if a != b]
    run = ce.discover(frame, knowledge=ce.Knowledge(forbidden_adjacencies=apart), no_hidden_causes=True, resamples=6)
    assert run.verdict == "contradicted" and set(run.graph.edges) == {("a", "b"), ("f", "g")}
    folder = tmp_path_factory.mktemp("contradicted") / "run"
    run.save(folder)
    return folder, frame


def slopes(run):
    return run.edges.set_index(["source", "target"]).effect


def test_without_the_table_a_contest_keeps_what_holds_and_says_what_it_could_not_check(contradicted):
    folder, frame = contradicted
    before = ce.load_run(folder)
    after = before.contest(forbid=[("f", "g")], require=[("g", "f")])
    assert after.verdict == "contradicted"
    assert slopes(after)["a", "b"] == slopes(before)["a", "b"] == pytest.approx(1, abs=0.1)
    assert np.isnan(slopes(after)["g", "f"])
    assert "new causes of f, g have no slopes" in after.notices[-1] and "--data" in after.notices[-1]

    checked = after.contest(threshold=0.5, data=frame)
    assert slopes(checked)["g", "f"] == pytest.approx(0.5, abs=0.1)
    assert not any("not available" in notice for notice in checked.notices)


def test_an_objection_that_a_contest_answers_lapses_but_leaves_doubt(contradicted):
    folder, frame = contradicted
    required = [("a", "c"), ("a", "d"), ("a", "e")]
    blind = ce.load_run(folder).contest(require=required)
    assert blind.record["checks"]["independences"]["rejected"] == 0
    assert any("not available" in reason["finding"] for reason in blind.record["verdict_reasons"])
    assert ce.load_run(folder).contest(require=required, data=frame).verdict == "no objection"


def test_without_the_table_aggregating_keeps_the_verdict_and_the_slopes(contradicted):
    before, after = ce.load_run(contradicted[0]), ce.aggregate(contradicted[0], no_hidden_causes=True)
    assert after.verdict == "contradicted"
    assert after.edges.equals(before.edges) and after.notices == before.notices


@pytest.mark.parametrize(
    ("file", "options", "question"),
    [
        ("series.csv", {"time": "day", "lags": 2}, ("rain", "soil")),
        ("grouped.csv", {"group": "clinic"}, ("dose", "level")),
        ("grouped.csv", {"drop": ["clinic"], "transform": "rank", "missing": ["-999"]}, ("dose", "level")),
    ],
)
def test_aggregating_a_run_remembers_how_its_table_was_read(tmp_path, file, options, question):
    data = shutil.copy(STORED / file, tmp_path)
    run = ce.discover(data, resamples=6, **options)
    run.save(tmp_path / "run")
    for given in (None, data):
        ce.aggregate(tmp_path / "run", data=given).save(tmp_path / "again")
        again = ce.load_run(tmp_path / "again")
        assert again.record["settings"] == run.record["settings"]
        assert again.edges.equals(run.edges)
        assert again.effect(*question).estimate == run.effect(*question).estimate != 0

    other = pd.read_csv(data)
    other[question[0]] = other[question[0]].to_numpy()[::-1]
    with pytest.raises(ce.InputError, match="not the one that the run was made from"):
        ce.aggregate(tmp_path / "run", data=other)


def test_a_runs_table_may_come_in_another_form_or_be_scored_on_another_scale(tmp_path, small, small_run):
    small_run.save(tmp_path / "run")
    small[0].to_csv(tmp_path / "copy.csv", sep="|", index=False, header=False)
    copy = ce.aggregate(tmp_path / "run", data=tmp_path / "copy.csv", separator="|", names=list(small[0]))
    assert copy.record["data_hash"] == small_run.record["data_hash"]
    assert ce.aggregate(tmp_path / "run", data=small[0], transform="rank").record["settings"]["transform"] == "rank"
    with pytest.raises(ce.InputError, match="not the one"):
        ce.aggregate(tmp_path / "run", data=small[0][:300], transform="rank")

"""What a release stored opens whole. Each fixture was made by the code of its release, and is never made again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.vote.competence.inputs import Inputs
from causal_ensemble.vote.competence.weights import read_weights

STORED = Path(__file__).with_name("stored")
TABLES = {
    "run-1": "data.csv",
    "run-2": "data.csv",
    "run-2-grouped": "grouped.csv",
    "run-2-series": "series.csv",
    "run-3": "data.csv",
    "run-3-named": "named.csv",
    "run-3-series": "series.csv",
    "run-3-panel": "panel.csv",
    "run-3-anchored": "data.csv",
    "run-3-written": "written.csv",
    "run-4": "named.csv",
}
RUNS = [*TABLES, "run-3-long"]  # its table of 50,000 rows is not kept


def assert_holds(now, then):
    """Everything that was stored is still there, whatever has been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old)
    else:
        assert now == then


def assert_gives_what_was_written(run, name):
    for frame, file in ((run.edges, "edges.csv"), (run.pairs, "pairs.csv")):
        written = pd.read_csv(STORED / name / file).dropna(axis=1, how="all")
        assert len(written)
        pd.testing.assert_frame_equal(frame[list(written)], written, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_opens_whole_and_can_be_saved_again(tmp_path, name):
    run = ce.load_run(STORED / name)
    assert_gives_what_was_written(run, name)
    assert_holds(run.record, json.loads((STORED / name / "run.json").read_text()))
    assert (run.votes.graphs == np.load(STORED / name / "votes.npz")["graphs"]).all()
    run.save(tmp_path / "again")
    assert_gives_what_was_written(ce.load_run(tmp_path / "again"), name)


@pytest.mark.parametrize("name", RUNS)
def test_counting_a_stored_run_again_gives_its_probabilities(name):
    data = STORED / TABLES[name] if name in TABLES else None
    recounted = ce.load_run(STORED / name).contest(threshold=0.5, data=data)
    written = pd.read_csv(STORED / name / "pairs.csv")
    pd.testing.assert_frame_equal(recounted.pairs[list(written)], written, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize("name", TABLES)
def test_a_stored_run_is_explained_contested_and_aggregated(tmp_path, name):
    run, data = ce.load_run(STORED / name), STORED / TABLES[name]
    a, b = [edge for edge in run.graph.edges if edge not in run.knowledge.required][-1]
    voices = run.explain(a, b).voices
    assert [voice.name for voice in voices[1 : 1 + len(run.votes.experts)]] == list(run.votes.experts)
    assert sum(voice.edge_log_odds for voice in voices) > 0
    effect = run.effect(a, b, data=data)
    assert effect.p_cause == pytest.approx(run.explain(a, b).probabilities[0], abs=0.05)
    assert effect.estimate != 0 if effect.p_cause > 0.5 else effect.interval != (0, 0)

    run.contest(separate=[(a, b)], data=data).save(tmp_path / "new")
    contested = ce.load_run(tmp_path / "new")
    assert (a, b) not in contested.graph.edges and contested.record["contest"]["fit"]["loss"] > 0
    for source in (STORED / name, STORED / name / "votes.npz"):
        assert ce.evaluate(ce.aggregate(source).graph, run.graph)["adjacency_f1"] == 1


def test_a_stored_run_of_format_1_keeps_its_knowledge_and_metrics():
    run = ce.load_run(STORED / "run-1")
    assert run.knowledge.required and run.metrics
    assert len(run.explain(*run.graph.edges[-1]).voices) == len(run.votes.experts) + 1


def test_a_stored_model_of_format_1_predicts_as_it_did():
    model = ce.ContestableRegressor.load(STORED / "model-1.safetensors")
    expected = np.loadtxt(STORED / "model-1-predictions.txt")
    assert model.predict(pd.read_csv(STORED / "data.csv")[:5]) == pytest.approx(expected, abs=1e-4)


def test_a_stored_estimator_file_of_format_1_votes_though_it_reads_fewer_inputs(small, small_run):
    path = STORED / "estimator-1.safetensors"
    assert Inputs.declared().beyond(read_weights(path).card.inputs)
    result = ce.discover(small[0], resamples=6, estimator_file=path)
    assert result.graph == small[1] and not result.pairs.equals(small_run.pairs)


@pytest.mark.parametrize(
    ("name", "voters"),
    [
        ("run-3-named", ["names", "beliefs"]),
        ("run-3-series", ["all lags", "names"]),
        ("run-3-long", ["all rows", "names"]),
    ],
)
def test_the_voters_of_a_stored_run_of_format_3_still_speak(name, voters):
    run = ce.load_run(STORED / name)
    assert run.record["voters"] == dict.fromkeys(voters)
    last_voices = [
        run.explain(a, b).voices[-2:] for a, b in zip(run.pairs.a, run.pairs.b) if not run.run.design.is_given(b)
    ]
    assert {tuple(voice.name for voice in voices) for voices in last_voices} == {tuple(voters)}
    assert any(first.edge_log_odds or first.direction_log_odds for first, _ in last_voices)


def test_an_anchored_run_stays_anchored_in_a_contest_and_is_learned_once_refitted(tmp_path):
    run, data = ce.load_run(STORED / "run-3-anchored"), STORED / "data.csv"
    run.contest(forbid=[("x1", "x2")], data=data).save(tmp_path / "contested")
    assert ce.load_run(tmp_path / "contested").record["settings"] == run.record["settings"]
    assert "by comparison with a score-based search" in (tmp_path / "contested/findings.html").read_text()
    refitted = run.contest(forbid=[("x1", "x2")], data=data, refit=True)
    fresh = ce.discover(data, knowledge=ce.Knowledge(forbidden=[("x1", "x2")]), resamples=3)
    assert refitted.pairs.equals(fresh.pairs)
    newer = {"header_rows": None, "design": "auto", "without": [], "survival": [], "scales": {}}
    assert refitted.record["settings"] | newer == fresh.record["settings"]
    with pytest.raises(ce.InputError, match="one of learned, ot"):
        ce.discover(data, estimator="anchored")


def test_a_run_of_format_3_that_misread_its_file_opens_and_says_why_it_gives_no_effect():
    """It took the survey's second header for a respondent."""
    run = ce.load_run(STORED / "run-3-misread")
    written = pd.read_csv(STORED / "run-3-misread/pairs.csv")
    pd.testing.assert_frame_equal(run.pairs[list(written)], written, atol=1e-5, check_dtype=False)
    with pytest.raises(ce.InputError, match="an older version misread it: discover again"):
        run.effect(*run.variables[:2], data=STORED.with_name("faults") / "survey-subheader.csv")

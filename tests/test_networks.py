import json

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import causal_ensemble as ce
from causal_ensemble.experts.castle import JointNetwork, _acyclicity, threshold_to_dag

QUICK = {"max_epochs": 12, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"dose": rng.normal(500, 100, 500), "ward": rng.choice(list("abc"), 500), "noise": rng.normal(size=500)}
    )
    return X, pd.Series(X.dose / 100 + 2 * (X.ward == "b") + 0.3 * rng.normal(size=500), name="pain")


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_a_masked_input_cannot_change_its_subnetworks_output(seed, size):
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(size), rng.integers(1, 4, size))
    network, allowed = JointNetwork(owners, None, seed), rng.random((size, size)) < 0.5
    network.allow(allowed)
    rows = torch.tensor(rng.normal(size=(8, len(owners))), dtype=torch.float32)
    for source in range(size):
        moved = (network(rows + 100 * torch.tensor(owners == source)) != network(rows)).any(dim=0).numpy()
        may_move = allowed[source, owners] & (owners != source)
        assert not moved[~may_move].any()
        assert moved[may_move].any() or not may_move.any()


def test_the_acyclicity_term_is_the_trace_of_the_exponential():
    squared = np.random.default_rng(0).uniform(0, 0.3, (5, 5)) * (1 - np.eye(5))
    assert float(_acyclicity(torch.tensor(squared))) == pytest.approx(np.trace(expm(squared)) - 5, rel=1e-5)


def test_thresholding_keeps_the_heavier_direction_and_breaks_cycles():
    weights = np.array([[0, 0.9, 0.05], [0.5, 0, 0.8], [0.3, 0, 0]])
    assert np.argwhere(threshold_to_dag(weights, 0.1)).tolist() == [[0, 1], [1, 2]]


def test_inspect_contest_retrain_save_and_load(data, tmp_path):
    X, y = data
    model = ce.ContestableRegressor(**QUICK).fit(X, y)
    assert model.score(X, y) > 0.85
    assert model.weights_.pain.noise < 0.08 < model.weights_.pain.dose
    model.inject(X, y, graph=[("dose", "pain"), ("ward", "pain")]).contest(X, y, forbid=[("ward", "pain")])
    assert model.allowed_.edges == [("dose", "pain")]
    assert (model.predict(X.assign(ward="a", noise=9.0)) == model.predict(X)).all()
    assert np.corrcoef(model.predict(X), X.dose)[0, 1] > 0.9
    model.save(tmp_path / "model")
    assert (ce.ContestableRegressor.load(tmp_path / "model").predict(X) == model.predict(X)).all()
    with pytest.raises(ce.InputError, match="holds a ContestableRegressor"):
        ce.ContestableClassifier.load(tmp_path / "model")


def test_the_classifier_works_with_scikit_learn(data):
    labels = np.where(data[1] > data[1].median(), "high", "low")
    assert (
        cross_val_score(clone(ce.ContestableClassifier(**QUICK)), data[0], labels, cv=2, scoring="roc_auc").min() > 0.9
    )
    with pytest.raises(ce.InputError, match="2 classes"):
        ce.ContestableClassifier().fit(data[0], data[0].ward.rename("y"))


def test_a_runs_unresolved_edges_are_allowed_both_ways(chain):
    run = ce.discover(chain, resamples=10)
    model = ce.ContestableRegressor(max_epochs=1).fit(chain[list("abc")], chain.d, graph=run)
    assert (model.allowed_.matrix == np.eye(4, k=1) + np.eye(4, k=-1)).all()


def test_the_command_keeps_every_round(data, tmp_path, cli):
    pd.concat(data, axis=1).assign(id=range(500)).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "k.toml").write_text('tiers = [["id", "dose", "ward", "noise"], ["pain"]]')
    command = ("network", tmp_path / "t.csv", "--target", "pain", "--epochs", 40)
    assert cli(*command, "--knowledge", tmp_path / "k.toml", "--out", tmp_path / "1")[0] == 0
    _, output, _ = cli(*command, "--resume", tmp_path / "1", "--forbid", "dose", "pain", "--out", tmp_path / "2")
    first, second = json.loads(output)["rounds"]
    assert first["allowed_edges"] == 9
    assert second["test_r2"] < first["test_r2"] - 0.2
    assert "dose,pain" in (tmp_path / "1/edges.csv").read_text()
    assert "dose,pain" not in (tmp_path / "2/edges.csv").read_text()

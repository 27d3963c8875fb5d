"""The learned estimator, and its training."""

import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
import torch
from safetensors import safe_open

import causal_ensemble as ce
from causal_ensemble.competence.briefing import SEATS, brief, directed, search_votes
from causal_ensemble.competence.learned import WEIGHTS, estimate_learned, judges_from
from causal_ensemble.competence.network import Batch
from causal_ensemble.training import fitting, staleness
from causal_ensemble.training.lessons import Lesson, store_lesson
from causal_ensemble.training.variants import example
from causal_ensemble.votes.evidence import PAIR_IS_ALLOWED, WIDTHS

SHIPPED = files("causal_ensemble.competence") / WEIGHTS


def trained_on():
    with safe_open(str(SHIPPED), "np") as stored:
        return np.array(json.loads(stored.metadata()["probe"]))


def test_the_weights_are_small_and_not_stale():
    assert len(SHIPPED.read_bytes()) < 2_000_000
    drift = np.abs(staleness.probe() - trained_on()).max()
    assert drift < staleness.TOLERANCE, "the network's inputs changed; run python -m causal_ensemble.training"


def test_a_changed_statistic_makes_the_weights_stale(monkeypatch):
    monkeypatch.setattr("causal_ensemble.anchor.evidence._strength", lambda correlation: correlation)
    assert np.abs(staleness.probe() - trained_on()).max() > staleness.TOLERANCE


def test_evidence_has_the_declared_layout(small):
    first, *rest = small[0].columns
    result = ce.discover(small[0], knowledge=ce.Knowledge([[first], rest]), resamples=3)
    evidence = result.evidence["given"]
    assert {part: getattr(evidence, part).shape[-1] for part in WIDTHS} == WIDTHS
    a, b = (ends[evidence.places] for ends in np.triu_indices(6, 1))
    assert (evidence.pairs[:, 1, PAIR_IS_ALLOWED] == result.constraints.allowed[b, a]).all()
    assert not evidence.pairs[:, 1, PAIR_IS_ALLOWED].all()


def test_the_network_treats_both_ends_alike_and_no_voter_counts_against_itself(small_run):
    votes, evidence = small_run.votes, small_run.evidence
    seated = {voter: directed(own[votes.proposed]) for voter, own in votes.by_view.items()} | search_votes(evidence)
    seen = brief(seated, evidence, votes.proposed, 6, 3)
    flipped = {name: getattr(seen, name)[:, ::-1] for name in ("ends", "pairs", "shares")}
    judge = judges_from(SHIPPED.read_bytes())[0]
    one, other = (
        judge(Batch.of([own], dtype=torch.float64))
        for own in (seen, replace(seen, **flipped, triangles=seen.triangles ^ 1))
    )
    torch.testing.assert_close(one.worth, other.worth)
    torch.testing.assert_close(one.prior, other.prior * torch.tensor([1, -1]))
    assert (one.worth >= 0).all() and one.worth.shape[1] == len(SEATS)


def test_a_users_good_expert_outweighs_a_random_one_which_does_no_harm(small):
    truth = small[1]

    def knowing(frame):
        return truth.over(list(frame.columns)).matrix

    def guessing(frame, seed):
        return np.triu(np.random.default_rng(seed).random((6, 6)) < 0.5, 1)

    for experts in (["default", knowing, guessing], [knowing, guessing]):
        result = ce.discover(small[0], experts=experts, resamples=6)
        assert result.graph == truth
        assert result.experts.weight["knowing"] > 5 * result.experts.weight["guessing"]


def test_an_expert_may_be_named_like_a_search(small):
    def anchor(frame):
        return small[1].over(list(frame.columns)).matrix

    result = ce.discover(small[0], experts=[anchor], resamples=2)
    names = [voice.name for voice in result.explain(*small[1].edges[0]).voices]
    assert names[1:] == ["anchor", "anchor", "tree", "strong edges", "FCI on all rows", "mixed graphs"]


def test_a_chosen_scale_is_kept_and_auto_adds_views(small):
    skewed = np.exp(small[0])
    assert list(ce.discover(skewed, resamples=3).evidence) == ["given", "tamed", "ranks"]
    assert "ranks" not in ce.discover(skewed, transform="log", resamples=3).evidence
    assert not ce.discover(skewed, estimator="anchored", resamples=3).evidence


def test_estimating_leaves_the_users_random_stream_alone():
    before = torch.get_rng_state()
    judges_from(SHIPPED.read_bytes())
    assert torch.equal(before, torch.get_rng_state())


def test_training_lowers_the_loss_and_resumes(tmp_path):
    folders = [store_lesson("varied", number, tmp_path) for number in (1, 2, 3, 10, 12, 20)]
    stamp = (folders[0] / "votes.npz").stat().st_mtime_ns
    assert (store_lesson("varied", 1, tmp_path) / "votes.npz").stat().st_mtime_ns == stamp
    lessons = [Lesson.read(folder) for folder in folders]
    examples = [example(lesson, np.random.default_rng(0)) for lesson in lessons]
    first, later = (fitting.mean_loss(fitting.train(lessons, epochs, 0), examples, "cpu") for epochs in (1, 30))
    assert later < 0.7 * first


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_gives_the_same_worth(small_run):
    here, there = (estimate_learned(small_run.votes, small_run.evidence, device=own) for own in ("cpu", "cuda"))
    assert there.worth.values == pytest.approx(here.worth.values, abs=1e-8)

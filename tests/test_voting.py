import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import causal_ensemble as ce
from causal_ensemble.graphs.orientation import cpdag, is_acyclic
from causal_ensemble.lab.experiments.vote_simulation import wrong_pairs
from causal_ensemble.lab.simulation.noisy_experts import simulate_votes
from causal_ensemble.lab.simulation.shapes import random_dag
from causal_ensemble.settings import VoteOptions
from causal_ensemble.vote import rules
from causal_ensemble.vote.ballot import Tally
from causal_ensemble.vote.competence import guidance, transport
from causal_ensemble.vote.competence.matrices import PaperCompetence
from causal_ensemble.vote.decision import decide
from causal_ensemble.vote.states import as_graphs, as_shares, edge_matrix, mean_shares, pair_states, permitted_by
from causal_ensemble.vote.votes import Votes

seeds = st.integers(0, 100_000)


def random_posterior(rng, size):
    return edge_matrix(rng.dirichlet([0.2, 0.2, 0.2], size * (size - 1) // 2))


@given(seeds)
def test_equation_4_is_bayes_rule(seed):
    _, votes, true = simulate_votes(4, 3, 1, "medium", seed)
    joint = true.prior.copy()
    for expert, own in enumerate(votes[:, 0]):
        joint *= true.matrices[expert, np.arange(6), :, own]
    expected = joint / joint.sum(axis=1, keepdims=True)
    assert rules.apply_rule("bayes", Tally.unnamed(np.eye(3)[votes[:, 0]]), true) == pytest.approx(expected)


def test_the_linear_rule_weighs_each_vote_by_its_expected_share():
    competence = PaperCompetence(prior=np.array([[0.1, 0.6, 0.3]]), matrices=np.tile(np.eye(3), (3, 1, 1, 1)))
    assert rules.linear(np.eye(3)[[[0], [0], [1]]], competence)[0] == pytest.approx([0.25, 0.75, 0], abs=1e-9)


def test_an_undirected_edge_is_half_a_vote_each_way():
    assert as_shares(permitted_by(np.array([[0, 1], [1, 0]]))).tolist() == [[0.5, 0.5, 0]]


@given(seeds, st.integers(2, 8))
def test_votes_as_sets_of_states_lose_nothing_of_their_graphs(seed, size):
    graphs = (np.random.default_rng(seed).random((7, size, size)) < 0.4) & ~np.eye(size, dtype=bool)
    votes = permitted_by(graphs)
    assert (as_graphs(votes) == graphs).all()
    assert mean_shares(votes) == pytest.approx(as_shares(votes).mean(axis=0))
    assert mean_shares(votes).sum(axis=1) == pytest.approx(1)


def test_rank_skips_the_least_gain_of_a_cycle_where_plurality_keeps_it():
    cycle = pair_states(np.array([[0, 0.9, 0], [0, 0, 0.8], [0.6, 0, 0]]))[None]
    assert np.argwhere(edge_matrix(rules.rank(cycle))).tolist() == [[0, 1], [1, 2]]
    assert not is_acyclic(edge_matrix(rules.plurality(cycle)))


def test_a_cycle_loses_its_least_probable_edge_on_record():
    decision = decide(np.array([[0, 0.9, 0], [0, 0, 0.7], [0.8, 0, 0]]))
    assert np.argwhere(decision.dropped).tolist() == [[1, 2]]
    assert np.argwhere(decision.dag).tolist() == [[0, 1], [2, 0]]


def test_two_arrows_that_favour_a_collider_make_one():
    decision = decide(np.array([[0, 0.62, 0], [0.37, 0, 0.37], [0, 0.62, 0]]))
    assert np.argwhere(decision.dag).tolist() == np.argwhere(decision.unresolved).tolist() == [[0, 1], [2, 1]]


@given(seeds, st.integers(3, 10))
def test_tied_directions_are_unresolved_and_invent_no_collider(seed, size):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    pattern = cpdag(random_dag(size, 1.5, "er", rng)[np.ix_(order, order)])
    # From a share of 52%, two arrows that favour a collider make one, as the test above wants.
    tilt = np.triu(rng.uniform(-0.019, 0.019, (size, size)) * (pattern & pattern.T))
    decision = decide(0.99 * edge_matrix(as_shares(permitted_by(pattern))) + tilt - tilt.T)
    assert (cpdag(decision.dag) == pattern).all()
    assert (decision.unresolved == (decision.dag & pattern.T)).all()


def test_a_tie_between_two_colliders_does_not_depend_on_the_order_of_the_variables():
    probability = np.zeros((4, 4))
    probability[[0, 3], [1, 2]] = 0.99, 0.9
    probability[[1, 2], [2, 1]] = 0.5, 0.49
    backwards = decide(probability[::-1, ::-1]).dag[::-1, ::-1]
    assert (decide(probability).dag == backwards).all()


@given(seeds, st.integers(3, 9), st.floats(0, 1), st.sampled_from([None, 0.0, 0.2]))
def test_the_dag_holds_every_required_edge_and_no_forbidden_one(seed, size, threshold, fdr):
    rng, names = np.random.default_rng(seed), [f"v{i}" for i in range(size)]
    order = rng.permutation(size)
    required = random_dag(size, 0.5, "er", rng)[np.ix_(order, order)]
    forbidden = (rng.random((size, size)) < 0.3) & (required == 0) & ~np.eye(size, dtype=bool)
    knowledge = ce.Knowledge(required=ce.Graph(names, required).edges, forbidden=ce.Graph(names, forbidden).edges)
    decision = decide(random_posterior(rng, size), knowledge.constraints(names), threshold, fdr)
    assert is_acyclic(decision.dag)
    assert (decision.dag >= required).all()
    assert not decision.dag[forbidden].any()
    assert not decision.probability[forbidden].any()
    assert (decision.probability[required > 0] == 1).all()


@given(seeds, st.floats(0.01, 0.3))
def test_the_expected_false_discovery_rate_is_kept(seed, fdr):
    decision = decide(random_posterior(np.random.default_rng(seed), 12), fdr=fdr)
    assert (1 - decision.probability[decision.dag > 0]).sum() <= fdr * decision.dag.sum() + 1e-9


def test_a_false_discovery_rate_admits_as_many_edges_as_it_can_afford():
    probability = np.diag([0.99, 0.95, 0.8, 0.6], k=1)  # the running share of false ones is 1%, 3%, 8.7% and 16.5%
    assert [decide(probability, fdr=fdr).dag.sum() for fdr in (0.005, 0.02, 0.05, 0.1, 0.2)] == [0, 1, 2, 3, 4]


def test_knowledge_leaves_the_edges_that_it_does_not_speak_of():
    constraints = ce.Knowledge(required=[("a", "b")], forbidden_adjacencies=[("b", "c")]).constraints("abcd")
    assert np.argwhere(decide(np.diag([0.1, 0.9, 0.9], k=1), constraints).dag).tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("level", ["strong", "medium", "weak"])
def test_bayes_beats_plurality_on_simulated_experts(level):
    wrong = wrong_pairs(16, 7, 50, level, VoteOptions(restarts=3))
    assert max(wrong["Bayes True"], wrong["Bayes Est"]) < wrong["Plurality"]


def test_transport_settles_and_chunking_changes_little():
    shares = np.eye(3)[simulate_votes(6, 3, 50, "strong", 0)[1]].mean(axis=1)
    whole, fall = transport.estimate_by_transport(shares, restarts=3)
    chunked, _ = transport.estimate_by_transport(shares, restarts=3, memory_budget=50_000)
    assert abs(fall) < 0.01 < transport.estimate_by_transport(shares, restarts=3, steps=20)[1]
    assert whole.matrices.sum(axis=-1) == pytest.approx(1, abs=1e-4)
    assert not np.array_equal(whole.prior, chunked.prior)
    assert whole.prior.argmax(axis=1).tolist() == chunked.prior.argmax(axis=1).tolist()


def test_sinkhorn_puts_swapped_rows_back():
    matrix = torch.tensor([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.1, 0.1, 0.8]])
    assert transport.diagonally_dominant(matrix[[2, 0, 1]].log()).numpy() == pytest.approx(matrix.numpy(), abs=0.02)


def test_the_transport_loop_never_reads_a_value_back(monkeypatch):
    """Tensors on the meta device hold no values, so any synchronisation with the host raises."""
    adam, randn, rand = torch.optim.Adam, torch.randn, torch.rand
    monkeypatch.setattr(torch.optim, "Adam", lambda groups, **_: adam(groups))
    monkeypatch.setattr(torch, "randn", lambda shape, generator: randn(shape))
    monkeypatch.setattr(torch, "rand", lambda shape, generator: rand(shape))
    shares, repeats = torch.empty(3, 4, 1, 6, device="meta"), torch.empty(6, device="meta")
    prior, matrices, _ = transport._fit(shares, repeats, 2, 4, None, steps=2)
    assert (prior.shape, matrices.shape, matrices.device.type) == ((3, 6), (3, 3, 4, 6), "meta")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("estimator", ["learned", "ot"])
def test_cuda_agrees_with_the_cpu(small, estimator):
    on_gpu, on_cpu = (ce.discover(small[0], resamples=5, estimator=estimator, device=d) for d in ("cuda", "cpu"))
    assert on_cpu.graph.edges
    assert on_gpu.decision.probability == pytest.approx(on_cpu.decision.probability, abs=0.1)


def test_guidance_follows_the_theory():
    sharp, blind = np.full((3, 3), 0.1) + 0.7 * np.eye(3), np.full((3, 3), 1 / 3)
    divergence = entropy(sharp[0], sharp[1])
    expected = 1 - 2 * np.exp(-40 * divergence**2 / (2 * np.log(0.1) ** 2))
    assert guidance.theorem_bound(np.tile(sharp, (40, 1, 1))) == pytest.approx(expected)

    one, other = np.eye(3, k=1), np.eye(3, k=-2)
    votes = Votes.gather({"a": [one], "copy": [one], "blind": [other]}, "xyz")
    told = guidance.guidance(votes, PaperCompetence(prior=blind, matrices=np.array([[sharp], [sharp], [blind]])), None)
    assert told.experts["a"].informativeness == pytest.approx(divergence)
    assert [expert.diagonally_dominant for expert in told.experts.values()] == [True, True, False]
    assert told.near_copies == [guidance.NearCopy(("a", "copy"), 1.0)]
    assert told.theorem_1.vacuous
    assert "has 2" in told.warning

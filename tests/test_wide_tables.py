"""What keeps large runs cheap must not change what they find."""

from concurrent.futures import Future

import numpy as np
import pytest

import causal_ensemble as ce
from causal_ensemble.data.samples.candidates import candidates
from causal_ensemble.data.samples.features import build_features
from causal_ensemble.data.samples.imputation import impute
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.samples.views import GIVEN, RANKS, TRANSFORMED
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.experts import orders
from causal_ensemble.experts.orders import first_order
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.workers.executor import Outcome
from causal_ensemble.runs.workers.fan_out import FanOut
from causal_ensemble.runs.workers.local import Threads
from causal_ensemble.settings import TimeLimits
from causal_ensemble.stats.kernels.order_search import search_orders
from causal_ensemble.vote.anchor.evidence import proposals_for
from causal_ensemble.vote.votes import Votes


@pytest.mark.parametrize(
    ("mechanism", "graph", "curves"), [("linear", "er", 0), ("linear", "sf", 0), ("gp-add", "er", 5)]
)
def test_screening_keeps_the_true_edges_and_few_others(mechanism, graph, curves):
    frame, truth = ce.simulate(variables=120, rows=3000, mechanism=mechanism, graph=graph, seed=3)
    features = build_features(frame.to_numpy().T, np.zeros(120, int), curves)
    kept = candidates(features, 3000, ~np.eye(120, dtype=bool))
    assert kept[truth.matrix > 0].mean() > 0.96
    assert kept.mean() < 0.25


@pytest.mark.parametrize("expert", ["ges", "hc", "boss"])
def test_knowledge_holds_for_pairs_that_screening_would_drop(expert):
    frame, truth = ce.simulate(variables=70, rows=1000, edges_per_variable=1, seed=4)
    frame["lone"] = np.random.default_rng(0).normal(size=1000)
    knowledge = ce.Knowledge(required=[("lone", "x1")], forbidden_adjacencies=truth.edges[:1])
    found = ce.run_expert(expert, frame, knowledge=knowledge)
    assert ("lone", "x1") in found.edges and truth.edges[0] not in found.edges
    assert ce.evaluate(found, truth.over(found.variables))["adjacency_f1"] > 0.8


class Counting(Threads):
    """A task in which the expert named `doomed` takes part dies whole, after that expert's first fits."""

    def __init__(self):
        super().__init__(1)
        self.names = []

    def submit(self, name, *arguments):
        self.names.append(name)
        if "doomed" in name and len(self.names) > 6:
            dead = Future()
            dead.set_result(Outcome(error="crashed"))
            return dead
        return super().submit(name, *arguments)


def test_short_fits_share_a_task_and_give_the_same_votes(small):
    job, executor = prepare_discovery(small[0], None, None, {"experts": "pc,ges", "resamples": 200}), Counting()
    together = job.with_fits(FanOut(job.work, executor).run())
    singly = Counting()
    singly.limits = TimeLimits(time_budget=1e6)
    alone = job.with_fits(FanOut(job.work, singly).run())
    assert together.votes.fingerprint == alone.votes.fingerprint
    assert together.votes.graphs.any(axis=(2, 3)).all()
    assert len(executor.names) < 200 and len(singly.names) == 400


def test_a_crash_in_a_shared_task_costs_only_its_own_expert(small):
    def doomed(frame):
        return np.zeros((6, 6))

    job = prepare_discovery(small[0], None, None, {"experts": ["ges", doomed], "resamples": 60})
    fits = FanOut(job.work, executor := Counting()).run()
    assert "doomed, ges" in executor.names
    assert len(fits["ges"]) == 60
    assert all(fit.graph is not None for fit in fits["ges"])
    assert fits["doomed"][-1].error == "crashed"


def test_missing_values_in_a_wide_table_are_imputed_from_correlated_columns():
    values = np.random.default_rng(0).normal(size=(80, 500)).astype(np.float32)
    values[0] = values[79] + 0.1 * values[0]
    incomplete = values.copy()
    incomplete[:3, :100] = np.nan
    filled = impute(incomplete, np.zeros(80, int), np.random.default_rng(0))
    assert np.corrcoef(filled[0, :100], values[0, :100])[0, 1] > 0.95


def test_covariance_summed_in_chunks_is_that_of_all_rows():
    values = np.random.default_rng(0).normal(size=(4, 20_000)).cumsum(axis=0)
    assert build_features(values, np.zeros(4, int)).gram == pytest.approx(np.corrcoef(values))


def test_a_view_is_sent_its_own_fits_and_the_pairs_of_all_views():
    a_to_b, a_to_c = np.zeros((2, 3, 3), np.int8)
    a_to_b[0, 1] = a_to_c[0, 2] = 1
    votes = Votes.gather({"one": [a_to_b, a_to_c] * 2}, "abc", {"one": [GIVEN, RANKS] * 2})
    sent = proposals_for(RANKS, votes, votes.proposed)
    assert sent.votes.graphs.tolist() == [[a_to_c.tolist()] * 2]
    assert sent.places.tolist() == [0, 1]
    assert proposals_for(TRANSFORMED, votes, votes.proposed).votes.valid.sum() == 4


def test_the_first_order_holds_every_column_where_they_outnumber_the_rows():
    table = read_table(ce.simulate(variables=400, rows=150, edges_per_variable=1)[0], screen=False)
    order = first_order(Sample.in_order(table, table.rows, np.random.default_rng(0)))
    assert sorted(order) == list(range(400))


@pytest.mark.parametrize("seed", range(3))
def test_the_linear_order_search_keeps_its_score_and_the_knowledge(seed):
    frame, truth = ce.simulate(variables=30, rows=3000, seed=seed)
    rules = ce.Knowledge(forbidden=truth.edges[:1], required=[truth.edges[-1][::-1]])
    table = read_table(frame)
    constraints = rules.constraints(table.variables, [])
    sample = Sample.of(table, constraints, table.values, np.random.default_rng(0))
    score = sample.score(penalty=1.0, sparsity=0.5)
    search = orders._linear_search(sample, score, np.random.default_rng(0))
    dag, value = search(order := sample.constraints.conforming_order(orders.first_order(sample)))
    assert not np.tril(dag[np.ix_(order, order)]).any()
    assert (dag >= sample.constraints.required).all() and (dag <= sample.constraints.allowed).all()
    # The general search, held to this very graph, gives its score.
    held = score._replace(required=dag > 0, may_cause=np.zeros(dag.shape, bool))
    assert value == pytest.approx(search_orders(held, order, False)[1])


def test_boss_finds_the_class_of_forty_variables():
    worlds = [ce.simulate(variables=40, rows=5000, seed=seed) for seed in range(5)]
    errors = [ce.evaluate(ce.run_expert("boss", frame), truth)["cpdag_shd"] for frame, truth in worlds]
    assert np.median(errors) <= 1

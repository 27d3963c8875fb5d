"""More rows find weaker edges, and misspecification adds no edge."""

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.pages.report.summary import result_text
from causal_ensemble.runs import preparing
from causal_ensemble.vote.all_rows import moments
from causal_ensemble.vote.all_rows.hidden import residual_dependence
from causal_ensemble.vote.all_rows.search import search_all_rows

ROWS = 150_000
STRONG = {frozenset(pair) for pair in ("ab", "bc", "bd")}
WEAK = {frozenset(pair) for pair in ("ac", "de")}
QUICK = {"resamples": 3, "max_rows": 5000}


def long_table(shape=lambda values: values):
    """The two weak edges have t near 10. One is a shortcut past a strong path."""
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, ROWS))
    b += 0.7 * shape(a)
    c += 0.6 * shape(b) + 0.032 * a
    d -= 0.6 * shape(b)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e - 0.022 * d})


def linked(result, least):
    pairs = result.pairs
    return {frozenset(pair) for pair in pairs[1 - pairs.p_none >= least][["a", "b"]].to_numpy()}


@pytest.fixture(scope="module")
def run():
    return ce.discover(long_table(), **QUICK)


def test_weak_edges_are_sure_and_their_sizes_are_shown(run):
    assert linked(run, 0.9) == linked(run, 0.5) == STRONG | WEAK
    assert linked(ce.discover(long_table()[:2000], **QUICK), 0.5) == STRONG  # the weak ones have t = 1.3 here
    assert linked(ce.discover(long_table()[:10_000], **QUICK), 0.9) == STRONG  # as many rows as the anchor reads
    weakest = run.edges.loc[run.edges.standardised_effect.abs().idxmin()]
    assert weakest.standardised_effect == pytest.approx(-0.027, abs=0.007)
    assert f"{weakest.standardised_effect:.2g}" in result_text(run)
    assert run.verdict == "no objection"


@pytest.mark.parametrize(
    ("frame", "least"),
    [(lambda: long_table(lambda x: x + 0.15 * x * x), 0.85), (lambda: np.exp(0.4 * long_table()), 0.9)],
    ids=["nonlinear", "skewed"],
)
def test_nonlinearity_and_skew_add_no_edge(frame, least):
    """Under curvature, the weak edge in the triangle gets 0.88 to 0.94, depending on the seed."""
    result = ce.discover(frame(), **QUICK)
    assert linked(result, least) == linked(result, 0.5) == STRONG | WEAK
    assert linked(result, 0.9) >= STRONG | {frozenset("de")}


def test_a_hidden_cause_is_kept_if_it_saves_an_edge():
    def of_a_and_b(frame):
        return ce.discover(frame, **QUICK).pairs.set_index(["a", "b"]).loc["a", "b"]

    a, b, p, q, hidden = np.random.default_rng(0).normal(size=(5, 60_000))
    confounded = pd.DataFrame({"a": a + p + hidden, "b": b + q + hidden, "p": p, "q": q})
    assert of_a_and_b(confounded).p_hidden > 0.5
    assert of_a_and_b(confounded.assign(b=b + q + 0.5 * confounded.a)).p_none < 0.5
    assert of_a_and_b(confounded.assign(b=b + q + 0.5 * confounded.a + p)).p_none < 0.5


def test_a_hidden_cause_leaves_dependent_residuals_and_curvature_or_skew_does_not():
    def dependence(frame):
        return residual_dependence(read_table(frame), np.eye(2, k=1, dtype=bool), np.ones((2, 2), bool))[0, 1]

    a, b, hidden = np.random.default_rng(0).uniform(-1, 1, (3, 60_000))
    assert dependence(pd.DataFrame({"a": a + hidden, "b": b + hidden})) > 0.02
    assert dependence(pd.DataFrame({"a": a, "b": b + a + 0.3 * a * a})) < 0.02
    a, b = np.random.default_rng(0).normal(size=(2, 60_000))
    assert dependence(np.exp(0.4 * pd.DataFrame({"a": a, "b": b + a}))) < 0.02


def test_a_weak_edge_beside_an_asserted_hidden_cause_is_left_to_it():
    knowledge = ce.Knowledge(required=[("b", "c")], hidden_causes=[("b", "c")])
    assert linked(ce.discover(long_table(), knowledge=knowledge, **QUICK), 0.5) == STRONG | {frozenset("de")}


def test_a_possible_hidden_cause_makes_no_sure_edge_until_it_is_ruled_out():
    a, b, r, hidden = np.random.default_rng(0).uniform(-1, 1, (4, ROWS))
    frame = pd.DataFrame({"a": a + hidden + 0.04 * r, "b": b + hidden - 0.04 * r, "r": r})
    assert frozenset("ab") not in linked(ce.discover(frame, **QUICK), 0.9)  # the edges from r are true
    assert len(linked(ce.discover(frame, no_hidden_causes=True, **QUICK), 0.9)) == 3


def test_a_weak_edge_is_not_sure_if_a_neighbour_of_its_cause_fits_as_well():
    cause, noise, other, effect = np.random.default_rng(0).normal(size=(4, ROWS))
    effect -= noise * (effect @ noise) / (noise @ noise)  # or chance alone can favour one of a and b by several nats
    frame = pd.DataFrame({"a": cause, "b": cause + 0.1 * noise, "c": other, "d": effect + 0.025 * (cause + other)})
    result = ce.discover(frame, **QUICK)
    assert linked(result, 0.9) == {frozenset("ab"), frozenset("cd")}
    assert linked(result, 0.45) & {frozenset("ad"), frozenset("bd")}


def test_a_strong_edge_that_another_order_does_without_has_no_lead():
    """The two paths from a to c cancel given b and d, so a link of b and c fits as well as the true one of a and c."""
    a, b, c, d = np.random.default_rng(0).normal(size=(4, ROWS))
    b += a
    c += 0.03 * a
    table = read_table(pd.DataFrame({"a": a, "b": b, "c": c, "d": d + b + c + 0.03 * a}))
    chain = np.eye(4, k=1, dtype=int)[np.ix_([0, 1, 3, 2], [0, 1, 3, 2])]  # a -> b -> d -> c
    edges = search_all_rows(table, chain, Constraints.none(4))
    assert edges.size[1, 2] + edges.size[2, 1] > 0.3
    assert min(edges.lead[1, 2], edges.lead[2, 1]) < 3


def test_the_vote_of_all_rows_is_explained_stored_and_overruled(run, tmp_path):
    run.save(tmp_path / "run")
    for result in (ce.load_run(tmp_path / "run"), ce.aggregate(tmp_path / "run")):
        voices = {voice.name: voice for voice in result.explain("d", "e").voices}
        assert voices["all rows"].edge_log_odds > 3
    assert linked(ce.load_run(tmp_path / "run").contest(separate=[("d", "e")]), 0.5) == STRONG | {frozenset("ac")}


@pytest.mark.parametrize(("size", "error"), [(3, 0.3), (3, 0.6), (6, 0.4)])
def test_a_mediator_that_is_measured_with_error_gives_no_sure_shortcut(size, error):
    rng = np.random.default_rng(0)
    chain = rng.normal(size=(ROWS, size))
    for step in range(1, size):
        chain[:, step] += 0.7 * chain[:, step - 1]
    result = ce.discover(chain + error * rng.normal(size=chain.shape), **QUICK)
    true = {frozenset((f"x{k}", f"x{k + 1}")) for k in range(1, size)}
    assert linked(result, 0.9) <= true <= linked(result, 0.5)


def test_moments_in_chunks_are_those_of_the_complete_rows(monkeypatch):
    monkeypatch.setattr(moments, "_CELLS_AT_ONCE", 1)
    frame = long_table()[:5000].assign(e=lambda own: own.e.mask(own.index % 9 == 0))
    given, _ = moments.moments_of(read_table(frame), [(0, 1)])
    assert given.rows == len(frame.dropna())
    assert given.covariance[np.ix_(given.start, given.start)] == pytest.approx(
        frame.dropna().corr().to_numpy(), abs=1e-5
    )


def test_workers_get_no_more_rows_than_their_resamples_can_use(monkeypatch):
    monkeypatch.setattr(preparing, "_POOLED_RESAMPLES", 1)
    job = preparing.prepare_discovery(long_table(), None, None, {})
    assert job.table.rows == ROWS
    assert [view.rows for view in job.work.views.values()] == [pytest.approx(100_000, rel=0.01)] * len(job.work.views)

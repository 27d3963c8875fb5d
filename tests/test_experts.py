"""One conformance suite for every registered expert, and the ways to add one."""

import sys
from importlib import import_module

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.data.samples.resampling import plan_resamples
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.experts import registry
from causal_ensemble.experts.fitting import fit_samples
from causal_ensemble.graphs.orientation import is_acyclic

EXPERTS = [registry.find_expert(name) for name in registry.expert_names()]
NAMES = [expert.name for expert in EXPERTS if expert.is_installed and not expert.needs_lags]
CASES = [(name, kind) for name in NAMES for kind in registry.find_expert(name).kinds]
QUICK = {"pc-kernel": {"rows": 200}, "castle": {"epochs": 30}}
QUICK |= {name: {"steps": 600} for name in ("notears", "dagma")}
QUICK |= {"masked-csl": {"steps": 2000}}
# These infer directions from nonlinearity, so they cannot orient a linear table.
NEED_NONLINEARITY = ("score", "notears", "dagma", "masked-csl", "castle")


def collider(kind, rows=800):
    """a -> c <- b, c -> d, and a lone e. Transposing the graph changes its meaning."""
    rng = np.random.default_rng(0)
    a, b, e, first, second = rng.uniform(-1.7, 1.7, (5, rows))
    c = a - b + 0.6 * first
    frame = pd.DataFrame({"d": second - c, "a": a, "e": e, "c": c, "b": b})
    if kind == "categorical":
        frame = frame.assign(c=np.sign(a) - np.sign(b) + first).assign(d=lambda f: np.sign(f.c) + second) > 0
    return frame.assign(e=np.where(e > 0, "yes", "no")) if kind == "mixed" else frame


def has_collider(edges):
    return {("a", "c"), ("b", "c")} <= edges and not {("c", "a"), ("c", "b")} & edges


def fit(name, frame, **options):
    return ce.run_expert(name, frame, **QUICK.get(name, {}), **options)


@pytest.mark.parametrize("name", ["score", "notears", "masked-csl", "castle", "cam", "anm"])
def test_directs_an_edge_that_cannot_be_inverted(name):
    cause, lone, noise = np.random.default_rng(0).normal(size=(3, 800))
    frame = pd.DataFrame({"effect": np.abs(cause + 0.3) + 0.3 * noise, "cause": cause, "lone": lone})
    assert fit(name, frame).edges == [("cause", "effect")]


def test_dagma_directs_a_nonlinear_collider():
    """In about half of the fits: its first steps of training are linear, and can fix a direction by chance."""
    a, b, noise = np.random.default_rng(0).normal(size=(3, 800))
    frame = pd.DataFrame({"c": np.sin(1.5 * a) - np.sin(1.5 * b) + 0.25 * noise, "a": a, "b": b})
    found = [set(ce.run_expert("dagma", frame, seed=seed).edges) for seed in range(12)]
    assert found.count({("a", "c"), ("b", "c")}) >= 3


@pytest.mark.parametrize(("name", "kind"), [case for case in CASES if case[0] not in (*NEED_NONLINEARITY, "hc")])
def test_finds_a_collider_the_right_way_round(name, kind):
    edges = set(fit(name, collider(kind)).edges)
    assert has_collider(edges)
    assert not any("e" in edge for edge in edges)


@pytest.mark.parametrize("kind", registry.find_expert("hc").kinds)
def test_hill_climbing_finds_a_collider_whenever_its_tied_first_moves_allow(kind):
    """The first edges score alike either way round, so column order decides. Knowing one settles the rest."""
    for seed in range(10):
        edges = set(fit("hc", collider(kind), seed=seed).edges)
        assert set(map(frozenset, ("ac", "bc", "cd"))) <= set(map(frozenset, edges))
        assert not any("e" in edge for edge in edges)
        told = ce.Knowledge(required=[("a", "c"), ("c", "d")])
        assert set(fit("hc", collider(kind), seed=seed, knowledge=told).edges) == {("a", "c"), ("b", "c"), ("c", "d")}


@pytest.mark.parametrize("name", NAMES)
def test_ignores_column_order_and_units_and_leaves_its_input_alone(name):
    frame = collider("continuous", 300)
    before, graph = frame.copy(), fit(name, frame)
    assert graph.variables == tuple(frame.columns)
    assert graph.edges
    assert is_acyclic(graph.matrix > graph.matrix.T)
    assert graph == fit(name, frame.iloc[:, ::-1] * [1000, 0.01, 7, 1e6, 3] + 5)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("name", NAMES)
def test_obeys_knowledge(name):
    knowledge = ce.Knowledge(required=[("e", "a")], forbidden=[("c", "d")], forbidden_adjacencies=[("b", "c")])
    edges = set(fit(name, collider("continuous", 300), knowledge=knowledge).edges)
    assert ("e", "a") in edges
    assert edges - {("e", "a")}, "the rules alone give the required edge, so the table must give more"
    assert not edges & {("a", "e"), ("c", "d"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize(("name", "kind"), [(n, k) for n, k in CASES if n not in ("grasp", "pc-kernel")])
def test_survives_a_resample_that_makes_a_column_constant(name, kind):
    table = read_table(collider(kind, 200))
    values = table.values.copy()
    values[[0, 4]] = 0
    sample = Sample.of(table, Constraints.none(5), values, np.random.default_rng(0))
    (result,) = fit_samples(registry.with_options(registry.find_expert(name), QUICK.get(name, {})), [sample])
    assert result.graph is not None, result.error
    assert result.graph[1:4, 1:4].any()


@pytest.mark.parametrize("name", ["dagma", "notears", "masked-csl"])
def test_a_network_learns_the_same_alone_as_in_a_batch(name):
    table = read_table(collider("continuous"))
    samples = [Sample.draw(table, Constraints.none(5), r) for r in plan_resamples("bootstrap", 3, 0, 1000)]
    expert = registry.with_options(registry.find_expert(name), QUICK.get(name, {}))
    alone = fit_samples(expert, samples[2:])[0].graph
    assert alone.any()
    assert (fit_samples(expert, samples)[2].graph == alone).all()


@pytest.mark.parametrize(
    "answer",
    [
        lambda frame: np.outer(frame.columns == "a", frame.columns == "c") * -0.5,
        lambda frame: nx.DiGraph([("a", "c")]),
        lambda frame, seed: ce.Graph.from_edges([("a", "c")]),
    ],
)
def test_a_callable_is_an_expert(answer):
    assert ce.run_expert(answer, collider("continuous")).edges == [("a", "c")]


def test_registered_and_entry_point_experts_join_the_vote(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def fit(frame):\n    return frame.corr().abs() > 0.5\n")
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[causal_ensemble.experts]\nplugged = mine:fit\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    ce.register_expert("empty", lambda frame: np.zeros((5, 5)))
    weights = ce.discover(collider("continuous"), experts="empty,plugged,ges", resamples=3).experts.weight
    assert set(weights.index) == {"empty", "plugged", "ges"}
    assert weights.idxmax() == "ges"


def test_a_changed_function_has_another_version():
    def versions(*functions):
        return {registry.find_expert(function).version for function in functions}

    assert len(versions(lambda f: f.corr() > 0.5, lambda f: f.corr() > 0.6)) == 2


@pytest.mark.parametrize("parameters", ["frame, cut={}", "frame, *, cut={}"])
def test_a_changed_default_argument_gives_another_version(tmp_path, monkeypatch, parameters):
    monkeypatch.syspath_prepend(tmp_path)
    versions = set()
    for cut in (0.5, 0.25, 0.5):
        (tmp_path / "tuned.py").write_text(f"def fit({parameters.format(cut)}):\n    return frame.corr() > cut\n")
        monkeypatch.delitem(sys.modules, "tuned", raising=False)
        versions.add(registry.find_expert("tuned:fit").version)
    assert len(versions) == 2


def test_endpoint_marks_keep_their_meaning():
    def marked(at_a, at_c):
        def expert(frame):
            marks = pd.DataFrame(0, frame.columns, frame.columns)
            marks.loc["b", "d"], marks.loc["d", "b"], marks.loc["a", "c"], marks.loc["c", "a"] = -1, 1, at_a, at_c
            return marks

        return set(ce.run_expert(expert, collider("continuous")).edges) - {("b", "d")}

    assert marked(-1, 1) == marked(2, 1) == {("a", "c")}
    assert marked(2, 2) == marked(-1, -1) == {("a", "c"), ("c", "a")}
    with pytest.raises(ce.RunError, match="endpoint marks"):
        ce.run_expert(lambda frame: 2 * np.eye(5, k=1) + 3 * np.eye(5, k=-1), collider("continuous"))


def test_a_causal_learn_graph_is_an_answer():
    from causallearn.search.ConstraintBased.PC import pc

    found = ce.run_expert(lambda frame: pc(frame.to_numpy(), 0.01, show_progress=False).G, collider("continuous"))
    assert has_collider(set(found.edges))


def test_threads_do_not_change_grasps_votes():
    frame, interval = ce.simulate(variables=9, rows=60, edges_per_variable=3)[0], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        votes = [ce.discover(frame, experts="grasp", resamples=8, workers=n).votes for n in (1, 3)]
    finally:
        sys.setswitchinterval(interval)
    assert votes[0].fingerprint == votes[1].fingerprint
    assert votes[0].graphs.any(axis=(2, 3)).all()


def test_a_refit_uses_the_users_own_function(tmp_path, small_csv, monkeypatch):
    def pc(frame):
        return np.zeros((6, 6))

    run = ce.discover(small_csv, experts=[pc, lambda frame: np.eye(6, k=1)], resamples=2)
    refitted = run.contest(refit=True)
    assert refitted.record["fits"] == {"computed": 4, "cached": 0, "failed": 0}
    assert refitted.votes.fingerprint == run.votes.fingerprint
    ce.discover(small_csv, experts=[pc], resamples=2).save(tmp_path / "local")
    with pytest.raises(ce.InputError, match="'pc' was a function"):
        ce.load_run(tmp_path / "local").contest(refit=True)

    (tmp_path / "own_pc.py").write_text("def pc(frame):\n    return frame.corr() * 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    ce.discover(small_csv, experts=[import_module("own_pc").pc], resamples=2).save(tmp_path / "importable")
    refitted = ce.load_run(tmp_path / "importable").contest(refit=True)
    assert refitted.record["fits"] == {"computed": 2, "cached": 0, "failed": 0}
    assert not refitted.votes.graphs.any()


def test_failures_are_recorded_and_the_others_vote(small):
    def wrong_shape(frame):
        return np.zeros((2, 2))

    result = ce.discover(small[0], experts=["ges", wrong_shape], resamples=3)
    assert result.record["fits"] == {"computed": 3, "cached": 0, "failed": 3}
    assert result.votes.experts == ("ges",)
    with pytest.raises(ce.RunError, match=r"no fit succeeded.*shape \(2, 2\)"):
        ce.discover(small[0], experts=[wrong_shape], resamples=2)


def test_the_papers_committees():
    def names(kind):
        return {expert.name for expert in registry.form_committee(["paper"], {}, [kind], 1000, 10)[0]}

    assert names("continuous") == {"pc", "ges", "ica-lingam", "notears", "dagma", "score"}
    assert names("categorical") == {"pc", "ges", "hc"}


def test_an_expert_whose_package_is_missing_says_so(monkeypatch):
    monkeypatch.setattr("causal_ensemble.experts.expert.find_spec", lambda name: None)
    with pytest.raises(ce.InputError, match="needs the package lingam"):
        ce.run_expert("rcd", collider("continuous"))

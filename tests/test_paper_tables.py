import pytest
from processes import ROOT

import causal_ensemble as ce
from causal_ensemble.lab.experiments.table_one import plan_jobs, scored


def test_without_a_folder_the_tables_are_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    jobs = plan_jobs(None, tmp_path / "out", [], {"resamples": 2})
    assert list(jobs) == ["gp-er-20", "mlp-sf-40", "sachs", "child", "insurance", "asia", "earthquake"]
    paper = jobs["child"][1]
    first, second = (set(own.rows(paper.table.rows, own.generator())) for own in paper.work.resamples)
    assert (len(first), len(second), first & second) == (5000, 5000, set())


def test_the_lenient_score_forgives_only_directions_that_no_data_could_tell():
    chain = ce.Graph.from_edges([("a", "b"), ("b", "c")])
    backwards = ce.Graph.from_edges([("b", "a"), ("c", "b")]).over(chain.variables)
    collider = ce.Graph.from_edges([("a", "b"), ("c", "b")]).over(chain.variables)
    false_edge = ce.Graph.from_edges([("b", "a"), ("c", "a"), ("c", "b")]).over(chain.variables)
    assert [scored(chain, own)["f1"] for own in (backwards, collider)] == [0, 0.5]
    assert [scored(chain, own)["lenient_f1"] for own in (backwards, collider, false_edge)] == pytest.approx(
        [1, 0.5, 0.8]
    )

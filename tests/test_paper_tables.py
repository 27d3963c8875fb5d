from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from processes import ROOT

import causal_ensemble as ce
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.experts.expert import Expert
from causal_ensemble.experts.fitting import fit_samples
from causal_ensemble.experts.registry import find_expert
from causal_ensemble.lab.experiments.protocol import in_column_order, paper_job
from causal_ensemble.lab.experiments.table_one import plan_jobs, scored
from causal_ensemble.runs.preparing import prepare_discovery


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


def test_the_authors_lingam_loses_negative_edges():
    a, first, second = np.random.default_rng(0).uniform(-1, 1, (3, 1000))
    frame = pd.DataFrame({"a": a, "up": a + first, "down": second - a})
    default = prepare_discovery(frame, None, None, {"resamples": 2})
    (lingam,) = [expert for expert in paper_job(default).work.experts if expert.name == "ica-lingam"]
    sample = Sample.draw(default.table, default.terms.constraints, default.work.resamples[0])
    plain, positive = (
        set(ce.Graph(default.table.variables, fit_samples(expert, [sample])[0].graph).edges)
        for expert in (find_expert("ica-lingam"), lingam)
    )
    assert (plain, positive) == ({("a", "up"), ("a", "down")}, {("a", "up")})


def test_a_networks_columns_reach_every_fit_in_the_order_of_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    jobs = plan_jobs(None, tmp_path / "out", ["child", "sachs"], {"resamples": 2})
    assert jobs["sachs"].in_order is None and jobs["child"].in_order is not None
    job, order = jobs["child"].paper, jobs["child"].paper.terms.truth.variables[::-1]
    chain = Expert("chain", lambda sample: np.eye(sample.size, k=1))
    (expert,) = in_column_order(replace(job, work=replace(job.work, experts=(chain,))), order).work.experts
    samples = [Sample.draw(job.table, job.terms.constraints, resample) for resample in job.work.resamples]
    for fit in fit_samples(expert, samples):
        assert set(ce.Graph(job.table.variables, fit.graph).edges) == set(pairwise(order))

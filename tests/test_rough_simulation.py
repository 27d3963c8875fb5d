"""Each kind of roughness does to a table what its name says."""

import numpy as np
import pandas as pd
import pytest

import causal_ensemble as ce
from causal_ensemble.graphs.orientation import is_acyclic
from causal_ensemble.lab.simulation.options import Simulation
from causal_ensemble.lab.simulation.rough import simulate_rough
from causal_ensemble.lab.simulation.variety import varied


def strongest_correlation(frame):
    return np.abs(np.triu(frame.corr(), 1)).max()


def largest_heap(frame):
    return max(own.value_counts(normalize=True).iloc[0] for _, own in frame.items())


SIGNS = {
    "skew": lambda frame: frame.skew().abs().max() > 1,
    "outliers": lambda frame: frame.kurt().max() > 3,
    "ratings": lambda frame: frame.nunique().min() <= 11,
    "counts": lambda frame: ((frame % 1 == 0) & (frame >= 0)).all().any(),
    "zeros": lambda frame: (frame == 0).mean().max() > 0.09,
    "floors": lambda frame: largest_heap(frame) > 0.02,
    "rounding": lambda frame: frame.nunique().min() < 200,
    "missing": lambda frame: frame.isna().any().any(),
    "missing-not-at-random": lambda frame: frame.mean().abs().max() > 0.05 and frame.isna().any().any(),
    "batches": lambda frame: strongest_correlation(frame) > 0.12,
    "hidden-causes": lambda frame: strongest_correlation(frame) > 0.12,
    "common-factor": lambda frame: strongest_correlation(frame) > 0.12,
    "repeated-rows": lambda frame: frame.duplicated().mean() > 0.2,
    "drift": lambda frame: frame.x1.autocorr() > 0.25,
}


@pytest.mark.parametrize("kind", SIGNS)
def test_a_kind_shows_in_noise_and_not_without_it(kind):
    shape = {"variables": 10, "rows": 3000, "edges_per_variable": 0}
    assert SIGNS[kind](ce.simulate(**shape, roughness=kind)[0])
    assert not SIGNS[kind](ce.simulate(**shape)[0])


def test_the_confounded_pairs_are_the_correlated_ones():
    drawn = simulate_rough(Simulation(variables=12, rows=5000, edges_per_variable=0, roughness=["hidden-causes"]))
    assert drawn.confounded.any()
    assert (drawn.confounded == (drawn.frame.corr().abs().to_numpy() - np.eye(12) > 0.08)).all()


def test_varied_tables_are_seeded_and_span_the_stated_range():
    specs = [varied(seed) for seed in range(1500)]
    assert (min(s.variables for s in specs), max(s.variables for s in specs) > 50) == (2, True)
    assert min(s.rows for s in specs) < 60 and max(s.rows for s in specs) > 9000
    for spec in specs[:30]:
        drawn = simulate_rough(spec)
        assert is_acyclic(drawn.truth.matrix) and drawn.frame.shape == (spec.rows, spec.variables)
        pd.testing.assert_frame_equal(drawn.frame, simulate_rough(spec).frame)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ce.InputError, match="ratings"):
        ce.simulate(roughness="rating")
